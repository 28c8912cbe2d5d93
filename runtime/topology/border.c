/* A neighbour has one message on its way at a time, and a link is listed once however often it
 * changes meanwhile. So nothing is allocated while values spread. */
#include "topology/border.h"

#include "base/memory.h"

/* MPI 3 counts in int. */
enum { LONGEST_MESSAGE = 1 << 24 };

tdw_status tdw_border_create(tdw_border *border, const tdw_topology *topology)
{
    int32_t links = TDW_MAX(topology->export_count[TDW_DIRECT], topology->dag.ghosts);
    *border = (tdw_border){.topology = topology, .links = links};
    TRY(TDW_NEW(border->has_changed, links));
    TRY(TDW_NEW_RAW(border->changed, links));
    TRY(TDW_NEW_RAW(border->outbox, links));
    TRY(TDW_NEW_RAW(border->inbox, links));
    TRY(TDW_NEW(border->changes, topology->neighbours));
    TRY(TDW_NEW(border->sending, topology->neighbours));
    for (int32_t k = 0; k < topology->neighbours; k++)
        border->sending[k] = MPI_REQUEST_NULL;
    return TDW_OK;
}

void tdw_border_free(tdw_border *border)
{
    tdw_free(border->has_changed);
    tdw_free(border->changed);
    tdw_free(border->outbox);
    tdw_free(border->inbox);
    tdw_free(border->changes);
    tdw_free(border->sending);
}

static int32_t first_link(const tdw_topology *topology, tdw_direction direction, int32_t neighbour)
{
    const tdw_neighbour *other = &topology->neighbour[neighbour];
    return (direction == TDW_DOWNSTREAM ? other->first_export : other->first_import)[TDW_DIRECT];
}

static int32_t vertex_of(const tdw_topology *topology, tdw_direction direction, int32_t link)
{
    return direction == TDW_DOWNSTREAM ? topology->exports[link].node : topology->dag.nodes + link;
}

void tdw_border_note_change(tdw_border *border, int32_t link)
{
    const tdw_topology *topology = border->topology;
    if (border->has_changed[link])
        return;
    int32_t k = border->direction == TDW_DOWNSTREAM
                    ? tdw_topology_reader(topology, link)
                    : tdw_topology_find_neighbour(topology, topology->imports[link].owner);
    border->has_changed[link] = true;
    border->changed[first_link(topology, border->direction, k) + border->changes[k]++] = link;
}

/* A seed names its link by its place among those of the two ranks. */
static tdw_status send_to(tdw_border *border, tdw_diffusion *diffusion, const uint64_t *values,
                          int32_t neighbour)
{
    const tdw_topology *topology = border->topology;
    const int32_t first = first_link(topology, border->direction, neighbour);
    const int32_t count = TDW_MIN(border->changes[neighbour], LONGEST_MESSAGE);
    for (int32_t k = 0; k < count; k++) {
        int32_t link = border->changed[first + --border->changes[neighbour]];
        border->has_changed[link] = false;
        border->outbox[first + k] =
            (tdw_seed){values[vertex_of(topology, border->direction, link)], link - first};
    }
    return tdw_diffusion_send(diffusion, &border->outbox[first], count * (int)sizeof(tdw_seed),
                              topology->neighbour[neighbour].rank, &border->sending[neighbour]);
}

tdw_status tdw_border_send(tdw_border *border, tdw_diffusion *diffusion, const uint64_t *values,
                           bool *has_more)
{
    *has_more = false;
    for (int32_t k = 0; k < border->topology->neighbours; k++) {
        int is_free = 0;
        if (border->changes[k] > 0)
            TRY(TDW_MPI(MPI_Test(&border->sending[k], &is_free, MPI_STATUS_IGNORE)));
        if (is_free)
            TRY(send_to(border, diffusion, values, k));
        *has_more |= border->changes[k] > 0;
    }
    return TDW_OK;
}

tdw_status tdw_border_receive(tdw_border *border, tdw_diffusion *diffusion, int32_t *count)
{
    const tdw_topology *topology = border->topology;
    const tdw_direction back = border->direction == TDW_DOWNSTREAM ? TDW_UPSTREAM : TDW_DOWNSTREAM;
    for (*count = 0;;) {
        int bytes, from;
        TRY(tdw_diffusion_receive(diffusion, &border->inbox[*count],
                                  (size_t)(border->links - *count) * sizeof(tdw_seed), &bytes,
                                  &from));
        if (bytes == 0)
            return TDW_OK;
        int32_t first = first_link(topology, back, tdw_topology_find_neighbour(topology, from));
        for (int32_t end = *count + bytes / (int)sizeof(tdw_seed); *count < end; ++*count) {
            tdw_seed *seed = &border->inbox[*count];
            seed->vertex = vertex_of(topology, back, first + (int32_t)seed->vertex);
        }
    }
}
