/* What the tests of the programs' parts share: input from memory, and assertions on steps. */
#ifndef TESTS_APPS_INPUT_H
#define TESTS_APPS_INPUT_H

#include "common/scanner.h"
#include "support/support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* abort() tells analysers that a failed assertion does not return. */
#define require(condition, ...)                                                                    \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fail_msg(__VA_ARGS__);                                                                 \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

#define assert_works(step) require(step, "%s", failure_message())

#define assert_refused(step, text)                                                                 \
    require(!(step) && strstr(failure_message(), text), "expected \"%s\", last saw \"%s\"", text,  \
            failure_message())

#define assert_near(value, expected, tolerance)                                                    \
    require(fabs((value) - (expected)) <= (tolerance), "%.17g is not %.17g", (double)(value),      \
            (double)(expected))

static inline bool scan_memory(struct scanner *scanner, const char *bytes, size_t size)
{
    return scanner_start(scanner, fmemopen((void *)bytes, size, "rb"), "input");
}

/* A seeded number from -1 to 1. */
static inline double random_signed(uint64_t *seed)
{
    return (double)(int64_t)random_next(seed) * 0x1p-63;
}

/* Overwrite a few bytes, mostly with ones that a parser cares about. */
static inline void damage(char *bytes, size_t size, uint64_t *seed)
{
    static const char likely[] = "0123456789 \n-.e$%\"\xff";
    for (int64_t left = 1 + random_below(seed, 3); left > 0; left--)
        bytes[random_below(seed, (int64_t)size)] = likely[random_below(seed, sizeof likely)];
}

#endif
