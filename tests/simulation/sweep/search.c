/* Climbing from one setting to a faster one, in coarse steps and then in fine ones. */
#include "simulation/sweep/search.h"

#include <math.h>
#include <string.h>

enum { MOST_TRIED = 512, FIRST_STEP = 256 };

static const double factors[] = {2, 1.3};

/* By at least one. */
static int32_t scale(int32_t count, double factor, int32_t most)
{
    return (int32_t)fmax(fmin(factor > 1 ? ceil(count * factor) : floor(count * factor), most), 1);
}

struct search {
    struct sweep *sweep;
    const struct workload *grid;
    struct cuts *best;
    double best_ns;
    struct cuts tried[MOST_TRIED];
    int32_t count;
};

static bool are_same(const struct cuts *a, const struct cuts *b)
{
    return memcmp(a->count, b->count, sizeof a->count) == 0 && a->by_rows == b->by_rows;
}

static bool consider(struct search *search, struct cuts cuts)
{
    struct timing timing;
    for (int32_t k = 0; k < search->count; k++)
        if (are_same(&search->tried[k], &cuts))
            return true;
    CHECK(search->count < MOST_TRIED || failure("the search for a hand schedule does not end"));
    search->tried[search->count++] = cuts;
    CHECK(time_bricks(search->sweep, search->grid, cuts, &timing));
    if (timing.ns < search->best_ns) {
        search->best_ns = timing.ns;
        *search->best = cuts;
    }
    return true;
}

static struct cuts scaled(const struct search *search, struct cuts cuts, int32_t axis,
                          double factor)
{
    int32_t most = axis < AXES ? search->grid->cells[axis] : directions_in(search->grid, 0);
    cuts.count[axis] = scale(cuts.count[axis], factor, most);
    return cuts;
}

/* Try more or fewer parts along each axis, and then moving parts from one axis to another. */
static bool try_neighbours(struct search *search, struct cuts from, double factor)
{
    for (int32_t axis = 0; axis <= AXES; axis++)
        CHECK(consider(search, scaled(search, from, axis, factor)) &&
              consider(search, scaled(search, from, axis, 1 / factor)));
    for (int32_t finer = 0; finer <= AXES && are_same(search->best, &from); finer++)
        for (int32_t coarser = 0; coarser <= AXES; coarser++)
            CHECK(coarser == finer ||
                  consider(search, scaled(search, scaled(search, from, finer, factor), coarser,
                                          1 / factor)));
    const int32_t *bricks = search->best->count;
    from = *search->best;
    from.by_rows ^= (bricks[0] > 1) + (bricks[1] > 1) + (bricks[2] > 1) > 1;
    return consider(search, from);
}

bool find_best_cuts(struct sweep *sweep, const struct workload *grid, struct cuts *best)
{
    struct search search = {.sweep = sweep, .grid = grid, .best = best, .best_ns = INFINITY};
    struct cuts from = {.count = {1, 1, 1, directions_in(grid, 0)}};
    sweep->skips_values = true;
    CHECK(consider(&search, from));
    for (size_t k = 0; k < COUNT_OF(factors); k++)
        do {
            from = *best;
            CHECK(try_neighbours(&search, from, factors[k]));
        } while (!are_same(best, &from));
    sweep->skips_values = false;
    return true;
}

/* Go on while longer steps gain, or else while shorter ones do. */
static bool climb(struct sweep *sweep, const struct tetrahedra *mesh, double factor,
                  struct pacing *best, struct timing *timing)
{
    const int32_t first = best->step;
    for (int way = 0; way < 2 && best->step == first; way++)
        for (struct timing tried;; *timing = tried) {
            struct pacing next = {best->rule,
                                  scale(best->step, way ? 1 / factor : factor, 1 << 24)};
            CHECK(time_by_priority(sweep, mesh, next, &tried));
            if (tried.ns >= timing->ns)
                break;
            *best = next;
        }
    return true;
}

bool find_best_pacing(struct sweep *sweep, const struct tetrahedra *mesh, struct pacing *best)
{
    struct pacing pacing = {.step = FIRST_STEP};
    double best_ns = INFINITY;
    sweep->skips_values = true;
    for (; pacing.rule < RULES; pacing.rule++) {
        struct timing by_rule;
        CHECK(time_by_priority(sweep, mesh, pacing, &by_rule));
        for (size_t k = 0; k < COUNT_OF(factors); k++)
            CHECK(climb(sweep, mesh, factors[k], &pacing, &by_rule));
        if (by_rule.ns < best_ns) {
            best_ns = by_rule.ns;
            *best = pacing;
        }
    }
    sweep->skips_values = false;
    return true;
}
