/* A job whose last rank is killed in the middle of a run, while the others wait for its nodes. */
#include "support/trial.h"

#include <signal.h>
#include <stdio.h>

static int die_halfway(void *context, const tdw_batch *batch)
{
    struct trial *trial = context;
    TDW_FOR_EACH_NODE(node, batch)
        if (is_last_rank() && node == trial->info.nodes / 2) {
            fprintf(stderr, "the last rank dies\n");
            raise(SIGKILL);
        }
    return trial_body(trial, batch);
}

int main(void)
{
    struct trial trial;
    start_mpi();
    trial_of_grid(&trial, new_runtime(2, TDW_TRANSPORT_DEFAULT), 100, 1, CYCLIC);
    trial_prepare(&trial);
    return stop_mpi(tdw_graph_run(trial.graph, die_halfway, &trial) != TDW_OK);
}
