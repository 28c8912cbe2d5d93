/* The tuner's decisions, with real plans and invented run times. */
#include "plan/topology.h"
#include "plan/tuner.h"

#include <math.h>

enum { SIDE = 32, WORKERS = 2, ENOUGH_RUNS = 300, MANY_RUNS = 100000 };

/* Times are per node. */
struct machine {
    double node_ns;
    double run_ns[TDW_WAY_CLUSTERS + 1];
    double interleaving;                        /* a factor on both */
    double contention_ns[TDW_WAY_CLUSTERS + 1]; /* that a way adds to a node */
};

static const struct machine light = {
    5, {[TDW_WAY_SERIAL] = 5, [TDW_WAY_SINGLES] = 90, [TDW_WAY_CLUSTERS] = 2.8}, 1.4, {0}};
static const struct machine scattered = {
    5, {[TDW_WAY_SERIAL] = 5, [TDW_WAY_SINGLES] = 90, [TDW_WAY_CLUSTERS] = 6}, 1.4, {0}};
static const struct machine heavy = {
    9000, {[TDW_WAY_SERIAL] = 9000, [TDW_WAY_SINGLES] = 4600, [TDW_WAY_CLUSTERS] = 7000}, 1, {0}};

struct graph {
    tdw_topology topology;
    tdw_tuner tuner;
    int searches; /* for clusters, since the last call of run() began */
    int trials;   /* runs of a plan other than the current one, likewise */
};

static int start(void **state, int32_t depth)
{
    static struct graph graph;
    struct model grid = model_grid(SIDE, SIDE, depth);
    graph.topology = topology_of_first(&grid, SIDE * SIDE * SIDE, 1);
    model_free(&grid);
    tdw_problem problem = tdw_problem_for(&graph.topology, WORKERS, 0, 2, 1, true);
    *state = &graph;
    return tdw_tuner_start(&graph.tuner, &problem, &(tdw_graph_spec){0}, 1) != TDW_OK;
}

static int start_alone(void **state)
{
    return start(state, SIDE);
}

static int start_connected(void **state)
{
    return start(state, SIDE + 1);
}

static int finish(void **state)
{
    struct graph *graph = *state;
    tdw_tuner_free(&graph->tuner);
    tdw_topology_free(&graph->topology);
    return 0;
}

/* An idle worker finishes any planning between two runs. */
static void run(struct graph *graph, const struct machine *machine, int runs)
{
    tdw_tuner *tuner = &graph->tuner;
    graph->searches = graph->trials = 0;
    while (runs-- > 0) {
        tdw_choice choice = tdw_tuner_choose(tuner, 1);
        graph->trials += choice.plan != tdw_tuner_plan(tuner);
        double factor = choice.plan->original ? machine->interleaving : 1;
        double node_ns = machine->node_ns + machine->contention_ns[choice.plan->way];
        tdw_measurement measurement = {.run_ns = factor * machine->run_ns[choice.plan->way] *
                                                 graph->topology.dag.nodes,
                                       .node_ns = factor * node_ns};
        tdw_tuner_record(tuner, &choice, &measurement);
        graph->searches += tuner->planner && !tuner->interleaving;
        while (tuner->planner) {
            tdw_plan *plan;
            bool finished;
            assert_ok(tdw_planner_step(tuner->planner, &plan, &finished));
            tdw_tuner_collect(tuner, plan, finished);
        }
    }
}

static tdw_way way_of(const struct graph *graph)
{
    return tdw_tuner_plan(&graph->tuner)->way;
}

static void light_nodes_start_serially_and_settle_on_clusters(void **state)
{
    struct graph *graph = *state;
    assert_int_equal(way_of(graph), TDW_WAY_SERIAL);
    run(graph, &light, ENOUGH_RUNS);
    assert_int_equal(way_of(graph), TDW_WAY_CLUSTERS);
    assert_null(tdw_tuner_plan(&graph->tuner)->original);
    run(graph, &light, MANY_RUNS);
    assert_int_equal(way_of(graph), TDW_WAY_CLUSTERS);
    assert_int_equal(graph->searches, 0);
    assert_in_range(graph->trials, 1, MANY_RUNS / 500);
}

