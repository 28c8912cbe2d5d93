/* Command lines, on top of getopt_long(). The help has the form that help2man expects. */
#include "common/options.h"

#include "common/number.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tideway.h>

/* getopt_long() returns FIRST_CODE + k for row k of the table. */
enum { HELP_COLUMN = 24, MOST_OPTIONS = 32, VERSION_CODE = 256, FIRST_CODE };

bool parse_flag(const struct option_spec *option, const char *argument)
{
    (void)argument;
    *(bool *)option->target = true;
    return true;
}

bool parse_text(const struct option_spec *option, const char *argument)
{
    *(const char **)option->target = argument;
    return *argument || failure("expected a name");
}

bool parse_integer(const struct option_spec *option, const char *argument)
{
    int64_t value = 0;
    const char *end = read_integer(argument, &value);
    if (!end || *end || value < option->lowest || value > option->highest)
        return failure("expected a whole number from %d to %d", option->lowest, option->highest);
    *(int32_t *)option->target = (int32_t)value;
    return true;
}

bool parse_fraction(const struct option_spec *option, const char *argument)
{
    double *value = option->target;
    return (read_real_list(argument, 1, value) && *value >= 0 && *value < 1) ||
           failure("expected a number that is at least 0 and below 1");
}

bool read_real_list(const char *text, int count, double *values)
{
    for (int k = 0; k < count; k++) {
        CHECK(text = read_real(text + strspn(text, " "), &values[k]));
        text += strspn(text, " ");
        CHECK(*text++ == (k + 1 < count ? ',' : '\0'));
    }
    return true;
}

struct option_spec threads_option(int32_t *threads)
{
    return (struct option_spec){"threads",
                                "T",
                                "threads per rank (default: TIDEWAY_THREADS, or the\n"
                                "rank's share of the cores)",
                                parse_integer,
                                threads,
                                1,
                                TDW_MAX_THREADS};
}

struct option_spec json_option(bool *json)
{
    return (struct option_spec){"json", NULL, "report as one JSON object", parse_flag, json, 0, 0};
}

static void print_option(const char *name, const char *argument, const char *help)
{
    int width = printf("  --%s%s%s", name, argument ? "=" : "", argument ? argument : "");
    if (width > HELP_COLUMN - 2) {
        putchar('\n');
        width = 0;
    }
    while (*help) {
        int length = (int)strcspn(help, "\n");
        printf("%*s%.*s\n", HELP_COLUMN - width, "", length, help);
        help += length + (help[length] == '\n');
        width = 0;
    }
}

static void print_help(const struct command_spec *command)
{
    printf("Usage: %s [OPTION]...", command->name);
    if (command->operand_name)
        printf(" [%s]", command->operand_name);
    printf("\n%s\n\nOptions:\n", command->summary);
    for (const struct option_spec *option = command->options; option->name; option++)
        print_option(option->name, option->argument, option->help);
    print_option("help", NULL, "show this help and exit");
    print_option("version", NULL, "show the version and exit");
    if (command->epilogue)
        printf("\n%s\n", command->epilogue);
}

/* Help must work where MPI cannot start, as in a package build, so this asks the launcher. */
static bool is_first_process(void)
{
    const char *rank = getenv("PMIX_RANK");
    rank = rank ? rank : getenv("PMI_RANK");
    return !rank || strcmp(rank, "0") == 0;
}

static _Noreturn void answer_and_exit(const struct command_spec *command, int code)
{
    if (is_first_process() && code == VERSION_CODE)
        printf("%s (Tideway) %s\n", command->name, tdw_version());
    else if (is_first_process())
        print_help(command);
    exit(fflush(stdout) != 0);
}

static bool take_operand(const struct command_spec *command, const char *word)
{
    if (!command->operand_name || *command->operand)
        return failure("unexpected argument '%s': see --help", word);
    *command->operand = word;
    return true;
}

static bool take_option(const struct option_spec *option, const char *argument)
{
    return option->parse(option, argument) ||
           failure("--%s '%s': %s", option->name, argument ? argument : "", failure_message());
}

bool parse_command_line(const struct command_spec *command, int argc, char **argv)
{
    struct option table[MOST_OPTIONS + 3] = {{"help", no_argument, NULL, 'h'},
                                             {"version", no_argument, NULL, VERSION_CODE}};
    for (int k = 0; k < MOST_OPTIONS && command->options[k].name; k++)
        table[k + 2] = (struct option){
            command->options[k].name,
            command->options[k].argument ? required_argument : no_argument, NULL, FIRST_CODE + k};
    /* The leading '-' keeps the words in order, so `word` is the one that is being parsed. */
    for (int word = optind, code; (code = getopt_long(argc, argv, "-:h", table, NULL)) != -1;
         word = optind) {
        if (code == 'h' || code == VERSION_CODE)
            answer_and_exit(command, code);
        if (code == ':')
            return failure("%s needs a value: see --help", argv[word]);
        if (code == '?')
            return failure("unknown option '%s': see --help", argv[word]);
        CHECK(code < FIRST_CODE ? take_operand(command, optarg)
                                : take_option(&command->options[code - FIRST_CODE], optarg));
    }
    for (; optind < argc; optind++)
        CHECK(take_operand(command, argv[optind]));
    return true;
}
