/* Each allocation and each thread start fails in turn on one rank. A collective call then returns
 * the same on every rank, nothing leaks, and the same call works when it is made again.
 * That is thousands of calls, so jobs of more than TEST_MOST_RANKS ranks are left out. */
#include "base/common.h"
#include "base/error.h"
#include "faults/shortage.h"
#include "faults/spy.h"
#include "support/checked_run.h"
#include "support/trial.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The shortage that the next call under test meets. */
static struct {
    int rank;
    int64_t granted;
    bool lasting, struck;
} shortage;

static void begin_shortage(void)
{
    if (world_rank() == shortage.rank)
        memory_shortage_begin(shortage.granted, shortage.lasting);
}

static bool failed_locally(tdw_status status)
{
    shortage.struck = memory_shortage_end();
    if (status != TDW_OK)
        assert_fails(status, TDW_ERROR_MEMORY, "out of memory");
    return status != TDW_OK;
}

static bool failed_everywhere(tdw_status status)
{
    char own[TDW_MESSAGE_BYTES] = "", first[TDW_MESSAGE_BYTES];
    bool failed = failed_locally(status);
    snprintf(own, sizeof own, "%s", failed ? tdw_last_error() : "no failure");
    memcpy(first, own, sizeof first);
    broadcast_from(first, sizeof first, 0);
    assert_string_equal(own, first);
    return failed;
}

/* Make a call in the shortage, and again after it if it failed. */
#define survive(call, failed)                                                                      \
    do {                                                                                           \
        begin_shortage();                                                                          \
        if (failed(call))                                                                          \
            assert_ok(call);                                                                       \
    } while (0)

static tdw_transport transport;

typedef void scene(tdw_runtime *runtime);

/* The last rank has passing shortages and the first lasting ones, until a call has none to meet. */
static void fail_each_allocation(void **state)
{
    scene *play = *(scene **)*state;
    int64_t handles = spy.handles, blocks = heap.blocks, struck = 0;
    tdw_runtime *runtime = new_runtime(2, transport);
    for (int lasting = 0; lasting < 2; lasting++) {
        shortage.lasting = lasting;
        shortage.rank = lasting ? 0 : world_size() - 1;
        for (shortage.granted = 0;; shortage.granted++, struck++) {
            play(runtime);
            broadcast_from(&shortage.struck, sizeof shortage.struck, shortage.rank);
            if (!shortage.struck)
                break;
        }
    }
    assert_ok(tdw_runtime_destroy(&runtime));
    assert_int_equal(heap.blocks, blocks);
    assert_int_equal(spy.handles, handles);
    assert_true(struck > 0);
    print_message("%d shortages\n", (int)struck);
}

/* For a scene that has thousands of allocations across ranks. */
static void skip_shortages(int64_t stride)
{
    if (world_size() > 1)
        shortage.granted += setting("TEST_SHORTAGE_STRIDE", stride) - 1;
}

static void create_runtime(tdw_runtime *existing)
{
    tdw_runtime *runtime;
    tdw_runtime_options options = {.threads = tdw_runtime_workers(existing),
                                   .transport = transport};
    survive(tdw_runtime_create(MPI_COMM_WORLD, &options, &runtime), failed_everywhere);
    assert_ok(tdw_runtime_destroy(&runtime));
}

/* A grid in which, if `cyclic`, each row also closes into a ring. */
static struct part grid_part(bool cyclic, struct layout layout)
{
    enum { SIDE = 3, NODES = SIDE * SIDE };
    struct model model = model_create(NODES, (int64_t)2 * NODES);
    for (int node = 0; node < NODES; node++) {
        model_add_node(&model);
        if (node >= SIDE)
            model_add_edge(&model, node - SIDE);
        if (node % SIDE > 0 || cyclic)
            model_add_edge(&model, node % SIDE > 0 ? node - 1 : node + SIDE - 1);
    }
    struct part part = part_create(&model, layout, 1, world_rank(), world_size());
    model_free(&model);
    return part;
}

static void run_and_destroy(tdw_graph *graph, int32_t base)
{
    struct trial trial;
    trial_start(&trial, graph, base, 8, false);
    assert_ok(trial_run(&trial));
    trial_end(&trial);
}

