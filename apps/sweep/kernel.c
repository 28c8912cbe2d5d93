/* The kernel for each instruction set, from one template. */
#include "sweep/kernel.h"

/* One value for each vertex or face. */
typedef double quad __attribute__((vector_size(32), aligned(8), may_alias));
typedef int64_t quad_mask __attribute__((vector_size(32)));
typedef int32_t quad_index __attribute__((vector_size(16), aligned(4), may_alias));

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

static inline double *flux_of(const struct kernel_data *data, int64_t record,
                              const struct kernel_node *node)
{
    int64_t octant = data->directions[node->direction].octant;
    return data->octant_flux + record * (octant * data->cell_count + node->cell);
}

/* How far ahead to fetch, and how much of a record: the processor follows a longer one itself. */
enum { PREFETCH_NODES = 8, PREFETCH_VALUES = 128, VALUES_PER_LINE = 8 };

/* The processor can predict neither the order of a wavefront's cells nor where upwind values lie.
 */
static inline __attribute__((always_inline)) void prefetch_node(const struct kernel_data *data,
                                                                int64_t record, int32_t index)
{
    const struct kernel_node *node = &data->nodes[index];
    __builtin_prefetch(data->cells[node->cell].normal);
    __builtin_prefetch(data->cells[node->cell].neighbour_face);
    if (data->gradients) {
        __builtin_prefetch(data->gradients[node->cell].value[0]);
        __builtin_prefetch(data->gradients[node->cell].value[2]);
    }
    const double *flux = flux_of(data, record, node);
    for (int64_t place = 0; place < record && place < PREFETCH_VALUES; place += VALUES_PER_LINE) {
        __builtin_prefetch(data->source + record * node->cell + place);
        __builtin_prefetch(flux + place, 1);
        __builtin_prefetch(data->psi + record * index + place, 1);
#pragma GCC unroll 4
        for (int face = 0; face < 4; face++)
            __builtin_prefetch(data->psi + record * node->upwind[face] + place);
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
