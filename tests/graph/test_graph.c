/* Graphs on one rank, in a process that never starts MPI. */
#include "base/common.h"
#include "support/trial.h"

#include <sched.h>
#include <stdlib.h>
#include <time.h>

struct log {
    int32_t nodes[400];
    int32_t count;
};

static int log_nodes(void *context, const tdw_batch *batch)
{
    struct log *log = context;
    TDW_FOR_EACH_NODE(node, batch)
        log->nodes[log->count++] = node;
    return 0;
}

static bool runs_after(const struct model *model, int32_t node, int32_t other)
{
    for (int64_t edge = model->row_start[node]; edge < model->row_start[node + 1]; edge++)
        if (model->after[edge] == other)
            return true;
    return false;
}

/* Each node that ran was, of those ready, the one with the highest priority and then lowest index.
 */
static void check_order(const struct model *model, const double *priority, const struct log *log)
{
    bool done[TDW_COUNT(log->nodes)] = {0};
    assert_int_equal(log->count, model->nodes);
    for (int32_t k = 0; k < log->count; k++) {
        int32_t best = -1;
        for (int32_t node = 0; node < model->nodes; node++) {
            bool ready = !done[node];
            for (int64_t edge = model->row_start[node]; edge < model->row_start[node + 1]; edge++)
                ready &= done[model->after[edge]];
            if (ready && (best < 0 || priority[node] > priority[best]))
                best = node;
        }
        assert_int_equal(log->nodes[k], best);
        done[log->nodes[k]] = true;
    }
}

static void check_priorities(const struct model *model, tdw_priority rule, const double *given,
                             const double *expected)
{
    tdw_runtime *runtime = new_runtime(1, 0);
    struct part part = part_create(model, (struct layout){0}, 0, 0, 1);
    part.spec.clustering = TDW_CLUSTERING_NONE;
    part.spec.priority = rule;
    part.spec.priorities = given;
    tdw_graph *graph;
    assert_ok(tdw_graph_create(runtime, &part.spec, &graph));
    struct log run = {0}, popped = {0};
    assert_ok(tdw_graph_run(graph, log_nodes, &run));
    check_order(model, expected, &run);

    assert_ok(tdw_graph_begin(graph));
    while (tdw_graph_pop_ready(graph, &popped.nodes[popped.count]) == TDW_POP_NODE)
        assert_ok(tdw_graph_complete(graph, popped.nodes[popped.count++]));
    assert_ok(tdw_graph_end(graph));
    check_order(model, expected, &popped);
    assert_ok(tdw_graph_destroy(&graph));
    assert_ok(tdw_runtime_destroy(&runtime));
    part_free(&part);
}

static void one_thread_takes_single_nodes_in_exact_order_of_priority(void **state)
{
    (void)state;
    enum { NODES = 300 };
    uint64_t seed = 4;
    struct model model = model_random(&seed, NODES, 3, 60);
    double waiting[NODES] = {0}, b_level[NODES] = {0}, given[NODES];
    for (int32_t node = NODES - 1; node >= 0; node--) {
        given[node] = (double)(random_below(&seed, 41) - 20) / 4 * (node % 2 ? 1 : -1);
        for (int32_t later = node + 1; later < NODES; later++)
            if (runs_after(&model, later, node)) {
                waiting[node]++;
                b_level[node] = TDW_MAX(b_level[node], b_level[later] + 1);
            }
    }
    check_priorities(&model, TDW_PRIORITY_WAITING, NULL, waiting);
    check_priorities(&model, TDW_PRIORITY_CRITICAL_PATH, NULL, b_level);
    check_priorities(&model, TDW_PRIORITY_WAITING, given, given);
    model_free(&model);
}

