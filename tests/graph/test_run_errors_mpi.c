/* Misused run sets: every rank gets the error, none hangs, and the set works afterwards. */
#include "base/common.h"
#include "support/checked_run.h"
#include "support/trial.h"

enum { RUNS = 3 };

/* Three runs, on two graphs of one grid whose every edge crosses ranks. */
struct scene {
    struct sample samples[2];
    struct checked_set set;
    struct checked_run runs[RUNS];
};

static void scene_create(struct scene *scene, tdw_runtime *runtime, int64_t size)
{
    struct model grid = model_grid(2 * world_size() + 1, 3, 1);
    for (int k = 0; k < 2; k++) {
        sample_describe(&scene->samples[k], &grid, (struct layout){.partition = CYCLIC}, 1, 0);
        sample_build(&scene->samples[k], runtime);
    }
    model_free(&grid);
    checked_set_create(&scene->set, runtime, 2, RUNS);
    for (int k = 0; k < RUNS; k++)
        checked_run_create(&scene->runs[k], &scene->samples[k % 2], &scene->set,
                           (struct payload_form){.size = size}, (uint64_t)k);
}

static void start_runs(struct scene *scene, int count)
{
    for (int k = 0; k < count; k++)
        checked_run_start(&scene->runs[k]);
}

static void assert_still_works(struct scene *scene)
{
    start_runs(scene, RUNS);
    assert_ok(checked_set_wait(&scene->set));
}

static void scene_free(struct scene *scene)
{
    assert_still_works(scene);
    for (int k = 0; k < RUNS; k++)
        checked_run_free(&scene->runs[k]);
    checked_set_free(&scene->set);
    for (int k = 0; k < 2; k++)
        sample_free(&scene->samples[k]);
}

/* The second is too large for a ring. */
static const int64_t sizes[] = {8, 40000};

static int fold_nothing(void *context, const tdw_batch *batch, void *accumulator)
{
    (void)context, (void)batch, (void)accumulator;
    return 0;
}

static int name_no_node(void *context, const tdw_batch *batch)
{
    (void)context, (void)batch;
    return tdw_cancel(1000000, NULL);
}

/* Return what the error says, or NULL past the last fault. */
static const char *spoil(int fault, tdw_run_spec *spec, tdw_graph **graph)
{
    static const int32_t itself = 2;
    static int64_t result;
    switch (fault) {
    case 0:
        spec->body = NULL;
        return "body is NULL";
    case 1:
        spec->fold = fold_nothing;
        return "both a body and a fold";
    case 2:
        spec->follows = &itself;
        spec->follows_count = 1;
        return "run 2 has 2 in its follows";
    case 3:
        spec->follows = NULL;
        return "follows is NULL";
    case 4:
        spec->finishes_after = -1;
        return "run 2 has -1 in its finishes_after";
    case 5:
        spec->result = &result;
        return "needs a fold";
    case 6:
        spec->body = NULL;
        spec->fold = fold_nothing;
        return "NULL";
    case 7:
        spec->reserved[5] = 1;
        return "tdw_run_spec";
    case 8:
        spec->body = name_no_node;
        return "this rank has no node 1000000";
    case 9:
        *graph = NULL;
        return "the graph or the spec is NULL";
    default:
        return NULL;
    }
}

static void bad_spec_on_one_rank_fails_the_wait_on_all(void **state)
{
    struct scene scene;
    scene_create(&scene, *state, sizes[1]);
    for (int fault = 0; spoil(fault, &(tdw_run_spec){0}, &(tdw_graph *){NULL}); fault++) {
        checked_run_start(&scene.runs[0]);
        tdw_run_spec spec = checked_run_prepare(&scene.runs[1]), bad_spec = spec;
        tdw_graph *graph = scene.samples[1].graph, *bad_graph = graph;
        const char *text = spoil(fault, &bad_spec, &bad_graph);
        bool errs = world_rank() == fault % world_size();
        assert_ok(tdw_graph_start(errs ? bad_graph : graph, scene.set.set, errs ? &bad_spec : &spec,
                                  NULL));
        checked_run_start(&scene.runs[2]);
        assert_fails(checked_set_wait(&scene.set), TDW_ERROR_ARGUMENT, text);
        assert_still_works(&scene);
    }
    scene_free(&scene);
}

