/* A strict tokenizer for files made of lines, with raw bytes between them if the format has any.
 * Every failure names the file and the place. Memory follows the longest line. */
#ifndef APPS_SCANNER_H
#define APPS_SCANNER_H

#include "common/failure.h"

#include <stdio.h>

#define SCANNER_LONGEST_LINE (16 << 20)

struct scanner {
    FILE *file;
    const char *name;
    const char *cursor; /* What is left of the current line, which is a terminated string. */
    int64_t line;       /* Its number. */
    bool at_end;        /* The file has no more lines. */
    bool binary;        /* Raw bytes were read, so places are offsets. */
    char line_end;
    char *buffer;
    size_t next, filled, capacity; /* The unread bytes are buffer[next .. filled). */
    int64_t offset;                /* The buffer's place in the file. */
};

/* Each of these needs scanner_close(), even if it fails. The second takes over `file`, which may
 * come from fmemopen(). */
bool scanner_open(struct scanner *scanner, const char *path);
bool scanner_start(struct scanner *scanner, FILE *file, const char *name);
void scanner_close(struct scanner *scanner);

/* Like failure(), with the file and place in front. */
#define scanner_failure(scanner, ...) (set_failure(__VA_ARGS__), scanner_locate(scanner), false)
void scanner_locate(const struct scanner *scanner);

/* Fail because the next word is not `what`. */
#define scanner_unexpected(scanner, what) (scanner_blame_word(scanner, what), false)
void scanner_blame_word(struct scanner *scanner, const char *what);

/* Move to the next line that is not blank. At the end, set at_end and give an empty line. */
bool scan_line(struct scanner *scanner);

/* Take the next word if it is `keyword`, in any letter case. */
bool scan_keyword(struct scanner *scanner, const char *keyword);

/* Take the next word, whatever it is. */
bool scan_word(struct scanner *scanner, const char *what);

/* Take a number. `what` names it for the message, as in "a row". */
bool scan_integer(struct scanner *scanner, const char *what, int64_t lowest, int64_t highest,
                  int64_t *value);
bool scan_real(struct scanner *scanner, const char *what, double *value);

/* Fail unless the line is used up. */
bool scan_line_end(struct scanner *scanner);

/* Copy the bytes that follow the current line, or the last bytes copied. */
bool scan_bytes(struct scanner *scanner, const char *what, void *bytes, size_t size);

/* Skip bytes of any kind, up to the next `text`, where the next line then starts. */
bool scan_past_bytes(struct scanner *scanner, const char *text);

#endif
