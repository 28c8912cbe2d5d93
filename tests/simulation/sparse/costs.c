/* The stated cost of the sparse solvers' arithmetic. The linker puts these kernels in place of the
 * library's, which they call. */
#include "simulation/sparse/costs.h"

#include "simulation/platform/clock.h"
#include "sparse/kernels.h"

extern const struct kernels real_kernels __asm__("__real_tdw_sparse_double_kernels");
extern const struct kernels charged_kernels __asm__("__wrap_tdw_sparse_double_kernels");

static void solve(const struct triangle *triangle, int32_t tile, const struct operands *operands)
{
    real_kernels.solve(triangle, tile, operands);
    FOR_EACH_SEGMENT(segment, &triangle->tile[tile]) {
        double entries = segment->length * (is_ragged(segment->kind) ? 1.0 : segment->rows);
        clock_charge((entries + segment->rows) *
                     (has_one_list(segment->kind) ? VALUE_NS : LISTED_VALUE_NS));
    }
}

static void gather(const void *x, const int32_t *slots, int32_t count, void *payload)
{
    real_kernels.gather(x, slots, count, payload);
    clock_charge(count * VALUE_NS);
}

static void scatter(const void *payload, const int32_t *slots, int32_t count, void *ghosts)
{
    real_kernels.scatter(payload, slots, count, ghosts);
    clock_charge(count * VALUE_NS);
}

/* Only solves are timed. */
static void factor(const struct factoring *factoring, const struct triangle *triangle, int32_t tile,
                   struct workspace *workspace)
{
    real_kernels.factor(factoring, triangle, tile, workspace);
}

const struct kernels charged_kernels = {solve, gather, scatter, factor};
