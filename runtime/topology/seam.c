/* Counting the nodes that each pair of a rank's sides share. */
#include "topology/seam.h"

#include "base/memory.h"

/* A side is a neighbour's exports, or its ghosts, and has a bit in a word. A rank with more
 * neighbours than fit is too ragged for slabs. */
enum { MOST_NEIGHBOURS = 16, SIDES = 2 * MOST_NEIGHBOURS };

static void mark_sides(const tdw_topology *topology, uint32_t *sides)
{
    for (int32_t k = 0; k < topology->neighbours; k++) {
        const tdw_neighbour *own = &topology->neighbour[k], *next = own + 1;
        for (int32_t at = own->first_export[TDW_DIRECT]; at < next->first_export[TDW_DIRECT]; at++)
            sides[topology->exports[at].node] |= UINT32_C(1) << k;
        for (int32_t at = own->first_import[TDW_DIRECT]; at < next->first_import[TDW_DIRECT]; at++)
            sides[topology->imports[at].reader] |= UINT32_C(1) << (MOST_NEIGHBOURS + k);
    }
}

struct overlap {
    int32_t nodes, first, last; /* the last two are places in the boundary */
};

/* Of two that are as long, the one that is spread further through the order cuts fewer rows. */
static bool is_better(struct overlap one, struct overlap other)
{
    return one.nodes != other.nodes ? one.nodes > other.nodes
                                    : one.last - one.first > other.last - other.first;
}

/* The bits of the two sides that share most nodes. One is of exports, and on a tie both are. */
static uint32_t longest_pair(const tdw_boundary *boundary, const uint32_t *sides, int32_t *length)
{
    struct overlap shared[SIDES][MOST_NEIGHBOURS] = {0}, best = {0};
    for (int32_t k = 0; k < boundary->count; k++)
        for (uint32_t rest = sides[boundary->nodes[k]]; rest % (1U << MOST_NEIGHBOURS) != 0;) {
            int low = __builtin_ctz(rest);
            rest &= rest - 1;
            for (uint32_t higher = rest; higher != 0; higher &= higher - 1) {
                struct overlap *overlap = &shared[__builtin_ctz(higher)][low];
                overlap->first = overlap->nodes++ == 0 ? k : overlap->first;
                overlap->last = k;
            }
        }
    uint32_t pair = 0;
    for (int high = 0; high < SIDES; high++)
        for (int low = 0; low < MOST_NEIGHBOURS; low++)
            if (is_better(shared[high][low], best)) {
                best = shared[high][low];
                pair = UINT32_C(1) << high | UINT32_C(1) << low;
            }
    *length = best.nodes;
    return pair;
}

static tdw_status list_chain(const tdw_topology *topology, const tdw_boundary *boundary,
                             const uint32_t *sides, tdw_seam *seam)
{
    int32_t length, links = 0, count = 0;
    uint32_t pair = longest_pair(boundary, sides, &length);
    TRY(TDW_NEW_RAW(seam->chain.nodes, length));
    for (int32_t k = 0; count < length; k++) {
        int32_t node = boundary->nodes[k];
        if ((sides[node] & pair) != pair)
            continue;
        links += count > 0 && tdw_dag_has_edge(&topology->dag, seam->chain.nodes[count - 1], node);
        seam->chain.nodes[count++] = node;
    }
    seam->chain.count = links > length - links ? length : 0;
    seam->imports = pair >> MOST_NEIGHBOURS != 0;
    return TDW_OK;
}

tdw_status tdw_seam_find(const tdw_topology *topology, const tdw_boundary *boundary, tdw_seam *seam)
{
    uint32_t *sides;
    *seam = (tdw_seam){0};
    if (topology->neighbours < 2 || topology->neighbours > MOST_NEIGHBOURS)
        return TDW_OK;
    TRY(TDW_NEW(sides, topology->dag.nodes));
    mark_sides(topology, sides);
    tdw_status status = list_chain(topology, boundary, sides, seam);
    tdw_free(sides);
    return status;
}
