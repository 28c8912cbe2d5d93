/* Graphs across ranks, on each transport. TEST_SEED and TEST_GRAPHS vary the random ones. */
#include "base/common.h"
#include "support/trial.h"

#include <stdlib.h>
#include <string.h>

/* `seed` is the same on every rank. Each plans for itself, so that unlike plans meet. */
static void run_in_every_way(struct trial *trial, uint64_t *seed, int64_t runs)
{
    uint64_t own = *seed + (uint64_t)world_rank();
    for (int64_t run = 0; run < runs; run++) {
        if (run > 0 && random_below(&own, 3 + run / 4) == 0)
            assert_ok(tdw_graph_plan(trial->graph, 1e-9 * (double)(1 << random_below(&own, 14))));
        if (random_below(&own, 40) == 0)
            pause_for(random_below(&own, 1500));
        bool cancels = random_below(seed, 8) == 0 && trial->info.global_nodes > 0;
        trial->cancel_at =
            cancels && trial->info.nodes > 0 ? (int32_t)random_below(&own, trial->info.nodes) : -1;
        tdw_status status = random_below(&own, 6) == 0
                                ? trial_drive(trial, threads_allowed(1 + (int)(run % 3)) - 1)
                                : trial_run(trial);
        assert_fails(status, cancels ? TDW_CANCELLED : TDW_OK, cancels ? "cancelled the run" : "");
    }
}

static void check_slots(const struct trial *trial, const struct part *part)
{
    const int32_t *slots = tdw_graph_slots(trial->graph);
    int32_t base = trial->base;
    for (int32_t row = 0; row < trial->info.nodes; row++)
        assert_int_equal(trial->id[row], part->id[part->node[row]]);
    for (int64_t edge = 0; edge < part->spec.row_start[part->spec.nodes] - base; edge++)
        assert_int_equal(trial->id[slots[edge] - base], part->spec.after[edge]);
}

static int64_t levels_of(const struct model *model)
{
    int64_t *level = zeroed(model->nodes, sizeof *level), levels = 0;
    for (int32_t node = 0; node < model->nodes; node++) {
        for (int64_t edge = model->row_start[node]; edge < model->row_start[node + 1]; edge++)
            level[node] = TDW_MAX(level[node], level[model->after[edge]]);
        level[node]++;
        levels = TDW_MAX(levels, level[node]);
    }
    free(level);
    return levels;
}

static void try_random_graph(tdw_runtime *runtime, uint64_t first_seed)
{
    uint64_t *seed = &first_seed;
    static const int64_t sizes[] = {0, 1, 8, 8, 20, 136};
    int32_t nodes = (int32_t)(random_below(seed, 600) >> random_below(seed, 8));
    int32_t degree = (int32_t)random_below(seed, 5), reach = 1 << random_below(seed, 9);
    struct model model = model_random(seed, nodes, degree, reach);
    struct layout layout = layout_random(seed);
    struct part part = part_create(&model, layout, random_next(seed), world_rank(), world_size());
    part.spec.clustering = random_below(seed, 5) == 0;
    part.spec.priority = (tdw_priority)(random_below(seed, 8) % 5 % 3);

    tdw_graph *graphs[2];
    assert_ok(tdw_graph_create(runtime, &part.spec, &graphs[0]));
    assert_ok(tdw_graph_reverse(graphs[0], &graphs[1]));
    for (int reversed = 0; reversed < 2; reversed++) {
        struct trial trial;
        int64_t size = sizes[random_below(seed, TDW_COUNT(sizes))];
        trial_start(&trial, graphs[reversed], layout.base, size, random_below(seed, 2));
        assert_int_equal(trial.info.levels, levels_of(&model));
        if (!reversed)
            check_slots(&trial, &part);
        run_in_every_way(&trial, seed, setting("TEST_RUNS", 5));
        trial_end(&trial);
    }
    part_free(&part);
    model_free(&model);
}

