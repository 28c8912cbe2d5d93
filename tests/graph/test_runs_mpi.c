/* Many runs in flight, on each transport. TEST_SEED, TEST_GRAPHS and TEST_RUNS vary them. */
#include "base/common.h"
#include "run/run.h"
#include "support/checked_run.h"
#include "support/trial.h"

#include <stdlib.h>
#include <unistd.h>

enum { SAMPLES = 3, SETS = 2, MOST_RUNS = 2 * TDW_MAX_OPEN_RUNS + 30 };

struct flight {
    tdw_runtime *runtime;
    uint64_t seed, own_seed; /* the first is the same on every rank */
    struct sample samples[SAMPLES];
    struct checked_set sets[SETS];
    struct checked_run runs[MOST_RUNS];
    int32_t count;
    bool cancels[SETS];
    struct trial bystander;
};

static void flight_create(struct flight *flight)
{
    static const int32_t bounds[] = {1, 1, 2, 3, 8, 0};
    uint64_t *seed = &flight->seed;
    bool crowded = random_below(seed, 8) == 0, two_sets = random_below(seed, 2);
    flight->count = crowded ? MOST_RUNS : 1 + (int32_t)random_below(seed, 12);
    for (int k = 0; k < SAMPLES; k++)
        sample_create(&flight->samples[k], flight->runtime, seed, crowded ? 30 : 300);
    for (int k = 0; k < SETS; k++) {
        int64_t bound = random_below(&flight->own_seed, TDW_COUNT(bounds) * (crowded ? 3 : 1));
        checked_set_create(&flight->sets[k], flight->runtime,
                           bounds[TDW_MIN(bound, (int64_t)TDW_COUNT(bounds) - 1)], MOST_RUNS);
    }
    for (int32_t k = 0; k < flight->count; k++) {
        const struct sample *sample = &flight->samples[random_below(seed, SAMPLES)];
        struct checked_set *set = &flight->sets[two_sets && random_below(seed, 2)];
        checked_run_create(&flight->runs[k], sample, set, payload_form_random(seed), (uint64_t)k);
    }
    trial_of_grid(&flight->bystander, flight->runtime, 4, 3, CYCLIC);
}

static void flight_free(struct flight *flight)
{
    trial_end(&flight->bystander);
    for (int32_t k = 0; k < flight->count; k++)
        checked_run_free(&flight->runs[k]);
    for (int k = 0; k < SETS; k++)
        checked_set_free(&flight->sets[k]);
    for (int k = 0; k < SAMPLES; k++)
        sample_free(&flight->samples[k]);
}

static int32_t some_earlier_run(struct flight *flight, const struct checked_set *set, int odds)
{
    return random_below(&flight->own_seed, odds) == 0
               ? (int32_t)random_below(&flight->own_seed, set->count + 1)
               : 0;
}

/* Each rank chains its runs in its own way. */
static void start_run(struct flight *flight, struct checked_run *run, bool may_cancel)
{
    uint64_t *own = &flight->own_seed;
    const tdw_graph_info *info = &run->sample->info;
    bool cancels = may_cancel && info->global_nodes > 0 && random_below(&flight->seed, 3) == 0;
    flight->cancels[run->set - flight->sets] |= cancels;
    run->cancel_at = cancels && info->nodes > 0 ? (int32_t)random_below(own, info->nodes) : NO_ROW;
    run->folds = random_below(&flight->seed, 4) == 0;
    run->finishes = random_below(own, 3) > 0;
    run->finishes_after = some_earlier_run(flight, run->set, 3);
    for (int k = 0; k < MOST_FOLLOWED; k++)
        run->follows[k] = some_earlier_run(flight, run->set, 5);
    checked_run_start(run);
}

static void make_another_call(struct flight *flight)
{
    int64_t one = 1, sum;
    int32_t done;
    struct sample sample;
    switch (random_below(&flight->seed, 4)) {
    case 0:
        assert_ok(tdw_reduce(flight->runtime, TDW_SCOPE_RANKS,
                             &(tdw_input){.count = 1, .type = TDW_TYPE_INT64, .x = &one},
                             TDW_MONOID(TDW_OP_SUM, sum), NULL, &sum));
        assert_int_equal(sum, world_size());
        break;
    case 1:
        assert_ok(trial_run(&flight->bystander));
        break;
    case 2:
        sample_create(&sample, flight->runtime, &flight->seed, 30);
        sample_free(&sample);
        break;
    default:
        assert_ok(tdw_run_set_test(flight->sets[0].set, &done));
    }
}

