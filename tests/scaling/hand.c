/* Making the plans of a hand schedule, and climbing from one schedule to a faster one. */
#include "scaling/hand.h"

#include "base/memory.h"

#include <math.h>
#include <string.h>

/* Finer schedules would take minutes to try. */
enum { MOST_TASKS = 1 << 21 };

static int32_t brick_side(const struct job *job, const struct part *part, int32_t brick,
                          int32_t axis)
{
    const int32_t *bricks = part->block.cells;
    return (job->workload->cells[axis] + coordinate(bricks, brick, axis)) / bricks[axis];
}

static double brick_cells(const struct job *job, const struct part *part, int32_t brick)
{
    return (double)brick_side(job, part, brick, 0) * brick_side(job, part, brick, 1) *
           brick_side(job, part, brick, 2);
}

/* Data stays in the order of the rank's cells, so a brick's rows may each start a new stretch. */
static tdw_status price_bricks(const struct job *job, struct part *part)
{
    const tdw_plan *plan = part->plan;
    const int32_t *bricks = part->block.cells;
    TRY(TDW_NEW(part->body_ns, plan->tasks));
    TRY(TDW_NEW(part->edges, plan->range_count));
    for (int32_t brick = 0; brick < plan->tasks; brick++) {
        double stretches = (bricks[0] > 1 ? brick_side(job, part, brick, 1) : 1) *
                           (bricks[0] * bricks[1] > 1 ? brick_side(job, part, brick, 2) : 1);
        part->body_ns[brick] =
            brick_cells(job, part, brick) * job->workload->node_ns + stretches * job_break_ns(job);
    }
    for (int32_t k = 0; k < plan->range_count; k++) {
        int32_t brick = part->block.topology.exports[plan->ranges[k].first].node;
        part->edges[k] = brick_cells(job, part, brick) /
                         brick_side(job, part, brick, plan->ranges[k].neighbour / 2);
    }
    return TDW_OK;
}

static tdw_status plan_bricks(struct job *job, struct part *part, const void *context)
{
    const struct hand_schedule *schedule = context;
    struct block *block = &part->block;
    tdw_topology *topology = &block->topology;
    uint64_t *keys;
    block->cells = schedule->bricks;
    TRY(block_generate(block));
    TRY(TDW_NEW(keys, topology->dag.nodes));
    for (int32_t k = 0; k < topology->dag.nodes; k++) {
        int32_t brick = topology->order[k];
        uint64_t diagonal = (uint64_t)depth_of(block->cells, brick, block->first_direction);
        keys[brick] = (schedule->by_rows ? 0 : diagonal << 32) | (uint64_t)k;
    }
    topology->prioritised = true;
    tdw_status status = tdw_ranking_create(&topology->ranking, keys, topology->dag.nodes);
    tdw_free(keys);
    TRY(status);
    TRY(tdw_plan_singles(topology, &part->plan));
    return price_bricks(job, part);
}

tdw_status simulate_by_hand(const struct workload *workload, const struct hand_schedule *schedule,
                            struct outcome *outcome)
{
    struct workload by_octant = *workload;
    by_octant.one_graph = false;
    struct job job = {.workload = &by_octant,
                      .by_hand = true,
                      .reserves_first_worker = schedule->reserves_first_worker};
    for (int32_t axis = 0; axis < AXES; axis++)
        job.lag[axis] = schedule->by_lags ? lag_along(workload, schedule->bricks, schedule->sets,
                                                      schedule->by_rows, axis)
                        : schedule->breaks_ties ? even_lag(workload, axis)
                                                : 1;
    tdw_status status = job_create(&job, schedule->sets, plan_bricks, schedule);
    if (status == TDW_OK)
        status = simulate(&job, outcome);
    job_free(&job);
    return status;
}

struct search {
    const struct workload *workload;
    struct hand_schedule *best;
    struct outcome *outcome;
    struct hand_schedule *tried;
    int64_t count, capacity;
};

static bool are_same(const struct hand_schedule *a, const struct hand_schedule *b)
{
    return memcmp(a->bricks, b->bricks, sizeof a->bricks) == 0 && a->sets == b->sets &&
           a->by_rows == b->by_rows && a->by_lags == b->by_lags &&
           a->breaks_ties == b->breaks_ties && a->reserves_first_worker == b->reserves_first_worker;
}