static void tree_on_ten_threads_loses_no_node_in_many_runs(void **state)
{
    (void)state;
    tdw_runtime *runtime = new_runtime(10, 0);
    struct model tree = model_tree(4095);
    for (int graph = 0; graph < 40; graph++) {
        struct trial trial;
        trial_of_model(&trial, runtime, &tree, (struct layout){0}, 8);
        for (int run = 0; run < 10; run++) {
            assert_ok(trial_run(&trial));
            if (run == 0)
                assert_ok(tdw_graph_plan(trial.graph, 1e-8 * (1 + graph)));
        }
        trial_end(&trial);
    }
    model_free(&tree);
    assert_ok(tdw_runtime_destroy(&runtime));
}

/* Set-up that is quadratic in a row's length would take hours. */
static void million_successors_and_a_million_long_row_are_handled(void **state)
{
    enum { FAN = 1000000 };
    struct model fan = model_create(FAN + 2, 2 * (int64_t)FAN);
    for (int32_t node = 0; node <= FAN + 1; node++) {
        model_add_node(&fan);
        if (node > 0 && node <= FAN)
            model_add_edge(&fan, 0);
    }
    for (int32_t node = FAN; node > 0; node--)
        model_add_edge(&fan, node);
    struct trial trial;
    trial_of_model(&trial, *state, &fan, (struct layout){0}, 0);
    assert_int_equal(trial.info.levels, 3);
    assert_ok(trial_run(&trial));
    assert_ok(tdw_graph_plan(trial.graph, 0));
    assert_ok(trial_run(&trial));
    trial_end(&trial);
    model_free(&fan);
}

static void check_memory(const struct trial *trial)
{
    tdw_graph_info info;
    assert_ok(tdw_graph_describe(trial->graph, &info));
    assert_in_range(info.bytes, 4 * info.global_nodes,
                    32 * info.global_nodes + 16 * info.global_edges);
}

static void planner_settles_by_itself_within_the_memory_bound(void **state)
{
    uint64_t seed = 8;
    struct model models[] = {model_grid(200, 100, 1), model_grid(20000, 1, 1),
                             model_random(&seed, 20000, 0, 1), model_layers(&seed, 500, 40)};
    for (size_t k = 0; k < TDW_COUNT(models); k++) {
        struct trial trial;
        trial_of_model(&trial, *state, &models[k], (struct layout){0}, 8);
        assert_int_equal(trial.info.clusters, 1); /* the first run waits for no plan */
        for (tdw_graph_info info = trial.info; !info.settled;) {
            assert_ok(trial_run(&trial));
            assert_ok(tdw_graph_describe(trial.graph, &info));
            assert_true(trial.run < 5000);
        }
        check_memory(&trial);
        trial_end(&trial);
        model_free(&models[k]);
    }
}

static void plan_order_is_topological(void **state)
{
    struct model grid = model_grid(30, 30, 30);
    struct trial trial;
    trial_of_model(&trial, *state, &grid, (struct layout){.shuffled = true, .base = 1}, 8);
    int32_t *order = zeroed(grid.nodes, sizeof *order);
    for (int planned = 0; planned < 2; planned++) {
        assert_ok(tdw_graph_order(trial.graph, order));
        trial_prepare(&trial);
        trial_body(&trial, &(tdw_batch){.nodes = order, .count = grid.nodes});
        trial_check(&trial, TDW_OK);
        assert_ok(tdw_graph_plan(trial.graph, 1e-7));
    }
    assert_ok(tdw_graph_describe(trial.graph, &trial.info));
    assert_in_range(trial.info.clusters, 2, grid.nodes / 4);
    assert_true(trial.info.parallelism > 2);
    free(order);
    trial_end(&trial);
    model_free(&grid);
}

struct turning {
    struct trial trial;
    int32_t slow_node;
    _Atomic int32_t singles;
};

/* Light, but for one long node, after which the workers take single nodes. */
static int turn_slow(void *context, const tdw_batch *batch)
{
    struct turning *turning = context;
    turning->singles += batch->count == 1;
    TDW_FOR_EACH_NODE(node, batch)
        if (node == turning->slow_node)
            nanosleep(&(struct timespec){.tv_nsec = 8000000}, NULL);
    return trial_body(&turning->trial, batch);
}

