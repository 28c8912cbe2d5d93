/* Each way of running a graph, and what its plan does for other ranks and for weights. */
#include "graph/graph.h"
#include "support/trial.h"

#include <stdlib.h>

struct counted {
    struct trial trial;
    _Atomic int32_t batches;
};

static int count_batch(void *context, const tdw_batch *batch)
{
    struct counted *counted = context;
    counted->batches++;
    return trial_body(&counted->trial, batch);
}

/* A rank with neighbours cannot run serially, and a lone worker has no use for clusters. */
static tdw_way way_taken(tdw_runtime *runtime, tdw_way asked)
{
    if (asked == TDW_WAY_SINGLES)
        return asked;
    if (world_size() > 1)
        return TDW_WAY_CLUSTERS;
    return tdw_runtime_workers(runtime) > 1 ? asked : TDW_WAY_SERIAL;
}

static void run_one_way(tdw_runtime *runtime, struct counted *counted, tdw_way way,
                        bool interleaved)
{
    struct trial *trial = &counted->trial;
    bool is_interleaved;
    /* Light nodes get large clusters, which have enough in them to interleave. */
    assert_ok(tdw_graph_force_way(trial->graph, way, interleaved, interleaved ? 5 : 20));
    for (int run = 0; run < 4; run++) {
        bool cancels = run == 1;
        counted->batches = 0;
        trial->cancel_at = cancels ? trial->info.nodes / 2 : -1;
        trial_prepare(trial);
        assert_fails(trial_check(trial, tdw_graph_run(trial->graph, count_batch, counted)),
                     cancels ? TDW_CANCELLED : TDW_OK, "");
    }
    assert_int_equal(tdw_graph_way(trial->graph, &is_interleaved), way_taken(runtime, way));
    assert_int_equal(is_interleaved, interleaved);
    assert_int_equal(counted->batches == trial->info.nodes, way == TDW_WAY_SINGLES);
}

static void each_way_of_running_gives_right_runs(void **state)
{
    struct model grid = model_grid(10, 40, 50);
    for (int k = 0; k < 2; k++) {
        struct counted counted;
        trial_of_model(&counted.trial, *state, &grid, (struct layout){.shuffled = k, .base = k}, 8);
        run_one_way(*state, &counted, TDW_WAY_SERIAL, false);
        run_one_way(*state, &counted, TDW_WAY_SINGLES, false);
        run_one_way(*state, &counted, TDW_WAY_CLUSTERS, false);
        if (k == 0) { /* shuffled rows get an order that needs no interleaving */
            run_one_way(*state, &counted, TDW_WAY_CLUSTERS, true);
            run_one_way(*state, &counted, TDW_WAY_SERIAL, true);
        }
        trial_end(&counted.trial);
    }
    model_free(&grid);
}