static void random_graphs_run_each_node_once_with_the_right_payloads(void **state)
{
    for_each_seed(*state, 24, try_random_graph);
}

static void reversed_rows_list_each_successor_once_by_id(void **state)
{
    uint64_t seed = 6;
    struct model model = model_random(&seed, 200, 6, 10);
    struct trial forward, backward;
    tdw_graph *reversed;
    trial_of_model(&forward, *state, &model, (struct layout){SCATTERED, BY_NUMBER, true, 0}, 0);
    assert_ok(tdw_graph_reverse(forward.graph, &reversed));
    trial_end(&forward);
    trial_start(&backward, reversed, 0, 0, false);
    for (int32_t row = 0; row < backward.info.nodes; row++) {
        int32_t entry = tdw_graph_row_start(reversed)[row];
        for (int32_t later = 0; later < model.nodes; later++)
            for (int64_t edge = model.row_start[later]; edge < model.row_start[later + 1]; edge++)
                if (model.after[edge] == backward.id[row]) {
                    assert_int_equal(backward.id[tdw_graph_slots(reversed)[entry++]], later);
                    break;
                }
        assert_int_equal(entry, tdw_graph_row_start(reversed)[row + 1]);
    }
    trial_end(&backward);
    model_free(&model);
}

static void run_model(tdw_runtime *runtime, struct model model, enum partition partition,
                      int64_t size, int runs)
{
    struct trial trial;
    trial_of_model(&trial, runtime, &model, (struct layout){.partition = partition}, size);
    for (int run = 0; run < runs; run++) {
        assert_ok(trial_run(&trial));
        if (run == 0)
            assert_ok(tdw_graph_plan(trial.graph, 0));
    }
    trial_end(&trial);
    model_free(&model);
}

static void ranks_that_own_nothing_take_part(void **state)
{
    run_model(*state, model_grid(10, 10, 1), LAST_RANK_ONLY, 8, 2);
    run_model(*state, model_grid(0, 0, 0), BLOCKS, 8, 2);
}

struct pieces {
    int32_t *order, *place_of, nodes, base;
};

/* Cancel the run unless the batch is a piece of the order. */
static int expect_piece(void *context, const tdw_batch *batch)
{
    const struct pieces *pieces = context;
    int32_t place = pieces->place_of[batch->nodes[0] - pieces->base];
    return batch->count > pieces->nodes - place ||
           memcmp(batch->nodes, &pieces->order[place], (size_t)batch->count * sizeof(int32_t)) != 0;
}

static void batches_of_a_fixed_plan_are_pieces_of_its_order(void **state)
{
    struct model grid = model_grid(30, 20, 10);
    for (int k = 0; k < 8; k++) {
        struct trial trial;
        struct layout layout = {BLOCKS, BY_NUMBER, .shuffled = k & 1, .base = k >> 1 & 1};
        trial_of_model(&trial, *state, &grid, layout, 0);
        struct pieces pieces = {zeroed(grid.nodes, sizeof(int32_t)),
                                zeroed(grid.nodes, sizeof(int32_t)), (int32_t)trial.info.nodes,
                                layout.base};
        assert_ok(trial_run(&trial));
        assert_ok(tdw_graph_plan(trial.graph, k < 4 ? 1e-10 : 1e-7));
        assert_ok(tdw_graph_order(trial.graph, pieces.order));
        for (int32_t place = 0; place < pieces.nodes; place++)
            pieces.place_of[pieces.order[place] - pieces.base] = place;
        for (int run = 0; run < 10; run++)
            assert_ok(tdw_graph_run(trial.graph, expect_piece, &pieces));
        free(pieces.order);
        free(pieces.place_of);
        trial_end(&trial);
    }
    model_free(&grid);
}

static void ranks_swap_payloads_larger_than_their_rings_at_once(void **state)
{
    uint64_t seed = 2;
    run_model(*state, model_layers(&seed, world_size(), 2), CYCLIC, (1 << 20) + 3, 2);
}

