/* Output files that appear whole or not at all. */
#ifndef APPS_OUTPUT_H
#define APPS_OUTPUT_H

#include "common/failure.h"

#include <stdio.h>

/* Errors of the stream are found afterwards, so a writer need not check each call. */
typedef void output_writer(FILE *file, const void *context);

/* Find out before a long run whether `path` can be written, and is not the file `input`, which may
 * be NULL. It changes nothing. */
bool output_check(const char *path, const char *input);

/* Replace a file only by a complete new one. Streams, devices and links are written through. */
bool output_write(const char *path, output_writer *write, const void *context);

#endif
