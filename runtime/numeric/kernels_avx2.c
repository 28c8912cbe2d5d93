/* The kernels for AVX2. */
#include "numeric/kernels.h"

#ifdef __x86_64__
#define KERNEL_SET tdw_avx2_kernels
#define KERNEL_SET_NAME "avx2"
#define VECTOR_BYTES 32
#define TARGET __attribute__((target("avx2")))
#include "numeric/template/set.h"
#endif
