/* Bad input and misuse on one rank: every rank gets the same error, and can carry on. */
#include "base/common.h"
#include "support/trial.h"

#include <math.h>
#include <pthread.h>
#include <string.h>
#include <time.h>

/* The last rank gives `spec`, and the others one node each. */
static void expect_refusal(tdw_runtime *runtime, tdw_graph_spec spec, tdw_status status,
                           const char *text)
{
    int64_t id = 100 + world_rank();
    tdw_graph_spec plain = {
        .nodes = 1, .row_start = (int64_t[]){0, 0}, .ids = spec.ids ? &id : NULL};
    tdw_graph *graph;
    assert_fails(tdw_graph_create(runtime, is_last_rank() ? &spec : &plain, &graph), status, text);
    assert_null(graph);
}

static void malformed_spec_is_refused_on_every_rank(void **state)
{
    const int64_t none[] = {0, 0, 0}, one[] = {0, 1};
    const struct {
        tdw_graph_spec spec;
        const char *text;
    } cases[] = {
        {{.nodes = -1}, "has -1 nodes"},
        {{.nodes = 1}, "row_start is NULL"},
        {{.nodes = 1, .row_start = one}, "after is NULL"},
        {{.nodes = 1, .row_start = (int64_t[]){1, 1}}, "begins with 1"},
        {{.nodes = 2, .row_start = (int64_t[]){0, 2, 1}, .after = none}, "from 2 to 1 at row 1"},
        {{.nodes = 1, .row_start = none, .priorities = (double[]){NAN}}, "NaN"},
        {{.nodes = 1, .row_start = none, .priorities = (double[]){1}, .priority = 1}, "both"},
        {{.clustering = 7}, "enumerators"},
        {{.base = 2}, "base is 2"},
        {{.reserved = {1}}, "reserved"},
    };
    for (size_t k = 0; k < TDW_COUNT(cases); k++)
        expect_refusal(*state, cases[k].spec, TDW_ERROR_ARGUMENT, cases[k].text);
}

static void size_past_a_limit_is_refused_before_anything_is_read(void **state)
{
    expect_refusal(*state, (tdw_graph_spec){.nodes = INT64_MAX}, TDW_ERROR_LIMIT, "nodes");
    expect_refusal(*state, (tdw_graph_spec){.nodes = 1, .row_start = (int64_t[]){0, 1LL << 40}},
                   TDW_ERROR_LIMIT, "edges");
}

static void unknown_id_is_named(void **state)
{
    tdw_graph_spec spec = {.nodes = 1, .row_start = (int64_t[]){0, 1}};
    const int64_t unknown[] = {9000, -1, INT64_MIN, INT64_MAX};
    for (size_t k = 0; k < TDW_COUNT(unknown); k++) {
        spec.after = &unknown[k];
        expect_refusal(*state, spec, TDW_ERROR_ARGUMENT, "which no rank owns");
    }
    spec.after = unknown;
    spec.ids = (int64_t[]){12};
    expect_refusal(*state, spec, TDW_ERROR_ARGUMENT, "node 12 runs after 9000, which no rank owns");
}

static void id_owned_twice_is_named(void **state)
{
    tdw_graph_spec spec = {.nodes = 3, .row_start = (int64_t[]){0, 0, 0, 0}};
    spec.ids = (int64_t[]){7, 8, 7};
    expect_refusal(*state, spec, TDW_ERROR_ARGUMENT, "id 7 is owned twice: by rows 0 and 2");
    spec.ids = (int64_t[]){98, 99, 100};
    if (world_size() > 1)
        expect_refusal(*state, spec, TDW_ERROR_ARGUMENT, "id 100 is owned twice: by ranks");
}

