/* What the fuzz targets share. */
#ifndef TESTS_FUZZ_INPUT_H
#define TESTS_FUZZ_INPUT_H

#include "common/scanner.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static inline void insist(bool condition)
{
    if (!condition)
        abort();
}

static inline bool start_reading(struct scanner *scanner, const uint8_t *bytes, size_t size)
{
    set_failure("%s", "");
    return scanner_start(scanner, fmemopen((void *)bytes, size, "rb"), "input");
}

/* Pass on whether a reader accepted the input. A refusal must name the file. */
static inline bool finish_reading(struct scanner *scanner, bool accepted)
{
    insist(accepted || strstr(failure_message(), "input"));
    scanner_close(scanner);
    return accepted;
}

#endif
