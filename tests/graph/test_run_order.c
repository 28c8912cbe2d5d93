/* The order in which a rank takes the runs of different graphs. */
#include "support/support.h"
#include "topology/run_order.h"

enum { MOST_NEIGHBOURS = 6, END = -1 };

/* For a rank of one node, which reads `upstream` and is read by `downstream`. */
static int32_t order_for(int32_t workers, int32_t rank, int32_t ranks, int32_t stage,
                         const int32_t *upstream, const int32_t *downstream)
{
    tdw_neighbour list[MOST_NEIGHBOURS + 1] = {0};
    int32_t count = 0;
    for (int32_t imports = 0, exports = 0;
         upstream[imports] != END || downstream[exports] != END;) {
        list[count++].rank = upstream[imports] != END ? upstream[imports++] : downstream[exports++];
        list[count].first_import[TDW_DIRECT] = imports;
        list[count].first_export[TDW_DIRECT] = exports;
    }
    const tdw_topology topology = {
        .dag.nodes = 1, .stage = &stage, .neighbours = count, .neighbour = list};
    return tdw_run_order_by_ranks(&topology, rank, ranks, workers);
}

static int32_t order_of(int32_t rank, int32_t ranks, int32_t stage, const int32_t *upstream,
                        const int32_t *downstream)
{
    return order_for(1, rank, ranks, stage, upstream, downstream);
}

#define RANKS(...) ((const int32_t[]){__VA_ARGS__, END})

/* Rank 4 of 4 x 4 is at (0, 1). */
static void a_grid_of_ranks_compares_distances_axis_by_axis(void **state)
{
    (void)state;
    assert_int_equal(order_of(4, 16, 1, RANKS(0), RANKS(5, 8)), 4);
    assert_int_equal(order_of(4, 16, 3 + 1, RANKS(0, 5), RANKS(8)), 3 + 4);
    assert_int_equal(order_of(4, 16, 2, RANKS(8), RANKS(0, 5)), 2 * 4);
    assert_int_equal(order_of(4, 16, 3 + 2, RANKS(5, 8), RANKS(0)), 3 + 2 * 4);
}

/* Rank 5 of 4 x 4 is at (1, 1), and rank 4 is on an edge. */
static void several_workers_go_by_the_stage_and_then_by_axes(void **state)
{
    (void)state;
    assert_true(order_for(8, 4, 16, 2, RANKS(8), RANKS(0, 5)) <
                order_for(8, 4, 16, 3 + 1, RANKS(0, 5), RANKS(8)));
    assert_true(order_for(8, 5, 16, 3, RANKS(1, 6), RANKS(4, 9)) <
                order_for(8, 5, 16, 3, RANKS(4, 9), RANKS(1, 6)));
}

static void other_numberings_go_by_the_first_stage(void **state)
{
    (void)state;
    assert_int_equal(order_of(4, 16, 2, RANKS(1), RANKS(5, 9)), 2);
    assert_int_equal(order_of(4, 16, 7, RANKS(0), RANKS(5, 8)), 7);
}

static void a_ragged_graph_goes_first_if_more_levels_follow(void **state)
{
    (void)state;
    const uint32_t early[] = {1, 9}, late[] = {4, 8};
    const tdw_topology shallow = {.dag.nodes = 2, .levels = 10},
                       deep = {.dag.nodes = 2, .levels = 20};
    assert_true(tdw_run_order_by_levels(&shallow, early) < tdw_run_order_by_levels(&shallow, late));
    assert_true(tdw_run_order_by_levels(&deep, late) < tdw_run_order_by_levels(&shallow, early));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_grid_of_ranks_compares_distances_axis_by_axis),
        cmocka_unit_test(several_workers_go_by_the_stage_and_then_by_axes),
        cmocka_unit_test(other_numberings_go_by_the_first_stage),
        cmocka_unit_test(a_ragged_graph_goes_first_if_more_levels_follow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