static tdw_status consider(struct search *search, struct hand_schedule schedule)
{
    const struct workload *workload = search->workload;
    double tasks = (double)volume(schedule.bricks) * volume(workload->ranks) *
                   TDW_MIN(schedule.sets * OCTANTS, workload->directions);
    for (int64_t k = 0; k < search->count; k++)
        if (are_same(&search->tried[k], &schedule))
            return TDW_OK;
    if (tasks > MOST_TASKS && search->count > 0)
        return TDW_OK;
    TRY(TDW_GROW(search->tried, search->capacity, search->count + 1));
    search->tried[search->count++] = schedule;
    struct outcome outcome;
    TRY(simulate_by_hand(workload, &schedule, &outcome));
    if (outcome.run_ns < search->outcome->run_ns) {
        *search->outcome = outcome;
        *search->best = schedule;
    }
    return TDW_OK;
}

/* Scale the bricks along an axis, or with an axis of AXES the angle sets, by at least one. */
static struct hand_schedule scaled(const struct workload *workload, struct hand_schedule schedule,
                                   int32_t axis, double factor)
{
    int32_t *count = axis < AXES ? &schedule.bricks[axis] : &schedule.sets;
    int32_t most = axis < AXES ? workload->cells[axis] : directions_in(workload, 0);
    double wanted = factor > 1 ? ceil(*count * factor) : floor(*count * factor);
    *count = (int32_t)fmax(fmin(wanted, most), 1);
    return schedule;
}

/* Try more or fewer parts along each axis, and moving parts from one axis to another. */
static tdw_status try_neighbours(struct search *search, struct hand_schedule from, double factor)
{
    const struct workload *workload = search->workload;
    for (int32_t axis = 0; axis <= AXES; axis++) {
        TRY(consider(search, scaled(workload, from, axis, factor)));
        TRY(consider(search, scaled(workload, from, axis, 1 / factor)));
    }
    for (int32_t finer = 0; finer <= AXES && are_same(search->best, &from); finer++)
        for (int32_t coarser = 0; coarser <= AXES; coarser++)
            if (coarser != finer)
                TRY(consider(search, scaled(workload, scaled(workload, from, finer, factor),
                                            coarser, 1 / factor)));
    from = *search->best;
    from.by_rows = !from.by_rows;
    TRY(consider(search, from));
    from = *search->best;
    from.by_lags ^= workload->directions > 1 && volume(workload->ranks) > OCTANTS;
    TRY(consider(search, from));
    from = *search->best;
    from.reserves_first_worker ^= workload->workers > 1 && volume(workload->ranks) > 1;
    return consider(search, from);
}

static tdw_status climb(struct search *search)
{
    static const double factors[] = {2, 1.25};
    const struct workload *workload = search->workload;
    struct hand_schedule from = {
        .bricks = {1, 1, 1}, .sets = directions_in(workload, 0), .by_lags = workload->workers == 1};
    TRY(consider(search, from));
    /* Workers share a brick's successors only once there are cuts along two axes. */
    for (int32_t cuts = 1; cuts < workload->workers; cuts *= 2) {
        from = scaled(workload, scaled(workload, from, 1, 2), 2, 2);
        TRY(consider(search, from));
        if (!are_same(search->best, &from))
            break;
    }
    for (size_t k = 0; k < TDW_COUNT(factors); k++)
        do {
            from = *search->best;
            TRY(try_neighbours(search, from, factors[k]));
        } while (!are_same(search->best, &from));
    from.by_lags = false;
    from.breaks_ties = true;
    return consider(search, from);
}

tdw_status find_hand_schedule(const struct workload *workload, struct hand_schedule *best,
                              struct outcome *outcome)
{
    *best = (struct hand_schedule){0};
    *outcome = (struct outcome){.run_ns = INFINITY};
    struct search search = {.workload = workload, .best = best, .outcome = outcome};
    tdw_status status = climb(&search);
    tdw_free(search.tried);
    return status;
}