static void create_from(tdw_runtime *runtime, struct part part)
{
    tdw_graph *graph;
    survive(tdw_graph_create(runtime, &part.spec, &graph), failed_everywhere);
    run_and_destroy(graph, part.spec.base);
    part_free(&part);
}

static void create_plain_graph(tdw_runtime *runtime)
{
    create_from(runtime, grid_part(false, (struct layout){0}));
}

static void create_graph_with_ids_and_a_rule(tdw_runtime *runtime)
{
    struct part part = grid_part(false, (struct layout){CYCLIC, SPARSE, true, 1});
    part.spec.priority = TDW_PRIORITY_SEEK_RANKS;
    create_from(runtime, part);
}

static void lag_cycles(tdw_runtime *runtime)
{
    struct part part = grid_part(true, (struct layout){.partition = CYCLIC});
    part.spec.cycles = TDW_CYCLES_LAG;
    create_from(runtime, part);
    skip_shortages(7);
}

static void report_cycle(tdw_runtime *runtime)
{
    tdw_graph *graph;
    struct part part = grid_part(true, (struct layout){.partition = CYCLIC});
    begin_shortage();
    tdw_status status = tdw_graph_create(runtime, &part.spec, &graph);
    assert_int_not_equal(status, TDW_OK);
    failed_everywhere(status == TDW_ERROR_CYCLE ? TDW_OK : status);
    assert_null(graph);
    part_free(&part);
}

static void reverse_graph(tdw_runtime *runtime)
{
    struct trial trial;
    tdw_graph *reversed;
    trial_of_grid(&trial, runtime, 20, 20, BLOCKS);
    survive(tdw_graph_reverse(trial.graph, &reversed), failed_everywhere);
    run_and_destroy(reversed, 0);
    trial_end(&trial);
}

/* Define a scene in which `call` is made on a trial of a grid. */
#define GRID_SCENE(name, call, failed)                                                             \
    static void name(tdw_runtime *runtime)                                                         \
    {                                                                                              \
        struct trial trial;                                                                        \
        trial_of_grid(&trial, runtime, 20, 20, BLOCKS);                                            \
        survive(call, failed);                                                                     \
        assert_ok(trial_run(&trial));                                                              \
        trial_end(&trial);                                                                         \
    }

/* Enough runs for the planner to step in. */
static tdw_status run_often(struct trial *trial)
{
    for (int run = 0; run < 12; run++)
        TRY(trial_run(trial));
    return TDW_OK;
}

GRID_SCENE(plan_graph, tdw_graph_plan(trial.graph, 1e-6), failed_locally)
GRID_SCENE(run_graph, run_often(&trial), failed_everywhere)
GRID_SCENE(drive_graph, trial_drive(&trial, 0), failed_everywhere)

/* A grid with three ports, in which some edges are lagged. */
static void describe_lagged_grid(struct sample *sample)
{
    struct model grid = model_grid(3, 3, 1);
    grid.after[0] = grid.after[3] = grid.after[4] = grid.nodes - 1;
    sample_describe(sample, &grid, (struct layout){CYCLIC, SPARSE, false, 1}, 3, 1);
    model_free(&grid);
}

static int give_same_rows(void *sample, int32_t index, tdw_graph_spec *spec)
{
    (void)index;
    *spec = ((const struct sample *)sample)->spec;
    return 0;
}

static void create_many_graphs_with_ports(tdw_runtime *runtime)
{
    struct sample sample;
    tdw_graph *graphs[2];
    describe_lagged_grid(&sample);
    sample.spec.rows = TDW_ROWS_DISCARD;
    sample.spec.weights = sample.weights;
    survive(tdw_graph_create_many(runtime, &sample.spec, 2, give_same_rows, &sample, graphs),
            failed_everywhere);
    assert_ok(tdw_graph_destroy(&graphs[0]));
    sample_adopt(&sample, graphs[1]);
    sample_free(&sample);
}

static void create_run_set(tdw_runtime *runtime)
{
    tdw_run_set *set;
    survive(tdw_run_set_create(runtime, NULL, &set), failed_everywhere);
    assert_ok(tdw_run_set_destroy(&set));
}

enum { CHAINED_RUNS = 4 };

static tdw_status run_chain(struct checked_run *runs)
{
    for (int32_t k = 0; k < CHAINED_RUNS; k++) {
        runs[k].follows[0] = k;
        runs[k].folds = k == 1;
        runs[k].finishes = k == 2;
        checked_run_start(&runs[k]);
    }
    return checked_set_wait(runs->set);
}

