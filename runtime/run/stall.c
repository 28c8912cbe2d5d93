/* The report names values that the oldest incomplete run lacks. */
#include "run/stall.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { REPORTED_WAITS = 4 };

/* Describe one import of a neighbour that has not come, if there is one. */
static bool describe_wait(const tdw_halo *halo, const tdw_neighbour *owner, char *text, size_t room)
{
    const tdw_topology *topology = halo->binding.topology;
    int32_t missing = 0, first = 0;
    for (tdw_edge_kind kind = 0; kind < TDW_EDGE_KINDS && owner != halo->self; kind++)
        for (int32_t k = owner->first_import[kind]; k < owner[1].first_import[kind]; k++)
            if (!halo->arrived[k] && missing++ == 0)
                first = k;
    if (missing == 0)
        return false;
    char reader[64] = "a lagged edge";
    if (first < topology->dag.ghosts)
        snprintf(reader, sizeof reader, "node %" PRId64,
                 tdw_topology_id(topology, topology->imports[first].reader));
    snprintf(text, room, "%s waits for node %" PRId64 " of rank %d, which owes %d notices; ",
             reader, topology->imports[first].id, owner->rank, missing);
    return true;
}

void tdw_set_report_stall(const tdw_run_set *set, const tdw_wait *wait)
{
    char detail[TDW_MESSAGE_BYTES] = "";
    const tdw_run *run = NULL;
    for (int32_t k = set->count - 1; k >= 0 && !tdw_set_stopped(set); k--)
        run = tdw_run_state_of(set->runs[k]) < TDW_RUN_COMPLETE ? set->runs[k] : run;
    if (run && set->count > 1)
        snprintf(detail, sizeof detail, "in run %d, ", run->number);
    const tdw_topology *topology = run ? &run->graph->topology : NULL;
    for (int32_t k = 0, listed = 0; run && k < topology->neighbours && listed < REPORTED_WAITS; k++)
        listed += describe_wait(&run->halo, &topology->neighbour[k], detail + strlen(detail),
                                sizeof detail - strlen(detail));
    snprintf(detail + strlen(detail), sizeof detail - strlen(detail), "%s",
             run && tdw_run_state_of(run) < TDW_RUN_SENDING
                 ? "its part of the graph run is unfinished"
             : run && run->halo.unsent > 0 ? "it waits for room to send notices"
                                           : "it waits for other ranks to finish the run");
    tdw_comm_report_stall(&set->engine->runtime->comm, wait, detail);
}