/* Of the nodes that named themselves, it is the one with the lowest id in the earliest run. */
static void check_cancellation(tdw_runtime *runtime, const struct checked_set *set, int32_t count)
{
    tdw_cancellation own, first;
    assert_ok(tdw_runtime_cancellation(runtime, &own));
    assert_true(own.named);
    assert_string_equal(own.reason, "it was told to");
    assert_in_range(own.run, 1, count);
    for (int32_t number = 1; number <= own.run; number++) {
        const struct checked_run *run = set->runs[number - 1];
        bool is_named = number == own.run && own.rank == world_rank();
        assert_true(!is_named || run->cancelled);
        if (!run->cancelled)
            continue;
        int64_t id = sample_id(run->sample, run->cancel_at);
        assert_int_equal(number, own.run);
        assert_true(is_named ? id == own.id && run->cancel_at + run->sample->spec.base == own.node
                             : id > own.id);
    }
    first = own;
    broadcast_from(&first, sizeof first, 0);
    assert_memory_equal(&own, &first, sizeof own);
}

static void wait_for_set(struct flight *flight, int64_t which)
{
    struct checked_set *set = &flight->sets[which];
    int32_t count = set->count;
    for (int32_t done = random_below(&flight->own_seed, 3) > 0; !done;)
        assert_ok(tdw_run_set_test(set->set, &done));
    bool cancels = flight->cancels[which];
    assert_fails(checked_set_wait(set), cancels ? TDW_CANCELLED : TDW_OK,
                 cancels ? "cancelled the run: it was told to" : "");
    if (cancels)
        check_cancellation(flight->runtime, set, count);
    flight->cancels[which] = false;
}

static void fly(struct flight *flight)
{
    uint64_t *own = &flight->own_seed;
    bool may_cancel = random_below(&flight->seed, 4) == 0;
    for (int k = 0; k < SAMPLES; k++)
        if (random_below(own, 4) == 0)
            sample_force_any_way(&flight->samples[k], own);
    for (int32_t k = 0; k < flight->count; k++) {
        if (random_below(own, 8L * flight->count) == 0)
            pause_for(random_below(own, 2500));
        start_run(flight, &flight->runs[k], may_cancel);
        if (random_below(&flight->seed, 2L * flight->count) == 0)
            make_another_call(flight);
    }
    int64_t first = random_below(&flight->seed, SETS);
    wait_for_set(flight, first);
    wait_for_set(flight, 1 - first);
}

static void try_flight(tdw_runtime *runtime, uint64_t seed)
{
    struct flight *flight = zeroed(1, sizeof *flight);
    flight->runtime = runtime;
    flight->seed = seed;
    flight->own_seed = tdw_mix(seed + 1 + (uint64_t)world_rank());
    flight_create(flight);
    for (int64_t wait = 0; wait < setting("TEST_RUNS", 4); wait++)
        fly(flight);
    flight_free(flight);
    free(flight);
}

static void random_runs_in_flight_keep_every_promise(void **state)
{
    for_each_seed(*state, 12, try_flight);
}

/* Wavefronts that meet head on would deadlock if each rank gave all its buffers to those that start
 * there. */