/* Some of a burst go through a shared ring, in long frames, and the rest by messages. */
static void payloads_around_the_longest_frames_arrive(void **state)
{
    static const int32_t sizes[] = {32720, 32721, 70001, 131024, 131025};
    uint64_t seed = 3;
    for (size_t k = 0; k < TDW_COUNT(sizes); k++)
        run_model(*state, model_layers(&seed, 2 * world_size(), 4), CYCLIC, sizes[k], 2);
}

static void over_32767_edges_to_a_peer_or_runs_overflow_nothing(void **state)
{
    if (world_size() != 2 || getenv("TEST_SMALL"))
        skip();
    run_model(*state, model_grid(70000, 2, 1), BLOCKS, 8, 2);
    tdw_runtime *single = runtime_like_the_tests(MPI_COMM_WORLD, 1, 0);
    run_model(single, model_grid(2, 1, 1), BLOCKS, 8, 33000);
    assert_ok(tdw_runtime_destroy(&single));
}

static int send_index(void *context, int32_t node, void *payload)
{
    (void)context;
    *(int32_t *)payload = node;
    return 0;
}

static int add_received(void *sum, int32_t slot, const void *payload)
{
    (void)slot;
    *(int64_t *)sum += *(const int32_t *)payload + 1;
    return 0;
}

static void over_2_gib_reach_one_peer_in_a_run(void **state)
{
    enum { PAYLOADS = 2100 };
    if (world_size() != 2 || getenv("TEST_SMALL"))
        skip();
    struct model model = model_grid(PAYLOADS, 2, 1);
    struct trial trial;
    int64_t sum = 0;
    trial_of_model(&trial, *state, &model, (struct layout){0}, 0);
    assert_ok(tdw_graph_carry_packed(trial.graph, 1 << 20, send_index, add_received, &sum));
    assert_ok(trial_run(&trial));
    assert_int_equal(sum, world_rank() * PAYLOADS * (PAYLOADS + 1) / 2);
    trial_end(&trial);
    model_free(&model);
}

static void slow_rank_gets_no_payload_from_another_run(void **state)
{
    struct model chain = model_grid(world_size(), 3, 1);
    struct trial trial;
    trial_of_model(&trial, *state, &chain, (struct layout){.partition = CYCLIC}, 24);
    for (int run = 0; run < 30; run++) {
        if (world_rank() == run % world_size())
            pause_for(run * 100L);
        assert_ok(trial_run(&trial));
    }
    trial_end(&trial);
    model_free(&chain);
}

/* On rank 1, node 0 ends only once node 1 has run, and that waits for a slow rank 0. */
static int wait_for_late_node(void *ran, const tdw_batch *batch)
{
    if (world_rank() == 0)
        pause_for(20000);
    else if (batch->nodes[0] == 1)
        *(_Atomic bool *)ran = true;
    while (world_rank() == 1 && !*(_Atomic bool *)ran)
        pause_for(100);
    return 0;
}

static void idle_worker_takes_in_notices_while_the_others_are_busy(void **state)
{
    tdw_runtime_info info;
    assert_ok(tdw_runtime_describe(*state, &info));
    if (world_size() != 2 || info.hosts > 1 || info.transport_on_host != TDW_TRANSPORT_SHARED ||
        tdw_runtime_workers(*state) == 1)
        skip();
    tdw_graph_spec spec = {.nodes = 1 + world_rank(),
                           .row_start = (int64_t[]){0, 0, 1},
                           .after = (int64_t[]){0},
                           .clustering = TDW_CLUSTERING_NONE};
    tdw_graph *graph;
    _Atomic bool ran = false;
    assert_ok(tdw_graph_create(*state, &spec, &graph));
    pause_for(2000);
    assert_ok(tdw_graph_run(graph, wait_for_late_node, &ran));
    assert_int_equal(ran, world_rank());
    assert_ok(tdw_graph_destroy(&graph));
}

