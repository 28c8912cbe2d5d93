/* Statistics, the trace and drawings. */
#include "base/recorder.h"
#include "support/trial.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

FORGIVE_LEAKED_MPI_HANDLES

enum { WIDTH = 6 };

static char path[64];

/* A grid with a row on each rank. */
static void start_rows(struct trial *trial, tdw_runtime *runtime)
{
    struct model grid = model_grid(WIDTH, world_size(), 1);
    trial_of_model(trial, runtime, &grid, (struct layout){0}, 24);
    model_free(&grid);
}

static tdw_runtime *runtime_with(tdw_runtime_options options)
{
    tdw_runtime *runtime;
    options.threads = threads_allowed(2);
    assert_ok(tdw_runtime_create(MPI_COMM_WORLD, &options, &runtime));
    return runtime;
}

static int nap_on_first_rank(void *trial, const tdw_batch *batch)
{
    if (world_rank() == 0)
        nanosleep(&(struct timespec){.tv_nsec = 2000000L * batch->count}, NULL);
    return trial_body(trial, batch);
}

static void statistics_count_the_work_and_account_for_the_time(void **state)
{
    (void)state;
    for (int timing = 0; timing < 2; timing++) {
        tdw_runtime *runtime = runtime_with((tdw_runtime_options){.timing = timing});
        struct trial trial;
        start_rows(&trial, runtime);
        /* Finding priorities takes a run, but not one of the user's. */
        tdw_graph *idle;
        assert_ok(tdw_graph_create(
            runtime, &(tdw_graph_spec){.priority = TDW_PRIORITY_CRITICAL_PATH}, &idle));
        assert_ok(tdw_graph_destroy(&idle));
        assert_ok(trial_run(&trial));
        trial_prepare(&trial);
        assert_ok(tdw_graph_run(trial.graph, nap_on_first_rank, &trial));
        tdw_statistics rank, job;
        assert_ok(tdw_runtime_statistics(runtime, &rank, &job));
        int edges = 2 * WIDTH * (world_size() - 1);
        assert_int_equal(job.runs, 2);
        assert_int_equal(rank.nodes, 2 * WIDTH);
        assert_int_equal(job.nodes, 2 * WIDTH * world_size());
        assert_in_range(rank.clusters, 2, 2 * WIDTH);
        assert_int_equal(job.bytes, 24 * edges);
        assert_in_range(job.notices, 2 * (world_size() - 1), edges);
        assert_true(job.parallelism == (double)WIDTH * world_size() / (WIDTH + world_size() - 1));
        assert_true(timing ? job.body_seconds >= WIDTH * 0.002 : job.body_seconds == 0);
        assert_int_equal(job.scheduling_seconds > 0, timing);
        assert_int_equal(job.imbalance >= 1, timing);
        assert_true(job.waiting_seconds >= rank.waiting_seconds);
        assert_true(!timing || world_size() == 1 || job.waiting_seconds > 0);
        trial_end(&trial);
        assert_ok(tdw_runtime_destroy(&runtime));
    }
}

static void planning_on_request_takes_nothing_from_the_waiting_time(void **state)
{
    (void)state;
    tdw_recorder recorder = {0};
    tdw_record_end(&recorder, TDW_ACTIVITY_PLAN,
                   tdw_record_start(&recorder, TDW_ACTIVITY_PLAN) - 1000, 0, 0);
    assert_true(recorder.ns[TDW_ACCOUNT_BUSY] >= 1000);
    assert_int_equal(recorder.ns[TDW_ACCOUNT_CALL], recorder.ns[TDW_ACCOUNT_BUSY]);
}

static int do_nothing(void *context, const tdw_span *span)
{
    (void)context;
    (void)span;
    return 0;
}

static bool has(const json_t *event, const char *key, const char *value)
{
    return strcmp(json_string_value(json_object_get(event, key)), value) == 0;
}

static double number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static void check_arrow(const json_t *events, const json_t *finish)
{
    size_t index, starts = 0;
    const json_t *start;
    json_array_foreach(events, index, start)
        if (has(start, "ph", "s") &&
            json_equal(json_object_get(start, "id"), json_object_get(finish, "id"))) {
            starts++;
            assert_true(number(start, "pid") + 1 == number(finish, "pid"));
            /* Between hosts, the clocks agree to within half a round trip. */
            assert_true(number(start, "ts") < number(finish, "ts") + 20000);
        }
    assert_int_equal(starts, 1);
}

