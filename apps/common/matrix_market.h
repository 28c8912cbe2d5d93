/* A strict, streaming reader of Matrix Market files. It allocates nothing. */
#ifndef APPS_MATRIX_MARKET_H
#define APPS_MATRIX_MARKET_H

#include "common/scanner.h"

#define MATRIX_MOST_ROWS 2000000000

/* The last is SciPy's addition to the format. */
enum matrix_field { FIELD_REAL, FIELD_INTEGER, FIELD_COMPLEX, FIELD_PATTERN, FIELD_UNSIGNED };
enum matrix_symmetry { GENERAL, SYMMETRIC, SKEW_SYMMETRIC, HERMITIAN };

struct matrix_header {
    bool dense; /* The array format. */
    enum matrix_field field;
    enum matrix_symmetry symmetry;
    int64_t rows, columns;
    int64_t entries; /* What the file claims to store. */
};

/* Rows and columns count from 0. */
struct matrix_entry {
    int32_t row, column;
    double real, imaginary;
};

typedef bool matrix_visitor(void *context, const struct matrix_entry *entry);

bool matrix_market_read_header(struct scanner *scanner, struct matrix_header *header);

/* Visit each entry of the whole matrix: those stored, repeats included, and their mirror images.
 * A pattern's entries are 1. The zeros of a dense matrix are left out. */
bool matrix_market_read_entries(struct scanner *scanner, const struct matrix_header *header,
                                matrix_visitor *visit, void *context);

#endif
