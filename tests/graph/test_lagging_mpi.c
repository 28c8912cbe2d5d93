/* The quality of the cut through cycles: few edges, a short wavefront, and weak edges first. */
#include "base/common.h"
#include "support/trial.h"

#include <stdlib.h>

/* A sweep towards one corner of a box, whose first `wrapped` axes are periodic. */
static struct model periodic_grid(int32_t side, int axes, int wrapped)
{
    int64_t nodes = axes == 2 ? (int64_t)side * side : (int64_t)side * side * side;
    struct model model = model_create(nodes, axes * nodes);
    for (int64_t node = 0; node < nodes; node++) {
        model_add_node(&model);
        for (int64_t axis = 0, stride = 1; axis < axes; axis++, stride *= side)
            if (node / stride % side > 0)
                model_add_edge(&model, node - stride);
            else if (axis < wrapped)
                model_add_edge(&model, node + (side - 1) * stride);
    }
    return model;
}

/* Sweeps towards all four corners of a square, whose first `mirrored` axes have two mirrors. */
static struct model mirrored_grid(int32_t side, int mirrored)
{
    int64_t cells = (int64_t)side * side;
    struct model model = model_create(4 * cells, 8 * cells);
    for (int64_t node = 0; node < 4 * cells; node++) {
        int64_t direction = node / cells;
        model_add_node(&model);
        for (int64_t axis = 0, stride = 1; axis < 2; axis++, stride *= side) {
            int64_t step = direction >> axis & 1 ? 1 : -1, upwind = node / stride % side + step;
            if (upwind >= 0 && upwind < side)
                model_add_edge(&model, node + step * stride);
            else if (axis < mirrored)
                model_add_edge(&model, (direction ^ 1 << axis) * cells + node % cells);
        }
    }
    return model;
}

typedef double weigher(int32_t node, int32_t after);

struct cut {
    int64_t edges, levels;
    uint64_t hash; /* of the lagged edges */
    double weight;
};

