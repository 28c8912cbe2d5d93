/* The kernels for double complex. */
#define KERNELS tdw_sparse_double_complex_kernels
#define REAL double
#define IS_COMPLEX 1
#include "sparse/template/set.h"
