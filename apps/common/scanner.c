/* The tokenizer. It reads blocks, and terminates each line where it lies in the buffer. */
#include "common/scanner.h"

#include "common/number.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { BLOCK_BYTES = 1 << 16, QUOTED_BYTES = 40 };

static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static bool ends_word(char c)
{
    return c == '\0' || is_space(c);
}

static const char *skip_spaces(const char *text)
{
    while (is_space(*text))
        text++;
    return text;
}

static size_t unread(const struct scanner *scanner)
{
    return scanner->filled - scanner->next;
}

/* Move the unread bytes to the front and read more after them, keeping room for a terminator. */
static bool refill(struct scanner *scanner)
{
    size_t kept = unread(scanner);
    scanner->cursor = "";
    if (kept == scanner->capacity) {
        size_t capacity = kept ? 2 * kept : BLOCK_BYTES;
        if (capacity > SCANNER_LONGEST_LINE)
            return scanner_failure(scanner, "the line is longer than %d bytes",
                                   SCANNER_LONGEST_LINE);
        char *buffer = realloc(scanner->buffer, capacity + 1);
        if (!buffer)
            return scanner_failure(scanner, "out of memory");
        scanner->buffer = buffer;
        scanner->capacity = capacity;
    }
    memmove(scanner->buffer, scanner->buffer + scanner->next, kept);
    scanner->offset += (int64_t)scanner->next;
    scanner->next = 0;
    scanner->filled =
        kept + fread(scanner->buffer + kept, 1, scanner->capacity - kept, scanner->file);
    scanner->buffer[scanner->filled] = '\0';
    return !ferror(scanner->file) || failure("cannot read %s: %s", scanner->name, strerror(errno));
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool scanner_start(struct scanner *scanner, FILE *file, const char *name)
{
    *scanner = (struct scanner){.file = file, .name = name, .cursor = ""};
    if (!file)
        return failure("cannot open %s: %s", name, strerror(errno));
    CHECK(refill(scanner));
    const char *text = scanner->buffer;
    if (starts_with(text, "\x1f\x8b"))
        return failure("%s is compressed: unpack it with gunzip first", name);
    if (starts_with(text, "\xff\xfe") || starts_with(text, "\xfe\xff"))
        return failure("%s is UTF-16 text: save it as UTF-8 or ASCII", name);
    if (starts_with(text, "\xef\xbb\xbf"))
        scanner->next = 3;
    scanner->line_end = strchr(text, '\r') && !strchr(text, '\n') ? '\r' : '\n';
    return true;
}

bool scanner_open(struct scanner *scanner, const char *path)
{
    return scanner_start(scanner, fopen(path, "rb"), path);
}

void scanner_close(struct scanner *scanner)
{
    if (scanner->file)
        fclose(scanner->file);
    free(scanner->buffer);
    *scanner = (struct scanner){0};
}

void scanner_locate(const struct scanner *scanner)
{
    set_failure("%s: %s %" PRId64 ": %s", scanner->name, scanner->binary ? "byte" : "line",
                scanner->binary ? scanner->offset + (int64_t)scanner->next : scanner->line,
                failure_message());
}

/* What to do about text that looks right, or that some other program would take for a number. */
static const char *advice_on(const char *word, const char *rest_of_line)
{
    if (strstr(rest_of_line, "\xc2\xa0"))
        return " (the line has no-break spaces: use plain ones)";
    double ignored = 0;
    const char *end = read_real(word, &ignored);
    if (end && *end == ',')
        return " (use a decimal point, and spaces between numbers)";
    return end && (*end == 'D' || *end == 'd') ? " (write an exponent with E)" : "";
}

void scanner_blame_word(struct scanner *scanner, const char *what)
{
    const char *text = skip_spaces(scanner->cursor);
    char word[QUOTED_BYTES + 1] = "";
    for (size_t k = 0; k < QUOTED_BYTES && !ends_word(text[k]); k++)
        word[k] = (char)(text[k] > ' ' && text[k] <= '~' ? text[k] : '?');
    if (*word)
        set_failure("expected %s, found '%s'%s", what, word, advice_on(word, text));
    else
        set_failure("expected %s, but the %s ends", what, scanner->at_end ? "file" : "line");
    scanner_locate(scanner);
}

static bool take_line(struct scanner *scanner)
{
    scanner->line++;
    char *end = NULL;
    while (!(end = memchr(scanner->buffer + scanner->next, scanner->line_end, unread(scanner))) &&
           !feof(scanner->file))
        CHECK(refill(scanner));
    char *start = scanner->buffer + scanner->next;
    size_t length = end ? (size_t)(end - start) : unread(scanner);
    scanner->at_end = !end && length == 0;
    scanner->next += length + (end != NULL);
    if (memchr(start, '\0', length))
        return scanner_failure(scanner, "expected text, found a zero byte");
    start[length] = '\0';
    scanner->cursor = skip_spaces(start);
    return true;
}

bool scan_line(struct scanner *scanner)
{
    while (!scanner->at_end) {
        CHECK(take_line(scanner));
        if (*scanner->cursor)
            break;
    }
    return true;
}

bool scan_keyword(struct scanner *scanner, const char *keyword)
{
    size_t length = strlen(keyword);
    if (strncasecmp(scanner->cursor, keyword, length) != 0 || !ends_word(scanner->cursor[length]))
        return false;
    scanner->cursor = skip_spaces(scanner->cursor + length);
    return true;
}

bool scan_word(struct scanner *scanner, const char *what)
{
    if (!*scanner->cursor)
        return scanner_unexpected(scanner, what);
    while (!ends_word(*scanner->cursor))
        scanner->cursor++;
    scanner->cursor = skip_spaces(scanner->cursor);
    return true;
}

bool scan_integer(struct scanner *scanner, const char *what, int64_t lowest, int64_t highest,
                  int64_t *value)
{
    const char *end = read_integer(scanner->cursor, value);
    if (!end || !ends_word(*end))
        return scanner_unexpected(scanner, what);
    if (*value < lowest || *value > highest)
        return scanner_failure(scanner,
                               "expected %s from %" PRId64 " to %" PRId64 ", found %" PRId64, what,
                               lowest, highest, *value);
    scanner->cursor = skip_spaces(end);
    return true;
}

bool scan_real(struct scanner *scanner, const char *what, double *value)
{
    const char *end = read_real(scanner->cursor, value);
    if (!end || !ends_word(*end))
        return scanner_unexpected(scanner, what);
    scanner->cursor = skip_spaces(end);
    return true;
}

bool scan_line_end(struct scanner *scanner)
{
    return !*scanner->cursor || scanner_unexpected(scanner, "the end of the line");
}

bool scan_bytes(struct scanner *scanner, const char *what, void *bytes, size_t size)
{
    scanner->binary = true;
    if (unread(scanner) < size)
        CHECK(refill(scanner));
    if (unread(scanner) < size)
        return scanner_failure(scanner, "expected %s, but the file ends", what);
    memcpy(bytes, scanner->buffer + scanner->next, size);
    scanner->next += size;
    return true;
}

bool scan_past_bytes(struct scanner *scanner, const char *text)
{
    size_t length = strlen(text);
    scanner->binary = true;
    const char *found = NULL;
    while (!(found = memmem(scanner->buffer + scanner->next, unread(scanner), text, length))) {
        if (unread(scanner) > length)
            scanner->next = scanner->filled - length;
        if (feof(scanner->file))
            return scanner_failure(scanner, "expected %s, but the file ends", text);
        CHECK(refill(scanner));
    }
    scanner->next = (size_t)(found - scanner->buffer);
    return true;
}
