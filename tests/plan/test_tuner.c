/* The tuner's decisions, on invented run times. */
#include "plan/tuner.h"
#include "support/support.h"

enum { NODES = 1000000 };

struct machine {
    double node_ns;
    double run_ns[TDW_STYLE_REWOVEN + 1]; /* per node */
};

static const struct machine light = {3,
                                     {[TDW_STYLE_SERIAL] = 3,
                                      [TDW_STYLE_GROWN] = 1.7,
                                      [TDW_STYLE_LEVELS] = 9,
                                      [TDW_STYLE_SINGLES] = 90,
                                      [TDW_STYLE_STEALING] = 12,
                                      [TDW_STYLE_PREDICTED] = 2,
                                      [TDW_STYLE_REWOVEN] = 4}};

static const struct machine uneven = {9000,
                                      {[TDW_STYLE_SERIAL] = 9000,
                                       [TDW_STYLE_GROWN] = 7000,
                                       [TDW_STYLE_LEVELS] = 8000,
                                       [TDW_STYLE_SINGLES] = 4600,
                                       [TDW_STYLE_STEALING] = 4900,
                                       [TDW_STYLE_PREDICTED] = 5000}};

static tdw_tuner new_tuner(bool has_neighbours)
{
    tdw_tuner tuner = {.nodes = NODES,
                       .edges = 2 * NODES,
                       .workers = 2,
                       .has_neighbours = has_neighbours,
                       .holder = TDW_STYLE_STEALING};
    tdw_tuner_start(&tuner);
    return tuner;
}

/* Return how many plans were made. */
static int run(tdw_tuner *tuner, const struct machine *machine, int runs)
{
    int plans = 0;
    while (runs-- > 0) {
        plans += tdw_style_is_planned(tdw_tuner_propose(tuner));
        tdw_style style = tdw_tuner_on_trial(tuner) ? tuner->challenger : tuner->holder;
        tdw_tuner_record(tuner, machine->run_ns[style] * NODES, machine->node_ns);
    }
    return plans;
}

static void light_nodes_run_serially_until_a_plan_has_been_paid_for(void **state)
{
    (void)state;
    tdw_tuner tuner = new_tuner(false);
    assert_int_equal(run(&tuner, &light, 10), 0);
    assert_int_equal(tuner.holder, TDW_STYLE_SERIAL);
    assert_int_equal(run(&tuner, &light, 90), 2);
    assert_int_equal(tuner.holder, TDW_STYLE_GROWN);
    assert_true(tdw_tuner_settled(&tuner));
    assert_in_range(run(&tuner, &light, 100000), 2, 12);
    assert_int_equal(tuner.holder, TDW_STYLE_GROWN);
}

static void stale_plan_is_replaced_when_costs_shift(void **state)
{
    (void)state;
    tdw_tuner tuner = new_tuner(false);
    run(&tuner, &light, 100);
    run(&tuner, &uneven, 60);
    assert_int_equal(tuner.holder, TDW_STYLE_SINGLES);
}

static void plan_that_loses_to_the_serial_loop_is_dropped(void **state)
{
    (void)state;
    struct machine scattered = light;
    scattered.run_ns[TDW_STYLE_GROWN] = 3.5;
    tdw_tuner tuner = new_tuner(false);
    run(&tuner, &scattered, 100);
    assert_int_equal(tuner.holder, TDW_STYLE_SERIAL);
}

static void heavy_nodes_leave_the_serial_loop_however_often_costs_have_shifted(void **state)
{
    (void)state;
    struct machine scattered = light, heavy = uneven;
    scattered.run_ns[TDW_STYLE_GROWN] = 3.5;
    heavy.run_ns[TDW_STYLE_REWOVEN] = 9000;
    tdw_tuner tuner = new_tuner(false);
    run(&tuner, &scattered, 100);
    assert_int_equal(tuner.holder, TDW_STYLE_SERIAL);
    tuner.shift_ns = tuner.contest_ns = 1e18;
    run(&tuner, &heavy, 60);
    assert_int_equal(tuner.holder, TDW_STYLE_SINGLES);
}

static void serial_trial_ends_when_the_nodes_turn_heavy(void **state)
{
    (void)state;
    tdw_tuner tuner = {.nodes = 10000, .edges = 30000, .workers = 2, .holder = TDW_STYLE_SERIAL};
    tdw_tuner_start(&tuner);
    for (int k = 0; k < 1000 && tdw_tuner_propose(&tuner) == TDW_STYLE_NONE; k++)
        tdw_tuner_record(&tuner, 5.0 * tuner.nodes, 5);
    for (int k = 0; k < 5; k++)
        tdw_tuner_record(&tuner, (k < 2 ? 5.0 : 900.0) * tuner.nodes, k < 2 ? 5 : 900);
    assert_int_equal(tdw_tuner_propose(&tuner), TDW_STYLE_GROWN);
    assert_true(tuner.node_ns > 800);
}

static void small_graph_tries_weaving_before_any_plan(void **state)
{
    (void)state;
    tdw_tuner tuner = {.nodes = 10000, .edges = 30000, .workers = 2, .holder = TDW_STYLE_SERIAL};
    tdw_tuner_start(&tuner);
    for (int k = 0; k < 1000 && tdw_tuner_propose(&tuner) == TDW_STYLE_NONE; k++)
        tdw_tuner_record(&tuner, 5.0 * tuner.nodes, 5);
    assert_int_equal(tuner.challenger, TDW_STYLE_REWOVEN);
}

static void rank_with_neighbours_plans_once_per_cost(void **state)
{
    (void)state;
    tdw_tuner tuner = new_tuner(true);
    assert_int_equal(run(&tuner, &light, 1), 0);
    assert_int_equal(run(&tuner, &light, 10000), 1);
    assert_int_equal(run(&tuner, &uneven, 10000), 1);
    assert_int_equal(tuner.holder, TDW_STYLE_PREDICTED);
}

static void rank_with_neighbours_retries_weaving_ever_more_rarely(void **state)
{
    (void)state;
    tdw_tuner tuner = new_tuner(true);
    run(&tuner, &light, 100);
    assert_true(tdw_tuner_settled(&tuner));
    int contests = 0;
    for (int k = 0; k < 100000; k++) {
        contests +=
            tuner.challenger == TDW_STYLE_NONE && tdw_tuner_propose(&tuner) == TDW_STYLE_REWOVEN;
        assert_int_equal(run(&tuner, &light, 1), 0);
    }
    assert_in_range(contests, 2, 6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(light_nodes_run_serially_until_a_plan_has_been_paid_for),
        cmocka_unit_test(stale_plan_is_replaced_when_costs_shift),
        cmocka_unit_test(plan_that_loses_to_the_serial_loop_is_dropped),
        cmocka_unit_test(heavy_nodes_leave_the_serial_loop_however_often_costs_have_shifted),
        cmocka_unit_test(serial_trial_ends_when_the_nodes_turn_heavy),
        cmocka_unit_test(small_graph_tries_weaving_before_any_plan),
        cmocka_unit_test(rank_with_neighbours_plans_once_per_cost),
        cmocka_unit_test(rank_with_neighbours_retries_weaving_ever_more_rarely),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
