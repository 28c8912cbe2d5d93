/* Values that have changed at a rank's border, on their way to its neighbours. A link is a direct
 * export if they go downstream, and a ghost if they go upstream. */
#ifndef TDW_TOPOLOGY_BORDER_H
#define TDW_TOPOLOGY_BORDER_H

#include "comm/diffusion.h"
#include "topology/topology.h"

typedef enum tdw_direction { TDW_DOWNSTREAM, TDW_UPSTREAM } tdw_direction;

/* A value that a vertex starts with. A vertex is a node or a ghost. */
typedef struct tdw_seed {
    uint64_t value;
    int64_t vertex;
} tdw_seed;

typedef struct tdw_border {
    const tdw_topology *topology;
    tdw_direction direction;
    int32_t links; /* in the direction that has more */

    /* Per link. In `changed` and `outbox`, each neighbour has the places of its links. */
    bool *has_changed;
    int32_t *changed;
    tdw_seed *outbox, *inbox;

    /* Per neighbour. */
    int32_t *changes;
    MPI_Request *sending;
} tdw_border;

/* Free it whatever this returns. */
tdw_status tdw_border_create(tdw_border *border, const tdw_topology *topology);
void tdw_border_free(tdw_border *border);

void tdw_border_note_change(tdw_border *border, int32_t link);

/* Send the changed links' latest values, given per vertex. Say whether some had to wait. */
tdw_status tdw_border_send(tdw_border *border, tdw_diffusion *diffusion, const uint64_t *values,
                           bool *has_more);

/* Put what has come in `inbox`, as seeds for this rank's vertices. */
tdw_status tdw_border_receive(tdw_border *border, tdw_diffusion *diffusion, int32_t *count);

#endif
