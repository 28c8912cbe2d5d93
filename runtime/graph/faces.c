/* Pairing the two sides of each face. Both go to a rank that the face's id selects, which swaps
 * them and sends them back. */
#include "base/memory.h"
#include "comm/exchange.h"
#include "core/runtime.h"

#include <inttypes.h>
#include <tideway/graph.h>

/* So that faces whose ids lie near each other go to few ranks. */
enum { FACES_PER_BLOCK = 4096 };

enum { SIDE_FACE, SIDE_INDEX, SIDE_NODE, SIDE_PORT, SIDE_WORDS };

static tdw_status list_sides(int ranks, int64_t count, const int64_t *faces, const int64_t *nodes,
                             const int32_t *ports, tdw_records *sides)
{
    if (count < 0 || count > TDW_MAX_GRAPH_SIZE)
        return tdw_fail(count < 0 ? TDW_ERROR_ARGUMENT : TDW_ERROR_LIMIT,
                        "tdw_match_faces: the count is %" PRId64 ", and must be 0 to %d", count,
                        TDW_MAX_GRAPH_SIZE);
    if (count > 0 && (!faces || !nodes || !ports))
        return tdw_fail(TDW_ERROR_ARGUMENT, "tdw_match_faces: an array is NULL");
    int64_t named = 0;
    for (int64_t k = 0; k < count; k++)
        named += faces[k] >= 0;
    TRY(tdw_records_create(sides, named, SIDE_WORDS));
    for (int64_t k = 0; k < count; k++) {
        if (faces[k] < 0)
            continue;
        uint64_t block = tdw_mix((uint64_t)faces[k] / FACES_PER_BLOCK);
        int64_t *side = tdw_records_add(sides, (int32_t)(block % (uint64_t)ranks));
        side[SIDE_FACE] = faces[k];
        side[SIDE_INDEX] = k;
        side[SIDE_NODE] = nodes[k];
        side[SIDE_PORT] = ports[k];
    }
    return TDW_OK;
}

/* The side at a place in the sorted order, if it has this face. */
static int64_t *side_of(const tdw_records *sides, const int32_t *sorted, int32_t place,
                        int64_t face)
{
    int64_t *side = place < sides->count ? tdw_record_at(sides, sorted[place]) : NULL;
    return side && side[SIDE_FACE] == face ? side : NULL;
}

static tdw_status swap_sides(const tdw_records *sides, const int32_t *sorted)
{
    for (int32_t k = 0; k < sides->count; k++) {
        int64_t *one = tdw_record_at(sides, sorted[k]);
        int64_t *other = side_of(sides, sorted, k + 1, one[SIDE_FACE]);
        if (!other) {
            one[SIDE_PORT] = -1;
            continue;
        }
        const int64_t *third = side_of(sides, sorted, ++k + 1, one[SIDE_FACE]);
        if (third)
            return tdw_fail(TDW_ERROR_ARGUMENT,
                            "face %" PRId64 " has more than two sides: those of nodes %" PRId64
                            ", %" PRId64 " and %" PRId64,
                            one[SIDE_FACE], one[SIDE_NODE], other[SIDE_NODE], third[SIDE_NODE]);
        for (int word = SIDE_NODE; word < SIDE_WORDS; word++) {
            int64_t kept = one[word];
            one[word] = other[word];
            other[word] = kept;
        }
    }
    return TDW_OK;
}

static tdw_status exchange_sides(tdw_comm *comm, tdw_records *sides)
{
    TRY(tdw_exchange(comm, TDW_OK, sides));
    int32_t *sorted = NULL;
    tdw_status status = tdw_records_sort(sides, SIDE_FACE, &sorted);
    if (status == TDW_OK)
        status = swap_sides(sides, sorted);
    tdw_free(sorted);
    return tdw_exchange(comm, status, sides);
}

tdw_status tdw_match_faces(tdw_runtime *runtime, int64_t count, const int64_t *faces,
                           int64_t *nodes, int32_t *ports)
{
    TRY(tdw_runtime_check_collective(runtime, __func__));
    tdw_comm *comm = &runtime->comm;
    tdw_records sides = {0};
    tdw_status status =
        tdw_comm_agree_on(comm, list_sides(comm->ranks, count, faces, nodes, ports, &sides),
                          TDW_CALL_MATCH_FACES, 0, "");
    if (status == TDW_OK)
        status = exchange_sides(comm, &sides);
    for (int32_t k = 0; k < sides.count && status == TDW_OK; k++) {
        const int64_t *side = tdw_record_at(&sides, k);
        nodes[side[SIDE_INDEX]] = side[SIDE_NODE];
        ports[side[SIDE_INDEX]] = (int32_t)side[SIDE_PORT];
    }
    tdw_records_free(&sides);
    return status;
}
