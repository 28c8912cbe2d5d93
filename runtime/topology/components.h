/* Strongly connected components across ranks. */
#ifndef TDW_TOPOLOGY_COMPONENTS_H
#define TDW_TOPOLOGY_COMPONENTS_H

#include "topology/propagation.h"

/* Collective. Recolour the vertices, so that an edge lies on a cycle within one of the present
 * colours if and only if its ends are joined. Count those edges over all ranks. */
tdw_status tdw_network_find_components(tdw_network *network, tdw_status status, int64_t *edges);

/* What a node says of its component, and then learns of it. */
typedef struct tdw_summary {
    int64_t least[3]; /* compared in order */
    int64_t total[2];
} tdw_summary;

typedef tdw_summary tdw_summarise(const void *context, int32_t node);

typedef struct tdw_summaries {
    int32_t *of_node; /* for those with a colour */
    tdw_summary *all;
} tdw_summaries;

/* Collective. Combine what the nodes of each component say. Free the summaries, which may hold
 * earlier ones, whatever this returns. */
tdw_status tdw_components_summarise(const tdw_network *network, tdw_summarise *summarise,
                                    const void *context, tdw_summaries *summaries);
void tdw_summaries_free(tdw_summaries *summaries);

static inline const tdw_summary *tdw_summary_of(const tdw_summaries *summaries, int32_t node)
{
    return &summaries->all[summaries->of_node[node]];
}

/* The rank that combines for a colour. */
static inline int32_t tdw_component_keeper(const tdw_comm *comm, uint64_t colour)
{
    return (int32_t)(colour / 2 % (uint64_t)comm->ranks);
}

#endif
