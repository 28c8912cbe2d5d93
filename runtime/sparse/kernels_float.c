/* The kernels for float. */
#define KERNELS tdw_sparse_float_kernels
#define REAL float
#define IS_COMPLEX 0
#include "sparse/template/set.h"