/* Perfetto takes a thread of id 0, or of a process's id, for a main thread. */
static void check_tracks(const json_t *events)
{
    size_t index;
    const json_t *event;
    json_t *tracks = json_object();
    json_array_foreach(events, index, event)
        if (has(event, "name", "thread_name")) {
            char id[32];
            assert_true(number(event, "tid") >= world_size());
            snprintf(id, sizeof id, "%.0f", number(event, "tid"));
            json_object_set_new(tracks, id, json_true());
        }
    assert_int_equal(json_object_size(tracks), threads_allowed(2) * world_size());
    json_decref(tracks);
}

static void trace_has_each_rank_its_work_and_arrows(void **state)
{
    (void)state;
    tdw_runtime *runtime = runtime_with((tdw_runtime_options){.trace = world_rank() ? NULL : path});
    struct trial trial;
    start_rows(&trial, runtime);
    for (int run = 0; run < 100; run++)
        assert_ok(trial_run(&trial));
    assert_ok(tdw_loop_run(runtime, (tdw_range){0, 1000, 1}, NULL, do_nothing, NULL));
    trial_end(&trial);
    assert_ok(tdw_runtime_destroy(&runtime));
    if (world_rank() != 0)
        return;

    json_t *trace = json_load_file(path, JSON_REJECT_DUPLICATES, NULL), *event;
    const json_t *events = json_object_get(trace, "traceEvents");
    double nodes = 0, iterations = 0, ranks = 0, arrows = 0;
    size_t index;
    json_array_foreach(events, index, event) {
        ranks += has(event, "name", "process_name") && number(event, "pid") == ranks;
        nodes += has(event, "name", "batch") ? number(json_object_get(event, "args"), "nodes") : 0;
        iterations +=
            has(event, "name", "span") ? number(json_object_get(event, "args"), "iterations") : 0;
        if (has(event, "ph", "f") && (int)arrows++ % 16 == 0)
            check_arrow(events, event);
    }
    assert_int_equal(ranks, world_size());
    assert_int_equal(nodes, 100 * WIDTH * world_size());
    assert_int_equal(iterations, 1000 * world_size());
    assert_true(arrows >= 100 * (world_size() - 1));
    check_tracks(events);
    json_decref(trace);
}

static void full_recorder_only_counts(void **state)
{
    (void)state;
    tdw_event events[3] = {0};
    tdw_recorder recorder = {.events = events, .capacity = 2};
    for (int k = 1; k <= 5; k++)
        tdw_record_end(&recorder, TDW_ACTIVITY_SPAN, tdw_record_start(&recorder, TDW_ACTIVITY_SPAN),
                       k, 0);
    assert_int_equal(recorder.count, 5);
    assert_int_equal(events[1].amount, 2);
    assert_int_equal(events[2].amount, 0);
}

/* On rank 0, how often the text is in the file. */
static void expect_in_file(const char *text, int count)
{
    if (world_rank() != 0)
        return;
    char line[256];
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    while (fgets(line, sizeof line, file))
        count -= strstr(line, text) != NULL;
    fclose(file);
    assert_int_equal(count, 0);
}

static void drawing_has_every_node_and_edge_or_every_cluster(void **state)
{
    (void)state;
    tdw_runtime *runtime = runtime_with((tdw_runtime_options){0});
    struct trial trial;
    int ranks = world_size();
    start_rows(&trial, runtime);
    assert_ok(tdw_graph_write_dot(trial.graph, TDW_VIEW_NODES, path));
    expect_in_file("subgraph", ranks);
    expect_in_file("->", (int)trial.info.global_edges);
    expect_in_file("\"0\" -> \"6\";", ranks > 1);

    assert_ok(tdw_graph_plan(trial.graph, 1e-9));
    assert_ok(tdw_graph_write_dot(trial.graph, TDW_VIEW_PLAN, path));
    expect_in_file("[label=\"6\"", ranks);
    expect_in_file("->", ranks - 1);
    expect_in_file("r0c0 -> r1c0 [color=red];", ranks > 1);

    assert_fails(tdw_graph_write_dot(trial.graph, TDW_VIEW_PLAN, "/dev/full"), TDW_ERROR_SYSTEM,
                 "No space");
    assert_fails(tdw_graph_write_dot(trial.graph, TDW_VIEW_PLAN, NULL), TDW_ERROR_ARGUMENT, "path");
    trial_end(&trial);
    assert_ok(tdw_runtime_destroy(&runtime));
}

