/* The plans of many ranks and workers, run together in modelled time. */
#include "scaling/simulation.h"
#include "support/support.h"

static void plans_of_many_ranks_and_workers_never_deadlock(void **state)
{
    (void)state;
    static const struct workload workloads[] = {
        {32, 1, 1, 64, 3},  {12, 16, 1, 64, 30}, {48, 1, 4, 1, 300}, {16, 8, 8, 1, 30},
        {24, 16, 4, 1, 30}, {24, 8, 3, 4, 1000}, {24, 11, 2, 16, 30}};
    for (size_t k = 0; k < TDW_COUNT(workloads); k++) {
        const struct workload *workload = &workloads[k];
        struct outcome outcome;
        assert_ok(simulate(workload, &outcome));
        assert_int_equal(outcome.nodes_run, outcome.nodes);
        assert_true(outcome.graph_span_ns <= outcome.plan_span_ns);
        assert_true(outcome.plan_span_ns <= outcome.run_ns);
        assert_true(outcome.work_ns <= outcome.run_ns * cube(workload->cuts) * workload->workers);
    }
}

static void a_node_per_rank_takes_the_time_that_the_costs_add_up_to(void **state)
{
    (void)state;
    struct outcome outcome;
    assert_ok(simulate(&(struct workload){2, 1, 2, 1, 100}, &outcome));
    assert_int_equal(outcome.clusters, 8);
    assert_int_equal(outcome.notices, 12); /* the edges of a cube */
    assert_int_equal(outcome.neighbours, 3);
    assert_in_range(outcome.plan_span_ns - outcome.graph_span_ns, 4 * CLUSTER_NS, 5 * CLUSTER_NS);
    assert_in_range(outcome.run_ns - outcome.plan_span_ns, 6 * OVERHEAD_NS, 12 * OVERHEAD_NS);
}

static void neighbours_along_three_axes_do_not_shatter_a_plan(void **state)
{
    (void)state;
    /* This much work takes 26 steps of a pipeline. Cut along two axes, it has hundreds. */
    struct outcome outcome;
    assert_ok(simulate(&(struct workload){96, 1, 4, 1, 56}, &outcome));
    assert_in_range(outcome.clusters / cube(4), 16, 64);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plans_of_many_ranks_and_workers_never_deadlock),
        cmocka_unit_test(a_node_per_rank_takes_the_time_that_the_costs_add_up_to),
        cmocka_unit_test(neighbours_along_three_axes_do_not_shatter_a_plan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
