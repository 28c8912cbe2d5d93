/* Rows of a triangular system, and reading them from Matrix Market files. */
#ifndef TRISOLVE_TRIANGLE_H
#define TRISOLVE_TRIANGLE_H

#include "common/scanner.h"

/* Rows and columns are numbered in the order of solving, so an upper triangle is stored back to
 * front and is a lower one from here on. */
struct triangle {
    int64_t order;      /* Rows of the whole matrix. */
    bool upper;         /* Whether it is stored back to front. */
    int32_t width;      /* Doubles in a value: 1, or 2 if it is complex. */
    int64_t rows;       /* Rows held here. */
    int64_t *ids;       /* Their numbers, or NULL if ranks hold consecutive rows. */
    int64_t *row_start; /* Offsets of the entries off the diagonal. */
    int64_t *column;    /* Increasing within a row, so sums do not depend on the file's order. */
    double *value, *diagonal, *rhs;
};

struct triangle_options {
    bool upper, unit_diagonal;
};

/* Turn a row's number in the file into its number here, or back. Both count from 0. */
static inline int64_t triangle_flip(const struct triangle *triangle, int64_t row)
{
    return triangle->upper ? triangle->order - 1 - row : row;
}

/* Allocate zeroed arrays, ids apart, for the triangle's rows and width. */
bool triangle_allocate(struct triangle *triangle, int64_t entries);

/* Read a whole matrix, and set the right-hand side to ones. Repeated entries add up. The triangle
 * needs triangle_free() even if this fails. */
bool triangle_read(struct scanner *scanner, struct triangle_options options,
                   struct triangle *triangle);

/* Read one column as `order` complex numbers in the file's order, which the caller frees. */
bool column_read(struct scanner *scanner, int64_t order, double **column, bool *is_complex);

/* Give a real triangle imaginary parts of zero. */
bool triangle_make_complex(struct triangle *triangle);

void triangle_free(struct triangle *triangle);

#endif
