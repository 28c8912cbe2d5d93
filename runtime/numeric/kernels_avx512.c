/* The kernels for AVX-512. */
#include "numeric/kernels.h"

#ifdef __x86_64__
#define KERNEL_SET tdw_avx512_kernels
#define KERNEL_SET_NAME "avx512"
#define VECTOR_BYTES 64
#define TARGET __attribute__((target("avx512f,avx512dq")))
#include "numeric/template/set.h"
#endif