static void ranks_must_agree_on_the_kind_of_graph(void **state)
{
    if (world_size() == 1)
        skip();
    tdw_graph *graph;
    tdw_graph_spec spec = {.nodes = 1, .row_start = (int64_t[]){0, 0}};
    spec.ids = is_last_rank() ? (int64_t[]){77} : NULL;
    assert_fails(tdw_graph_create(*state, &spec, &graph), TDW_ERROR_ARGUMENT, "others do not");
    expect_refusal(*state, (tdw_graph_spec){.cycles = TDW_CYCLES_LAG}, TDW_ERROR_ARGUMENT,
                   "disagree");
}

static void start_chain(struct trial *trial, tdw_runtime *runtime)
{
    struct model chain = model_grid(40, 1, 1);
    trial_of_model(trial, runtime, &chain, (struct layout){.partition = CYCLIC}, 16);
    model_free(&chain);
}

static int do_nothing(void *context, const tdw_batch *batch)
{
    (void)context;
    (void)batch;
    return 0;
}

static void ranks_that_disagree_on_a_run_are_told_so(void **state)
{
    if (world_size() == 1)
        skip();
    struct trial trial;
    tdw_graph *reversed;
    start_chain(&trial, *state);
    assert_ok(tdw_graph_reverse(trial.graph, &reversed));
    for (int odd_one = 0; odd_one < 2; odd_one++) {
        bool odd = world_rank() == odd_one;
        assert_ok(tdw_graph_carry(trial.graph, trial.data, odd ? 8 * odd_one : 16));
        assert_fails(tdw_graph_run(trial.graph, do_nothing, NULL), TDW_ERROR_ARGUMENT, "disagree");
        assert_ok(tdw_graph_carry(trial.graph, trial.data, 16));
        assert_fails(tdw_graph_run(odd ? reversed : trial.graph, do_nothing, NULL),
                     TDW_ERROR_ARGUMENT, "direction");
        assert_fails(odd ? tdw_graph_destroy(&reversed)
                         : tdw_graph_run(trial.graph, do_nothing, NULL),
                     TDW_ERROR_USAGE, "tdw_graph_destroy and others in a graph run");
        assert_fails(tdw_graph_destroy(odd ? &reversed : &trial.graph), TDW_ERROR_ARGUMENT,
                     "disagree on the graph");
        assert_ok(trial_run(&trial));
    }
    assert_ok(tdw_graph_destroy(&reversed));
    trial_end(&trial);
}

static int refuse_to_pack(void *context, int32_t node, void *payload)
{
    (void)payload;
    return context && node == 2;
}

static int refuse_to_unpack(void *context, int32_t slot, const void *payload)
{
    (void)slot;
    (void)payload;
    return !context;
}

static void failure_on_one_rank_stops_every_rank(void **state)
{
    struct trial trial;
    start_chain(&trial, *state);
    assert_fails(tdw_graph_run(trial.graph, is_last_rank() ? NULL : do_nothing, NULL),
                 TDW_ERROR_ARGUMENT, "body is NULL");
    trial.cancel_at = is_last_rank() ? 3 : -1;
    assert_fails(trial_run(&trial), TDW_CANCELLED, "a body cancelled");
    assert_fails(trial_drive(&trial, 0), TDW_CANCELLED, "tdw_graph_cancel");
    trial.cancel_at = -1;
    for (int packing = 0; packing < 2 && world_size() > 1; packing++) {
        if (is_last_rank())
            assert_ok(tdw_graph_carry_packed(trial.graph, 16, refuse_to_pack, refuse_to_unpack,
                                             packing ? &trial : NULL));
        assert_fails(tdw_graph_run(trial.graph, do_nothing, NULL), TDW_CANCELLED,
                     packing ? "a pack callback" : "an unpack callback");
    }
    assert_ok(tdw_graph_carry(trial.graph, trial.data, 16));
    assert_ok(trial_run(&trial));
    trial_end(&trial);
}

static int refuse_port(void *context, const tdw_port *port, void *payload, int64_t *bytes)
{
    *bytes = 0;
    return refuse_to_pack(context, port->slot, payload);
}