/* Values that are larger than a frame travel as messages. */
static void chain_runs_with_payloads(tdw_runtime *runtime)
{
    static const struct payload_form forms[CHAINED_RUNS] = {
        {8, .ragged = true, .lagged_apart = true},
        {40000, .packed = true, .concurrent = true},
        {40000, .buffered = true},
        {8, .packed = true, .concurrent = true, .lagged_apart = true}};
    struct sample sample;
    struct checked_set set;
    struct checked_run runs[CHAINED_RUNS];
    describe_lagged_grid(&sample);
    sample_build(&sample, runtime);
    checked_set_create(&set, runtime, 2, CHAINED_RUNS);
    for (int k = 0; k < CHAINED_RUNS; k++)
        checked_run_create(&runs[k], &sample, &set, forms[k], (uint64_t)k);
    survive(run_chain(runs), failed_everywhere);
    for (int k = 0; k < CHAINED_RUNS; k++)
        checked_run_free(&runs[k]);
    checked_set_free(&set);
    sample_free(&sample);
}

static void match_faces(tdw_runtime *runtime)
{
    int64_t faces[] = {world_rank(), world_rank() + 1}, nodes[] = {world_rank(), world_rank()};
    int32_t ports[] = {0, 1};
    survive(tdw_match_faces(runtime, 2, faces, nodes, ports), failed_everywhere);
}

static char scratch[] = "shortage-XXXXXX";

static void draw_clusters(tdw_runtime *runtime)
{
    struct trial trial;
    trial_of_grid(&trial, runtime, 20, 20, BLOCKS);
    assert_ok(tdw_graph_plan(trial.graph, 1e-6));
    survive(tdw_graph_write_dot(trial.graph, TDW_VIEW_PLAN, scratch), failed_everywhere);
    trial_end(&trial);
}

static void trace_a_run(tdw_runtime *existing)
{
    tdw_runtime *runtime;
    struct trial trial;
    tdw_statistics job;
    tdw_runtime_options options = {.threads = tdw_runtime_workers(existing), .trace = scratch};
    survive(tdw_runtime_create(MPI_COMM_WORLD, &options, &runtime), failed_everywhere);
    trial_of_grid(&trial, runtime, 4, 4, BLOCKS);
    assert_ok(trial_run(&trial));
    assert_ok(tdw_runtime_statistics(runtime, NULL, &job));
    trial_end(&trial);
    assert_ok(tdw_runtime_destroy(&runtime));
}

enum { LOOP_LENGTH = 4 };

struct nest {
    tdw_runtime *runtime;
    _Atomic int64_t leaves;
};

/* Slow leaves make the loops worth sharing. */
static int run_nested(void *context, const tdw_span *span)
{
    struct nest *nest = context;
    TDW_FOR_EACH(index, span) {
        if (span->depth > 0) {
            pause_for(20);
            nest->leaves++;
        } else if (tdw_loop_run(nest->runtime, (tdw_range){0, LOOP_LENGTH, 1}, NULL, run_nested,
                                nest) != TDW_OK) {
            return 1;
        }
    }
    return 0;
}

/* A runtime keeps what its loops allocate, so this needs a new one. Without memory, a loop runs on
 * one worker. */
static void run_loops(tdw_runtime *existing)
{
    if (tdw_runtime_workers(existing) == 1)
        skip();
    struct nest nest = {.runtime = runtime_like_the_tests(MPI_COMM_SELF, 2, 0)};
    begin_shortage();
    assert_false(failed_locally(
        tdw_loop_run(nest.runtime, (tdw_range){0, LOOP_LENGTH, 1}, NULL, run_nested, &nest)));
    assert_int_equal(nest.leaves, LOOP_LENGTH * LOOP_LENGTH);
    assert_ok(tdw_runtime_destroy(&nest.runtime));
}

/* A value too large for the space that a call has on its stack. */
struct tally {
    int64_t word[512];
};

static void add_tally(void *context, struct tally *left, const struct tally *right)
{
    (void)context;
    left->word[0] += right->word[0];
}

TDW_DEFINE_FOLDS(tally, struct tally, add_tally)

static const struct tally no_tally;
static const tdw_monoid tallies = {
    .size = sizeof no_tally, .identity = &no_tally, .fold = tally_fold, .commutes = 1};