static void workers_take_over_a_first_run_that_turns_slow(void **state)
{
    (void)state;
    uint64_t seed = 5;
    tdw_runtime *runtime = new_runtime(2, 0);
    struct model model = model_random(&seed, 12000, 2, 3000);
    for (int k = 0; k < 8; k++) {
        struct turning turning;
        struct trial *trial = &turning.trial;
        int32_t *order = zeroed(model.nodes, sizeof *order);
        trial_of_model(trial, runtime, &model, (struct layout){.shuffled = k % 2}, 0);
        assert_ok(tdw_graph_order(trial->graph, order));
        turning.slow_node = order[(ptrdiff_t)k * 1000];
        turning.singles = 0;
        trial->cancel_at = k % 4 < 2 ? -1 : order[k % 4 == 2 ? 5 : 11000];
        trial_prepare(trial);
        assert_int_equal(trial_check(trial, tdw_graph_run(trial->graph, turn_slow, &turning)),
                         trial->cancel_at < 0 ? TDW_OK : TDW_CANCELLED);
        assert_true(trial->cancel_at >= 0 || turning.singles > 4000);
        trial->cancel_at = -1;
        for (int run = 0; run < 3; run++)
            assert_ok(trial_run(trial));
        trial_end(trial);
        free(order);
    }
    model_free(&model);
    assert_ok(tdw_runtime_destroy(&runtime));
}

struct nested {
    tdw_runtime *runtime;
    _Atomic int32_t absent;
};

static int meet_in_loop(void *context, const tdw_span *span)
{
    struct nested *nested = context;
    for (nested->absent -= (int32_t)span->count; nested->absent > 0;)
        sched_yield();
    return span->depth != 1;
}

static int loop_in_node(void *context, const tdw_batch *batch)
{
    struct nested *nested = context;
    int32_t workers = tdw_runtime_workers(nested->runtime);
    TDW_FOR_EACH_NODE(node, batch) {
        nested->absent = workers;
        if (tdw_loop_run(nested->runtime, (tdw_range){0, workers, 1}, NULL, meet_in_loop, nested))
            return 1;
    }
    return 0;
}

static int meet_in_node(void *context, const tdw_batch *batch)
{
    return meet_in_loop(context, &(tdw_span){.count = batch->count, .depth = 1});
}

static void every_worker_joins_a_loop_inside_a_node(void **state)
{
    struct model chain = model_grid(20, 1, 1);
    struct trial trial;
    struct nested nested = {.runtime = *state};
    trial_of_model(&trial, *state, &chain, (struct layout){0}, 0);
    for (int run = 0; run < 10; run++)
        assert_ok(tdw_graph_run(trial.graph, loop_in_node, &nested));
    trial_end(&trial);
    model_free(&chain);
}

static void first_run_wakes_every_worker(void **state)
{
    uint64_t seed = 0;
    struct model independent = model_random(&seed, tdw_runtime_workers(*state), 0, 1);
    for (int graph = 0; graph < 100; graph++) {
        struct trial trial;
        struct nested nested = {.absent = independent.nodes};
        trial_of_model(&trial, *state, &independent, (struct layout){0}, 0);
        nanosleep(&(struct timespec){.tv_nsec = random_below(&seed, 600000)}, NULL);
        assert_ok(tdw_graph_run(trial.graph, meet_in_node, &nested));
        trial_end(&trial);
    }
    model_free(&independent);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_thread_takes_single_nodes_in_exact_order_of_priority),
        cmocka_unit_test(tree_on_ten_threads_loses_no_node_in_many_runs),
        cmocka_unit_test(million_successors_and_a_million_long_row_are_handled),
        cmocka_unit_test(planner_settles_by_itself_within_the_memory_bound),
        cmocka_unit_test(workers_take_over_a_first_run_that_turns_slow),
        cmocka_unit_test(plan_order_is_topological),
        cmocka_unit_test(every_worker_joins_a_loop_inside_a_node),
        cmocka_unit_test(first_run_wakes_every_worker),
    };
    return run_on_each_transport(tests, (tdw_runtime_options){.threads = 4});
}