static void stale_plan_is_replaced_when_costs_shift(void **state)
{
    struct graph *graph = *state;
    run(graph, &light, ENOUGH_RUNS);
    run(graph, &heavy, ENOUGH_RUNS);
    assert_int_equal(way_of(graph), TDW_WAY_SINGLES);
    run(graph, &light, ENOUGH_RUNS);
    assert_int_equal(way_of(graph), TDW_WAY_CLUSTERS);
}

static void plan_that_loses_to_the_serial_loop_is_dropped(void **state)
{
    struct graph *graph = *state;
    run(graph, &scattered, ENOUGH_RUNS);
    assert_int_equal(way_of(graph), TDW_WAY_SERIAL);
}

static void requested_plan_stays_unless_the_serial_loop_is_faster(void **state)
{
    struct graph *graph = *state;
    assert_ok(tdw_tuner_fix(&graph->tuner, 20));
    run(graph, &light, ENOUGH_RUNS);
    assert_int_equal(way_of(graph), TDW_WAY_CLUSTERS);
    run(graph, &scattered, ENOUGH_RUNS);
    assert_int_equal(graph->trials + graph->searches, 0);
    assert_ok(tdw_tuner_fix(&graph->tuner, 20));
    run(graph, &scattered, ENOUGH_RUNS);
    assert_int_equal(way_of(graph), TDW_WAY_SERIAL);
}

static void requested_plan_stays_once_its_order_is_known(void **state)
{
    struct graph *graph = *state;
    assert_ok(tdw_tuner_fix(&graph->tuner, 20));
    assert_ok(tdw_tuner_keep_order(&graph->tuner));
    run(graph, &scattered, ENOUGH_RUNS);
    assert_int_equal(way_of(graph), TDW_WAY_CLUSTERS);
    assert_int_equal(graph->trials, 0);
}

static void heavy_nodes_leave_the_serial_loop_however_often_costs_have_shifted(void **state)
{
    struct graph *graph = *state;
    for (int shift = 0; shift < 40; shift++) {
        run(graph, &scattered, ENOUGH_RUNS);
        run(graph, &heavy, ENOUGH_RUNS);
        assert_int_equal(way_of(graph), TDW_WAY_SINGLES);
    }
}

static void serial_run_is_left_when_its_nodes_turn_heavy(void **state)
{
    struct graph *graph = *state;
    run(graph, &scattered, ENOUGH_RUNS);
    const tdw_plan *plan =
        tdw_tuner_escape(&graph->tuner, heavy.node_ns, 1e9, graph->topology.dag.nodes / 2);
    assert_true(plan && plan->way != TDW_WAY_SERIAL);
}

static void light_start_of_the_first_run_does_not_flatter_the_serial_loop(void **state)
{
    struct graph *graph = *state;
    const struct machine heavy_at_the_end = {
        .node_ns = 300,
        .run_ns = {[TDW_WAY_SERIAL] = 300, [TDW_WAY_SINGLES] = 250, [TDW_WAY_CLUSTERS] = 160},
        .interleaving = 1};
    assert_null(tdw_tuner_escape(&graph->tuner, 3, 0, graph->topology.dag.nodes / 2));
    run(graph, &heavy_at_the_end, 5);
    assert_int_equal(way_of(graph), TDW_WAY_CLUSTERS);
}

static void interleaving_is_kept_where_it_is_faster(void **state)
{
    struct graph *graph = *state;
    struct machine pipelined = light;
    pipelined.interleaving = 0.7;
    run(graph, &pipelined, ENOUGH_RUNS);
    assert_non_null(tdw_tuner_plan(&graph->tuner)->original);
}

