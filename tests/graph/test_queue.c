/* The ready queue, by itself and through pop_ready and complete. */
#include "run/queue.h"
#include "support/trial.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

static void positions_come_out_lowest_first(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int32_t capacity = 1; capacity < 3000000; capacity = capacity * 8) {
        tdw_queue queue;
        assert_ok(tdw_queue_create(&queue, capacity));
        bool *held = zeroed(capacity, sizeof *held);
        for (int k = 0; k < 3000; k++) {
            int32_t position = k == 0 ? capacity - 1 : (int32_t)random_below(&seed, capacity);
            if (!held[position])
                tdw_queue_push(&queue, position);
            held[position] = true;
        }
        for (int32_t position = 0; position < capacity; position++)
            if (held[position])
                assert_int_equal(tdw_queue_pop(&queue), position);
        assert_int_equal(tdw_queue_pop(&queue), -1);
        assert_false(tdw_queue_may_hold(&queue));
        tdw_queue_free(&queue);
        free(held);
    }
}

enum { THREADS = 4, SPREAD = 70000, TURNS = 20000 };

struct juggler {
    tdw_queue *queue;
    int32_t held;
    int hidden;
};

/* Each thread pushes before it pops, so the queue is never empty at a pop. */
static void *juggle(void *context)
{
    struct juggler *juggler = context;
    uint64_t seed = (uint64_t)juggler->held;
    for (int turn = 0; turn < TURNS; turn++) {
        int64_t place = random_below(&seed, turn % 2 ? SPREAD : 40);
        tdw_queue_push(juggler->queue, (int32_t)place * THREADS + juggler->held % THREADS);
        while ((juggler->held = tdw_queue_pop(juggler->queue)) < 0)
            juggler->hidden++;
    }
    return NULL;
}

static void pushed_position_is_never_hidden_or_lost(void **state)
{
    (void)state;
    tdw_queue queue;
    assert_ok(tdw_queue_create(&queue, SPREAD * THREADS));
    struct juggler jugglers[THREADS];
    pthread_t threads[THREADS];
    for (int k = 0; k < THREADS; k++) {
        jugglers[k] = (struct juggler){&queue, k, 0};
        assert_int_equal(pthread_create(&threads[k], NULL, juggle, &jugglers[k]), 0);
    }
    unsigned kinds = 0;
    for (int k = 0; k < THREADS; k++) {
        pthread_join(threads[k], NULL);
        assert_int_equal(jugglers[k].hidden, 0);
        kinds |= 1U << jugglers[k].held % THREADS;
    }
    assert_int_equal(kinds, (1U << THREADS) - 1);
    assert_int_equal(tdw_queue_pop(&queue), -1);
    tdw_queue_free(&queue);
}

static tdw_graph *diamond(tdw_runtime *runtime)
{
    tdw_graph *graph;
    tdw_graph_spec spec = {
        .nodes = 4, .row_start = (int64_t[]){0, 0, 1, 2, 4}, .after = (int64_t[]){0, 0, 1, 2}};
    assert_ok(tdw_graph_create(runtime, &spec, &graph));
    return graph;
}

static void expect_pop(tdw_graph *graph, tdw_pop outcome, int32_t expected)
{
    int32_t node = -1;
    assert_int_equal(tdw_graph_pop_ready(graph, &node), outcome);
    assert_int_equal(node, expected);
}

static void pop_tells_a_node_from_not_yet_and_from_done(void **state)
{
    tdw_graph *graph = diamond(*state);
    for (int run = 0; run < 2; run++) {
        assert_ok(tdw_graph_begin(graph));
        expect_pop(graph, TDW_POP_NODE, 0);
        for (int k = 0; k < 10; k++)
            expect_pop(graph, TDW_POP_NOT_YET, -1);
        assert_ok(tdw_graph_complete(graph, 0));
        /* Whoever holds node 1 stalls, and node 2 is still to be had. */
        expect_pop(graph, TDW_POP_NODE, 1);
        expect_pop(graph, TDW_POP_NODE, 2);
        assert_ok(tdw_graph_complete(graph, 2));
        expect_pop(graph, TDW_POP_NOT_YET, -1);
        assert_ok(tdw_graph_complete(graph, 1));
        expect_pop(graph, TDW_POP_NODE, 3);
        expect_pop(graph, TDW_POP_NOT_YET, -1);
        assert_ok(tdw_graph_complete(graph, 3));
        expect_pop(graph, TDW_POP_DONE, -1);
        assert_ok(tdw_graph_end(graph));
    }
    assert_ok(tdw_graph_destroy(&graph));
}

static void misuse_of_the_queue_is_an_error_and_spoils_nothing(void **state)
{
    struct trial trial;
    trial_start(&trial, diamond(*state), 0, 8, false);
    tdw_graph *graph = trial.graph;
    assert_fails(tdw_graph_complete(graph, 0), TDW_ERROR_USAGE, "without tdw_graph_begin");
    assert_fails(tdw_graph_end(graph), TDW_ERROR_USAGE, "without tdw_graph_begin");
    expect_pop(graph, TDW_POP_DONE, -1);

    assert_ok(tdw_graph_begin(graph));
    assert_fails(tdw_graph_begin(graph), TDW_ERROR_USAGE, "between");
    assert_fails(tdw_graph_destroy(&graph), TDW_ERROR_USAGE, "between");
    assert_fails(tdw_graph_complete(graph, 0), TDW_ERROR_USAGE, "not popped");
    assert_fails(tdw_graph_complete(graph, 4), TDW_ERROR_ARGUMENT, "no node 4");
    expect_pop(graph, TDW_POP_NODE, 0);
    assert_ok(tdw_graph_complete(graph, 0));
    assert_fails(tdw_graph_complete(graph, 0), TDW_ERROR_USAGE, "already complete");
    expect_pop(graph, TDW_POP_NODE, 1);
    assert_fails(tdw_graph_end(graph), TDW_ERROR_USAGE, "before every node was complete");

    assert_ok(trial_drive(&trial, 0));
    trial_end(&trial);
}

static void many_threads_drive_a_tree_many_times(void **state)
{
    struct model tree = model_tree(1023);
    struct trial trial;
    trial_of_model(&trial, *state, &tree, (struct layout){.shuffled = true}, 8);
    for (int run = 0; run < 100; run++) {
        trial.cancel_at = run % 10 == 9 ? run : -1;
        assert_int_equal(trial_drive(&trial, 9), trial.cancel_at < 0 ? TDW_OK : TDW_CANCELLED);
    }
    trial_end(&trial);
    model_free(&tree);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(positions_come_out_lowest_first),
        cmocka_unit_test(pushed_position_is_never_hidden_or_lost),
        cmocka_unit_test(pop_tells_a_node_from_not_yet_and_from_done),
        cmocka_unit_test(misuse_of_the_queue_is_an_error_and_spoils_nothing),
        cmocka_unit_test(many_threads_drive_a_tree_many_times),
    };
    return run_on_each_transport(tests, (tdw_runtime_options){.threads = 1});
}