static void opposite_sweeps_finish_under_any_bound(void **state)
{
    enum { RUNS = 2 * TDW_MAX_OPEN_RUNS + 6 };
    static const int32_t bounds[] = {1, 2, 0};
    struct model chain = model_grid(2 * world_size(), 1, 1);
    struct sample samples[2];
    struct checked_run *runs = zeroed(RUNS, sizeof *runs);
    for (int k = 0; k < 2; k++) {
        sample_describe(&samples[k], &chain, (struct layout){.partition = k ? CYCLIC_DOWN : CYCLIC},
                        1, 0);
        sample_build(&samples[k], *state);
    }
    for (size_t bound = 0; bound < TDW_COUNT(bounds); bound++) {
        struct checked_set set;
        int32_t count = bounds[bound] ? 8 : RUNS;
        checked_set_create(&set, *state, bounds[bound], count);
        for (int32_t k = 0; k < count; k++) {
            checked_run_create(&runs[k], &samples[k % 2], &set,
                               (struct payload_form){.size = 8, .buffered = true}, (uint64_t)k);
            runs[k].finishes = true;
            runs[k].finishes_after = k;
            checked_run_start(&runs[k]);
        }
        assert_ok(checked_set_wait(&set));
        for (int32_t k = 0; k < count; k++)
            checked_run_free(&runs[k]);
        checked_set_free(&set);
    }
    sample_free(&samples[0]);
    sample_free(&samples[1]);
    free(runs);
    model_free(&chain);
}

/* The last rank starts only once the first has finished a whole chain of runs. */
static void runs_follow_each_other_with_no_global_step(void **state)
{
    enum { RUNS = 5 };
    struct model chain = model_grid(world_size(), 1, 1);
    struct sample sample;
    struct checked_set set;
    struct checked_run runs[RUNS];
    sample_describe(&sample, &chain, (struct layout){0}, 1, 0);
    sample_build(&sample, *state);
    checked_set_create(&set, *state, 1, RUNS);
    MPI_Request told = MPI_REQUEST_NULL;
    if (is_last_rank() && world_size() > 1)
        MPI_Irecv(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &told);
    wait_for(&told);
    for (int32_t k = 0; k < RUNS; k++) {
        checked_run_create(&runs[k], &sample, &set, (struct payload_form){.size = 8}, (uint64_t)k);
        runs[k].follows[0] = k;
        checked_run_start(&runs[k]);
    }
    for (int32_t done = world_rank() > 0; !done;)
        assert_ok(tdw_run_set_test(set.set, &done));
    if (world_rank() == 0 && world_size() > 1)
        MPI_Send(NULL, 0, MPI_BYTE, world_size() - 1, 0, MPI_COMM_WORLD);
    assert_ok(checked_set_wait(&set));
    for (int32_t k = 0; k < RUNS; k++)
        checked_run_free(&runs[k]);
    checked_set_free(&set);
    sample_free(&sample);
    model_free(&chain);
}

static int cancel_at_once(void *context, const tdw_batch *batch)
{
    (void)context, (void)batch;
    return 1;
}

static int fold_nothing(void *context, const tdw_batch *batch, void *accumulator)
{
    (void)context, (void)batch, (void)accumulator;
    return 0;
}

/* Ranks that had not stopped yet would otherwise seem to reduce something else. */
static void stopped_set_still_counts_its_reductions(void **state)
{
    static const int64_t no_edges[2];
    tdw_graph *graph;
    tdw_run_set *set;
    int64_t sum = -1;
    assert_ok(
        tdw_graph_create(*state, &(tdw_graph_spec){.nodes = 1, .row_start = no_edges}, &graph));
    assert_ok(tdw_run_set_create(*state, NULL, &set));
    assert_ok(tdw_graph_start(graph, set, &(tdw_run_spec){.body = cancel_at_once}, NULL));
    for (int32_t done = 0; !done;)
        assert_ok(tdw_run_set_test(set, &done));
    tdw_run_spec spec = {
        .fold = fold_nothing, .monoid = TDW_MONOID(TDW_OP_SUM, sum), .result = &sum};
    assert_ok(tdw_graph_start(graph, set, &spec, NULL));
    assert_non_null(set->reductions);
    assert_fails(tdw_run_set_wait(set), TDW_CANCELLED, "");
    assert_int_equal(sum, -1);
    assert_ok(tdw_run_set_destroy(&set));
    assert_ok(tdw_graph_destroy(&graph));
}

enum { DAWDLING_NODES = 20000 };

/* A set that never cancels. The last rank sends one value to each other rank, and is soon done. */
struct ahead {
    tdw_runtime *runtime;
    tdw_graph *graph;
    tdw_run_set *set;
    MPI_Request returned;    /* rank 0 hears that the last rank's wait has */
    _Atomic int32_t dawdles; /* the nodes that it may still dawdle in until then */
    _Atomic int32_t batches;
    int32_t first_workers_batches;
    bool then_cancels, calls_last_rank;
};