enum { TALLIES = 200 };

static struct tally *new_tallies(void)
{
    struct tally *ones = zeroed(TALLIES, sizeof *ones);
    for (int k = 0; k < TALLIES; k++)
        ones[k].word[0] = 1;
    return ones;
}

static void reduce_over_ranks(tdw_runtime *runtime)
{
    struct tally *ones = new_tallies(), sum;
    tdw_input input = {.count = TALLIES, .x = ones};
    survive(tdw_reduce(runtime, TDW_SCOPE_RANKS, &input, &tallies, NULL, &sum), failed_everywhere);
    assert_int_equal(sum.word[0], TALLIES * world_size());
    free(ones);
}

static void scan_over_ranks(tdw_runtime *runtime)
{
    struct tally *ones = new_tallies(), *prefixes = new_tallies();
    tdw_input input = {.count = TALLIES, .x = ones};
    tdw_output output = {.data = prefixes, .count = TALLIES};
    survive(tdw_exclusive_scan(runtime, TDW_SCOPE_RANKS, &input, &tallies, NULL, &output, NULL),
            failed_everywhere);
    for (int k = 0; k < TALLIES; k++)
        assert_int_equal(prefixes[k].word[0], TALLIES * world_rank() + k);
    free(ones);
    free(prefixes);
}

static tdw_status start_and_wait(tdw_runtime *runtime, const tdw_input *input,
                                 const tdw_monoid *monoid, int64_t *results)
{
    assert_ok(tdw_reduce(runtime, TDW_SCOPE_RANKS_START, input, monoid, NULL, results));
    return tdw_reduce_wait(runtime, results);
}

static void reduce_parts_and_segments(tdw_runtime *runtime)
{
    enum { PARTS = 40 };
    int64_t x[] = {1, 2, 3}, results[PARTS], prefixes[3];
    tdw_monoid sum = {.operation = TDW_OP_SUM, .type = TDW_TYPE_INT64};
    tdw_input parts[PARTS], input = *TDW_ARRAY(x, 3);
    for (int k = 0; k < PARTS; k++)
        parts[k] = input;
    input.segments = &(tdw_segments){.count = 2, .offsets = (int64_t[]){0, 1, 3}};
    survive(start_and_wait(runtime, &input, &sum, results), failed_everywhere);
    assert_int_equal(results[1], 5 * world_size());
    survive(tdw_inclusive_scan(runtime, TDW_SCOPE_RANKS, &input, &sum, NULL,
                               &(tdw_output){.data = prefixes, .count = 3}, NULL),
            failed_everywhere);
    assert_int_equal(prefixes[2], 5 * (world_rank() + 1));
    sum.length = PARTS;
    survive(start_and_wait(runtime, &(tdw_input){.count = 3, .parts = parts}, &sum, results),
            failed_everywhere);
    assert_int_equal(results[PARTS - 1], 6 * world_size());
}

static int count_nodes(void *context, const tdw_batch *batch, void *tally)
{
    (void)context;
    ((struct tally *)tally)->word[0] += batch->count;
    return 0;
}

static void reduce_over_graph(tdw_runtime *runtime)
{
    struct trial trial;
    struct tally sum;
    trial_of_grid(&trial, runtime, 20, 20, BLOCKS);
    survive(tdw_graph_reduce(trial.graph, count_nodes, NULL, &tallies, NULL, &sum),
            failed_everywhere);
    assert_int_equal(sum.word[0], trial.info.global_nodes);
    trial_end(&trial);
}

static int count_row(void *spec, const tdw_span *rows, int64_t *counts)
{
    const int64_t *start = ((const tdw_graph_spec *)spec)->row_start;
    TDW_FOR_EACH(row, rows)
        counts[row] = start[row + 1] - start[row];
    return 0;
}

static int fill_row(void *spec, const tdw_span *rows, const int64_t *start, int64_t *after)
{
    TDW_FOR_EACH(row, rows)
        for (int64_t edge = start[row]; edge < start[row + 1]; edge++)
            after[edge] = ((const tdw_graph_spec *)spec)->after[edge];
    return 0;
}

static void generate_graph(tdw_runtime *runtime)
{
    tdw_graph *graph;
    struct part part = grid_part(false, (struct layout){0});
    tdw_graph_spec spec = {.nodes = part.spec.nodes};
    survive(tdw_graph_generate(runtime, &spec, count_row, fill_row, &part.spec, &graph),
            failed_everywhere);
    run_and_destroy(graph, 0);
    part_free(&part);
}

