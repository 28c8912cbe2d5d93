/* Command lines: one table gives the parser, --help and --version. */
#ifndef APPS_OPTIONS_H
#define APPS_OPTIONS_H

#include "common/failure.h"

struct option_spec;

/* Store an option's argument through option->target, or fail with what was expected. */
typedef bool option_parser(const struct option_spec *option, const char *argument);

struct option_spec {
    const char *name;     /* Without the dashes. NULL ends a table. */
    const char *argument; /* Its name in the help, or NULL if there is none. */
    const char *help;     /* It may have several lines. */
    option_parser *parse;
    void *target;
    int32_t lowest, highest; /* For parse_integer(). */
};

option_parser parse_flag;     /* To a bool. */
option_parser parse_text;     /* To a const char *. */
option_parser parse_integer;  /* To an int32_t. */
option_parser parse_fraction; /* To a double, from 0 up to but not including 1. */

struct command_spec {
    const char *name;
    const char *operand_name; /* Such as "MESH.msh", or NULL if the command takes none. */
    const char **operand;
    const char *summary; /* The paragraph before the options. */
    const char *epilogue;
    const struct option_spec *options;
};

/* The --threads and --json rows of a table. */
struct option_spec threads_option(int32_t *threads);
struct option_spec json_option(bool *json);

/* Call this before MPI starts. It answers --help and --version itself, and exits. */
bool parse_command_line(const struct command_spec *command, int argc, char **argv);

/* Read exactly `count` finite numbers with commas between them. Sets no message. */
bool read_real_list(const char *text, int count, double *values);

#endif