static int dawdle(void *context, const tdw_batch *batch)
{
    struct ahead *ahead = context;
    int done = 0;
    ahead->batches++;
    if (world_rank() == 0 && batch->worker == 0) {
        if (ahead->calls_last_rank && ++ahead->first_workers_batches == 5)
            MPI_Send(NULL, 0, MPI_BYTE, world_size() - 1, 0, MPI_COMM_WORLD);
        MPI_Test(&ahead->returned, &done, MPI_STATUS_IGNORE);
    }
    if (done)
        ahead->dawdles = 0;
    if (ahead->dawdles-- > 0)
        usleep(1000);
    return done && ahead->then_cancels;
}

/* If it `lags`, each rank's second node also reads its first through a lagged edge. */
static void ahead_create(struct ahead *ahead, int threads, bool lags)
{
    const int last = world_size() - 1, reads = world_rank() < last;
    int64_t *row_start = zeroed(DAWDLING_NODES + 1, sizeof *row_start);
    int64_t after[] = {DAWDLING_NODES * (int64_t)last, DAWDLING_NODES * (int64_t)world_rank()};
    uint8_t lagged[] = {0, 1};
    for (int32_t node = 0; node < DAWDLING_NODES; node++)
        row_start[node + 1] = reads + (lags && node > 0);
    *ahead = (struct ahead){.runtime = runtime_like_the_tests(MPI_COMM_WORLD, threads, 0),
                            .returned = MPI_REQUEST_NULL,
                            .dawdles = world_rank() == 0 ? DAWDLING_NODES : 0};
    tdw_graph_spec spec = {.nodes = DAWDLING_NODES,
                           .row_start = row_start,
                           .after = &after[!reads],
                           .lagged = &lagged[!reads],
                           .clustering = TDW_CLUSTERING_NONE};
    assert_ok(tdw_graph_create(ahead->runtime, &spec, &ahead->graph));
    assert_ok(tdw_run_set_create(ahead->runtime, &(tdw_run_set_options){.never_cancels = 1},
                                 &ahead->set));
    if (world_rank() == 0)
        MPI_Irecv(NULL, 0, MPI_BYTE, last, 1, MPI_COMM_WORLD, &ahead->returned);
    free(row_start);
}

static void ahead_start(struct ahead *ahead, tdw_run_spec spec)
{
    spec.body = dawdle;
    spec.context = ahead;
    assert_ok(tdw_graph_start(ahead->graph, ahead->set, &spec, NULL));
}

static void end_dawdling(struct ahead *ahead)
{
    if (is_last_rank())
        MPI_Send(NULL, 0, MPI_BYTE, 0, 1, MPI_COMM_WORLD);
    wait_for(&ahead->returned);
}

static void ahead_destroy(struct ahead *ahead)
{
    assert_ok(tdw_run_set_destroy(&ahead->set));
    assert_ok(tdw_graph_destroy(&ahead->graph));
    assert_ok(tdw_runtime_destroy(&ahead->runtime));
}

static void agree_ahead(bool breaks_promise)
{
    struct ahead ahead;
    if (world_size() == 1)
        skip();
    ahead_create(&ahead, 1, false);
    ahead.then_cancels = breaks_promise && world_rank() == 0;
    ahead_start(&ahead, (tdw_run_spec){0});
    assert_fails(tdw_run_set_wait(ahead.set), ahead.then_cancels ? TDW_ERROR_USAGE : TDW_OK, "");
    assert_true(ahead.returned == MPI_REQUEST_NULL);
    end_dawdling(&ahead);
    if (breaks_promise)
        assert_fails(tdw_run_set_wait(ahead.set), TDW_ERROR_USAGE, "never_cancels");
    ahead_destroy(&ahead);
}

static void a_set_that_never_cancels_agrees_while_its_last_nodes_run(void **state)
{
    (void)state;
    agree_ahead(false);
}

static void a_late_cancellation_in_such_a_set_reaches_every_rank(void **state)
{
    (void)state;
    agree_ahead(true);
}