static void rank_links_only_to_its_neighbours(void **state)
{
    struct model chain = model_grid(100, 1, 1);
    struct trial trial;
    tdw_runtime_info runtime;
    trial_of_model(&trial, *state, &chain, (struct layout){0}, 0);
    assert_ok(tdw_runtime_describe(*state, &runtime));
    int32_t counts[] = {trial.info.shared_neighbours, trial.info.rma_neighbours,
                        trial.info.message_neighbours};
    int32_t neighbours = (world_rank() > 0) + (world_rank() < world_size() - 1);
    assert_int_equal(counts[0] + counts[1] + counts[2], neighbours);
    if (runtime.hosts == 1 && neighbours > 0)
        assert_int_equal(counts[runtime.transport_on_host - TDW_TRANSPORT_SHARED], neighbours);
    trial_end(&trial);
    model_free(&chain);
}

static int note_first(void *first, const tdw_batch *batch)
{
    if (*(int32_t *)first < 0)
        *(int32_t *)first = batch->nodes[0];
    return 0;
}

/* Of rank 0's roots, node 0 has two successors and node 1 heads the longest path. Node 2 leads to a
 * chain on the last rank, and node 4 has three successors there. */
static void each_rule_prefers_its_own_root(void **state)
{
    (void)state;
    if (world_size() == 1)
        skip();
    tdw_runtime *runtime = runtime_like_the_tests(MPI_COMM_WORLD, 1, 0);
    tdw_graph_spec spec = {.clustering = TDW_CLUSTERING_NONE};
    static const int64_t first_start[] = {0, 0, 0, 0, 1, 1, 2, 3, 4, 5, 6, 7, 8};
    static const int64_t first_after[] = {2, 0, 0, 1, 7, 8, 9, 10};
    static const int64_t last_start[] = {0, 1, 2, 3, 4, 5, 6};
    static const int64_t last_after[] = {3, 12, 13, 4, 4, 4};
    if (world_rank() == 0 || world_rank() == world_size() - 1) {
        spec.nodes = world_rank() == 0 ? 12 : 6;
        spec.row_start = world_rank() == 0 ? first_start : last_start;
        spec.after = world_rank() == 0 ? first_after : last_after;
    }
    const int32_t expected[] = {4, 1, 2};
    for (spec.priority = 0; spec.priority <= TDW_PRIORITY_SEEK_RANKS; spec.priority++) {
        tdw_graph *graph;
        int32_t first = -1;
        assert_ok(tdw_graph_create(runtime, &spec, &graph));
        assert_ok(tdw_graph_run(graph, note_first, &first));
        if (world_rank() == 0)
            assert_int_equal(first, expected[spec.priority]);
        assert_ok(tdw_graph_destroy(&graph));
    }
    assert_ok(tdw_runtime_destroy(&runtime));
}

int main(void)
{
    start_mpi();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_graphs_run_each_node_once_with_the_right_payloads),
        cmocka_unit_test(reversed_rows_list_each_successor_once_by_id),
        cmocka_unit_test(ranks_that_own_nothing_take_part),
        cmocka_unit_test(batches_of_a_fixed_plan_are_pieces_of_its_order),
        cmocka_unit_test(ranks_swap_payloads_larger_than_their_rings_at_once),
        cmocka_unit_test(payloads_around_the_longest_frames_arrive),
        cmocka_unit_test(over_32767_edges_to_a_peer_or_runs_overflow_nothing),
        cmocka_unit_test(over_2_gib_reach_one_peer_in_a_run),
        cmocka_unit_test(slow_rank_gets_no_payload_from_another_run),
        cmocka_unit_test(idle_worker_takes_in_notices_while_the_others_are_busy),
        cmocka_unit_test(rank_links_only_to_its_neighbours),
        cmocka_unit_test(each_rule_prefers_its_own_root),
    };
    return stop_mpi(run_on_each_transport(tests, (tdw_runtime_options){.threads = 2}));
}
