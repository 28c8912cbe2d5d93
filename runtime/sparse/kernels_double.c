/* The kernels for double. */
#define KERNELS tdw_sparse_double_kernels
#define REAL double
#define IS_COMPLEX 0
#include "sparse/template/set.h"