enum mismatch { FEWER_RUNS, NO_RUNS, OTHER_ORDER, OTHER_SIZE, A_FOLD, MISMATCHES };

static void start_otherwise(struct scene *scene, enum mismatch mismatch)
{
    struct checked_run *runs = scene->runs;
    if (mismatch == OTHER_ORDER) {
        checked_run_start(&runs[1]);
        checked_run_start(&runs[0]);
        checked_run_start(&runs[2]);
        return;
    }
    runs[1].folds = mismatch == A_FOLD;
    runs[1].payload.size /= mismatch == OTHER_SIZE ? 2 : 1;
    start_runs(scene, mismatch == NO_RUNS ? 0 : mismatch == FEWER_RUNS ? RUNS - 1 : RUNS);
}

static void mismatched_starts_fail_on_every_rank(void **state)
{
    if (world_size() == 1)
        skip();
    for (size_t size = 0; size < TDW_COUNT(sizes); size++) {
        struct scene scene;
        scene_create(&scene, *state, sizes[size]);
        for (int k = 0; k < 4 * MISMATCHES; k++) {
            bool errs = k & 1 ? is_last_rank() : world_rank() == 0, tests = k & 2;
            if (errs)
                start_otherwise(&scene, (enum mismatch)(k / 4));
            else
                start_runs(&scene, RUNS);
            for (int32_t done = !tests; !done;)
                assert_ok(tdw_run_set_test(scene.set.set, &done));
            assert_fails(tdw_run_set_wait(scene.set.set), TDW_ERROR_ARGUMENT, "disagree");
            scene.set.count = 0;
            for (int each = 0; each < RUNS; each++) {
                checked_run_free(&scene.runs[each]);
                checked_run_create(&scene.runs[each], &scene.samples[each % 2], &scene.set,
                                   (struct payload_form){.size = sizes[size]}, (uint64_t)k);
            }
            assert_still_works(&scene);
        }
        scene_free(&scene);
    }
}

static void set_may_be_destroyed_with_runs_in_flight(void **state)
{
    for (int k = 0; k < 6; k++) {
        struct scene scene;
        tdw_run_set *another;
        bool all_destroy = k % 3 == 0, destroys = all_destroy || k % 3 - 1 == (world_rank() > 0);
        scene_create(&scene, *state, sizes[k / 3]);
        start_runs(&scene, RUNS);
        if (destroys) {
            assert_ok(tdw_run_set_destroy(&scene.set.set));
            assert_null(scene.set.set);
        }
        bool alone = world_size() == 1;
        assert_fails(destroys ? tdw_run_set_create(*state, NULL, &another)
                              : checked_set_wait(&scene.set),
                     alone ? TDW_OK : TDW_ERROR_USAGE, alone ? "" : "were not waited for");
        if (destroys)
            assert_ok(tdw_run_set_destroy(&another));
        checked_set_free(&scene.set);
        checked_set_create(&scene.set, *state, 2, RUNS);
        scene_free(&scene);
    }
}

static void graph_with_runs_in_flight_is_kept(void **state)
{
    struct scene scene;
    scene_create(&scene, *state, 8);
    start_runs(&scene, RUNS);
    assert_fails(tdw_graph_destroy(&scene.samples[0].graph), TDW_ERROR_USAGE, "wait for");
    assert_fails(tdw_graph_plan(scene.samples[0].graph, 0), TDW_ERROR_USAGE, "wait for");
    assert_ok(checked_set_wait(&scene.set));
    scene_free(&scene);
}

