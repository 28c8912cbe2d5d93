/* The factors of one matrix: analysing its pattern, making them from its values, and solving. */
#ifndef TDW_SPARSE_FACTORS_H
#define TDW_SPARSE_FACTORS_H

#include "sparse/kernels.h"
#include "sparse/sweep.h"

struct factors {
    struct structure structure;
    tdw_sparse_options options; /* with no defaults left */
    tdw_type type;
    const struct kernels *kernels;
    const char *ordering_reason;

    int32_t sweeps; /* in the order of solving */
    struct sweep sweep[SIDES];
    tdw_run_set *runs;
    struct ghost_rows ghost_rows;

    char *ghost_values; /* vector by vector */
    int32_t vectors;    /* that it has room for */
};

/* All of these are collective. */

/* Set the runtime and the options first. `colours`, unless NULL, are those to keep. */
tdw_status tdw_sparse_analyse(const struct matrix *matrix, int64_t global_rows,
                              const struct colouring *colours, struct factors *factors);

tdw_status tdw_sparse_factor(const struct matrix *matrix, struct factors *factors);

/* Agree on `status`, and solve for `vectors` that are `stride` elements apart. */
tdw_status tdw_sparse_substitute(struct factors *factors, tdw_status status, const void *b, void *x,
                                 int32_t vectors, int64_t stride);

/* It may be at any stage of its analysis. If a graph refuses to be destroyed, all else is kept. */
tdw_status tdw_sparse_free_factors(struct factors *factors);

/* Local. */
int64_t tdw_sparse_factors_bytes(const struct factors *factors);

#endif
