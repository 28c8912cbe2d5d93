/* Clusters that are tiles of a banded graph. They suit many workers.
 *
 * The nodes are laid out in layers as wide as the band, such as a grid's planes. A tile has the
 * same part of a few layers, so a wavefront of tiles is shorter than one of runs of consecutive
 * nodes. A node never goes before a predecessor's tile along either axis, which keeps any graph
 * acyclic. */
#include "plan/passes.h"

#include "base/memory.h"

enum { ACROSS_LAYERS, WITHIN_LAYER, AXES, SAMPLES = 256 };

struct tiler {
    int32_t size[AXES]; /* of a tile, in nodes along the numbering */
    int32_t count[AXES];
    bool descends[AXES];
    int16_t (*place)[AXES]; /* per node */
};

static void free_tiler(void *state)
{
    tdw_free(((struct tiler *)state)->place);
    tdw_free(state);
}

/* Each axis goes the way of most of its edges. Short ones rarely leave a tile, so count for less.
 */
static void find_directions(const tdw_planning *work, struct tiler *tiler)
{
    const tdw_dag *dag = &work->dag;
    int64_t rise[AXES] = {0};
    for (uint64_t sample = 0; sample < SAMPLES; sample++) {
        int32_t node = (int32_t)(tdw_mix(sample) % (uint64_t)dag->nodes);
        TDW_FOR_EACH_EDGE(edge, dag->row_start, node) {
            int32_t slot = dag->slots[edge];
            if (tdw_dag_is_node(dag, slot))
                rise[node / work->band == slot / work->band ? WITHIN_LAYER : ACROSS_LAYERS] +=
                    node - slot;
        }
    }
    for (int axis = 0; axis < AXES; axis++)
        tiler->descends[axis] = rise[axis] < 0;
}

static int32_t divide_up(int32_t count, int32_t by)
{
    return (count - 1) / by + 1;
}

static tdw_status start(tdw_planning *work, struct tiler *tiler)
{
    tdw_clusters *clusters = &work->clusters;
    int32_t layers = divide_up(work->dag.nodes, work->band);
    int32_t thickness = divide_up(layers, work->cuts);
    tiler->size[ACROSS_LAYERS] = thickness * work->band;
    tiler->count[ACROSS_LAYERS] = divide_up(layers, thickness);
    tiler->size[WITHIN_LAYER] = TDW_MAX(divide_up(work->band, work->cuts),
                                        divide_up((int32_t)work->smallest + 1, thickness));
    int32_t across = tiler->count[ACROSS_LAYERS];
    int32_t within = tiler->count[WITHIN_LAYER] = divide_up(work->band, tiler->size[WITHIN_LAYER]);
    clusters->abandoned = across < 2 || within < 2 ||
                          (float)thickness * (float)tiler->size[WITHIN_LAYER] > 2 * work->largest ||
                          (int64_t)work->groups.count * across * within > clusters->capacity;
    if (clusters->abandoned)
        return TDW_OK;
    for (int32_t group = 0; group < work->groups.count; group++)
        for (int32_t tile = 0; tile < across * within; tile++)
            clusters->round[clusters->count++] = group + tile / within + tile % within;
    find_directions(work, tiler);
    return TDW_NEW_RAW(tiler->place, work->dag.nodes);
}

static tdw_status place_nodes(tdw_planning *work, int32_t from, int32_t to)
{
    const tdw_dag dag = work->dag;
    const tdw_groups *groups = &work->groups;
    struct tiler *tiler;
    TDW_START_STATE(tiler, work, from, free_tiler);
    if (from == 0)
        TRY(start(work, tiler));
    for (int32_t k = from, group = tdw_group_at(groups, from); k < to && tiler->place; k++) {
        group += k == groups->first[group + 1];
        int32_t node = groups->order[k], cluster = group;
        for (int axis = 0; axis < AXES; axis++) {
            int32_t place = (axis == WITHIN_LAYER ? node % work->band : node) / tiler->size[axis];
            place = tiler->descends[axis] ? tiler->count[axis] - 1 - place : place;
            TDW_FOR_EACH_EDGE(edge, dag.row_start, node)
                if (tdw_dag_is_node(&dag, dag.slots[edge]))
                    place = TDW_MAX(place, tiler->place[dag.slots[edge]][axis]);
            tiler->place[node][axis] = (int16_t)place;
            cluster = cluster * tiler->count[axis] + place;
        }
        work->clusters.of_node[node] = cluster;
    }
    return TDW_OK;
}

tdw_pass *const tdw_tiling_passes[] = {place_nodes, NULL};
