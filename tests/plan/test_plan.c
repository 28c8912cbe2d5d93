/* The planner, with no threads and no MPI. */
#include "base/memory.h"
#include "plan/planner.h"
#include "plan/topology.h"
#include "topology/boundary_order.h"

#include <stdlib.h>

static bool releases(const tdw_plan *plan, int32_t cluster, int32_t successor)
{
    TDW_FOR_EACH_EDGE(edge, plan->successors.start, cluster)
        if (plan->successors.list[edge] == successor)
            return true;
    return false;
}

/* Each node is listed once, after its predecessors, in a cluster that waits for theirs. */
static void check_plan(const tdw_problem *problem, const tdw_plan *plan)
{
    const tdw_dag *dag = &problem->topology->dag;
    int32_t *cluster_of = zeroed(dag->nodes, sizeof *cluster_of), faults = 0;
    for (int32_t cluster = 0; cluster < plan->tasks; cluster++) {
        assert_in_range(plan->home[cluster], 0, problem->workers - 1);
        assert_true(plan->first[cluster] < plan->first[cluster + 1]);
        TDW_FOR_EACH_EDGE(k, plan->first, cluster) {
            TDW_FOR_EACH_EDGE(edge, dag->row_start, plan->nodes[k]) {
                int32_t other = cluster_of[dag->slots[edge]] - 1;
                faults += other < 0 || (other != cluster && !releases(plan, other, cluster));
            }
            faults += cluster_of[plan->nodes[k]] != 0;
            cluster_of[plan->nodes[k]] = cluster + 1;
        }
    }
    assert_int_equal(faults, 0);
    assert_int_equal(plan->first[plan->tasks], dag->nodes);
    free(cluster_of);
}

/* Check every plan that the search offers, and return the last, or NULL. */
static tdw_plan *search(const tdw_topology *topology, int32_t workers, double node_ns)
{
    tdw_problem problem = tdw_problem_for(topology, workers, 0, 2, 1, true);
    problem.node_ns = node_ns;
    tdw_planner *planner;
    tdw_plan *best = NULL, *plan;
    assert_ok(tdw_planner_for_clusters(&problem, &planner));
    for (bool finished = false; !finished;) {
        assert_ok(tdw_planner_step(planner, &plan, &finished));
        if (!plan)
            continue;
        check_plan(&problem, plan);
        tdw_plan_release(&best);
        best = plan;
    }
    tdw_planner_destroy(&planner);
    return best;
}

/* Return the speed-up that the plan predicts, or zero if there is none. */
static double plan_first(const struct model *model, int32_t kept, int32_t workers, double node_ns)
{
    tdw_topology topology = topology_of_first(model, kept, 1);
    tdw_plan *plan = search(&topology, workers, node_ns);
    double speed_up = plan ? kept * node_ns / plan->predicted_ns : 0;
    assert_true(plan ? speed_up <= TDW_MIN(workers, plan->parallelism)
                     : !tdw_topology_is_connected(&topology));
    tdw_plan_release(&plan);
    tdw_topology_free(&topology);
    return speed_up;
}

static double plan_model(const struct model *model, int32_t workers, double node_ns)
{
    return plan_first(model, model->nodes, workers, node_ns);
}

static void every_plan_respects_every_edge_of_random_graphs(void **state)
{
    (void)state;
    uint64_t seed = 7;
    int planned = 0;
    for (int trial = 0; trial < 300; trial++) {
        int32_t nodes = 1 + (int32_t)random_below(&seed, 1500);
        struct model model = model_random(&seed, nodes, trial % 5, 1 << trial % 11);
        int32_t workers = 1 + (int32_t)random_below(&seed, 9);
        int32_t kept = trial % 3 ? nodes : nodes - nodes / 3;
        planned += plan_first(&model, kept, workers, 1 << random_below(&seed, 12)) > 0;
        model_free(&model);
    }
    assert_true(planned > 150);
}

static void plans_keep_the_parallelism_of_the_usual_shapes(void **state)
{
    (void)state;
    uint64_t seed = 7;
    struct model models[] = {model_grid(400, 300, 1), model_grid(50, 50, 50), model_tree(100000),
                             model_layers(&seed, 2000, 50), model_random(&seed, 100000, 0, 1)};
    for (size_t k = 0; k < TDW_COUNT(models); k++) {
        assert_true(plan_model(&models[k], 2, 50) > 1.85);
        assert_true(plan_model(&models[k], 16, 100) > 10);
        model_free(&models[k]);
    }
}

/* Edges that lean backwards within a plane would make plain bricks wait for each other. */
static void bricks_of_a_skewed_band_stay_acyclic_and_parallel(void **state)
{
    (void)state;
    enum { BAND = 900, NODES = 60 * BAND + 17 };
    static const int32_t reaches[] = {1, BAND - 31, BAND};
    struct model band = model_create(NODES, NODES * TDW_COUNT(reaches));
    for (int32_t node = 0; node < NODES; node++) {
        model_add_node(&band);
        for (size_t k = 0; k < TDW_COUNT(reaches); k++)
            if (node >= reaches[k] && (k > 0 || node % 30 > 0) &&
                (k != 1 || node % BAND < BAND - 31))
                model_add_edge(&band, node - reaches[k]);
    }
    assert_true(plan_model(&band, 4, 50) > 2);
    assert_true(plan_first(&band, NODES - 1000, 8, 50) > 2);
    model_free(&band);
}

