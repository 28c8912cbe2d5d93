/* The planner, with no threads and no MPI. */
#include "base/memory.h"
#include "plan/plan.h"
#include "plan/walk.h"
#include "support/model.h"

#include <stdlib.h>

static tdw_dag dag_of(const struct model *model)
{
    tdw_dag dag = {.nodes = model->nodes};
    int64_t edges = model->row_start[model->nodes];
    dag.row_start = zeroed(model->nodes + 1, sizeof(int32_t));
    dag.slots = zeroed(edges, sizeof(int32_t));
    for (int32_t node = 0; node <= model->nodes; node++)
        dag.row_start[node] = (int32_t)model->row_start[node];
    for (int64_t edge = 0; edge < edges; edge++)
        dag.slots[edge] = model->after[edge];
    assert_ok(tdw_dag_transpose(&dag, NULL, 0));
    return dag;
}

static bool waits_for(const tdw_dag *clusters, int32_t cluster, int32_t other)
{
    TDW_FOR_EACH_EDGE(edge, clusters->row_start, cluster)
        if (clusters->slots[edge] == other)
            return true;
    return false;
}

/* Each node is listed once, after its predecessors, in a cluster that waits for theirs. */
static void check_plan(const tdw_problem *problem, const tdw_plan *plan)
{
    const tdw_dag *dag = problem->dag;
    int32_t *cluster_of = zeroed(dag->nodes, sizeof *cluster_of), faults = 0;
    for (int32_t cluster = 0; cluster < plan->dag.nodes; cluster++) {
        assert_in_range(plan->home[cluster], 0, problem->workers - 1);
        assert_true(plan->first[cluster] < plan->first[cluster + 1]);
        TDW_FOR_EACH_EDGE(k, plan->first, cluster) {
            TDW_FOR_EACH_EDGE(edge, dag->row_start, plan->nodes[k]) {
                int32_t other = cluster_of[dag->slots[edge]] - 1;
                faults += other != cluster && !waits_for(&plan->dag, cluster, other);
            }
            faults += cluster_of[plan->nodes[k]] != 0;
            cluster_of[plan->nodes[k]] = cluster + 1;
        }
    }
    assert_int_equal(faults, 0);
    assert_int_equal(plan->first[plan->dag.nodes], dag->nodes);
    free(cluster_of);
}

/* Return the speed-up that the plan predicts, or zero if the methods give none. */
static double plan_model(const struct model *model, int32_t workers, double node_ns,
                         unsigned methods)
{
    tdw_dag dag = dag_of(model);
    int32_t *order;
    assert_ok(tdw_dag_order(&dag, &order));
    tdw_problem problem = {.dag = &dag, .order = order, .workers = workers, .node_ns = node_ns};
    tdw_plan plan;
    assert_ok(tdw_plan_search(&problem, methods, &plan));
    double speed_up = plan.nodes ? model->nodes * node_ns / plan.predicted_ns : 0;
    if (plan.nodes)
        check_plan(&problem, &plan);
    assert_true(speed_up <= TDW_MIN(workers, plan.parallelism));
    tdw_plan_free(&plan);
    tdw_free(order);
    tdw_dag_free(&dag);
    return speed_up;
}

