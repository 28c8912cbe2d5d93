/* The kernels for every processor, on the 16-byte vectors that all 64-bit ones have. */
#define KERNEL_SET tdw_baseline_kernels
#define KERNEL_SET_NAME "baseline"
#define VECTOR_BYTES 16
#define TARGET
#include "numeric/template/set.h"
