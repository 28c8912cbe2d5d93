/* Payloads in every form, on each transport. TEST_SEED, TEST_GRAPHS and TEST_RUNS vary them. */
#include "base/common.h"
#include "support/checked_run.h"
#include "support/trial.h"

#include <stdlib.h>

enum { FORMS = 64 };

static struct payload_form form_of(int bits, int64_t size)
{
    return (struct payload_form){size,     bits & 1,  bits & 2, bits & 4,
                                 bits & 8, bits & 16, bits & 32};
}

/* A grid with three ports, in which a few edges are lagged. */
static void build_lagged_grid(struct sample *sample, tdw_runtime *runtime, int32_t width)
{
    struct model grid = model_grid(width, 4, 1);
    for (int64_t edge = 0; edge < grid.row_start[grid.nodes]; edge += 3)
        grid.after[edge] = grid.nodes - 1 - (int32_t)(edge % 7);
    sample_describe(sample, &grid, (struct layout){.partition = CYCLIC}, 3, 1);
    sample_build(sample, runtime);
    model_free(&grid);
}

/* Two runs at once, so that a second buffer is used. Every third wait is cancelled. */
static void carry(tdw_runtime *runtime, const struct sample *sample, struct payload_form form,
                  int64_t waits)
{
    struct checked_set set;
    struct checked_run runs[2];
    checked_set_create(&set, runtime, 2, 2);
    for (int k = 0; k < 2; k++) {
        checked_run_create(&runs[k], sample, &set, form, (uint64_t)k);
        runs[k].finishes = true;
    }
    for (int64_t wait = 0; wait < waits; wait++) {
        bool cancels = wait % 3 == 1 && sample->info.global_nodes > 0;
        runs[1].cancel_at = cancels ? sample->info.nodes - 1 : NO_ROW;
        checked_run_start(&runs[0]);
        checked_run_start(&runs[1]);
        assert_fails(checked_set_wait(&set), cancels ? TDW_CANCELLED : TDW_OK, "");
    }
    checked_run_free(&runs[0]);
    checked_run_free(&runs[1]);
    checked_set_free(&set);
}

static void every_form_carries_ports_and_lagged_values(void **state)
{
    struct sample sample;
    build_lagged_grid(&sample, *state, 7);
    for (int bits = 0; bits < FORMS; bits++)
        if (form_of(bits, 0).packed || !form_of(bits, 0).concurrent)
            carry(*state, &sample, form_of(bits, bits % 3 ? 12 : 8), 3);
    sample_free(&sample);
}

/* Sizes are spread from one byte to more than a ring. */
static void try_payload(tdw_runtime *runtime, uint64_t seed)
{
    struct sample sample;
    uint64_t own = seed + 1 + (uint64_t)world_rank();
    int64_t most_bytes = 4L << random_below(&seed, 17);
    sample_create(&sample, runtime, &seed, (int32_t)TDW_MIN(600, 8000000 / most_bytes));
    sample_force_any_way(&sample, &own);
    int bits = (int)random_below(&seed, FORMS);
    carry(runtime, &sample, form_of(bits, 1 + random_below(&seed, most_bytes)),
          setting("TEST_RUNS", 3));
    sample_free(&sample);
}

static void random_values_of_any_size_arrive_whole(void **state)
{
    for_each_seed(*state, 18, try_payload);
}

/* Each is a rank's own affair. */
static void ranks_may_keep_their_values_in_different_forms(void **state)
{
    static const int64_t sizes[] = {5, 30000};
    struct sample sample;
    build_lagged_grid(&sample, *state, 3);
    for (int k = 0; k < 8; k++) {
        struct payload_form form = form_of((k + world_rank()) % 8 * 2, sizes[k / 4]);
        form.ragged = k & 1;
        form.packed &= !form.ragged; /* whose size would be the longest value's */
        carry(*state, &sample, form, 3);
    }
    sample_free(&sample);
}

