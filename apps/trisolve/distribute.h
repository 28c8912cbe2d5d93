/* Giving each rank its rows, and collecting the solution. Only rank 0 touches files. All of these
 * are collective. */
#ifndef TRISOLVE_DISTRIBUTE_H
#define TRISOLVE_DISTRIBUTE_H

#include "trisolve/triangle.h"

/* The largest grid whose points stay within the limit on rows. */
#define LARGEST_GRID 1259

/* Share out a file's rows in consecutive blocks of about equal work. */
bool distribute_matrix(const char *path, struct triangle_options options, struct triangle *part);

/* Generate this rank's rows of the 7-point Laplacian on side^3 points. */
bool distribute_grid(int32_t side, struct triangle_options options, struct triangle *part);

/* Replace the right-hand side. A complex one makes the system complex. */
bool distribute_rhs(const char *path, struct triangle *part);

/* Write the ranks' values of x as one Matrix Market array, in the file's row order. */
bool write_solution(const char *path, const struct triangle *part, const double *x);

#endif