static int refuse_ghost(void *context, const tdw_port *port, const void *payload, int64_t bytes)
{
    return bytes > 0 || refuse_to_unpack(context, port->slot, payload);
}

static void concurrent_packers_can_cancel(void **state)
{
    if (world_size() == 1)
        skip();
    struct trial trial;
    start_chain(&trial, *state);
    for (int packing = 0; packing < 2; packing++) {
        tdw_payload payload = {.size = 16,
                               .pack = refuse_port,
                               .unpack = refuse_ghost,
                               .context = packing ? &trial : NULL,
                               .concurrent = 1};
        assert_ok(tdw_graph_carry_payload(trial.graph, &payload));
        assert_fails(tdw_graph_run(trial.graph, do_nothing, NULL), TDW_CANCELLED,
                     packing ? "a pack callback" : "an unpack callback");
    }
    trial_end(&trial);
}

static int dawdle_or_cancel(void *context, const tdw_batch *batch)
{
    *(_Atomic int32_t *)context += batch->count;
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    return is_last_rank();
}

static void cancellation_reaches_ranks_that_are_busy_elsewhere(void **state)
{
    /* One worker without neighbours gets all of its nodes in one batch. */
    if (tdw_runtime_workers(*state) == 1)
        skip();
    uint64_t seed = 0;
    struct model independent = model_random(&seed, 100000 * world_size(), 0, 1);
    struct trial trial;
    _Atomic int32_t started = 0;
    trial_of_model(&trial, *state, &independent, (struct layout){0}, 0);
    assert_fails(tdw_graph_run(trial.graph, dawdle_or_cancel, &started), TDW_CANCELLED, "");
    assert_true(started < trial.info.nodes);
    trial_end(&trial);
    model_free(&independent);
}

/* Rank 1 votes early while it waits, and is then inside a long body when rank 0 fails to pack. */
static int fail_behind_a_long_body(void *context, const tdw_batch *batch)
{
    int64_t milliseconds = world_rank() == 1 ? 60 : batch->nodes[0] == 0 ? 5 : 10;
    nanosleep(&(struct timespec){.tv_nsec = milliseconds * 1000000}, NULL);
    return trial_body(context, batch);
}

static int pack_only_the_first(void *context, int32_t node, void *payload)
{
    const struct trial *trial = context;
    if (node == 0)
        memcpy(payload, trial->data, (size_t)trial->size);
    return node != 0;
}

static void rank_still_in_a_stopped_run_gets_nothing_from_the_next(void **state)
{
    (void)state;
    if (world_size() != 2)
        skip();
    tdw_runtime *runtime = runtime_like_the_tests(MPI_COMM_WORLD, 1, 0);
    tdw_graph_spec spec = {.nodes = 2,
                           .row_start = world_rank() ? (int64_t[]){0, 1, 2} : (int64_t[]){0, 0, 1},
                           .after = (int64_t[]){0, 1},
                           .clustering = TDW_CLUSTERING_NONE};
    tdw_graph *graph;
    struct trial trial;
    assert_ok(tdw_graph_create(runtime, &spec, &graph));
    trial_start(&trial, graph, 0, 8, false);
    if (world_rank() == 0)
        assert_ok(tdw_graph_carry_packed(graph, 8, pack_only_the_first, refuse_to_unpack, &trial));
    trial_prepare(&trial);
    assert_fails(trial_check(&trial, tdw_graph_run(graph, fail_behind_a_long_body, &trial)),
                 TDW_CANCELLED, "pack");
    assert_ok(tdw_graph_carry(graph, trial.data, 8));
    assert_ok(trial_run(&trial));
    trial_end(&trial);
    assert_ok(tdw_runtime_destroy(&runtime));
}

