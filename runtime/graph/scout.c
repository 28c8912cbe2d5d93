/* Starting a large graph's first run serially, for as long as its nodes prove light.
 *
 * Scheduling a single node takes tens of nanoseconds, so on a few workers a tiny body is faster in
 * the plain order. Once the nodes cost more than that, the workers take over what is left. */
#include "graph/graph.h"

#include "base/clock.h"

enum {
    SCHEDULING_NS = 40,
    NODES_PER_WORKER = 4096, /* in a smaller graph, one long node could be much of the work */
    LONGEST_BATCH = 32,      /* as many heavy nodes may run alone before they are noticed */
    TOLERATED_NS = 100000    /* of slowness, which a page fault or an interrupt may explain */
};

bool tdw_scout_applies(const tdw_graph *graph)
{
    const tdw_tuner *tuner = &graph->tuner;
    return !graph->plan_is_fixed && tuner->holder == TDW_STYLE_STEALING && tuner->node_ns == 0 &&
           !tuner->has_neighbours && tuner->nodes / NODES_PER_WORKER >= tuner->workers;
}

int32_t tdw_scout(tdw_run *run, tdw_worker *worker)
{
    int32_t nodes = run->graph->dag.nodes, done = 0;
    int64_t credit_ns = 0, before = tdw_roughly_now();
    for (int32_t size = 1; done < nodes && credit_ns > -TOLERATED_NS;
         size = TDW_MIN(2 * size, LONGEST_BATCH)) {
        int32_t count = TDW_MIN(size, nodes - done);
        if (!tdw_run_in_order(run, worker, done, count))
            break;
        done += count;
        int64_t now = tdw_roughly_now();
        credit_ns += count * SCHEDULING_NS / (worker->pool->workers - 1) - (now - before);
        credit_ns = TDW_MIN(credit_ns, (int64_t)20 * TOLERATED_NS);
        before = now;
    }
    return done;
}