/* It gives the length that `context` points to, and an address unless that is 1. */
static void *locate_badly(void *context, const tdw_port *port, int64_t *length)
{
    (void)port;
    *length = *(const int64_t *)context;
    return *length == 1 ? NULL : context;
}

/* Return what the error says, or NULL past the last fault. */
static const char *spoil(int fault, tdw_payload *payload)
{
    switch (fault) {
    case 0:
        payload->length--;
        return "array of values is too short";
    case 1:
        payload->ghosts_length--;
        return "array of ghosts is too short";
    case 2:
        payload->locate = locate_badly;
        return "only one of arrays, a locator and a packer";
    case 3:
        payload->lagged_length--;
        return "array of lagged values is too short";
    case 4:
        payload->values = NULL;
        return "array of values is NULL";
    case 5:
        payload->ports = 1;
        return "an edge reads port";
    case 6:
        payload->size = -1;
        return "size is -1";
    case 7:
        payload->lagged_apart = 0;
        return "not lagged_apart";
    default:
        return NULL;
    }
}

static void bad_payload_fails_every_rank_before_its_own_runs_a_node(void **state)
{
    struct sample sample;
    struct checked_set set;
    struct checked_run run;
    build_lagged_grid(&sample, *state, 7);
    checked_set_create(&set, *state, 2, 1);
    checked_run_create(&run, &sample, &set,
                       (struct payload_form){8, .ghosts_apart = 1, .lagged_apart = 1}, 0);
    for (int fault = 0; spoil(fault, &(tdw_payload){0}); fault++) {
        tdw_payload good = run.payload, bad = good;
        const char *text = spoil(fault, &bad);
        run.payload = is_last_rank() ? bad : good;
        checked_run_start(&run);
        run.payload = good;
        assert_fails(checked_set_wait(&set), TDW_ERROR_ARGUMENT, text);
        assert_true(!is_last_rank() || run.nodes_run == 0);
    }
    checked_run_start(&run);
    assert_ok(checked_set_wait(&set));
    checked_run_free(&run);
    checked_set_free(&set);
    sample_free(&sample);
}

static int do_nothing(void *context, const tdw_batch *batch)
{
    (void)context, (void)batch;
    return 0;
}

/* Each rank's one node reads that of the rank before. */
static tdw_graph *new_chain(tdw_runtime *runtime)
{
    const int64_t row_start[] = {0, world_rank() > 0}, after[] = {world_rank() - 1};
    tdw_graph *graph;
    assert_ok(tdw_graph_create(
        runtime, &(tdw_graph_spec){.nodes = 1, .row_start = row_start, .after = after}, &graph));
    return graph;
}

static void *locate_whole(void *context, const tdw_port *port, int64_t *length)
{
    static char room[2][40000];
    *length = *(const int64_t *)context;
    return room[port->slot];
}

static void bad_answer_of_one_ranks_locator_fails_every_rank(void **state)
{
    static const struct {
        tdw_port_locator *locate;
        int64_t length, others;
        tdw_status status;
        const char *text;
    } cases[] = {{locate_badly, -1, 8, TDW_ERROR_ARGUMENT, "gave a negative length for port 0"},
                 {locate_badly, 1, 1, TDW_ERROR_ARGUMENT, "gave NULL for port 0"},
                 {locate_badly, INT64_MAX, 40000, TDW_ERROR_LIMIT, "has over"},
                 {locate_whole, 7, 8, TDW_ERROR_ARGUMENT, "its reader has room for"},
                 {locate_whole, 39999, 40000, TDW_ERROR_ARGUMENT, "its reader has room for"}};
    if (world_size() == 1)
        skip();
    tdw_graph *graph = new_chain(*state);
    for (size_t k = 0; k < 2 * TDW_COUNT(cases); k++) {
        bool is_bad = k % 2 ? is_last_rank() : world_rank() == 0;
        int64_t length = is_bad ? cases[k / 2].length : cases[k / 2].others;
        tdw_payload payload = {.size = 1, .locate = is_bad ? cases[k / 2].locate : locate_whole};
        assert_ok(tdw_graph_carry_payload(graph, &payload));
        assert_fails(tdw_graph_run(graph, do_nothing, &length), cases[k / 2].status,
                     cases[k / 2].text);
    }
    assert_ok(tdw_graph_destroy(&graph));
}

