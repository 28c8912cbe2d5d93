/* What the programs' reports share, as text and as JSON. */
#ifndef APPS_REPORT_H
#define APPS_REPORT_H

#include "common/failure.h"

#include <jansson.h>
#include <tideway.h>

/* Print one aligned line of a text report. */
void report_line(const char *label, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A duration with a unit that suits it, such as "12.3 us". */
struct duration_text {
    char text[32];
};
struct duration_text format_duration(double seconds);

/* Print the lines on ranks, threads and transport. */
void report_layout(const tdw_runtime *runtime);

/* Add the same to an object, and return it. */
json_t *json_add_layout(json_t *object, const tdw_runtime *runtime);

/* Jansson refuses both of these. Bytes of a name that is not UTF-8 become '?', and a number that
 * is not finite becomes null. */
json_t *json_from_name(const char *name);
json_t *json_from_number(double number);

/* Print a value on one line and release it. NULL, from an allocation that failed, is a failure. */
bool json_print(json_t *value);

#endif