static void thread_that_cannot_start_fails_every_rank(void **state)
{
    (void)state;
    if (threads_allowed(2) == 1)
        skip();
    for (int granted = 0; granted < 3; granted++) {
        int64_t handles = spy.handles, blocks = heap.blocks;
        tdw_runtime *runtime;
        fail_thread_start(is_last_rank() ? granted : -1);
        assert_fails(
            tdw_runtime_create(MPI_COMM_WORLD, &(tdw_runtime_options){.threads = 4}, &runtime),
            TDW_ERROR_SYSTEM, "Ask for fewer threads");
        assert_null(runtime);
        assert_int_equal(heap.blocks, blocks);
        assert_int_equal(spy.handles, handles);
    }
}

/* A chain with two rows on each rank. Its transposed solve builds a second solver. */
static void solve_sparse_system(tdw_runtime *runtime)
{
    int32_t start[3] = {0}, column[6], count = 0;
    double value[6], b[2] = {1, 1}, x[2], transposed[2];
    for (int32_t row = 0, id = 2 * world_rank(); row < 2; start[++row] = count, id++)
        for (int32_t k = id - (id > 0); k <= id + 1 && k < 2 * world_size(); k++) {
            column[count] = k;
            value[count++] = k == id ? 4 : -1;
        }
    tdw_sparse *solver;
    tdw_sparse_matrix matrix = {.rows = 2, .entries = TDW_CRS(start, column, value)};
    begin_shortage();
    tdw_status status = tdw_sparse_create(runtime, &matrix, NULL, &solver);
    if (status == TDW_OK)
        status = tdw_sparse_solve(solver, b, transposed, 2, &(tdw_solve_options){.transposed = 1});
    if (failed_everywhere(status) && solver)
        assert_ok(
            tdw_sparse_solve(solver, b, transposed, 2, &(tdw_solve_options){.transposed = 1}));
    if (solver) {
        assert_ok(tdw_sparse_solve(solver, b, x, 2, NULL));
        assert_float_equal(x[0], transposed[0], 1e-6);
    }
    assert_ok(tdw_sparse_destroy(&solver));
    skip_shortages(17); /* most are in graphs, which other scenes cover */
}

#define scene_test(play)                                                                           \
    {                                                                                              \
        "any_allocation_may_fail_to_" #play, fail_each_allocation, .initial_state = &(scene *)     \
        {                                                                                          \
            play                                                                                   \
        }                                                                                          \
    }

int main(void)
{
    start_mpi();
    if (world_size() > setting("TEST_MOST_RANKS", 2))
        return stop_mpi(0);
    const struct CMUnitTest on_each_transport[] = {
        scene_test(create_runtime),
        scene_test(create_plain_graph),
        scene_test(chain_runs_with_payloads),
    };
    const struct CMUnitTest tests[] = {
        scene_test(create_graph_with_ids_and_a_rule),
        scene_test(generate_graph),
        scene_test(create_many_graphs_with_ports),
        scene_test(create_run_set),
        scene_test(lag_cycles),
        scene_test(report_cycle),
        scene_test(reverse_graph),
        scene_test(plan_graph),
        scene_test(run_graph),
        scene_test(drive_graph),
        scene_test(match_faces),
        scene_test(draw_clusters),
        scene_test(trace_a_run),
        scene_test(run_loops),
        scene_test(reduce_over_ranks),
        scene_test(scan_over_ranks),
        scene_test(reduce_parts_and_segments),
        scene_test(reduce_over_graph),
        scene_test(solve_sparse_system),
        cmocka_unit_test(thread_that_cannot_start_fails_every_rank),
    };
    close(mkstemp(scratch));
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    unlink(scratch);
    const tdw_transport transports[] = {TDW_TRANSPORT_AUTO, TDW_TRANSPORT_RMA,
                                        TDW_TRANSPORT_MESSAGE};
    for (size_t k = 0; k < (world_size() > 1 ? TDW_COUNT(transports) : 1); k++)
        if (transport_works(transport = transports[k]))
            failures += cmocka_run_group_tests(on_each_transport, NULL, NULL);
    return stop_mpi(failures);
}
