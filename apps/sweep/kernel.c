/* The kernel for each instruction set, from one template. */
#include "sweep/kernel.h"

/* One value for each vertex or face. */
typedef double quad __attribute__((vector_size(32), aligned(8), may_alias));
typedef int64_t quad_mask __attribute__((vector_size(32)));

/* Macros, because a function would have to be repeated for each instruction set. */
#define QUAD(pointer) (*(quad *)(pointer))
#define SELECT(mask, yes, no) ((quad)(((mask) & (quad_mask)(yes)) | (~(mask) & (quad_mask)(no))))
#define POSITIVE_PART(x) ((quad)(((x) > 0) & (quad_mask)(x)))
#define SUM_OF_FOUR(x) (((x)[0] + (x)[1]) + ((x)[2] + (x)[3]))
#define ALONG(omega, vectors)                                                                      \
    (QUAD((vectors)[0]) * (omega)[0] + QUAD((vectors)[1]) * (omega)[1] +                           \
     QUAD((vectors)[2]) * (omega)[2])

/* Lanes of a (0 to 3) and b (4 to 7). */
#if defined __clang__
#define SHUFFLE __builtin_shufflevector
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (quad_mask){__VA_ARGS__})
#endif

/* What all groups of a node share. */
struct node_view {
    quad inflow, outflow; /* Through each face, per unit of flux. One of the two is zero. */
    quad directed;        /* The source that depends on the direction. */
    quad total_inflow;    /* In every lane. */
    const struct kernel_cell *cell;
    const double *upwind[4], *total, *source;
    double *psi, *flux, weight;
};

/* How far ahead to fetch, and how much of a record: the processor follows a longer one itself. */
enum { PREFETCH_NODES = 8, PREFETCH_VALUES = 128, VALUES_PER_LINE = 8 };

/* The processor cannot predict the order of the cells. */
static inline __attribute__((always_inline)) void prefetch_cell(const struct kernel_data *data,
                                                                const struct kernel_sweep *sweep,
                                                                int64_t record, int32_t cell)
{
    __builtin_prefetch(data->cells[cell].normal);
    __builtin_prefetch(data->cells[cell].neighbour);
    __builtin_prefetch(&sweep->inflow[cell]);
    if (data->gradients) {
        __builtin_prefetch(data->gradients[cell].value[0]);
        __builtin_prefetch(data->gradients[cell].value[2]);
    }
    for (int64_t place = 0; place < record && place < PREFETCH_VALUES; place += VALUES_PER_LINE) {
        __builtin_prefetch(data->source + record * cell + place);
        __builtin_prefetch(sweep->flux + record * cell + place, 1);
        __builtin_prefetch(sweep->psi + record * cell + place, 1);
    }
}

/* Which faces have inflow is as good as random, so they are chosen by masks and not branches. */
static inline __attribute__((always_inline)) void find_upwind(const struct kernel_data *data,
                                                              const struct kernel_sweep *sweep,
                                                              int64_t record, int32_t cell,
                                                              const double *upwind[4])
{
    uint32_t inflow = sweep->inflow[cell];
#pragma GCC unroll 4
    for (int face = 0; face < 4; face++) {
        const double *across = sweep->psi + record * data->cells[cell].neighbour[face];
        __asm__("" : "+r"(across));
        upwind[face] = inflow >> face & FROM_CELL ? across : data->zeros;
    }
    if (__builtin_expect(inflow & ANY_INCOMING, 0)) {
        const double *next = sweep->incoming + record * (inflow >> FIRST_INCOMING_SHIFT);
#pragma GCC unroll 4
        for (int face = 0; face < 4; face++) {
            upwind[face] = has_incoming(inflow, face) ? next : upwind[face];
            next += record * has_incoming(inflow, face);
        }
    }
}

#define NAMED(name) name##_portable
#define TARGET
#define LANES 2
#include "sweep/kernel_template.h"

#ifdef __x86_64__
#define NAMED(name) name##_avx2
#define TARGET __attribute__((target("avx2")))
#define LANES 4
#include "sweep/kernel_template.h" /* NOLINT(readability-duplicate-include) */

#define NAMED(name) name##_avx512
#define TARGET __attribute__((target("avx512f,avx512vl,avx512dq")))
#define LANES 8
#include "sweep/kernel_template.h" /* NOLINT(readability-duplicate-include) */
#endif

int kernels_available(struct kernel kernels[MOST_KERNELS])
{
    int count = 0;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq"))
        kernels[count++] = (struct kernel){"avx512", run_avx512};
    if (__builtin_cpu_supports("avx2"))
        kernels[count++] = (struct kernel){"avx2", run_avx2};
#endif
    kernels[count++] = (struct kernel){"portable", run_portable};
    return count;
}
