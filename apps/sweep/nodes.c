/* Numbering the nodes and listing what each runs after. */
#include "sweep/nodes.h"

#include "common/program.h"

#include <math.h>
#include <stdlib.h>

/* Rounding makes a face that is parallel to a direction lean either way, which could close a false
 * cycle. A flow below this share of the face's area is no dependency. */
#define GRAZING 1e-13

enum { NO_INFLOW = -1, MOST_PREDECESSORS = 5 };

struct rows {
    int64_t *start, *after, *ids;
    uint8_t *lagged;
    bool any_lagged;
};

/* -1 if the direction enters through the face, 1 if it leaves, and 0 if it grazes. */
static int crossing(const struct nodes_spec *spec, int32_t cell, int face, int32_t direction)
{
    const struct kernel_cell *geometry = &spec->cells[cell];
    double flow = face_flow(geometry, face, spec->quadrature->directions[direction].omega);
    double least = GRAZING * (fabs(geometry->normal[0][face]) + fabs(geometry->normal[1][face]) +
                              fabs(geometry->normal[2][face]));
    return (flow > least) - (flow < -least);
}

/* This rank's cell across a face, or -1. */
static int32_t local_neighbour(const struct domain *domain, int32_t cell, int face)
{
    int32_t across = domain->cells[cell].neighbour[face] - domain->first;
    return across >= 0 && across < domain->count ? across : -1;
}

/* List the cells wavefront by wavefront. What a node reads was then written a moment ago, and its
 * neighbours in the list are independent of it, so the processor overlaps their solves. */
static void order_cells(const struct nodes_spec *spec, int32_t direction, int8_t *waiting,
                        struct kernel_node *nodes)
{
    const struct domain *domain = spec->domain;
    int32_t listed = 0, unlisted = 0;
    for (int32_t cell = 0; cell < domain->count; cell++) {
        waiting[cell] = 0;
        for (int face = 0; face < 4; face++)
            if (local_neighbour(domain, cell, face) >= 0 &&
                crossing(spec, cell, face, direction) < 0)
                waiting[cell]++;
        if (waiting[cell] == 0)
            nodes[listed++].cell = cell;
    }
    for (int32_t k = 0; k < domain->count; k++) {
        /* A cycle holds up all that is left. Any order will do, as the graph has the edges. */
        if (k == listed) {
            while (waiting[unlisted] <= 0)
                unlisted++;
            waiting[unlisted] = 0;
            nodes[listed++].cell = unlisted;
        }
        nodes[k].direction = direction;
        for (int face = 0; face < 4; face++) {
            int32_t next = local_neighbour(domain, nodes[k].cell, face);
            if (next >= 0 && crossing(spec, nodes[k].cell, face, direction) > 0 &&
                --waiting[next] == 0)
                nodes[listed++].cell = next;
        }
    }
}

/* Each octant is one stretch of numbers, which lets the planner see that they are independent. */
static bool number_nodes(const struct nodes_spec *spec, struct kernel_node *nodes)
{
    int8_t *waiting = NULL;
    CHECK(ALLOCATE(waiting, spec->domain->count));
    for (int32_t direction = 0; direction < spec->quadrature->count; direction++)
        order_cells(spec, direction, waiting, nodes + (int64_t)direction * spec->domain->count);
    free(waiting);
    return true;
}

static int64_t node_id(const struct domain *domain, int32_t global_cell, int32_t direction)
{
    return (int64_t)direction * domain->global_count + global_cell;
}

/* Until the graph gives slots, node->upwind holds places in the rows. */
static void list_predecessors(const struct nodes_spec *spec, int64_t index,
                              struct kernel_node *node, struct rows *rows)
{
    const struct domain *domain = spec->domain;
    int32_t self = domain->first + node->cell;
    int64_t edge = rows->start[index];
    rows->ids[index] = node_id(domain, self, node->direction);
    for (int face = 0; face < 4; face++) {
        int32_t across = domain->cells[node->cell].neighbour[face], from = node->direction;
        node->upwind[face] = NO_INFLOW;
        if (across == VACUUM || crossing(spec, node->cell, face, node->direction) >= 0)
            continue;
        if (across < 0) {
            from = mirror_direction(spec->quadrature, from, mirror_boundary(across) / 2);
            across = self;
        }
        /* Opposite mirrors close a cycle. Lagging it at one of them costs the fewest iterations,
         * and is the same for any ranks. */
        rows->any_lagged |= rows->lagged[edge] = from > node->direction;
        node->upwind[face] = (int32_t)(edge - rows->start[index]);
        rows->after[edge++] = node_id(domain, across, from);
    }
    if (node->direction % spec->quadrature->per_octant > 0)
        rows->after[edge++] = node_id(domain, self, node->direction - 1);
    rows->start[index + 1] = edge;
}

static bool list_rows(const struct nodes_spec *spec, int64_t count, struct kernel_node *nodes,
                      struct rows *rows)
{
    CHECK(number_nodes(spec, nodes));
    CHECK(ALLOCATE(rows->start, count + 1) && ALLOCATE(rows->ids, count) &&
          ALLOCATE(rows->after, MOST_PREDECESSORS * count) &&
          ALLOCATE(rows->lagged, MOST_PREDECESSORS * count));
    for (int64_t index = 0; index < count; index++)
        list_predecessors(spec, index, &nodes[index], rows);
    return true;
}

static void point_at_slots(const tdw_graph *graph, int64_t count, struct kernel_node *nodes)
{
    const int32_t *slots = tdw_graph_slots(graph), *start = tdw_graph_row_start(graph);
    int32_t zeros = tdw_graph_slot_count(graph);
    for (int64_t index = 0; index < count; index++) {
        for (int face = 0; face < 4; face++) {
            int32_t *upwind = &nodes[index].upwind[face];
            *upwind = *upwind == NO_INFLOW ? zeros : slots[start[index] + *upwind];
        }
    }
}

bool nodes_create(tdw_runtime *runtime, const struct nodes_spec *spec, struct kernel_node *nodes,
                  tdw_graph **graph)
{
    int64_t count = (int64_t)spec->domain->count * spec->quadrature->count;
    struct rows rows = {0};
    bool fine = agree(list_rows(spec, count, nodes, &rows));
    tdw_graph_spec graph_spec = {.nodes = count,
                                 .row_start = rows.start,
                                 .after = rows.after,
                                 .ids = rows.ids,
                                 .lagged = rows.any_lagged ? rows.lagged : NULL,
                                 .priority = spec->priority,
                                 .cycles = TDW_CYCLES_LAG};
    fine = fine && succeeded(tdw_graph_create(runtime, &graph_spec, graph));
    if (fine)
        point_at_slots(*graph, count, nodes);
    free(rows.start);
    free(rows.after);
    free(rows.ids);
    free(rows.lagged);
    return fine;
}
