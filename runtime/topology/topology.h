/* A graph's topology: its rows, ids and weights, and which values cross to which rank. Once built,
 * it never changes, except that its rows may be discarded. */
#ifndef TDW_TOPOLOGY_TOPOLOGY_H
#define TDW_TOPOLOGY_TOPOLOGY_H

#include "topology/dag.h"

#include <tideway/graph.h>

/* The ids of a rank's nodes, which several graphs may share. */
typedef struct tdw_ids {
    int32_t users;
    bool lent;
    int64_t first;
    const int64_t *of_node; /* NULL if they count up from the first */
} tdw_ids;

/* What a ghost or lagged slot holds, and the first entry that reads it. */
typedef struct tdw_import {
    int64_t id;
    int32_t port, owner;
    int32_t reader, entry;
} tdw_import;

/* Values cross through edges of two kinds. */
typedef enum tdw_edge_kind { TDW_DIRECT, TDW_LAGGED, TDW_EDGE_KINDS } tdw_edge_kind;

/* A rank that this one reads or is read by, which may be itself for lagged edges. What it exports
 * of one kind is in the same order as the other's imports. */
typedef struct tdw_neighbour {
    int32_t rank;
    int32_t first_import[TDW_EDGE_KINDS], first_export[TDW_EDGE_KINDS];
} tdw_neighbour;

/* An order of priority. Both arrays are NULL if it is that of the numbers. */
typedef struct tdw_ranking {
    int32_t *position; /* per item */
    int32_t *item;     /* per position */
} tdw_ranking;

/* The nodes that other ranks wait for, in the order in which to finish them. */
typedef struct tdw_boundary {
    int32_t count;
    int32_t *nodes;
    bool *starts_slab; /* per node, or NULL if the order is not by slabs. See seam.h. */
} tdw_boundary;

enum { TDW_LAST_RUN_ORDER = (1 << 19) - 1 };

typedef struct tdw_topology {
    tdw_dag dag; /* with no arrays once the rows are discarded */
    bool lent_row_start, lent_slots;
    int32_t edges, lagged_slots;
    int32_t base;
    tdw_ids *ids;
    int64_t global_nodes, global_edges, global_lagged_edges;
    int64_t levels; /* over all ranks. Zero until asked for, if there is only one. */

    int32_t *order; /* topological */
    bool in_order;  /* that is 0, 1, 2, ..., and has one more element */
    float *weights; /* per node, with a mean of 1, or NULL */
    tdw_priority rule;
    bool prioritised;    /* by a rule other than the default, or by the user's numbers */
    tdw_ranking ranking; /* if so */

    /* Imports are the slots past the nodes. Exports are direct, then lagged, and then come the
     * lagged values: the distinct ones among the lagged exports. */
    int32_t neighbours;
    tdw_neighbour *neighbour; /* by rank, and one more that marks the ends of the lists */
    tdw_import *imports;
    tdw_export *exports;
    int32_t export_count[TDW_EDGE_KINDS], lagged_values;
    int32_t *lagged_value; /* per lagged export: its number among those */
    int32_t *waiting;      /* per direct export: the neighbour's nodes that wait for it */
    int32_t ports;         /* one more than the highest that is exported */

    /* Only where the rank has ghosts or direct exports. A node's stage is the most edges between
     * ranks on any path to it. */
    int32_t *stage;
    int32_t *arrival; /* per ghost: its place in the expected order of arrival */
    tdw_boundary boundary;
    int32_t stages;        /* over all ranks */
    int32_t run_order;     /* among graphs, lowest first: see run_order.h */
    int32_t ragged_stages; /* the greatest first stage, if most ranks read one that reads them */

    int32_t *based_row_start, *based_slots; /* copies that count from 1, if the user does */
    int32_t *reversed_entries;
} tdw_topology;

/* Whether runs on this rank wait for another's, or the other way round. */
static inline bool tdw_topology_is_connected(const tdw_topology *topology)
{
    return topology->dag.ghosts > 0 || topology->export_count[TDW_DIRECT] > 0;
}

static inline int32_t tdw_topology_imports(const tdw_topology *topology)
{
    return topology->dag.ghosts + topology->lagged_slots;
}

/* Where the lagged values start among the exports. */
static inline int32_t tdw_topology_first_lagged_value(const tdw_topology *topology)
{
    return topology->export_count[TDW_DIRECT] + topology->export_count[TDW_LAGGED];
}

static inline int64_t tdw_topology_id(const tdw_topology *topology, int32_t slot)
{
    if (slot >= topology->dag.nodes)
        return topology->imports[slot - topology->dag.nodes].id;
    return topology->ids->of_node ? topology->ids->of_node[slot] : topology->ids->first + slot;
}

/* The neighbour with this rank, or -1. */
static inline int32_t tdw_topology_find_neighbour(const tdw_topology *topology, int32_t rank)
{
    int32_t k = 0;
    for (int32_t span = topology->neighbours; span > 1; span -= span / 2)
        k += topology->neighbour[k + span / 2].rank <= rank ? span / 2 : 0;
    return topology->neighbours > 0 && topology->neighbour[k].rank == rank ? k : -1;
}

/* The neighbour that reads a direct export. */
static inline int32_t tdw_topology_reader(const tdw_topology *topology, int32_t direct_export)
{
    int32_t k = 0;
    for (int32_t span = topology->neighbours; span > 1; span -= span / 2)
        k += topology->neighbour[k + span / 2].first_export[TDW_DIRECT] <= direct_export ? span / 2
                                                                                         : 0;
    return k;
}

/* Describe an import or an export as a user sees it. Pass the result on by address: a copy would
 * stall until all earlier stores are done, and those to a ring wait for another core. */
tdw_port tdw_topology_import_port(const tdw_topology *topology, int32_t import);
tdw_port tdw_topology_export_port(const tdw_topology *topology, int32_t export, int32_t buffer);

/* Make sure of `levels`. */
tdw_status tdw_topology_count_levels(tdw_topology *topology);

/* Free all that only planning and the user's view of the rows need. */
void tdw_topology_discard_rows(tdw_topology *topology);

void tdw_topology_free(tdw_topology *topology);
int64_t tdw_topology_bytes(const tdw_topology *topology);
bool tdw_topology_is_valid(const tdw_topology *topology);

void tdw_ids_release(tdw_ids *ids);

/* Rank `count` items by increasing key. Free the ranking whatever this returns. */
tdw_status tdw_ranking_create(tdw_ranking *ranking, const uint64_t *keys, int32_t count);
void tdw_ranking_free(tdw_ranking *ranking);

static inline int32_t tdw_ranking_position(const tdw_ranking *ranking, int32_t item)
{
    return ranking->position ? ranking->position[item] : item;
}

static inline int32_t tdw_ranking_item(const tdw_ranking *ranking, int32_t position)
{
    return ranking->item ? ranking->item[position] : position;
}

/* Copy indices for a user who counts from 1. It goes in whole groups, which the compiler
 * vectorises. */
static inline void tdw_add_one(const int32_t *restrict from, int32_t count, int32_t *restrict to)
{
    enum { LANES = 8 };
    int32_t done = 0;
    for (; count - done >= LANES; done += LANES)
        for (int32_t k = 0; k < LANES; k++)
            to[done + k] = from[done + k] + 1;
    for (; done < count; done++)
        to[done] = from[done] + 1;
}

#endif
