/* From a file's entries to sorted rows. Memory follows what the file holds, not what it claims. */
#include "trisolve/triangle.h"

#include "common/matrix_market.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* What a row costs at least, here and in the graph. */
enum { BYTES_PER_ROW = 64 };

struct collector {
    const struct triangle *triangle;
    bool unit_diagonal;
    struct list diagonal, others; /* Of struct matrix_entry. Only the second is renumbered. */
};

static bool collect_entry(void *context, const struct matrix_entry *entry)
{
    struct collector *collector = context;
    int64_t row = triangle_flip(collector->triangle, entry->row);
    int64_t column = triangle_flip(collector->triangle, entry->column);
    if (column > row || (column == row && collector->unit_diagonal))
        return true;
    struct matrix_entry *kept =
        list_add(column == row ? &collector->diagonal : &collector->others, sizeof *kept);
    CHECK(kept);
    *kept = *entry;
    if (column != row) {
        kept->row = (int32_t)row;
        kept->column = (int32_t)column;
    }
    return true;
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_entries(const void *left, const void *right)
{
    const struct matrix_entry *a = left, *b = right;
    return a->column != b->column ? COMPARE(a->column, b->column)
           : a->real != b->real   ? COMPARE(a->real, b->real)
                                  : COMPARE(a->imaginary, b->imaginary);
}

static bool columns_are_monotonic(const struct matrix_entry *entries, int64_t count, int direction)
{
    for (int64_t k = 1; k < count; k++)
        if (COMPARE(entries[k].column, entries[k - 1].column) != direction)
            return false;
    return true;
}

/* Sort by column and add up repeats, in order of value so that the file's order leaves no trace.
 * Returns how many entries are left. */
static int64_t merge_entries(struct matrix_entry *entries, int64_t count)
{
    if (columns_are_monotonic(entries, count, 1))
        return count;
    if (columns_are_monotonic(entries, count, -1)) {
        for (int64_t low = 0, high = count - 1; low < high; low++, high--) {
            struct matrix_entry held = entries[low];
            entries[low] = entries[high];
            entries[high] = held;
        }
        return count;
    }
    qsort(entries, (size_t)count, sizeof *entries, compare_entries);
    int64_t last = 0;
    for (int64_t k = 1; k < count; k++) {
        if (entries[k].column == entries[last].column) {
            entries[last].real += entries[k].real;
            entries[last].imaginary += entries[k].imaginary;
        } else {
            entries[++last] = entries[k];
        }
    }
    return last + 1;
}

static bool check_diagonal(const char *name, int64_t order, struct list *diagonal)
{
    struct matrix_entry *entries = diagonal->items;
    diagonal->count = merge_entries(entries, diagonal->count);
    for (int64_t row = 0; row < order; row++) {
        bool missing = row == diagonal->count || entries[row].row != row;
        if (missing || (entries[row].real == 0 && entries[row].imaginary == 0))
            return failure("%s: row %" PRId64 " has %s diagonal entry, so the triangle is singular "
                           "(--unit-diagonal takes the diagonal as ones)",
                           name, row + 1, missing ? "no" : "a zero");
        if (!isfinite(entries[row].real) || !isfinite(entries[row].imaginary))
            return failure("%s: the diagonal entries of row %" PRId64 " overflow when added up",
                           name, row + 1);
        if (!isfinite(1 / fmax(fabs(entries[row].real), fabs(entries[row].imaginary))))
            return failure("%s: the diagonal entry of row %" PRId64 " is too small to invert", name,
                           row + 1);
    }
    return true;
}

static void store(double *values, int64_t index, int32_t width, const struct matrix_entry *entry)
{
    values[index * width] = entry->real;
    if (width == 2)
        values[index * width + 1] = entry->imaginary;
}

/* A counting sort, which leaves each row's end in row_start[row + 1]. */
static bool group_by_row(struct list *list, int64_t rows, int64_t *row_start)
{
    struct matrix_entry *entries = list->items, *grouped = NULL;
    CHECK(ALLOCATE(grouped, list->count));
    for (int64_t k = 0; k < list->count; k++)
        row_start[entries[k].row + 1]++;
    for (int64_t row = 0, start = 0; row < rows; row++) {
        int64_t length = row_start[row + 1];
        row_start[row + 1] = start;
        start += length;
    }
    for (int64_t k = 0; k < list->count; k++)
        grouped[row_start[entries[k].row + 1]++] = entries[k];
    free(entries);
    list->items = grouped;
    return true;
}

static bool fill_rows(struct triangle *triangle, struct collector *collector)
{
    CHECK(triangle_allocate(triangle, collector->others.count));
    CHECK(group_by_row(&collector->others, triangle->rows, triangle->row_start));
    const struct matrix_entry one = {.real = 1}, *diagonal = collector->diagonal.items;
    struct matrix_entry *entries = collector->others.items;
    for (int64_t row = 0, start = 0, stored = 0; row < triangle->rows; row++) {
        int64_t end = triangle->row_start[row + 1];
        int64_t length = merge_entries(entries + start, end - start);
        for (int64_t k = start; k < start + length; k++, stored++) {
            triangle->column[stored] = entries[k].column;
            store(triangle->value, stored, triangle->width, &entries[k]);
        }
        triangle->row_start[row + 1] = stored;
        start = end;
        store(triangle->diagonal, row, triangle->width,
              diagonal ? &diagonal[triangle_flip(triangle, row)] : &one);
        store(triangle->rhs, row, triangle->width, &one);
    }
    return true;
}

bool triangle_allocate(struct triangle *triangle, int64_t entries)
{
    return ALLOCATE(triangle->row_start, triangle->rows + 1) &&
           ALLOCATE(triangle->column, entries) &&
           ALLOCATE(triangle->value, entries * triangle->width) &&
           ALLOCATE(triangle->diagonal, triangle->rows * triangle->width) &&
           ALLOCATE(triangle->rhs, triangle->rows * triangle->width);
}

bool triangle_read(struct scanner *scanner, struct triangle_options options,
                   struct triangle *triangle)
{
    struct matrix_header header;
    *triangle = (struct triangle){.upper = options.upper};
    CHECK(matrix_market_read_header(scanner, &header));
    if (header.rows != header.columns)
        return scanner_failure(scanner, "the matrix is %" PRId64 " x %" PRId64 ", not square",
                               header.rows, header.columns);
    triangle->order = triangle->rows = header.rows;
    triangle->width = header.field == FIELD_COMPLEX ? 2 : 1;

    struct collector collector = {.triangle = triangle, .unit_diagonal = options.unit_diagonal};
    bool fine =
        matrix_market_read_entries(scanner, &header, collect_entry, &collector) &&
        (options.unit_diagonal ||
         check_diagonal(scanner->name, header.rows, &collector.diagonal)) &&
        require_memory((double)header.rows * BYTES_PER_ROW, scanner->name) &&
        (fill_rows(triangle, &collector) || failure("%s: %s", scanner->name, failure_message()));
    free(collector.diagonal.items);
    free(collector.others.items);
    return fine;
}

static bool add_to_column(void *context, const struct matrix_entry *entry)
{
    double *element = (double *)context + 2 * (int64_t)entry->row;
    element[0] += entry->real;
    element[1] += entry->imaginary;
    return true;
}

bool column_read(struct scanner *scanner, int64_t order, double **column, bool *is_complex)
{
    struct matrix_header header;
    CHECK(matrix_market_read_header(scanner, &header));
    if (header.rows != order || header.columns != 1)
        return scanner_failure(scanner,
                               "the right-hand side is %" PRId64 " x %" PRId64
                               ", and the matrix needs %" PRId64 " x 1",
                               header.rows, header.columns, order);
    *is_complex = header.field == FIELD_COMPLEX;
    return ALLOCATE(*column, 2 * order) &&
           matrix_market_read_entries(scanner, &header, add_to_column, *column);
}

static bool widen(double **values, int64_t count)
{
    double *wide = NULL;
    CHECK(ALLOCATE(wide, 2 * count));
    for (int64_t k = 0; k < count; k++)
        wide[2 * k] = (*values)[k];
    free(*values);
    *values = wide;
    return true;
}

bool triangle_make_complex(struct triangle *triangle)
{
    if (triangle->width == 2)
        return true;
    triangle->width = 2;
    return widen(&triangle->value, triangle->row_start[triangle->rows]) &&
           widen(&triangle->diagonal, triangle->rows) && widen(&triangle->rhs, triangle->rows);
}

void triangle_free(struct triangle *triangle)
{
    free(triangle->ids);
    free(triangle->row_start);
    free(triangle->column);
    free(triangle->value);
    free(triangle->diagonal);
    free(triangle->rhs);
    *triangle = (struct triangle){0};
}