/* Rank 0 tests for so long that it asks whether the last rank has its run. That one reads the
 * question only after its wait, and says no. */
static void a_late_refusal_does_not_stop_a_rank_that_has_agreed(void **state)
{
    (void)state;
    struct ahead ahead;
    int32_t done = 0;
    if (world_size() == 1)
        skip();
    ahead_create(&ahead, world_rank() == 0 ? 2 : 1, false);
    ahead.calls_last_rank = true;
    ahead_start(&ahead, (tdw_run_spec){0});
    while (world_rank() > 0 && !done)
        assert_ok(tdw_run_set_test(ahead.set, &done));
    MPI_Barrier(MPI_COMM_WORLD);
    for (int k = 0; k < 4 && world_rank() == 0; k++, usleep(6000))
        assert_ok(tdw_run_set_test(ahead.set, &done));
    if (is_last_rank())
        MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    assert_ok(tdw_run_set_wait(ahead.set));
    assert_ok(tdw_run_set_test(ahead.set, &done));
    end_dawdling(&ahead);
    assert_int_equal(ahead.batches, DAWDLING_NODES);
    ahead_destroy(&ahead);
}

static int cancel_slowly(void *context, int32_t buffer)
{
    (void)context, (void)buffer;
    usleep(5000);
    return 1;
}

static void a_failure_elsewhere_stops_a_rank_that_has_agreed(void **state)
{
    (void)state;
    struct ahead ahead;
    if (world_size() == 1)
        skip();
    ahead_create(&ahead, 1, false);
    ahead_start(&ahead, (tdw_run_spec){.finish = is_last_rank() ? cancel_slowly : NULL});
    assert_fails(tdw_run_set_wait(ahead.set), TDW_CANCELLED, "a finisher");
    assert_true(world_rank() > 0 || ahead.batches < DAWDLING_NODES);
    end_dawdling(&ahead);
    ahead_destroy(&ahead);
}

static int cancel_on_rank_0(void *context, const tdw_port *port, void *payload, int64_t *bytes)
{
    (void)context, (void)port, (void)payload;
    *bytes = 0;
    return world_rank() == 0;
}

static int ignore_value(void *context, const tdw_port *port, const void *payload, int64_t bytes)
{
    (void)context, (void)port, (void)payload, (void)bytes;
    return 0;
}

static void the_packer_of_a_lagged_value_may_cancel_such_a_set(void **state)
{
    (void)state;
    struct ahead ahead;
    if (world_size() == 1)
        skip();
    ahead_create(&ahead, 1, true);
    ahead.dawdles = world_rank() == 0 ? 10 : 0;
    char lagged = 7;
    tdw_payload payload = {.size = 1,
                           .pack = cancel_on_rank_0,
                           .unpack = ignore_value,
                           .lagged = &lagged,
                           .lagged_length = 1,
                           .lagged_apart = 1};
    ahead_start(&ahead, (tdw_run_spec){.payload = &payload});
    assert_fails(tdw_run_set_wait(ahead.set), TDW_CANCELLED, "a pack callback");
    assert_int_equal(lagged, 7);
    end_dawdling(&ahead);
    ahead_destroy(&ahead);
}

int main(void)
{
    start_mpi();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_runs_in_flight_keep_every_promise),
        cmocka_unit_test(stopped_set_still_counts_its_reductions),
        cmocka_unit_test(opposite_sweeps_finish_under_any_bound),
        cmocka_unit_test(runs_follow_each_other_with_no_global_step),
        cmocka_unit_test(a_set_that_never_cancels_agrees_while_its_last_nodes_run),
        cmocka_unit_test(a_late_cancellation_in_such_a_set_reaches_every_rank),
        cmocka_unit_test(a_late_refusal_does_not_stop_a_rank_that_has_agreed),
        cmocka_unit_test(a_failure_elsewhere_stops_a_rank_that_has_agreed),
        cmocka_unit_test(the_packer_of_a_lagged_value_may_cancel_such_a_set),
    };
    /* Only a rank with one worker gathers single nodes. */
    tdw_runtime_options options = {.threads = world_rank() == 1 ? 1 : 2};
    return stop_mpi(run_on_each_transport(tests, options));
}