/* Create, run, and describe the cut. */
static struct cut cut_of(tdw_runtime *runtime, const struct model *model, struct layout layout,
                         weigher *weigh)
{
    struct part part = part_create(model, layout, 5, world_rank(), world_size());
    double *weights = zeroed(model->row_start[model->nodes], sizeof *weights), *next = weights;
    for (const int32_t *node = part.node; node < part.node + part.spec.nodes; node++)
        for (int64_t edge = model->row_start[*node]; edge < model->row_start[*node + 1]; edge++)
            *next++ = weigh ? weigh(*node, model->after[edge]) : 1;
    part.spec.cycles = TDW_CYCLES_LAG;
    part.spec.edge_weights = weigh ? weights : NULL;
    tdw_graph *graph;
    struct trial trial;
    double start = MPI_Wtime();
    assert_ok(tdw_graph_create(runtime, &part.spec, &graph));
    if (getenv("TEST_SIDE"))
        print_message("%d nodes took %.3f s\n", model->nodes, MPI_Wtime() - start);
    trial_start(&trial, graph, 0, 8, false);
    assert_ok(trial_run(&trial));
    assert_ok(trial_run(&trial));

    struct cut cut = {.edges = trial.info.global_lagged_edges, .levels = trial.info.levels};
    for (int32_t row = 0, entry = 0; row < trial.info.nodes; row++)
        for (; entry < part.spec.row_start[row + 1]; entry++)
            if (tdw_graph_slots(graph)[entry] >= trial.info.nodes + trial.info.ghosts) {
                cut.hash +=
                    tdw_mix(tdw_mix((uint64_t)trial.id[row]) + (uint64_t)part.spec.after[entry]);
                cut.weight += weights[entry];
            }
    MPI_Allreduce(MPI_IN_PLACE, &cut.hash, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &cut.weight, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    trial_end(&trial);
    part_free(&part);
    free(weights);
    return cut;
}

/* With ids in order and with scattered ones. The model is freed. */
static void check_cut(tdw_runtime *runtime, struct model model, int64_t obvious_edges,
                      int64_t obvious_levels)
{
    for (enum naming naming = BY_NUMBER; naming <= SPARSE; naming++) {
        struct cut cut = cut_of(runtime, &model, (struct layout){.naming = naming}, NULL);
        print_message("%lld edges and %lld levels, against %lld and %lld\n", (long long)cut.edges,
                      (long long)cut.levels, (long long)obvious_edges, (long long)obvious_levels);
        assert_in_range(cut.edges, 1, 2 * obvious_edges);
        assert_in_range(cut.levels, 1, 2 * obvious_levels);
        struct layout other = {naming == SPARSE ? LAST_RANK_ONLY : SCATTERED, naming, true, 0};
        assert_int_equal(cut_of(runtime, &model, other, NULL).hash, cut.hash);
    }
    model_free(&model);
}

static int32_t side_of_squares(void)
{
    return (int32_t)setting("TEST_SIDE", 15);
}

static void periodic_grids_keep_their_wavefront(void **state)
{
    int32_t side = side_of_squares(), edge = side / 3;
    for (int wrapped = 1; wrapped <= 2; wrapped++)
        check_cut(*state, periodic_grid(side, 2, wrapped), (int64_t)wrapped * side, 2L * side - 1);
    for (int wrapped = 1; wrapped <= 3; wrapped++)
        check_cut(*state, periodic_grid(edge, 3, wrapped), (int64_t)wrapped * edge * edge,
                  3L * edge - 2);
}

/* The obvious cut lags one mirror of each pair, and a wavefront then crosses that axis twice. */
static void mirrored_grids_keep_their_wavefront(void **state)
{
    int32_t side = side_of_squares();
    for (int mirrored = 1; mirrored <= 2; mirrored++)
        check_cut(*state, mirrored_grid(side, mirrored), 2L * mirrored * side,
                  (2L + mirrored) * side - 1);
}

static void many_small_cycles_lose_an_edge_each(void **state)
{
    int32_t cycles = side_of_squares() * side_of_squares();
    struct model pairs = model_create(2L * cycles, 2L * cycles);
    for (int32_t node = 0; node < 2 * cycles; node++) {
        model_add_node(&pairs);
        model_add_edge(&pairs, node ^ 1);
    }
    struct cut cut = cut_of(*state, &pairs, (struct layout){0}, NULL);
    assert_int_equal(cut.edges, cycles);
    assert_int_equal(cut.levels, 2);
    model_free(&pairs);
}

enum { SIDE = 12 };

/* The edges into one column, and into one row. */
static double weak_seams(int32_t node, int32_t after)
{
    return (node / SIDE == after / SIDE ? node % SIDE == 5 : node / SIDE == 7) ? 0 : 1;
}

/* One edge of each row, in no line. */
static double weak_spots(int32_t node, int32_t after)
{
    return node / SIDE == after / SIDE && node % SIDE == node / SIDE * 5 % SIDE ? 0 : 1;
}

static void cycles_are_cut_at_their_weak_edges(void **state)
{
    struct layout layout = {SCATTERED, SPARSE, true, 0};
    for (int wrapped = 1; wrapped <= 2; wrapped++) {
        struct model grid = periodic_grid(SIDE, 2, wrapped);
        struct cut cut = cut_of(*state, &grid, layout, wrapped == 2 ? weak_seams : weak_spots);
        assert_int_equal(cut.edges, wrapped * SIDE);
        assert_true(cut.weight == 0);
        model_free(&grid);
    }
}

int main(void)
{
    start_mpi();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(periodic_grids_keep_their_wavefront),
        cmocka_unit_test(mirrored_grids_keep_their_wavefront),
        cmocka_unit_test(many_small_cycles_lose_an_edge_each),
        cmocka_unit_test(cycles_are_cut_at_their_weak_edges),
    };
    return stop_mpi(run_on_one_transport(tests, (tdw_runtime_options){.threads = 2}));
}
