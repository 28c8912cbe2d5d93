/* What each stage of a graph's life takes of a rank: memory at its peak, and collectives. Every
 * rank has the same block of a grid. They stand in a row, so that a longer job gives none of them
 * more neighbours, and its paths change rank as often as they can. */
#include "common/program.h"
#include "faults/shortage.h"
#include "simulation/platform/collectives.h"
#include "simulation/sweep/grid.h"

#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 6, CELLS = SIDE * SIDE * SIDE, NODES = OCTANTS * CELLS };

/* Usual rings would hide the peak of all that comes before them. */
enum { RING_BYTES = 1 << 12 };

/* A node is a cell in an octant, and one graph has them all. */
struct block {
    const char *trace;
    tdw_runtime *runtime;
    struct sweep sweep;
    int64_t row_start[NODES + 1], after[AXES * NODES], ids[NODES];
    tdw_graph *graph;
};

static int64_t node_at(int64_t cell, int32_t octant)
{
    return cell / CELLS * NODES + (int64_t)octant * CELLS + cell % CELLS;
}

/* A mirror feeds a cell from the same cell in the octant that it reflects. */
static void make_rows(struct block *block, bool has_mirrors)
{
    const int32_t cells[AXES] = {SIDE, SIDE, SIDE}, ranks[AXES] = {program_ranks(), 1, 1};
    const int32_t rank = program_rank();
    int64_t edges = 0;
    for (int32_t node = 0; node < NODES; block->row_start[++node] = edges) {
        const int32_t cell = node % CELLS, octant = node / CELLS;
        const struct pattern *pattern = &block->sweep.patterns[octant];
        for (int64_t edge = pattern->row_start[cell]; edge < pattern->row_start[cell + 1]; edge++)
            block->after[edges++] = node_at(pattern->after[edge], octant);
        for (int32_t axis = 0; axis < AXES && has_mirrors; axis++)
            if (distance_to(cells, cell, inflow_face(octant, axis)) == 0 &&
                distance_to(ranks, rank, inflow_face(octant, axis)) == 0)
                block->after[edges++] = node_at((int64_t)rank * CELLS + cell, octant ^ 1 << axis);
    }
}

static bool create_as(struct block *block, tdw_graph_spec spec)
{
    spec.nodes = NODES;
    spec.row_start = block->row_start;
    spec.after = block->after;
    return succeeded(tdw_graph_create(block->runtime, &spec, &block->graph));
}

static bool create(struct block *block)
{
    make_rows(block, false);
    return create_as(block, (tdw_graph_spec){0});
}

static int64_t scattered(int64_t node)
{
    return (int64_t)(tdw_mix((uint64_t)node) >> 1);
}

static bool create_with_ids(struct block *block)
{
    make_rows(block, false);
    for (int32_t node = 0; node < NODES; node++)
        block->ids[node] = scattered((int64_t)program_rank() * NODES + node);
    for (int64_t edge = 0; edge < block->row_start[NODES]; edge++)
        block->after[edge] = scattered(block->after[edge]);
    return create_as(block, (tdw_graph_spec){.ids = block->ids});
}

static int pass(void *context, const tdw_batch *batch)
{
    (void)context, (void)batch;
    return 0;
}

static bool plan_and_run(struct block *block)
{
    return create(block) && succeeded(tdw_graph_plan(block->graph, 30e-9)) &&
           succeeded(tdw_graph_run(block->graph, pass, NULL));
}

static bool lag_mirrors(struct block *block)
{
    make_rows(block, true);
    return create_as(block, (tdw_graph_spec){.cycles = TDW_CYCLES_LAG});
}

struct stage {
    const char *name;
    bool (*take)(struct block *block);
    bool traces;
};

/* From the start of a runtime to its end, on the rank that takes most. */
static bool measure(struct block *block, const struct stage *stage)
{
    const tdw_runtime_options options = {
        .threads = 1, .ring_bytes = RING_BYTES, .trace = stage->traces ? block->trace : NULL};
    const long long held = heap.bytes, started = collectives_started();
    heap.peak_bytes = held;
    CHECK(succeeded(tdw_runtime_create(MPI_COMM_WORLD, &options, &block->runtime)) &&
          stage->take(block) && succeeded(tdw_graph_destroy(&block->graph)) &&
          succeeded(tdw_runtime_destroy(&block->runtime)));
    long long most[] = {heap.peak_bytes - held, collectives_started() - started};
    MPI_Allreduce(MPI_IN_PLACE, most, COUNT_OF(most), MPI_LONG_LONG, MPI_MAX, MPI_COMM_WORLD);
    if (program_rank() == 0)
        printf("%s %lld %lld\n", stage->name, most[0], most[1]);
    return true;
}

static bool measure_all(tdw_runtime *runtime, void *context)
{
    static const struct stage stages[] = {{"creation", create, false},
                                          {"own-ids", create_with_ids, false},
                                          {"planning", plan_and_run, false},
                                          {"lagging", lag_mirrors, false},
                                          {"tracing", plan_and_run, true}};
    const struct workload grid = {
        .cells = {SIDE, SIDE, SIDE}, .ranks = {program_ranks(), 1, 1}, .directions = OCTANTS};
    struct block *block = context;
    (void)runtime;
    bool fine = agree(grid_make_rows(&grid, &block->sweep));
    for (size_t k = 0; k < COUNT_OF(stages) && fine; k++)
        fine = measure(block, &stages[k]);
    sweep_free(&block->sweep);
    return fine;
}

int main(int argc, char **argv)
{
    static struct block block;
    block.trace = argv[argc - 1];
    return program_run("footprint", argc == 2 || failure("give a path for the trace"), 1,
                       measure_all, &block);
}
