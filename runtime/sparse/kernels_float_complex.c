/* The kernels for float complex. */
#define KERNELS tdw_sparse_float_complex_kernels
#define REAL float
#define IS_COMPLEX 1
#include "sparse/template/set.h"