static void connected_rank_plans_once_per_cost(void **state)
{
    struct graph *graph = *state;
    assert_int_equal(way_of(graph), TDW_WAY_CLUSTERS);
    run(graph, &light, MANY_RUNS);
    assert_in_range(graph->searches, 0, 1);
    run(graph, &(struct machine){.node_ns = 400, .interleaving = 1}, MANY_RUNS);
    assert_int_equal(graph->searches, 1);
    assert_int_equal(way_of(graph), TDW_WAY_CLUSTERS);
}

static void connected_rank_retries_interleaving_ever_more_rarely(void **state)
{
    struct graph *graph = *state;
    run(graph, &light, MANY_RUNS);
    int earlier = graph->trials;
    assert_in_range(earlier, 1, MANY_RUNS / 500);
    run(graph, &light, MANY_RUNS);
    assert_true(graph->trials < earlier);
    assert_null(tdw_tuner_plan(&graph->tuner)->original);
}

static void gain_from_interleaving_is_no_shift_in_cost(void **state)
{
    struct graph *graph = *state;
    struct machine latency_bound = light;
    latency_bound.interleaving = 0.25;
    run(graph, &latency_bound, ENOUGH_RUNS);
    assert_in_range(graph->searches, 0, 1);
    run(graph, &latency_bound, MANY_RUNS);
    assert_int_equal(graph->searches, 0);
    assert_in_range(graph->trials, 1, MANY_RUNS / 500);
    assert_non_null(tdw_tuner_plan(&graph->tuner)->original);
}

/* Nodes cost more where workers share cache lines or the memory's bandwidth. That may make a plan
 * lose, or with many workers it may still win. */
static void plan_that_makes_nodes_dearer_is_no_shift_in_cost(void **state)
{
    static const double costs[] = {20, 150, 400, 2000}, factors[] = {1, 4, 12}, gains[] = {1.6, 8};
    for (int k = 0; k < 4 * 3 * 3 * 2; k++) {
        double cost = costs[k % 4], singly = cost * factors[k / 4 % 3];
        double clustered = cost * factors[k / 12 % 3], gain = gains[k / 36];
        struct machine machine = {
            cost,
            {cost, singly / gain + 90, clustered / gain},
            1.4,
            {[TDW_WAY_SINGLES] = singly - cost, [TDW_WAY_CLUSTERS] = clustered - cost}};
        finish(state);
        assert_int_equal(start_alone(state), 0);
        struct graph *graph = *state;
        run(graph, &machine, ENOUGH_RUNS);
        run(graph, &machine, MANY_RUNS / 10);
        assert_in_range(graph->trials, 0, 20);
        assert_int_equal(graph->searches, 0);
        assert_true(machine.run_ns[way_of(graph)] <= fmin(cost, clustered / gain));
    }
}

#define ALONE(test) cmocka_unit_test_setup_teardown(test, start_alone, finish)
#define CONNECTED(test) cmocka_unit_test_setup_teardown(test, start_connected, finish)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ALONE(light_nodes_start_serially_and_settle_on_clusters),
        ALONE(stale_plan_is_replaced_when_costs_shift),
        ALONE(plan_that_loses_to_the_serial_loop_is_dropped),
        ALONE(requested_plan_stays_unless_the_serial_loop_is_faster),
        ALONE(requested_plan_stays_once_its_order_is_known),
        ALONE(heavy_nodes_leave_the_serial_loop_however_often_costs_have_shifted),
        ALONE(serial_run_is_left_when_its_nodes_turn_heavy),
        ALONE(light_start_of_the_first_run_does_not_flatter_the_serial_loop),
        ALONE(interleaving_is_kept_where_it_is_faster),
        ALONE(gain_from_interleaving_is_no_shift_in_cost),
        ALONE(plan_that_makes_nodes_dearer_is_no_shift_in_cost),
        CONNECTED(gain_from_interleaving_is_no_shift_in_cost),
        CONNECTED(connected_rank_plans_once_per_cost),
        CONNECTED(connected_rank_retries_interleaving_ever_more_rarely),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
