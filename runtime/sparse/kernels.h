/* The arithmetic, once for each type of value. It is written in template/. */
#ifndef TDW_SPARSE_KERNELS_H
#define TDW_SPARSE_KERNELS_H

#include "sparse/ghost_rows.h"
#include "sparse/segment.h"

/* One right-hand side. `ghosts` points past the last ghost's value, as their slots are negative. */
struct operands {
    const void *b;
    void *x, *ghosts;
    bool is_scaled;
};

enum fault { NO_FAULT, NO_DIAGONAL, ZERO_PIVOT, TINY_PIVOT, NON_FINITE_PIVOT, NEW_ENTRY };

/* A worker's scratch space. The row in hand is spread over cells: one for each ghost, and a ring of
 * them for the rows within reach of it. */
struct workspace {
    alignas(TDW_LINE) void *cells;
    int32_t *holder; /* per cell: one more than the last row that had an entry there */
    int32_t *slots;
    enum fault fault; /* that of the lowest row */
    int64_t fault_id;
};

struct factoring {
    const struct matrix *matrix;
    const struct structure *structure;
    const struct triangle *upper;        /* if both sides are kept */
    const struct ghost_rows *ghost_rows; /* if entries are eliminated */
    const void **ghost_values;           /* per ghost: its row of U, once that has arrived */
    double relaxation;
    int32_t ring_mask;
};

struct kernels {
    void (*solve)(const struct triangle *triangle, int32_t tile, const struct operands *operands);
    void (*gather)(const void *x, const int32_t *slots, int32_t count, void *payload);
    void (*scatter)(const void *payload, const int32_t *slots, int32_t count, void *ghosts);
    /* Make the tile's rows of this triangle, and those of `upper` if there is one. */
    void (*factor)(const struct factoring *factoring, const struct triangle *triangle, int32_t tile,
                   struct workspace *workspace);
};

extern const struct kernels tdw_sparse_float_kernels, tdw_sparse_double_kernels,
    tdw_sparse_float_complex_kernels, tdw_sparse_double_complex_kernels;

#endif
