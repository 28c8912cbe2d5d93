/* What the programs' reports share. */
#include "common/report.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void report_line(const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    printf("%-16s", label);
    vprintf(format, arguments);
    putchar('\n');
    va_end(arguments);
}

struct duration_text format_duration(double seconds)
{
    static const char *const units[] = {"s", "ms", "us", "ns"};
    size_t unit = 0;
    for (; seconds < 1 && unit + 1 < COUNT_OF(units); unit++)
        seconds *= 1000;
    struct duration_text duration;
    snprintf(duration.text, sizeof duration.text, "%.4g %s", seconds, units[unit]);
    return duration;
}

struct transport_text {
    char name[32];
    const char *reason;
};

static struct transport_text describe_transport(const tdw_runtime *runtime)
{
    tdw_runtime_info info = {0};
    tdw_runtime_describe(runtime, &info);
    bool mixed = info.hosts > 1 && info.transport_between != info.transport_on_host;
    struct transport_text text = {.reason = info.transport_reason ? info.transport_reason : ""};
    snprintf(text.name, sizeof text.name, "%s%s%s", tdw_transport_name(info.transport_on_host),
             mixed ? "+" : "", mixed ? tdw_transport_name(info.transport_between) : "");
    return text;
}

void report_layout(const tdw_runtime *runtime)
{
    int ranks = tdw_runtime_ranks(runtime), threads = tdw_runtime_workers(runtime);
    struct transport_text transport = describe_transport(runtime);
    report_line("layout", "%d rank%s x %d thread%s", ranks, ranks == 1 ? "" : "s", threads,
                threads == 1 ? "" : "s");
    report_line("transport", "%s (%s)", transport.name, transport.reason);
}

json_t *json_add_layout(json_t *object, const tdw_runtime *runtime)
{
    struct transport_text transport = describe_transport(runtime);
    json_object_update_new(object, json_pack("{si si ss ss}", "ranks", tdw_runtime_ranks(runtime),
                                             "threads", tdw_runtime_workers(runtime), "transport",
                                             transport.name, "transport_reason", transport.reason));
    return object;
}

json_t *json_from_name(const char *name)
{
    json_t *string = json_string(name);
    char *ascii = string ? NULL : strdup(name);
    if (!ascii)
        return string;
    for (char *c = ascii; *c; c++)
        if (*c & 0x80)
            *c = '?';
    string = json_string(ascii);
    free(ascii);
    return string;
}

json_t *json_from_number(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

bool json_print(json_t *value)
{
    if (!value)
        return failure("out of memory for the report");
    json_dumpf(value, stdout, JSON_COMPACT);
    putchar('\n');
    json_decref(value);
    return true;
}
