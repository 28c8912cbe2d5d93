/* The Matrix Market reader. */
#include "common/matrix_market.h"

#include <inttypes.h>
#include <math.h>

static const char *const formats[] = {"coordinate", "array", NULL};
static const char *const fields[] = {"real",    "integer",          "complex",
                                     "pattern", "unsigned-integer", NULL};
static const char *const symmetries[] = {"general", "symmetric", "skew-symmetric", "hermitian",
                                         NULL};

static bool scan_choice(struct scanner *scanner, const char *what, const char *const *choices,
                        int *choice)
{
    for (*choice = 0; choices[*choice]; ++*choice)
        if (scan_keyword(scanner, choices[*choice]))
            return true;
    return scanner_unexpected(scanner, what);
}

static bool scan_data_line(struct scanner *scanner)
{
    do
        CHECK(scan_line(scanner));
    while (*scanner->cursor == '%');
    return true;
}

static bool read_banner(struct scanner *scanner, struct matrix_header *header)
{
    int format = 0, field = 0, symmetry = 0;
    CHECK(scan_line(scanner));
    if (!scan_keyword(scanner, "%%MatrixMarket") && !scan_keyword(scanner, "%MatrixMarket"))
        return scanner_unexpected(scanner, "the banner %%MatrixMarket");
    CHECK(scan_keyword(scanner, "matrix") || scanner_unexpected(scanner, "the word matrix"));
    CHECK(scan_choice(scanner, "coordinate or array", formats, &format));
    CHECK(scan_choice(scanner, "real, integer, unsigned-integer, complex or pattern", fields,
                      &field));
    CHECK(scan_choice(scanner, "general, symmetric, skew-symmetric or hermitian", symmetries,
                      &symmetry));
    *header = (struct matrix_header){.dense = format == 1,
                                     .field = (enum matrix_field)field,
                                     .symmetry = (enum matrix_symmetry)symmetry};
    if (header->dense && header->field == FIELD_PATTERN)
        return scanner_failure(scanner, "a pattern needs the coordinate format");
    if (header->field == FIELD_UNSIGNED && header->symmetry == SKEW_SYMMETRIC)
        return scanner_failure(scanner, "unsigned values have no negatives, so they cannot be "
                                        "skew-symmetric: save the matrix as general");
    return scan_line_end(scanner);
}

bool matrix_market_read_header(struct scanner *scanner, struct matrix_header *header)
{
    CHECK(read_banner(scanner, header) && scan_data_line(scanner));
    CHECK(scan_integer(scanner, "a number of rows", 0, MATRIX_MOST_ROWS, &header->rows));
    CHECK(scan_integer(scanner, "a number of columns", 0, MATRIX_MOST_ROWS, &header->columns));
    int64_t rows = header->rows;
    if (header->symmetry != GENERAL && rows != header->columns)
        return scanner_failure(scanner, "a %s matrix must be square", symmetries[header->symmetry]);
    if (!header->dense)
        CHECK(scan_integer(scanner, "a number of entries", 0, INT64_MAX, &header->entries));
    else if (header->symmetry == GENERAL)
        header->entries = rows * header->columns;
    else
        header->entries = rows * (header->symmetry == SKEW_SYMMETRIC ? rows - 1 : rows + 1) / 2;
    return scan_line_end(scanner);
}

static bool scan_place(struct scanner *scanner, const struct matrix_header *header,
                       struct matrix_entry *entry)
{
    int64_t row = 0, column = 0;
    CHECK(scan_integer(scanner, "a row", 1, header->rows, &row));
    CHECK(scan_integer(scanner, "a column", 1, header->columns, &column));
    entry->row = (int32_t)(row - 1);
    entry->column = (int32_t)(column - 1);
    return true;
}

/* An array goes down each column, or down the part of it that symmetry does not imply. */
static void advance_place(const struct matrix_header *header, struct matrix_entry *entry)
{
    if (++entry->row < header->rows)
        return;
    entry->column++;
    entry->row =
        header->symmetry == GENERAL ? 0 : entry->column + (header->symmetry == SKEW_SYMMETRIC);
}

static bool scan_value(struct scanner *scanner, enum matrix_field field, struct matrix_entry *entry)
{
    if (field != FIELD_PATTERN)
        CHECK(scan_real(scanner, "a finite value", &entry->real));
    if ((field == FIELD_INTEGER || field == FIELD_UNSIGNED) && entry->real != floor(entry->real))
        return scanner_failure(scanner, "the banner says integer, but the value has a fraction");
    if (field == FIELD_UNSIGNED && entry->real < 0)
        return scanner_failure(scanner, "the banner says unsigned, but the value is negative");
    if (field == FIELD_COMPLEX)
        CHECK(scan_real(scanner, "a finite imaginary part", &entry->imaginary));
    return scan_line_end(scanner);
}

static struct matrix_entry mirror_image(const struct matrix_entry *entry,
                                        enum matrix_symmetry symmetry)
{
    return (struct matrix_entry){.row = entry->column,
                                 .column = entry->row,
                                 .real = symmetry == SKEW_SYMMETRIC ? -entry->real : entry->real,
                                 .imaginary =
                                     symmetry == SYMMETRIC ? entry->imaginary : -entry->imaginary};
}

/* Either triangle may be stored. A file with both may be a whole matrix under the wrong banner,
 * whose entries mirroring would double. line_on_side[] has a line seen below and one above. */
static bool check_symmetry(struct scanner *scanner, enum matrix_symmetry symmetry,
                           const struct matrix_entry *entry, int64_t line_on_side[2])
{
    if (entry->row == entry->column) {
        struct matrix_entry image = mirror_image(entry, symmetry);
        return (image.real == entry->real && image.imaginary == entry->imaginary) ||
               scanner_failure(scanner, "the diagonal of a %s matrix must be %s",
                               symmetries[symmetry], symmetry == HERMITIAN ? "real" : "zero");
    }
    bool above = entry->row < entry->column;
    line_on_side[above] = scanner->line;
    return !line_on_side[!above] ||
           scanner_failure(scanner,
                           "this entry and line %" PRId64 " are on opposite sides of the diagonal: "
                           "store one triangle of a %s matrix, or call it general",
                           line_on_side[!above], symmetries[symmetry]);
}

bool matrix_market_read_entries(struct scanner *scanner, const struct matrix_header *header,
                                matrix_visitor *visit, void *context)
{
    struct matrix_entry entry = {.row = header->symmetry == SKEW_SYMMETRIC ? 0 : -1, .real = 1};
    int64_t line_on_side[2] = {0, 0};
    for (int64_t count = 0; count < header->entries; count++) {
        CHECK(scan_data_line(scanner));
        if (scanner->at_end)
            return scanner_failure(scanner,
                                   "the file ends after %" PRId64 " of %" PRId64 " entries", count,
                                   header->entries);
        if (header->dense)
            advance_place(header, &entry);
        else
            CHECK(scan_place(scanner, header, &entry));
        CHECK(scan_value(scanner, header->field, &entry));
        if (header->dense && entry.real == 0 && entry.imaginary == 0)
            continue;
        CHECK(header->symmetry == GENERAL ||
              check_symmetry(scanner, header->symmetry, &entry, line_on_side));
        CHECK(visit(context, &entry));
        if (header->symmetry != GENERAL && entry.row != entry.column) {
            struct matrix_entry image = mirror_image(&entry, header->symmetry);
            CHECK(visit(context, &image));
        }
    }
    CHECK(scan_data_line(scanner));
    return scanner->at_end ||
           scanner_failure(scanner, "there are more entries than the %" PRId64 " declared",
                           header->entries);
}