/* A stencil with a point on each rank, which keeps the values of only two time steps. */
enum { STEPS = 50 };

struct stencil {
    int64_t bytes;
    unsigned char *values; /* by parity of the step, and by rank */
    bool wrong;
};

static unsigned char *stencil_value(const struct stencil *stencil, int64_t id)
{
    return stencil->values + (id % STEPS % 2 * world_size() + id / STEPS) * stencil->bytes;
}

static void *locate_in_stencil(void *context, const tdw_port *port, int64_t *length)
{
    *length = ((const struct stencil *)context)->bytes;
    return stencil_value(context, port->id);
}

static int64_t stencil_input(int32_t step, int side)
{
    return (int64_t)((world_rank() + side + world_size()) % world_size()) * STEPS + step - 1;
}

static int step_stencil(void *context, const tdw_batch *batch)
{
    struct stencil *stencil = context;
    TDW_FOR_EACH_NODE(step, batch) {
        for (int side = -1; side <= 1 && step > 0; side++) {
            int64_t id = stencil_input(step, side);
            stencil->wrong |=
                !stamp_bytes(stencil_value(stencil, id), stencil->bytes, (uint64_t)id, false);
        }
        int64_t id = stencil_input(step + 1, 0);
        stamp_bytes(stencil_value(stencil, id), stencil->bytes, (uint64_t)id, true);
    }
    return 0;
}

static void storage_can_be_reused_once_its_readers_have_run(void **state)
{
    int64_t row_start[STEPS + 1] = {0}, after[3 * STEPS], edges = 0;
    for (int32_t step = 1; step < STEPS; row_start[++step] = edges)
        for (int side = -1; side <= 1; side++)
            after[edges++] = stencil_input(step, side);
    tdw_graph *graph;
    assert_ok(tdw_graph_create(
        *state, &(tdw_graph_spec){.nodes = STEPS, .row_start = row_start, .after = after}, &graph));
    assert_ok(
        tdw_graph_carry_payload(graph, &(tdw_payload){.size = 1, .locate = locate_in_stencil}));
    for (int64_t bytes = 13; bytes < 100000; bytes *= 70) {
        struct stencil stencil = {bytes, zeroed(2 * bytes * world_size(), 1), false};
        assert_ok(tdw_graph_run(graph, step_stencil, &stencil));
        assert_false(stencil.wrong);
        free(stencil.values);
    }
    assert_ok(tdw_graph_destroy(&graph));
}

/* Chains through all ranks, with one buffer for each node. It receives the node's input, which the
 * body turns into the output. */
enum { CHAINS = 6 };

struct chains {
    int64_t bytes;
    unsigned char *values;
    _Atomic bool wrong;
};

static void *locate_in_reader(void *context, const tdw_port *port, int64_t *length)
{
    const struct chains *chains = context;
    *length = chains->bytes;
    return chains->values + (port->reader < 0 ? port->slot : port->reader) * chains->bytes;
}

static int overwrite_input(void *context, const tdw_batch *batch)
{
    struct chains *chains = context;
    TDW_FOR_EACH_NODE(node, batch) {
        unsigned char *value = chains->values + node * chains->bytes;
        uint64_t id = (uint64_t)world_rank() * CHAINS + (uint64_t)node;
        if (world_rank() > 0 && !stamp_bytes(value, chains->bytes, id - CHAINS, false))
            chains->wrong = true;
        stamp_bytes(value, chains->bytes, id, true);
    }
    return 0;
}

