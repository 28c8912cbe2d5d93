/* Payloads in every form, on each transport. TEST_SEED, TEST_GRAPHS and TEST_RUNS vary them. */
#include "base/common.h"
#include "support/checked_run.h"
#include "support/trial.h"

enum { FORMS = 32 };

static struct payload_form form_of(int bits, int64_t size)
{
    return (struct payload_form){size, bits & 1, bits & 2, bits & 4, bits & 8, bits & 16};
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

/* Return what the error says, or NULL past the last fault. */
static const char *spoil(int fault, tdw_payload *payload)
{
    static const int64_t falling[1000] = {0, 1000000};
    switch (fault) {
    case 0:
        payload->length--;
        return "array of values is too short";
    case 1:
        payload->ghosts_length--;
        return "array of ghosts is too short";
    case 2:
        payload->offsets_length--;
        return "array of offsets is too short";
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
        payload->buffered = 1;
        return "array of values is too short";
    case 7:
        payload->size = -1;
        return "size is -1";
    case 8:
        payload->lagged_apart = 0;
        return "not lagged_apart";
    case 9:
        payload->offsets = falling + 1;
        return "offsets do not ascend";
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
                       (struct payload_form){8, .ragged = 1, .ghosts_apart = 1, .lagged_apart = 1},
                       0);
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

static void ragged_value_of_another_length_than_its_ghost_is_an_error(void **state)
{
    static const int64_t sizes[] = {8, 40000};
    if (world_size() == 1)
        skip();
    struct sample sample;
    build_lagged_grid(&sample, *state, 7);
    for (size_t k = 0; k < TDW_COUNT(sizes); k++) {
        struct checked_set set;
        struct checked_run run;
        checked_set_create(&set, *state, 1, 1);
        checked_run_create(&run, &sample, &set, (struct payload_form){sizes[k], .ragged = 1}, 0);
        int64_t *end = &run.offsets[run.payload.offsets_length - 1];
        while (end[0] == end[-1])
            end--;
        for (; is_last_rank() && end < run.offsets + run.payload.offsets_length; end++)
            --*end;
        checked_run_start(&run);
        assert_fails(tdw_run_set_wait(set.set), TDW_ERROR_ARGUMENT, "its reader has room for");
        checked_run_free(&run);
        checked_set_free(&set);
    }
    sample_free(&sample);
}

static void runs_in_flight_do_not_share_lagged_values(void **state)
{
    struct sample sample;
    build_lagged_grid(&sample, *state, 7);
    for (int k = 0; k < 3; k++) {
        struct checked_set set;
        struct checked_run run;
        checked_set_create(&set, *state, 1, 1);
        checked_run_create(&run, &sample, &set,
                           (struct payload_form){8, .packed = k == 1, .lagged_apart = k == 2}, 0);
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
        cmocka_unit_test(ragged_value_of_another_length_than_its_ghost_is_an_error),
        cmocka_unit_test(runs_in_flight_do_not_share_lagged_values),
        cmocka_unit_test(graph_carries_a_payload_for_plain_runs),
    };
    return stop_mpi(run_on_each_transport(tests, (tdw_runtime_options){.threads = 2}));
}