static void tuner_settles_by_itself_with_right_runs(void **state)
{
    struct trial trial;
    trial_of_grid(&trial, *state, 64, 64, BLOCKS);
    for (int settled = 0; !settled;) {
        assert_ok(trial_run(&trial));
        assert_ok(tdw_graph_describe(trial.graph, &trial.info));
        MPI_Allreduce(&trial.info.settled, &settled, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
        assert_true(trial.run < 5000);
    }
    trial_end(&trial);
}

enum { BAND_NODES = 3000, BAND_WIDTH = 40 };

static int count_nodes_and_batches(void *counts, const tdw_batch *batch)
{
    ((int32_t *)counts)[0] += batch->count;
    ((int32_t *)counts)[1]++;
    return 0;
}

/* Each rank has a long piece of a band, whose start leads back into the end of the piece before. */
static tdw_graph *create_ragged_band(tdw_runtime *runtime)
{
    static int64_t row_start[BAND_NODES + 1], after[2 * BAND_NODES];
    const int64_t first = (int64_t)world_rank() * BAND_NODES;
    for (int64_t row = 0, edges = 0; row < BAND_NODES; row_start[++row] = edges) {
        if (row >= BAND_WIDTH)
            after[edges++] = first + row - BAND_WIDTH;
        else if (first > 0)
            after[edges++] = first + row - 2L * BAND_WIDTH;
        if (row >= BAND_NODES - BAND_WIDTH && world_rank() + 1 < world_size())
            after[edges++] = first + row + BAND_WIDTH;
    }
    tdw_graph *graph;
    assert_ok(tdw_graph_create(
        runtime, &(tdw_graph_spec){.nodes = BAND_NODES, .row_start = row_start, .after = after},
        &graph));
    return graph;
}

static void ragged_ranks_gather_heavy_nodes_unless_an_order_is_wanted(void **state)
{
    (void)state;
    if (world_size() == 1)
        skip();
    tdw_runtime *runtime = runtime_like_the_tests(MPI_COMM_WORLD, 1, 0);
    tdw_graph *graph = create_ragged_band(runtime);
    bool interleaved;
    assert_ok(tdw_graph_plan(graph, 1e-8));
    assert_int_equal(tdw_graph_way(graph, &interleaved), TDW_WAY_CLUSTERS);
    assert_ok(tdw_graph_plan(graph, 1e-6));
    assert_int_equal(tdw_graph_way(graph, &interleaved), TDW_WAY_SINGLES);

    int32_t counts[2] = {0}, order[BAND_NODES];
    assert_ok(tdw_graph_run(graph, count_nodes_and_batches, counts));
    assert_int_equal(counts[0], BAND_NODES);
    assert_in_range(counts[1], 1, BAND_NODES / 4);
    assert_ok(tdw_graph_order(graph, order));
    assert_int_equal(tdw_graph_way(graph, &interleaved), TDW_WAY_CLUSTERS);
    assert_ok(tdw_graph_destroy(&graph));
    assert_ok(tdw_runtime_destroy(&runtime));
}

/* A node's value is how many nodes had run, one after another, by the time that it was sent. */
struct clock {
    tdw_graph *graph;
    int64_t now, *arrival; /* per slot */
};

static int send_time(void *context, int32_t node, void *payload)
{
    (void)node;
    *(int64_t *)payload = ((const struct clock *)context)->now;
    return 0;
}

static int note_arrival(void *context, int32_t slot, const void *payload)
{
    ((struct clock *)context)->arrival[slot] = *(const int64_t *)payload;
    return 0;
}

static int advance_clock(void *context, const tdw_batch *batch)
{
    struct clock *clock = context;
    const int32_t *row_start = tdw_graph_row_start(clock->graph);
    TDW_FOR_EACH_NODE(node, batch) {
        for (int32_t edge = row_start[node]; edge < row_start[node + 1]; edge++)
            clock->now = TDW_MAX(clock->now, clock->arrival[tdw_graph_slots(clock->graph)[edge]]);
        clock->now++;
    }
    return 0;
}

/* Ranks that ran one after another would take a step for every node of the grid. Only the shared
 * transport sends without waiting for its reader, so that the steps are the plan's alone. */
static void planned_grids_pipeline_across_ranks(void **state)
{
    tdw_runtime_info info;
    assert_ok(tdw_runtime_describe(*state, &info));
    if (world_size() == 1 || info.hosts > 1 || info.transport_on_host != TDW_TRANSPORT_SHARED)
        skip();
    tdw_runtime *runtime = runtime_like_the_tests(MPI_COMM_WORLD, 1, 0);
    struct model grid = model_grid(30, 30, 30);
    struct trial trial;
    trial_of_model(&trial, runtime, &grid, (struct layout){0}, 0);
    struct clock clock = {trial.graph, 0, zeroed(grid.nodes, sizeof(int64_t))};
    assert_ok(tdw_graph_carry_packed(trial.graph, 8, send_time, note_arrival, &clock));
    assert_ok(tdw_graph_plan(trial.graph, 1e-7));
    assert_ok(tdw_graph_run(trial.graph, advance_clock, &clock));
    assert_in_range(clock.now, trial.info.nodes, 3 * trial.info.nodes / 2);
    free(clock.arrival);
    trial_end(&trial);
    model_free(&grid);
    assert_ok(tdw_runtime_destroy(&runtime));
}

enum { WEIGHED_NODES = 4096, HEAVY_NODES = 64 };

static int count_heavy_batch(void *batches, const tdw_batch *batch)
{
    *(_Atomic int32_t *)batches += batch->nodes[0] < HEAVY_NODES;
    return 0;
}

/* Without weights, they would all fit one cluster. */
static void heavy_nodes_are_spread_over_clusters(void **state)
{
    if (tdw_runtime_workers(*state) == 1)
        skip();
    static const int64_t no_edges[WEIGHED_NODES + 1];
    static double weights[WEIGHED_NODES];
    for (int32_t node = 0; node < WEIGHED_NODES; node++)
        weights[node] = node < HEAVY_NODES ? 1000 : 1;
    tdw_graph_spec spec = {.nodes = WEIGHED_NODES, .row_start = no_edges, .weights = weights};
    tdw_graph *graph;
    tdw_graph_info info;
    assert_ok(tdw_graph_create(*state, &spec, &graph));
    assert_ok(tdw_graph_plan(graph, 1e-7));
    assert_ok(tdw_graph_describe(graph, &info));
    assert_true(info.parallelism >= 2);
    _Atomic int32_t batches = 0;
    assert_ok(tdw_graph_run(graph, count_heavy_batch, &batches));
    assert_in_range(batches, 4, HEAVY_NODES);
    assert_ok(tdw_graph_destroy(&graph));
}

int main(void)
{
    start_mpi();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tuner_settles_by_itself_with_right_runs),
        cmocka_unit_test(planned_grids_pipeline_across_ranks),
        cmocka_unit_test(ragged_ranks_gather_heavy_nodes_unless_an_order_is_wanted),
        cmocka_unit_test(heavy_nodes_are_spread_over_clusters),
        cmocka_unit_test(each_way_of_running_gives_right_runs),
    };
    return stop_mpi(run_on_each_transport(tests, (tdw_runtime_options){.threads = 2}));
}