static void ghost_can_share_storage_with_its_only_readers_value(void **state)
{
    int64_t row_start[CHAINS + 1] = {0}, after[CHAINS];
    for (int32_t node = 0; node < CHAINS && world_rank() > 0; node++) {
        after[node] = (int64_t)(world_rank() - 1) * CHAINS + node;
        row_start[node + 1] = node + 1;
    }
    tdw_graph *graph;
    assert_ok(tdw_graph_create(
        *state, &(tdw_graph_spec){.nodes = CHAINS, .row_start = row_start, .after = after},
        &graph));
    assert_ok(
        tdw_graph_carry_payload(graph, &(tdw_payload){.size = 1, .locate = locate_in_reader}));
    for (int64_t bytes = 13; bytes < 100000; bytes *= 70) {
        struct chains chains = {bytes, zeroed(CHAINS * bytes, 1), false};
        for (int run = 0; run < 2; run++)
            assert_ok(tdw_graph_run(graph, overwrite_input, &chains));
        assert_false(chains.wrong);
        free(chains.values);
    }
    assert_ok(tdw_graph_destroy(&graph));
}

static void runs_in_flight_do_not_share_lagged_values(void **state)
{
    struct sample sample;
    build_lagged_grid(&sample, *state, 7);
    for (int k = 0; k < 4; k++) {
        struct checked_set set;
        struct checked_run run;
        checked_set_create(&set, *state, 1, 1);
        checked_run_create(
            &run, &sample, &set,
            (struct payload_form){8, .packed = k == 1, .lagged_apart = k == 2, .ragged = k == 3},
            0);
        tdw_run_spec spec = checked_run_prepare(&run);
        assert_ok(tdw_graph_start(sample.graph, set.set, &spec, NULL));
        assert_ok(tdw_graph_start(sample.graph, set.set, &spec, NULL));
        assert_fails(checked_set_wait(&set), TDW_ERROR_ARGUMENT, "the same lagged values");
        checked_run_free(&run);
        checked_set_free(&set);
    }
    sample_free(&sample);
}

static void graph_carries_a_payload_for_plain_runs(void **state)
{
    struct sample sample;
    struct checked_set set;
    struct checked_run run;
    build_lagged_grid(&sample, *state, 7);
    checked_set_create(&set, *state, 1, 1);
    checked_run_create(&run, &sample, &set, (struct payload_form){8, .packed = true}, 0);
    assert_ok(tdw_graph_carry_payload(sample.graph, &run.payload));
    for (int k = 0; k < 2; k++) {
        tdw_run_spec spec = checked_run_prepare(&run);
        assert_ok(tdw_graph_run(sample.graph, spec.body, &run));
        assert_ok(checked_set_wait(&set));
    }
    checked_run_free(&run);
    checked_set_free(&set);
    sample_free(&sample);
}

int main(void)
{
    start_mpi();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_carries_ports_and_lagged_values),
        cmocka_unit_test(random_values_of_any_size_arrive_whole),
        cmocka_unit_test(ranks_may_keep_their_values_in_different_forms),
        cmocka_unit_test(bad_payload_fails_every_rank_before_its_own_runs_a_node),
        cmocka_unit_test(bad_answer_of_one_ranks_locator_fails_every_rank),
        cmocka_unit_test(storage_can_be_reused_once_its_readers_have_run),
        cmocka_unit_test(ghost_can_share_storage_with_its_only_readers_value),
        cmocka_unit_test(runs_in_flight_do_not_share_lagged_values),
        cmocka_unit_test(graph_carries_a_payload_for_plain_runs),
    };
    /* Only a rank with one worker gathers single nodes. */
    tdw_runtime_options options = {.threads = world_rank() == 1 ? 1 : 2};
    return stop_mpi(run_on_each_transport(tests, options));
}
