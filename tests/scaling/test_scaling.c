/* The plans of many ranks and workers, run together in modelled time. */
#include "scaling/hand.h"
#include "scaling/planned.h"
#include "support/support.h"

#include <math.h>

static struct outcome prioritised(const struct workload *workload, tdw_priority rule)
{
    struct outcome outcome;
    assert_ok(simulate_planned(workload, rule, &outcome));
    return outcome;
}

static struct outcome planned(const struct workload *workload)
{
    return prioritised(workload, TDW_PRIORITY_WAITING);
}

/* The work, shared perfectly, or the path from corner to corner. */
static double least_ns(const struct workload *workload)
{
    double path_ns = -2 * workload->node_ns;
    for (int32_t axis = 0; axis < AXES; axis++)
        path_ns += workload->cells[axis] * workload->ranks[axis] * workload->node_ns +
                   (workload->ranks[axis] - 1) * LATENCY_NS;
    return fmax(path_ns, work_ns(workload) / volume(workload->ranks) / workload->workers);
}

static void plans_of_many_ranks_and_workers_never_deadlock(void **state)
{
    (void)state;
    uint64_t seed = 11;
    for (int trial = 0; trial < 60; trial++) {
        struct workload workload = {.workers = 1 << random_below(&seed, 7),
                                    .directions = 1 + (int32_t)random_below(&seed, 11),
                                    .node_ns = 1 << random_below(&seed, 15),
                                    .one_graph = trial % 2};
        for (int32_t axis = 0; axis < AXES; axis++) {
            workload.cells[axis] = 1 + (int32_t)random_below(&seed, 10);
            workload.ranks[axis] = 1 + (int32_t)random_below(&seed, 4);
        }
        assert_true(planned(&workload).run_ns >= least_ns(&workload));
    }
}

static void a_node_per_rank_takes_the_time_that_the_costs_add_up_to(void **state)
{
    (void)state;
    enum { NODE_NS = 100, BREAK_NS = 2, NOTICE_NS = LATENCY_NS + 2 * OVERHEAD_NS };
    struct outcome cube = planned(&(struct workload){{1, 1, 1}, {2, 2, 2}, 1, 1, NODE_NS, false});
    assert_int_equal(cube.tasks, 8);
    assert_int_equal(cube.notices, 12);

    /* Three notices, and two rounds of agreement. */
    struct outcome line = planned(&(struct workload){{1, 1, 1}, {4, 1, 1}, 1, 1, NODE_NS, false});
    double sum_ns = 4 * (TASK_NS + NODE_NS + BREAK_NS) + 3 * EDGE_NS + (3 + 2) * NOTICE_NS;
    assert_true(fabs(line.run_ns - sum_ns) < 0.1);
}

static void a_hand_pipeline_takes_the_time_of_its_steps(void **state)
{
    (void)state;
    enum { RANKS = 8, BRICKS = 10, BRICK_NS = 16 * 10000 };
    struct workload columns = {{4, 4, BRICKS}, {RANKS, 1, 1}, 1, 1, 10000, false};
    struct outcome outcome;
    assert_ok(simulate_by_hand(
        &columns, &(struct hand_schedule){.bricks = {1, 1, BRICKS}, .sets = 1}, &outcome));
    assert_in_range(outcome.run_ns, (RANKS + BRICKS - 1) * BRICK_NS, (RANKS + BRICKS) * BRICK_NS);
    struct hand_schedule best;
    struct outcome fastest;
    assert_ok(find_hand_schedule(&columns, &best, &fastest));
    assert_true(fastest.run_ns <= outcome.run_ns);
}

static void neighbours_along_three_axes_do_not_shatter_a_plan(void **state)
{
    (void)state;
    /* This much work takes some tens of steps of a pipeline. Cut along two axes, it has hundreds.
     */
    struct workload cubes = {{24, 24, 24}, {4, 4, 4}, 1, 1, 56, false};
    assert_in_range(planned(&cubes).tasks / volume(cubes.ranks), 8, 64);
}

static void assert_keeps_up_by_hand(const struct workload *workload, double ratio)
{
    struct hand_schedule best;
    struct outcome hand;
    assert_ok(find_hand_schedule(workload, &best, &hand));
    assert_true(ratio * planned(workload).run_ns < hand.run_ns);
}

static void plans_keep_up_with_a_hand_schedule_along_any_axis(void **state)
{
    (void)state;
    for (int32_t axis = 0; axis < AXES; axis++) {
        struct workload columns = {{5, 5, 5}, {7, 7, 7}, 1, 1, 40, false};
        columns.cells[axis] = 150;
        columns.ranks[axis] = 1;
        assert_keeps_up_by_hand(&columns, 0.95);

        struct workload cubes_in_a_bar = {{14, 14, 14}, {2, 2, 2}, 1, 1, 100, false};
        cubes_in_a_bar.ranks[axis] = 11;
        assert_keeps_up_by_hand(&cubes_in_a_bar, 0.95);

        struct workload hybrid = {{15, 15, 15}, {1, 1, 1}, 8, 1, 50, false};
        hybrid.ranks[axis] = 4;
        assert_keeps_up_by_hand(&hybrid, 0.85);
    }
}

static void directions_in_one_graph_keep_up_with_a_hand_schedule(void **state)
{
    (void)state;
    assert_keeps_up_by_hand(&(struct workload){{10, 10, 10}, {2, 2, 2}, 4, 8, 100, true}, 0.8);
}

static void graphs_that_run_together_are_not_each_cut_for_every_worker(void **state)
{
    (void)state;
    struct workload sweep = {{20, 20, 20}, {2, 1, 1}, 16, 32, 30, false};
    struct outcome outcome = planned(&sweep);
    assert_true(work_ns(&sweep) / (double)outcome.tasks > 5 * (TASK_NS + HAND_OFF_NS));
    assert_true(0.7 * outcome.run_ns < least_ns(&sweep));
}

static void priority_rules_keep_up_with_the_default_on_their_own_work(void **state)
{
    (void)state;
    const struct {
        tdw_priority rule;
        struct workload heavy;
    } cases[] = {{TDW_PRIORITY_CRITICAL_PATH, {{12, 12, 12}, {1, 1, 1}, 32, 1, 20000, false}},
                 {TDW_PRIORITY_SEEK_RANKS, {{8, 8, 8}, {3, 3, 3}, 1, 1, 20000, false}},
                 {TDW_PRIORITY_SEEK_RANKS, {{3, 3, 3}, {4, 4, 4}, 1, 24, 20000, false}},
                 {TDW_PRIORITY_SEEK_RANKS, {{4, 4, 4}, {3, 3, 3}, 4, 24, 20000, true}}};
    for (size_t k = 0; k < TDW_COUNT(cases); k++)
        assert_true(prioritised(&cases[k].heavy, cases[k].rule).run_ns <
                    1.05 * planned(&cases[k].heavy).run_ns);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plans_of_many_ranks_and_workers_never_deadlock),
        cmocka_unit_test(a_node_per_rank_takes_the_time_that_the_costs_add_up_to),
        cmocka_unit_test(a_hand_pipeline_takes_the_time_of_its_steps),
        cmocka_unit_test(neighbours_along_three_axes_do_not_shatter_a_plan),
        cmocka_unit_test(plans_keep_up_with_a_hand_schedule_along_any_axis),
        cmocka_unit_test(directions_in_one_graph_keep_up_with_a_hand_schedule),
        cmocka_unit_test(graphs_that_run_together_are_not_each_cut_for_every_worker),
        cmocka_unit_test(priority_rules_keep_up_with_the_default_on_their_own_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