static void every_method_respects_every_edge_of_random_graphs(void **state)
{
    (void)state;
    uint64_t seed = 7;
    int planned = 0;
    for (int trial = 0; trial < 300; trial++) {
        int32_t nodes = 1 + (int32_t)random_below(&seed, 1500);
        struct model model = model_random(&seed, nodes, trial % 5, 1 << trial % 11);
        int32_t workers = 1 + (int32_t)random_below(&seed, 9);
        planned += plan_model(&model, workers, 1 << random_below(&seed, 12), 1U << trial % 3) > 0;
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
        assert_true(plan_model(&models[k], 2, 50, TDW_METHOD_GROW | TDW_METHOD_LEVELS) > 1.85);
        assert_true(plan_model(&models[k], 16, 100, TDW_METHOD_GROW | TDW_METHOD_LEVELS) > 10);
        model_free(&models[k]);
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
    assert_true(plan_model(&chains, CHAINS, 40, TDW_METHOD_GROW) > 0.97 * CHAINS);
    model_free(&chains);
}

static void weaving_parts_neighbours_and_keeps_the_order_of_edges(void **state)
{
    (void)state;
    struct model grid = model_grid(40, 30, 20), chain = model_grid(500, 1, 1);
    tdw_dag dag = dag_of(&grid), line = dag_of(&chain);
    int32_t *order, *woven, *place = zeroed(grid.nodes, sizeof *place), adjacent = 0;
    assert_ok(tdw_dag_order(&dag, &order));
    assert_ok(tdw_weave(&line, order, (int32_t[]){0, 500}, 1, &woven));
    assert_null(woven);
    assert_ok(tdw_weave(&dag, order, (int32_t[]){0, 5001, grid.nodes}, 2, &woven));
    for (int32_t k = 0; k < grid.nodes; k++) {
        assert_int_equal(k < 5001, woven[k] < 5001);
        assert_int_equal(place[woven[k]], 0);
        place[woven[k]] = k + 1;
        TDW_FOR_EACH_EDGE(edge, dag.row_start, woven[k]) {
            assert_int_not_equal(place[dag.slots[edge]], 0);
            adjacent += place[dag.slots[edge]] == k;
        }
    }
    assert_true(adjacent < grid.nodes / 20);
    tdw_free(order);
    tdw_free(woven);
    free(place);
    tdw_dag_free(&dag);
    tdw_dag_free(&line);
    model_free(&grid);
    model_free(&chain);
}

/* A rank that holds the first `kept` nodes of each of several copies of a model. */
struct cut {
    tdw_dag dag;
    int32_t *order;
    tdw_departures departures;
};

static struct cut cut_model(const struct model *model, int32_t kept, int32_t copies)
{
    int64_t edges = model->row_start[kept], all_edges = model->row_start[model->nodes];
    struct cut cut = {.dag = {.nodes = kept * copies}};
    int32_t *start = cut.dag.row_start = zeroed(cut.dag.nodes + 1, sizeof(int32_t)), exports = 0;
    int32_t *exported = zeroed(all_edges * copies, sizeof *exported);
    int32_t *waiting = zeroed(all_edges * copies, sizeof *waiting);
    int32_t *neighbour = zeroed(all_edges * copies, sizeof *neighbour);
    cut.dag.slots = zeroed(edges * copies, sizeof(int32_t));
    for (int32_t copy = 0; copy < copies; copy++) {
        for (int32_t node = 1; node <= kept; node++)
            start[copy * kept + node] = (int32_t)(copy * edges + model->row_start[node]);
        for (int64_t edge = 0; edge < all_edges; edge++) {
            if (edge < edges) {
                cut.dag.slots[copy * edges + edge] = copy * kept + model->after[edge];
            } else if (model->after[edge] < kept) {
                exported[exports] = copy * kept + model->after[edge];
                waiting[exports++] = 1;
            }
        }
    }
    assert_ok(tdw_dag_transpose(&cut.dag, exported, exports));
    assert_ok(tdw_dag_order(&cut.dag, &cut.order));
    assert_ok(tdw_departures_list(&cut.dag, cut.order, (tdw_readers){1, neighbour, waiting},
                                  &cut.departures));
    free(exported);
    free(neighbour);
    free(waiting);
    return cut;
}

static void cut_free(struct cut *cut)
{
    tdw_dag_free(&cut->dag);
    tdw_free(cut->order);
    tdw_free(cut->departures.nodes);
}

/* The share of the rank's work that is done when `node` departs. */
static double work_before(const struct cut *cut, int32_t node)
{
    int32_t *deadline = zeroed(cut->dag.nodes, sizeof *deadline), work = 0;
    tdw_departures_set_deadlines(&cut->departures, &cut->dag, cut->order, deadline);
    for (int32_t other = 0; other < cut->dag.nodes; other++)
        work += deadline[other] <= deadline[node];
    free(deadline);
    return (double)work / cut->dag.nodes;
}

static void a_grids_corner_departs_early_wherever_the_rank_ends(void **state)
{
    (void)state;
    enum { SIDE = 40, PLANE = SIDE * SIDE, WIDTH = 400 };
    struct model grids[] = {model_grid(SIDE, SIDE, SIDE), model_grid(WIDTH, WIDTH, 1)};
    for (size_t k = 0; k < TDW_COUNT(grids); k++) {
        int32_t boundary = k == 0 ? PLANE : WIDTH, corner = grids[k].nodes / 2;
        const int32_t beyond[] = {1, 7, boundary / 3, boundary / 2, boundary - 1, boundary};
        for (size_t end = 0; end < TDW_COUNT(beyond); end++) {
            struct cut cut = cut_model(&grids[k], corner + beyond[end], 1);
            assert_int_equal(cut.departures.count, boundary);
            assert_true(work_before(&cut, corner) < 0.1);
            assert_true(work_before(&cut, cut.departures.nodes[boundary / 2]) < 0.6);
            cut_free(&cut);
        }
        model_free(&grids[k]);
    }
}

static void a_sweeps_directions_depart_one_after_another(void **state)
{
    (void)state;
    struct model grid = model_grid(16, 16, 16);
    struct cut cut = cut_model(&grid, grid.nodes / 2, 24);
    for (int32_t k = 1; k < cut.departures.count; k++)
        assert_true(cut.departures.nodes[k - 1] < cut.departures.nodes[k]);
    cut_free(&cut);
    model_free(&grid);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_method_respects_every_edge_of_random_graphs),
        cmocka_unit_test(independent_chains_run_side_by_side),
        cmocka_unit_test(weaving_parts_neighbours_and_keeps_the_order_of_edges),
        cmocka_unit_test(a_grids_corner_departs_early_wherever_the_rank_ends),
        cmocka_unit_test(a_sweeps_directions_depart_one_after_another),
        cmocka_unit_test(plans_keep_the_parallelism_of_the_usual_shapes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
