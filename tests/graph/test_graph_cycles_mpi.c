/* Cycles within and across ranks: rejected with their nodes, or broken by lagging edges. */
#include "support/trial.h"

#include <stdlib.h>
#include <string.h>

/* A ring of `length` nodes, between a node that leads into it and one that it leads to. */
static struct model ring(int32_t length)
{
    struct model model = model_create(length + 2, length + 2);
    model_add_node(&model);
    model_add_edge(&model, length);
    for (int32_t node = 1; node <= length; node++) {
        model_add_node(&model);
        if (node == 1)
            model_add_edge(&model, length + 1);
        model_add_edge(&model, node > 1 ? node - 1 : length);
    }
    model_add_node(&model);
    return model;
}

static tdw_status create(tdw_runtime *runtime, const struct model *model, enum partition partition,
                         tdw_cycles cycles, tdw_graph **graph)
{
    struct part part = part_create(model, (struct layout){partition, BY_NUMBER, false, 0}, 3,
                                   tdw_runtime_rank(runtime), tdw_runtime_ranks(runtime));
    part.spec.cycles = cycles;
    tdw_status status = tdw_graph_create(runtime, &part.spec, graph);
    part_free(&part);
    return status;
}

static void cycle_across_ranks_is_reported_on_every_rank(void **state)
{
    const struct {
        int32_t length;
        const char *text;
    } cases[] = {{1, "node 1 runs after itself"},
                 {4, "cycle of 4 nodes, each of which runs after the next: 4, 3, 2, 1, 4."},
                 {200, "cycle of 200 nodes, each of which runs after the next: 200, 199, "}};
    for (size_t k = 0; k < 3; k++)
        for (enum partition partition = 0; partition < PARTITIONS; partition++) {
            struct model model = ring(cases[k].length);
            tdw_graph *graph;
            bool starts_anywhere = partition == SCATTERED || partition == CYCLIC_DOWN;
            assert_fails(create(*state, &model, partition, TDW_CYCLES_REJECT, &graph),
                         TDW_ERROR_CYCLE, starts_anywhere ? "has a cycle" : cases[k].text);
            assert_null(graph);
            model_free(&model);
        }
}

/* Flag the model's edges that the graph lagged, on every rank. */
static uint8_t *lagged_edges(const struct trial *trial, const struct model *model, MPI_Comm ranks)
{
    int64_t edges = model->row_start[model->nodes];
    uint8_t *lagged = zeroed(edges, 1);
    const int32_t *row_start = tdw_graph_row_start(trial->graph);
    for (int32_t row = 0; row < trial->info.nodes; row++)
        for (int32_t edge = row_start[row]; edge < row_start[row + 1]; edge++)
            lagged[model->row_start[trial->id[row]] + edge - row_start[row]] =
                tdw_graph_slots(trial->graph)[edge] >= trial->info.nodes + trial->info.ghosts;
    MPI_Allreduce(MPI_IN_PLACE, lagged, (int)edges, MPI_UINT8_T, MPI_MAX, ranks);
    return lagged;
}

static bool runs_after(const struct model *model, const uint8_t *lagged, int32_t node,
                       int32_t other, bool *seen)
{
    if (node == other)
        return true;
    seen[node] = true;
    for (int64_t edge = model->row_start[node]; edge < model->row_start[node + 1]; edge++)
        if (!lagged[edge] && !seen[model->after[edge]] &&
            runs_after(model, lagged, model->after[edge], other, seen))
            return true;
    return false;
}

/* Giving back any one lagged edge would close a cycle. */
static void check_none_is_needless(const struct model *model, const uint8_t *lagged)
{
    for (int32_t node = 0; node < model->nodes; node++)
        for (int64_t edge = model->row_start[node]; edge < model->row_start[node + 1]; edge++)
            if (lagged[edge]) {
                bool *seen = zeroed(model->nodes, sizeof *seen);
                assert_true(runs_after(model, lagged, model->after[edge], node, seen));
                free(seen);
            }
}