static void trace_and_drawing_are_added_to_an_open_log(void **state)
{
    (void)state;
    char stream[32] = "";
    FILE *log = world_rank() == 0 ? fopen(path, "w") : NULL;
    if (log) {
        fputs("earlier\n", log);
        fflush(log);
        snprintf(stream, sizeof stream, "/dev/fd/%d", fileno(log));
    }
    tdw_runtime *runtime = runtime_with((tdw_runtime_options){.trace = stream});
    struct trial trial;
    start_rows(&trial, runtime);
    assert_ok(tdw_graph_write_dot(trial.graph, TDW_VIEW_NODES, stream));
    trial_end(&trial);
    assert_ok(tdw_runtime_destroy(&runtime));
    if (log) {
        fputs("later\n", log);
        fclose(log);
    }
    const char *const parts[] = {"earlier", "digraph", "traceEvents", "later"};
    for (size_t k = 0; k < sizeof parts / sizeof *parts; k++)
        expect_in_file(parts[k], 1);
}

static void each_runtime_under_the_setting_keeps_its_trace(void **state)
{
    (void)state;
    char second[sizeof path + 8];
    snprintf(second, sizeof second, "%s.0.2", path);
    setenv("TIDEWAY_TRACE", path, 1);
    for (int loops = 1; loops >= 0; loops--) {
        tdw_runtime *runtime = runtime_with((tdw_runtime_options){0});
        if (loops)
            assert_ok(tdw_loop_run(runtime, (tdw_range){0, 1000, 1}, NULL, do_nothing, NULL));
        assert_ok(tdw_runtime_destroy(&runtime));
    }
    unsetenv("TIDEWAY_TRACE");
    expect_in_file("\"loop\"", world_size());
    assert_true(world_rank() != 0 || remove(second) == 0);
}

static void trace_that_cannot_be_written_is_refused_at_the_start(void **state)
{
    (void)state;
    tdw_runtime *runtime;
    assert_fails(tdw_runtime_create(MPI_COMM_WORLD,
                                    &(tdw_runtime_options){.trace = "no/such/folder"}, &runtime),
                 TDW_ERROR_ARGUMENT, "no/such/folder");
}

/* The other runtime has lost a rank, so it cannot report, and must not hold the first up. */
static void runtime_that_is_never_destroyed_reports_as_mpi_ends(void **state)
{
    (void)state;
    tdw_runtime *runtime = runtime_with((tdw_runtime_options){.trace = path});
    tdw_runtime *other = runtime_with((tdw_runtime_options){.trace = "/dev/null"});
    struct trial trial;
    remove(path);
    start_rows(&trial, runtime);
    assert_ok(trial_run(&trial));
    if (is_last_rank())
        assert_ok(tdw_runtime_abandon(&other));
    MPI_Finalize();
    expect_in_file("process_name", world_size());
    remove(path);
    assert_ok(tdw_graph_abandon(&trial.graph));
    trial_end(&trial);
    assert_ok(tdw_runtime_abandon(&runtime));
    assert_ok(tdw_runtime_abandon(&other));
    assert_int_not_equal(access(path, F_OK), 0);
}

int main(void)
{
    start_mpi();
    snprintf(path, sizeof path, "inspect-%d.tmp", (int)getpid());
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(statistics_count_the_work_and_account_for_the_time),
        cmocka_unit_test(planning_on_request_takes_nothing_from_the_waiting_time),
        cmocka_unit_test(trace_has_each_rank_its_work_and_arrows),
        cmocka_unit_test(full_recorder_only_counts),
        cmocka_unit_test(drawing_has_every_node_and_edge_or_every_cluster),
        cmocka_unit_test(trace_and_drawing_are_added_to_an_open_log),
        cmocka_unit_test(each_runtime_under_the_setting_keeps_its_trace),
        cmocka_unit_test(trace_that_cannot_be_written_is_refused_at_the_start),
        cmocka_unit_test(runtime_that_is_never_destroyed_reports_as_mpi_ends),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL), ended;
    remove(path);
    MPI_Finalized(&ended);
    return ended ? failures != 0 : stop_mpi(failures);
}
