/* Growing clusters in rounds, in one pass over the nodes.
 *
 * A node joins its predecessors' cluster if, of their latest round, they are all in that one and it
 * has room. Otherwise it joins the cluster that is being filled in the first later round with room.
 * Runs of consecutive nodes thus stay together, and a round's clusters are independent. */
#include "plan/plan.h"

#include "base/memory.h"

struct round {
    int32_t filling;  /* its newest cluster */
    int32_t clusters; /* so far */
    int32_t skip;     /* if it is full: a later round to try */
};

struct grower {
    tdw_clusters *clusters;
    int32_t *size; /* per cluster */
    struct round *round;
    int32_t largest, workers, rounds;
};

/* The cluster for a node whose predecessors are all in rounds before `earliest`, or -1. */
static int32_t cluster_with_room(struct grower *grower, int32_t earliest)
{
    tdw_clusters *clusters = grower->clusters;
    for (int32_t number = earliest;;) {
        struct round *round = &grower->round[number];
        if (round->skip) {
            number = round->skip;
            if (grower->round[number].skip)
                round->skip = grower->round[number].skip;
        } else if (round->clusters > 0 && grower->size[round->filling] < grower->largest) {
            return round->filling;
        } else if (round->clusters == grower->workers) {
            round->skip = number + 1;
        } else if (clusters->count == clusters->capacity) {
            return -1;
        } else {
            round->clusters++;
            clusters->round[clusters->count] = number;
            grower->rounds = TDW_MAX(grower->rounds, number + 1);
            return round->filling = clusters->count++;
        }
    }
}

static bool grow_group(struct grower *grower, const tdw_dag *dag, const int32_t *nodes,
                       int32_t count)
{
    int32_t *restrict of_node = grower->clusters->of_node;
    const int32_t *round_of = grower->clusters->round;
    int32_t first_round = grower->rounds;
    for (int32_t k = 0; k < count; k++) {
        int32_t latest = first_round - 1, cluster = -1;
        TDW_FOR_EACH_EDGE(edge, dag->row_start, nodes[k]) {
            if (dag->slots[edge] >= dag->nodes)
                continue;
            int32_t other = of_node[dag->slots[edge]], round = round_of[other];
            cluster = round > latest ? other : round == latest && other != cluster ? -1 : cluster;
            latest = TDW_MAX(latest, round);
        }
        if (cluster < 0 || grower->size[cluster] == grower->largest)
            cluster = cluster_with_room(grower, latest + 1);
        if (cluster < 0)
            return false;
        of_node[nodes[k]] = cluster;
        grower->size[cluster]++;
    }
    return true;
}

tdw_status tdw_cluster_by_growing(const tdw_problem *problem, const tdw_groups *groups,
                                  int32_t size, tdw_clusters *clusters)
{
    struct grower grower = {.clusters = clusters, .largest = size, .workers = problem->workers};
    clusters->count = 0;
    TRY(TDW_NEW(grower.size, clusters->capacity));
    tdw_status status = TDW_NEW(grower.round, clusters->capacity + 1);
    for (int32_t group = 0; group < groups->count && status == TDW_OK; group++)
        if (!grow_group(&grower, problem->dag, groups->order + groups->first[group],
                        groups->first[group + 1] - groups->first[group])) {
            clusters->count = 0;
            break;
        }
    tdw_free(grower.size);
    tdw_free(grower.round);
    return status;
}
