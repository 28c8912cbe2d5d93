/* The kernels for one type of value. Define KERNELS, REAL and IS_COMPLEX first. */
#include "sparse/template/factor.h"
#include "sparse/template/solve.h"

const struct kernels KERNELS = {solve_tile, gather, scatter, factor_tile};
