/* A topology while it is built, and the steps that build it.
 *
 * Graphs over the same nodes share a builder, and go through each collective step together. Every
 * collective step returns the same status on all ranks. */
#ifndef TDW_TOPOLOGY_DRAFT_H
#define TDW_TOPOLOGY_DRAFT_H

#include "comm/exchange.h"
#include "core/runtime.h"
#include "topology/id_map.h"
#include "topology/topology.h"

/* Who owns which ids, for the blocks of ids that this rank keeps track of. */
typedef struct tdw_directory {
    tdw_records entries;
    int32_t *sorted;
} tdw_directory;

typedef struct tdw_builder {
    tdw_runtime *runtime;
    tdw_comm *comm;
    int32_t nodes, base;
    int64_t global_nodes;
    bool own_ids; /* the user gave them */
    tdw_ids *ids;
    tdw_id_map id_map; /* if so */
    tdw_directory directory;
} tdw_builder;

/* Which ways edges point. */
enum { TDW_FROM_LOWER = 1, TDW_FROM_HIGHER = 2, TDW_EITHER_WAY = 3 };

typedef struct tdw_draft {
    tdw_topology *topology;
    int32_t lagged_edges;
    int32_t backward_edges, forward_edges; /* between this rank's nodes: from a lower row, or not */
    bool ids_ascend;
    unsigned slope;      /* of all its edges by id, or either way if the ids do not ascend */
    bool cyclic;         /* on this rank, and after the walk on any */
    bool keeps_levels;   /* it is built only for those */
    bool is_ordered;     /* its boundary is */
    tdw_status ordering; /* of a batch's first: how ordering their boundaries went */

    /* The entries whose slots are imports. Until linking, those are numbered as first seen. */
    int32_t foreign_entries, *foreign_entry;
    int32_t *import_waiting; /* per import: the nodes that wait for it */

    /* Per node and ghost: the nodes on the longest path to it, or zero on or after a cycle. */
    uint32_t *level;

    /* Per entry, kept while edges may yet be lagged. Either may be NULL. */
    int32_t *ports;
    float *edge_weights;
} tdw_draft;

/* The row with an id, or -1. */
static inline int32_t tdw_builder_find(const tdw_builder *builder, int64_t id)
{
    if (builder->own_ids)
        return tdw_id_map_find(&builder->id_map, id);
    uint64_t row = (uint64_t)id - (uint64_t)builder->ids->first;
    return row < (uint64_t)builder->nodes ? (int32_t)row : -1;
}

/* Refuse too many nodes or edges. */
tdw_status tdw_check_graph_size(int64_t count, const char *what);

/* Check a spec's rows, turn their ids into slots, and list the imports. */
tdw_status tdw_rows_read(const tdw_builder *builder, const tdw_graph_spec *spec, tdw_draft *draft);

/* Order the nodes, unless they have a cycle on this rank. */
tdw_status tdw_draft_order_nodes(tdw_draft *draft);

/* Collective. Agree on `status`, and register this rank's ids. Fails if two ranks own one. */
tdw_status tdw_directory_open(tdw_builder *builder, tdw_status status);
void tdw_directory_close(tdw_directory *directory);

/* Collective. Agree on `status`, and set the owner of every import, to -1 if there is none. */
tdw_status tdw_directory_locate(const tdw_builder *builder, tdw_status status, tdw_draft *drafts,
                                int32_t count);

/* Collective. Number the imports by owner, and list the neighbours and the exports. */
tdw_status tdw_drafts_link(const tdw_builder *builder, tdw_draft *drafts, int32_t count);

/* Give a draft's first `count` imports new numbers: import k becomes what was `old[k]`. */
tdw_status tdw_draft_renumber_imports(tdw_draft *draft, const int32_t *old, int32_t count);

/* Collective. Count the edges, and find every node's level and stage, or that there is a cycle. */
tdw_status tdw_drafts_walk(const tdw_builder *builder, tdw_draft *drafts, int32_t count);

/* Use the time in which ranks further downstream still walk. The next call reports any failure. */
void tdw_drafts_order_early(const tdw_builder *builder, tdw_draft *drafts, int32_t count);

/* Collective. Order the boundary nodes, and number the ghosts and exports to match. */
tdw_status tdw_drafts_order_boundaries(const tdw_builder *builder, tdw_draft *drafts,
                                       int32_t count);

/* Collective. Fail with a message that lists a cycle. */
tdw_status tdw_draft_report_cycle(tdw_comm *comm, const tdw_draft *draft);

/* Collective. Flag entries that lie on cycles, so that lagging them leaves none. */
tdw_status tdw_draft_choose_lagged(tdw_comm *comm, const tdw_draft *draft, uint8_t *lagged);

#endif
