/* Tokens, and the stated costs of using them. */
#include "simulation/sweep/sweep.h"

#include "common/program.h"
#include "simulation/platform/clock.h"
#include "simulation/platform/network.h"

#include <stdlib.h>
#include <string.h>

enum { ID_BITS = 36, REPEAT_SHIFT = 48 };

/* Longer than an allreduce takes. */
enum { START_DELAY_NS = 200000 };

struct ghost {
    int64_t id;
    int32_t slot;
};

bool sweep_allocate(struct sweep *sweep, int32_t pattern_count, int32_t longest_row)
{
    CHECK(require_memory((double)program_ranks() * sweep->cells *
                             (8.0 * sweep->directions + (32.0 + 16 * longest_row) * pattern_count),
                         "the simulation"));
    CHECK(ALLOCATE(sweep->patterns, pattern_count) && ALLOCATE(sweep->batch_of, sweep->cells));
    sweep->pattern_count = pattern_count;
    for (int32_t k = 0; k < pattern_count; k++)
        CHECK(ALLOCATE(sweep->patterns[k].row_start, sweep->cells + 1) &&
              ALLOCATE(sweep->patterns[k].after, (int64_t)longest_row * sweep->cells));
    return true;
}

static int by_id(const void *left, const void *right)
{
    const struct ghost *a = left, *b = right;
    return (a->id > b->id) - (a->id < b->id);
}

bool sweep_number_slots(struct sweep *sweep, tdw_graph *const *graphs)
{
    for (int32_t k = 0; k < sweep->pattern_count; k++) {
        struct pattern *pattern = &sweep->patterns[k];
        int32_t slots = tdw_graph_slot_count(graphs[k]);
        sweep->most_slots = slots > sweep->most_slots ? slots : sweep->most_slots;
        pattern->slots = tdw_graph_slots(graphs[k]);
        pattern->ghosts = slots - sweep->cells;
        CHECK(ALLOCATE(pattern->ids, slots) && ALLOCATE(pattern->by_id, pattern->ghosts));
        CHECK(succeeded(tdw_graph_ids(graphs[k], pattern->ids)));
        for (int32_t slot = sweep->cells; slot < slots; slot++)
            pattern->by_id[slot - sweep->cells] = (struct ghost){pattern->ids[slot], slot};
        qsort(pattern->by_id, (size_t)pattern->ghosts, sizeof *pattern->by_id, by_id);
    }
    return ALLOCATE(sweep->values, (int64_t)sweep->directions * sweep->most_slots);
}

void sweep_free(struct sweep *sweep)
{
    for (int32_t k = 0; k < sweep->pattern_count; k++) {
        free(sweep->patterns[k].row_start);
        free(sweep->patterns[k].after);
        free(sweep->patterns[k].ids);
        free(sweep->patterns[k].by_id);
    }
    free(sweep->patterns);
    free(sweep->values);
    free(sweep->batch_of);
}

uint64_t *sweep_values(const struct sweep *sweep, int32_t direction)
{
    return sweep->values + (int64_t)direction * sweep->most_slots;
}

static int32_t count_breaks(struct sweep *sweep, const int32_t *cells, int32_t count)
{
    const uint32_t batch = ++sweep->batches;
    int32_t breaks = 0;
    for (int32_t k = 0; k < count; k++)
        sweep->batch_of[cells[k]] = batch;
    for (int32_t k = 0; k < count; k++)
        breaks += cells[k] == 0 || sweep->batch_of[cells[k] - 1] != batch;
    return breaks;
}

void sweep_compute(struct sweep *sweep, int32_t direction, const int32_t *cells, int32_t count)
{
    const struct pattern *pattern = &sweep->patterns[direction % sweep->pattern_count];
    uint64_t *values = sweep_values(sweep, direction);
    uint64_t stamp = sweep->repeat << REPEAT_SHIFT | (uint64_t)direction << ID_BITS;
    int64_t wrong = 0;
    for (int32_t k = 0; k < count && !sweep->skips_values; k++) {
        int32_t cell = cells[k];
        for (int64_t edge = pattern->row_start[cell]; edge < pattern->row_start[cell + 1]; edge++)
            wrong += values[pattern->slots[edge]] != (stamp | (uint64_t)pattern->after[edge]);
        uint64_t token = stamp | (uint64_t)(pattern->ids[0] + cell);
        wrong += values[cell] == token; /* it ran twice */
        values[cell] = token;
    }
    sweep->wrong += wrong;
    sweep->computed += count;
    clock_charge(count * sweep->node_ns);
    if (sweep->break_ns > 0)
        clock_charge(count_breaks(sweep, cells, count) * sweep->break_ns);
}

void sweep_pack(const struct sweep *sweep, int32_t direction, const int32_t *cells, int32_t count,
                char *buffer, size_t stride)
{
    for (int32_t k = 0; k < count && !sweep->skips_values; k++)
        memcpy(buffer + (size_t)k * stride, sweep_values(sweep, direction) + cells[k], 8);
    clock_charge(BLOCK_NS * count);
}

void sweep_unpack(struct sweep *sweep, const char *buffer, size_t count, size_t stride)
{
    for (size_t k = 0; k < count && !sweep->skips_values; k++) {
        uint64_t token;
        memcpy(&token, buffer + k * stride, sizeof token);
        int32_t direction = (int32_t)(token >> ID_BITS) % MOST_DIRECTIONS;
        const struct pattern *pattern = &sweep->patterns[direction % sweep->pattern_count];
        struct ghost wanted = {(int64_t)(token & ((UINT64_C(1) << ID_BITS) - 1)), 0};
        const struct ghost *ghost =
            bsearch(&wanted, pattern->by_id, (size_t)pattern->ghosts, sizeof wanted, by_id);
        if (ghost && direction < sweep->directions)
            sweep_values(sweep, direction)[ghost->slot] = token;
        else
            sweep->wrong++;
    }
    clock_charge(BLOCK_NS * (double)count);
}

static double combine(double value, MPI_Op op)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, op, MPI_COMM_WORLD);
    return value;
}

bool time_step(timed_step *step, void *context, struct timing *timing)
{
    double start_ns = combine(clock_now_ns(), MPI_MAX) + START_DELAY_NS;
    clock_charge(start_ns - clock_now_ns());
    long sent = network_sent();
    bool fine = step(context);
    *timing = (struct timing){clock_now_ns() - start_ns, (double)(network_sent() - sent)};
    timing->ns = combine(timing->ns, MPI_MAX);
    timing->messages = combine(timing->messages, MPI_SUM) / program_ranks();
    return agree(fine);
}

bool time_sweep(struct sweep *sweep, timed_step *step, void *context, struct timing *timing)
{
    sweep->repeat++;
    sweep->computed = 0;
    CHECK(time_step(step, context, timing));
    return agree(
        (sweep->wrong == 0 && sweep->computed == (int64_t)sweep->cells * sweep->directions) ||
        failure("the sweep's answer is wrong on rank %d", program_rank()));
}