static uint8_t *lag_and_run(tdw_runtime *runtime, MPI_Comm ranks, const struct model *model,
                            enum partition partition, bool packed)
{
    tdw_graph *graphs[2];
    uint8_t *lagged = NULL;
    assert_ok(create(runtime, model, partition, TDW_CYCLES_LAG, &graphs[0]));
    assert_ok(tdw_graph_reverse(graphs[0], &graphs[1]));
    for (int k = 0; k < 2; k++) {
        struct trial trial;
        trial_start(&trial, graphs[k], 0, 72, packed);
        for (int run = 0; run < 4; run++) {
            trial.cancel_at = run == 1 ? trial.info.nodes - 1 : -1;
            assert_int_equal(run == 2 ? trial_drive(&trial, 0) : trial_run(&trial),
                             run == 1 ? TDW_CANCELLED : TDW_OK);
            assert_ok(tdw_graph_plan(trial.graph, 0));
        }
        if (k == 0)
            lagged = lagged_edges(&trial, model, ranks);
        trial_end(&trial);
    }
    return lagged;
}

static void lagged_edges_are_few_and_the_same_on_any_partition(void **state)
{
    uint64_t seed = 11;
    tdw_runtime *alone = runtime_like_the_tests(MPI_COMM_SELF, 1, 0);
    tdw_runtime *cramped = runtime_like_the_tests(MPI_COMM_WORLD, 1, 64);
    for (int k = 0; k < 8; k++) {
        struct model model = model_random(&seed, 150, 3, 4 + 3 * k);
        int64_t edges = model.row_start[model.nodes];
        for (int turned = 0; turned < 3 + 2 * k; turned++) {
            int32_t *after = &model.after[random_below(&seed, edges)];
            *after = (*after + (int32_t)random_below(&seed, 30)) % model.nodes;
        }
        uint8_t *expected = lag_and_run(alone, MPI_COMM_SELF, &model, BLOCKS, false);
        uint8_t *lagged = lag_and_run(k % 2 ? cramped : *state, MPI_COMM_WORLD, &model,
                                      (enum partition)(k % 3), k % 4 < 2);
        assert_memory_equal(lagged, expected, (size_t)edges);
        check_none_is_needless(&model, lagged);
        free(expected);
        free(lagged);
        model_free(&model);
    }
    assert_ok(tdw_runtime_destroy(&alone));
    assert_ok(tdw_runtime_destroy(&cramped));
}

static void ring_loses_one_edge(void **state)
{
    struct model model = ring(50);
    tdw_graph *graph;
    tdw_graph_info info;
    assert_ok(create(*state, &model, CYCLIC, TDW_CYCLES_LAG, &graph));
    assert_ok(tdw_graph_describe(graph, &info));
    assert_int_equal(info.global_lagged_edges, 1);
    assert_ok(tdw_graph_destroy(&graph));
    model_free(&model);
}

/* Each rank's first node reads the second of the rank before, so none can go in its rows' order. */
static void ring_of_ranks_is_no_cycle_of_nodes(void **state)
{
    int64_t after = 2 * ((world_rank() + world_size() - 1) % world_size()) + 1;
    tdw_graph_spec spec = {.nodes = 2, .row_start = (int64_t[]){0, 1, 1}, .after = &after};
    tdw_graph *graph;
    struct trial trial;
    assert_ok(tdw_graph_create(*state, &spec, &graph));
    trial_start(&trial, graph, 0, 8, false);
    assert_int_equal(trial.info.levels, 2);
    assert_ok(trial_run(&trial));
    trial_end(&trial);
}

static void user_may_lag_edges_of_an_acyclic_graph(void **state)
{
    struct model grid = model_grid(9, 9, 1);
    struct part part =
        part_create(&grid, (struct layout){.partition = CYCLIC}, 0, world_rank(), world_size());
    uint8_t lagged[2 * 9 * 9];
    memset(lagged, 1, sizeof lagged);
    part.spec.lagged = lagged;
    tdw_graph *graph;
    struct trial trial;
    assert_ok(tdw_graph_create(*state, &part.spec, &graph));
    trial_start(&trial, graph, 0, 8, false);
    assert_int_equal(trial.info.levels, 1);
    assert_int_equal(trial.info.global_lagged_edges, 2 * 9 * 8);
    for (int run = 0; run < 3; run++)
        assert_ok(trial_run(&trial));
    trial_end(&trial);
    part_free(&part);
    model_free(&grid);
}

int main(void)
{
    start_mpi();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cycle_across_ranks_is_reported_on_every_rank),
        cmocka_unit_test(lagged_edges_are_few_and_the_same_on_any_partition),
        cmocka_unit_test(ring_loses_one_edge),
        cmocka_unit_test(ring_of_ranks_is_no_cycle_of_nodes),
        cmocka_unit_test(user_may_lag_edges_of_an_acyclic_graph),
    };
    return stop_mpi(run_on_each_transport(tests, (tdw_runtime_options){.threads = 2}));
}
