/* Output that loses nothing: a file appears whole or not at all, and streams, devices and links are
 * written through. The programs compile this too, so it uses only the C library, and a failure
 * leaves its reason in errno. */
#ifndef TDW_BASE_OUTPUT_FILE_H
#define TDW_BASE_OUTPUT_FILE_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct tdw_output_file {
    FILE *stream;
    char target[PATH_MAX];         /* the file that the text will replace; empty for a stream */
    char temporary[PATH_MAX + 32]; /* where the text is until then; empty if that has no name */
} tdw_output_file;

/* Whether writing adds to what is at `path`, and does not replace it. */
bool tdw_output_file_is_stream(const char *path);

/* Whether `path` can be written. This changes nothing, and opens no pipe or device. */
bool tdw_output_file_check(const char *path);

bool tdw_output_file_open(tdw_output_file *output, const char *path);

/* Close the stream and put its text in place. After any failed write, the old file stays. */
bool tdw_output_file_commit(tdw_output_file *output);

/* Close the stream and keep the old file. */
void tdw_output_file_discard(tdw_output_file *output);

#endif
