/* A large graph builds and runs within the memory bound. TEST_SIDE is the side of its grid. */
#include "faults/shortage.h"
#include "support/support.h"

#include <stdlib.h>

struct paths {
    tdw_graph *graph;
    uint16_t *length; /* of the longest path to each node, modulo 2^16 */
};

static int extend_paths(void *context, const tdw_batch *batch)
{
    const struct paths *paths = context;
    const int32_t *row_start = tdw_graph_row_start(paths->graph);
    const int32_t *slots = tdw_graph_slots(paths->graph);
    TDW_FOR_EACH_NODE(node, batch) {
        /* A node's predecessors are equally deep, so they differ only if one has not run. */
        int32_t first = row_start[node], last = row_start[node + 1] - 1;
        if (first <= last && paths->length[slots[first]] != paths->length[slots[last]])
            return 1;
        int before = first <= last ? paths->length[slots[first]] : 0;
        /* Adding shows a node that runs twice. */
        paths->length[node] = (uint16_t)(paths->length[node] + before + 1);
    }
    return 0;
}

static tdw_graph *new_grid(tdw_runtime *runtime, int64_t side)
{
    int64_t nodes = side * side, edges = 0;
    int64_t *row_start = zeroed(nodes + 1, sizeof *row_start),
            *after = zeroed(2 * nodes, sizeof *after);
    for (int64_t node = 0; node < nodes; node++) {
        if (node >= side)
            after[edges++] = node - side;
        if (node % side > 0)
            after[edges++] = node - 1;
        row_start[node + 1] = edges;
    }
    tdw_graph *graph;
    tdw_graph_spec spec = {.nodes = nodes, .row_start = row_start, .after = after};
    assert_ok(tdw_graph_create(runtime, &spec, &graph));
    free(row_start);
    free(after);
    return graph;
}

static void run_and_check(tdw_graph *graph, int64_t side)
{
    struct paths paths = {graph, zeroed(side * side, sizeof *paths.length)};
    assert_ok(tdw_graph_run(graph, extend_paths, &paths));
    int64_t wrong = 0;
    for (int64_t y = 0; y < side; y++)
        for (int64_t x = 0; x < side; x++)
            wrong += paths.length[y * side + x] != (uint16_t)(x + y + 1);
    assert_int_equal(wrong, 0);
    free(paths.length);
}

static void graph_stays_within_its_bound_and_twice_that_while_it_is_built(void **state)
{
    (void)state;
    int64_t side = setting("TEST_SIDE", 1000), nodes = side * side;
    int64_t bound = 32 * nodes + 16 * (2 * (nodes - side));
    tdw_runtime *runtime = new_runtime(2, TDW_TRANSPORT_DEFAULT);
    tdw_graph *graph = new_grid(runtime, side);
    for (int planned = 0; planned < 2; planned++) {
        if (planned)
            assert_ok(tdw_graph_plan(graph, 0));
        run_and_check(graph, side);
        print_message("%lld nodes, %s: holds %.2f of the bound, and peaked at %.2f\n",
                      (long long)nodes, planned ? "planned" : "unplanned",
                      (double)heap.bytes / (double)bound, (double)heap.peak_bytes / (double)bound);
        assert_in_range(heap.bytes, nodes, bound);
        assert_in_range(heap.peak_bytes, nodes, 2 * bound);
    }
    assert_ok(tdw_graph_destroy(&graph));
    assert_ok(tdw_runtime_destroy(&runtime));
    assert_int_equal(heap.blocks, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(graph_stays_within_its_bound_and_twice_that_while_it_is_built),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