static void an_axis_may_be_longer_than_a_coordinate_counts(void **state)
{
    (void)state;
    struct model grids[] = {model_grid(40000, 5, 1), model_grid(5, 40000, 1)};
    for (size_t k = 0; k < TDW_COUNT(grids); k++) {
        assert_true(plan_model(&grids[k], 2, 500) > 1.4);
        model_free(&grids[k]);
    }
}

static void independent_chains_run_side_by_side(void **state)
{
    (void)state;
    enum { CHAINS = 8, LENGTH = 7001 };
    struct model chains = model_create((int64_t)CHAINS * LENGTH, (int64_t)CHAINS * LENGTH);
    for (int32_t node = 0; node < CHAINS * LENGTH; node++) {
        model_add_node(&chains);
        if (node % LENGTH > 0)
            model_add_edge(&chains, node - 1);
    }
    assert_true(plan_model(&chains, CHAINS, 40) > 0.97 * CHAINS);
    model_free(&chains);
}

/* The serial plan interleaved, or NULL. */
static tdw_plan *interleave(const tdw_topology *topology)
{
    tdw_plan *serial, *interleaved;
    tdw_planner *planner;
    assert_ok(tdw_plan_serial(topology, &serial));
    assert_ok(tdw_planner_for_interleaving(topology, serial, &planner));
    assert_ok(tdw_planner_finish(&planner, false, &interleaved));
    tdw_plan_release(&serial);
    return interleaved;
}

static void interleaving_parts_neighbours_and_keeps_the_order_of_edges(void **state)
{
    (void)state;
    struct model grid = model_grid(40, 30, 20), chain = model_grid(500, 1, 1);
    tdw_topology topology = topology_of(&grid), line = topology_of(&chain);
    int32_t *place = zeroed(grid.nodes, sizeof *place), adjacent = 0;
    assert_null(interleave(&line));
    tdw_plan *plan = interleave(&topology);
    assert_non_null(plan);
    for (int32_t k = 0; plan && k < grid.nodes; k++) {
        assert_int_equal(place[plan->nodes[k]], 0);
        place[plan->nodes[k]] = k + 1;
        TDW_FOR_EACH_EDGE(edge, topology.dag.row_start, plan->nodes[k]) {
            assert_int_not_equal(place[topology.dag.slots[edge]], 0);
            adjacent += place[topology.dag.slots[edge]] == k;
        }
    }
    assert_true(adjacent < grid.nodes / 20);
    assert_true(tdw_has_long_chains(&topology.dag, topology.order));
    assert_false(plan && tdw_has_long_chains(&topology.dag, plan->nodes));
    tdw_plan_release(&plan);
    free(place);
    tdw_topology_free(&topology);
    tdw_topology_free(&line);
    model_free(&grid);
    model_free(&chain);
}

/* The share of the rank's work that is done when `node` is. */
static double work_before(const tdw_topology *topology, int32_t node)
{
    int32_t nodes = topology->dag.nodes, *deadline = zeroed(nodes, sizeof *deadline), work = 0;
    tdw_deadlines_start(&topology->boundary, nodes, deadline);
    tdw_deadlines_pass_back(topology, 0, nodes, deadline);
    for (int32_t other = 0; other < nodes; other++)
        work += deadline[other] <= deadline[node];
    free(deadline);
    return (double)work / nodes;
}

static void a_grids_corner_is_finished_early_wherever_the_rank_ends(void **state)
{
    (void)state;
    enum { SIDE = 40, PLANE = SIDE * SIDE, WIDTH = 400 };
    struct model grids[] = {model_grid(SIDE, SIDE, SIDE), model_grid(WIDTH, WIDTH, 1)};
    for (size_t k = 0; k < TDW_COUNT(grids); k++) {
        int32_t boundary = k == 0 ? PLANE : WIDTH, corner = grids[k].nodes / 2;
        const int32_t beyond[] = {1, 7, boundary / 3, boundary / 2, boundary - 1, boundary};
        for (size_t end = 0; end < TDW_COUNT(beyond); end++) {
            tdw_topology cut = topology_of_first(&grids[k], corner + beyond[end], 1);
            assert_int_equal(cut.boundary.count, boundary);
            assert_true(work_before(&cut, corner) < 0.1);
            assert_true(work_before(&cut, cut.boundary.nodes[boundary / 2]) < 0.6);
            tdw_topology_free(&cut);
        }
        model_free(&grids[k]);
    }
}

static void a_sweeps_directions_are_finished_one_after_another(void **state)
{
    (void)state;
    struct model grid = model_grid(16, 16, 16);
    tdw_topology cut = topology_of_first(&grid, grid.nodes / 2, 24);
    for (int32_t k = 1; k < cut.boundary.count; k++)
        assert_true(cut.boundary.nodes[k - 1] < cut.boundary.nodes[k]);
    tdw_topology_free(&cut);
    model_free(&grid);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_plan_respects_every_edge_of_random_graphs),
        cmocka_unit_test(bricks_of_a_skewed_band_stay_acyclic_and_parallel),
        cmocka_unit_test(an_axis_may_be_longer_than_a_coordinate_counts),
        cmocka_unit_test(independent_chains_run_side_by_side),
        cmocka_unit_test(interleaving_parts_neighbours_and_keeps_the_order_of_edges),
        cmocka_unit_test(a_grids_corner_is_finished_early_wherever_the_rank_ends),
        cmocka_unit_test(a_sweeps_directions_are_finished_one_after_another),
        cmocka_unit_test(plans_keep_the_parallelism_of_the_usual_shapes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
