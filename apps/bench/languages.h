/* The same three kinds of work, as users write them in C and in Fortran. */
#ifndef BENCH_LANGUAGES_H
#define BENCH_LANGUAGES_H

#include <tideway.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A triangular system. The graph counts from 0 for C and C++, and from 1 for Fortran. */
struct language_problem {
    tdw_runtime *runtime;
    tdw_graph *graph;
    int64_t rows, entries;
    const int32_t *row_start, *slot;
    const double *entry, *diagonal, *right_side;
    double *x;
};

typedef int language_work(struct language_problem *problem);

/* Run the graph to solve the system. */
language_work solve_in_c, solve_in_fortran;

/* A loop: x = right_side * diagonal + 1. */
language_work scale_in_c, scale_in_fortran;

/* A reduction over a loop: x[0] = the sum of right_side * diagonal. */
language_work sum_in_c, sum_in_fortran;

#ifdef __cplusplus
}
#endif

#endif