static void bad_options_on_one_rank_make_no_set(void **state)
{
    tdw_run_set *set;
    tdw_run_set_options options = {.most_open = is_last_rank() ? -1 : 1};
    assert_fails(tdw_run_set_create(*state, &options, &set), TDW_ERROR_ARGUMENT, "most_open is -1");
    assert_null(set);
}

static int cancel_on_last_rank(void *context, int32_t buffer)
{
    (void)context, (void)buffer;
    return is_last_rank();
}

static void finisher_may_cancel_without_naming_a_node(void **state)
{
    struct scene scene;
    tdw_cancellation cancellation;
    scene_create(&scene, *state, 8);
    scene.runs[0].cancel_at = 0;
    start_runs(&scene, 1);
    assert_fails(checked_set_wait(&scene.set), TDW_CANCELLED, "node 0 cancelled the run");
    scene.runs[0].cancel_at = NO_ROW;
    tdw_run_spec spec = checked_run_prepare(&scene.runs[0]);
    spec.finish = cancel_on_last_rank;
    assert_ok(tdw_graph_start(scene.samples[0].graph, scene.set.set, &spec, NULL));
    assert_fails(checked_set_wait(&scene.set), TDW_CANCELLED, "a finisher cancelled the run");
    assert_ok(tdw_runtime_cancellation(*state, &cancellation));
    assert_memory_equal(&cancellation, &(tdw_cancellation){0}, sizeof cancellation);
    scene_free(&scene);
}

struct slow_rank {
    int32_t light_nodes;
    int64_t slow_nodes; /* that have run */
};

/* Rank 0 cancels soon. On the others, nodes turn slow after the first few. */
static int run_slowly(void *context, const tdw_batch *batch)
{
    struct slow_rank *rank = context;
    if (world_rank() == 0) {
        pause_for(2000);
        return 1;
    }
    TDW_FOR_EACH_NODE(node, batch)
        if (node >= rank->light_nodes) {
            rank->slow_nodes++;
            pause_for(100);
        }
    return 0;
}

static int run_lightly(void *context, const tdw_batch *batch)
{
    (void)context, (void)batch;
    return 0;
}

/* The ranks share no edge, and earlier runs may have taught them that nodes cost nothing. */
static void busy_worker_sees_a_cancellation_long_before_its_nodes_end(void **state)
{
    enum { NODES = 200000 };
    (void)state;
    if (world_size() != 2)
        skip();
    tdw_runtime *runtime = runtime_like_the_tests(MPI_COMM_WORLD, 1, 0);
    struct model independent = model_random(&(uint64_t){0}, 2 * NODES, 0, 1);
    for (int k = 0; k < 3; k++) {
        struct trial trial;
        struct slow_rank rank = {.light_nodes = k == 2 ? NODES / 2 : 0};
        trial_of_model(&trial, runtime, &independent, (struct layout){0}, 0);
        for (int run = 0; run < 10 * k; run++)
            assert_ok(tdw_graph_run(trial.graph, run_lightly, NULL));
        assert_fails(tdw_graph_run(trial.graph, run_slowly, &rank), TDW_CANCELLED, "cancelled");
        assert_in_range(rank.slow_nodes, 0, NODES / 10);
        trial_end(&trial);
    }
    model_free(&independent);
    assert_ok(tdw_runtime_destroy(&runtime));
}

int main(void)
{
    start_mpi();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_spec_on_one_rank_fails_the_wait_on_all),
        cmocka_unit_test(graph_with_runs_in_flight_is_kept),
        cmocka_unit_test(bad_options_on_one_rank_make_no_set),
        cmocka_unit_test(finisher_may_cancel_without_naming_a_node),
        cmocka_unit_test(mismatched_starts_fail_on_every_rank),
        cmocka_unit_test(set_may_be_destroyed_with_runs_in_flight),
        cmocka_unit_test(busy_worker_sees_a_cancellation_long_before_its_nodes_end),
    };
    return stop_mpi(run_on_each_transport(tests, (tdw_runtime_options){.threads = 2}));
}