static int call_collectives(void *context, const tdw_batch *batch)
{
    (void)batch;
    tdw_graph *graph = context;
    return tdw_graph_run(graph, do_nothing, NULL) != TDW_ERROR_USAGE ||
           tdw_graph_carry(graph, NULL, 0) != TDW_ERROR_USAGE ||
           tdw_graph_begin(graph) != TDW_ERROR_USAGE ||
           tdw_graph_destroy(&graph) != TDW_ERROR_USAGE;
}

static void *call_from_a_stranger(void *graph)
{
    return call_collectives(graph, NULL) ? NULL : graph;
}

static void *locate_if_refused(void *graph, const tdw_port *port, int64_t *length)
{
    static char values[2];
    *length = call_collectives(graph, NULL) ? -1 : 1;
    return &values[port->slot];
}

/* The start of a run already asks for the lengths of its lagged values. */
static void locator_may_not_make_collective_calls(void **state)
{
    tdw_graph *graph;
    tdw_graph_spec spec = {.nodes = 1,
                           .row_start = (int64_t[]){0, 1},
                           .after = (int64_t[]){0},
                           .lagged = (uint8_t[]){1}};
    assert_ok(tdw_graph_create(*state, &spec, &graph));
    assert_ok(
        tdw_graph_carry_payload(graph, &(tdw_payload){.size = 1, .locate = locate_if_refused}));
    assert_ok(tdw_graph_run(graph, do_nothing, graph));
    assert_ok(tdw_graph_destroy(&graph));
}

static void misuse_is_an_error_that_leaves_everything_usable(void **state)
{
    struct trial trial;
    tdw_runtime *runtime = *state;
    start_chain(&trial, runtime);
    assert_ok(tdw_graph_run(trial.graph, call_collectives, trial.graph));
    pthread_t stranger;
    void *refused;
    assert_int_equal(pthread_create(&stranger, NULL, call_from_a_stranger, trial.graph), 0);
    pthread_join(stranger, &refused);
    assert_non_null(refused);
    assert_fails(tdw_runtime_destroy(&runtime), TDW_ERROR_USAGE, "graphs first");
    assert_fails(tdw_graph_carry(trial.graph, NULL, 8), TDW_ERROR_ARGUMENT, "NULL");
    assert_fails(tdw_graph_carry(trial.graph, trial.data, -1), TDW_ERROR_ARGUMENT, "size is -1");
    assert_fails(tdw_graph_carry(trial.graph, trial.data, TDW_MAX_PAYLOAD + 1), TDW_ERROR_LIMIT,
                 "");
    assert_fails(tdw_graph_carry_packed(trial.graph, 8, NULL, NULL, NULL), TDW_ERROR_ARGUMENT, "");
    assert_fails(tdw_graph_plan(trial.graph, NAN), TDW_ERROR_ARGUMENT, "not a time");
    assert_fails(tdw_graph_run(NULL, do_nothing, NULL), TDW_ERROR_ARGUMENT, "graph is NULL");
    assert_ok(trial_run(&trial));
    trial_end(&trial);
}

int main(void)
{
    start_mpi();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(malformed_spec_is_refused_on_every_rank),
        cmocka_unit_test(size_past_a_limit_is_refused_before_anything_is_read),
        cmocka_unit_test(unknown_id_is_named),
        cmocka_unit_test(id_owned_twice_is_named),
        cmocka_unit_test(ranks_must_agree_on_the_kind_of_graph),
        cmocka_unit_test(ranks_that_disagree_on_a_run_are_told_so),
        cmocka_unit_test(failure_on_one_rank_stops_every_rank),
        cmocka_unit_test(concurrent_packers_can_cancel),
        cmocka_unit_test(cancellation_reaches_ranks_that_are_busy_elsewhere),
        cmocka_unit_test(rank_still_in_a_stopped_run_gets_nothing_from_the_next),
        cmocka_unit_test(misuse_is_an_error_that_leaves_everything_usable),
        cmocka_unit_test(locator_may_not_make_collective_calls),
    };
    return stop_mpi(run_on_each_transport(tests, (tdw_runtime_options){.threads = 2}));
}
