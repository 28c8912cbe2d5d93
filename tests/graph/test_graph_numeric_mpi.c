/* Reducing over a graph run, and building a graph from callbacks. */
#include "support/model.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

static tdw_runtime *runtime;
static const tdw_monoid sum_of_integers = {.operation = TDW_OP_SUM, .type = TDW_TYPE_INT64};

/* A rank's part of a model, which the callbacks read, with one fault that they may have. */
typedef struct rows {
    struct part part;
    int64_t added_to_counts;
    bool cancels_fill;
} rows;

static int count_rows(void *context, const tdw_span *span, int64_t *counts)
{
    const rows *given = context;
    const tdw_graph_spec *spec = &given->part.spec;
    TDW_FOR_EACH(row, span) {
        int64_t k = row - spec->base;
        counts[k] = spec->row_start[k + 1] - spec->row_start[k] + given->added_to_counts;
    }
    return 0;
}

static int fill_rows(void *context, const tdw_span *span, const int64_t *row_start, int64_t *after)
{
    const rows *given = context;
    const tdw_graph_spec *spec = &given->part.spec;
    TDW_FOR_EACH(row, span) {
        int64_t k = row - spec->base;
        for (int64_t step = 0; step < row_start[k + 1] - row_start[k]; step++)
            after[row_start[k] - spec->base + step] =
                spec->after[spec->row_start[k] - spec->base + step];
    }
    return given->cancels_fill;
}

static tdw_status generate(rows *given, tdw_graph **graph)
{
    tdw_graph_spec spec = given->part.spec;
    spec.row_start = spec.after = NULL;
    return tdw_graph_generate(runtime, &spec, count_rows, fill_rows, given, graph);
}

static rows rows_of(const struct model *model, struct layout layout)
{
    return (rows){.part = part_create(model, layout, 1, world_rank(), world_size())};
}

static void callbacks_give_the_graph_that_arrays_give(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (uint8_t round = 0; round < 6; round++) {
        struct model model = model_random(&seed, round == 5 ? 60000 : 7 * round * round, 4, 30);
        rows given =
            rows_of(&model, (struct layout){round % PARTITIONS, round % NAMINGS, true, round % 2});
        const size_t nodes = (size_t)given.part.spec.nodes;
        tdw_graph *made = NULL, *generated = NULL;
        assert_ok(tdw_graph_create(runtime, &given.part.spec, &made));
        assert_ok(generate(&given, &generated));
        const int32_t *row_start = tdw_graph_row_start(made);
        assert_memory_equal(tdw_graph_row_start(generated), row_start,
                            (nodes + 1) * sizeof(int32_t));
        assert_memory_equal(tdw_graph_slots(generated), tdw_graph_slots(made),
                            (size_t)(row_start[nodes] - row_start[0]) * sizeof(int32_t));
        assert_ok(tdw_graph_destroy(&made));
        assert_ok(tdw_graph_destroy(&generated));
        part_free(&given.part);
        model_free(&model);
    }
}

static void one_ranks_bad_rows_are_refused_on_every_rank(void **state)
{
    (void)state;
    struct model model = model_grid(5, 5, 1);
    rows given = rows_of(&model, (struct layout){.partition = LAST_RANK_ONLY});
    tdw_graph *graph = NULL;
    given.added_to_counts = -1;
    assert_fails(generate(&given, &graph), TDW_ERROR_ARGUMENT, "row 0 has a count of -1");
    given.added_to_counts = INT64_MAX - 2;
    assert_fails(generate(&given, &graph), TDW_ERROR_LIMIT, "has a count of");
    given.added_to_counts = TDW_MAX_GRAPH_SIZE / 2;
    assert_fails(generate(&given, &graph), TDW_ERROR_LIMIT, "edges");
    given.added_to_counts = 0;
    given.cancels_fill = true;
    assert_fails(generate(&given, &graph), TDW_CANCELLED, "");
    assert_fails(
        tdw_graph_generate(runtime, &given.part.spec, count_rows, fill_rows, &given, &graph),
        TDW_ERROR_ARGUMENT, "leave the spec's row_start and after NULL");
    assert_fails(tdw_graph_generate(runtime, &(tdw_graph_spec){.nodes = -1}, count_rows, fill_rows,
                                    &given, &graph),
                 TDW_ERROR_ARGUMENT, "-1 nodes");
    assert_fails(tdw_graph_generate(runtime, &(tdw_graph_spec){0}, NULL, fill_rows, &given, &graph),
                 TDW_ERROR_ARGUMENT, "NULL");
    assert_null(graph);
    part_free(&given.part);
    model_free(&model);
}

/* Each node finds its level from its predecessors', so a total is right only if the order was. */
typedef struct sweep {
    struct model model;
    rows given;
    tdw_graph *graph;
    int64_t *level; /* per slot */
    tdw_operation operation;
    atomic_int batches;
    bool cancels;
} sweep;

static double term_of(int64_t level, int32_t node)
{
    return ldexp(node % 2 ? 1 : -1, node % 200) / (double)level;
}

static int add_levels(void *context, const tdw_batch *batch, void *accumulator)
{
    sweep *run = context;
    const int32_t *row_start = tdw_graph_row_start(run->graph),
                  *slots = tdw_graph_slots(run->graph);
    TDW_FOR_EACH_NODE(row, batch) {
        int64_t level = 1;
        for (int32_t edge = row_start[row]; edge < row_start[row + 1]; edge++)
            level = run->level[slots[edge]] >= level ? run->level[slots[edge]] + 1 : level;
        run->level[row] = level;
        if (run->operation == TDW_OP_REPRODUCIBLE_SUM)
            tdw_exact_sum_add(accumulator, term_of(level, run->given.part.node[row]));
        else
            *(int64_t *)accumulator += level;
    }
    atomic_fetch_add(&run->batches, 1);
    return run->cancels;
}

enum { SIDE = 40, NODES = SIDE * SIDE };

static void start_sweep(sweep *run, enum partition partition, tdw_clustering clustering)
{
    run->model = model_grid(SIDE, SIDE, 1);
    run->given = rows_of(&run->model, (struct layout){.partition = partition});
    run->given.part.spec.clustering = clustering;
    assert_ok(generate(&run->given, &run->graph));
    run->level = zeroed(tdw_graph_slot_count(run->graph), sizeof *run->level);
    assert_ok(tdw_graph_carry(run->graph, run->level, sizeof *run->level));
}

static void end_sweep(sweep *run)
{
    assert_ok(tdw_graph_destroy(&run->graph));
    free(run->level);
    part_free(&run->given.part);
    model_free(&run->model);
}

static void add(void *context, int64_t *left, const int64_t *right)
{
    (void)context;
    *left += *right;
}
TDW_DEFINE_FOLDS(addition, int64_t, add)

static const int64_t zero;
static const tdw_monoid custom_sum = {
    .size = 8, .identity = &zero, .fold = addition_fold, .commutes = 1};

static void a_run_is_reduced_over_threads_and_ranks(void **state)
{
    (void)state;
    tdw_exact_sum exact = {{0}};
    tdw_exact_sum_add(&exact, 0.1);
    for (int32_t node = 0; node < NODES; node++)
        tdw_exact_sum_add(&exact, term_of(1 + node % SIDE + node / SIDE, node));
    for (enum partition partition = BLOCKS; partition < PARTITIONS; partition++) {
        sweep run = {0};
        start_sweep(&run, partition, partition % 2 ? TDW_CLUSTERING_AUTO : TDW_CLUSTERING_NONE);
        for (int custom = 0; custom < 2; custom++) {
            int64_t total = 0;
            assert_ok(tdw_graph_reduce(run.graph, add_levels, &run,
                                       custom ? &custom_sum : &sum_of_integers, &(int64_t){7},
                                       &total));
            assert_int_equal(total, 7 + NODES * SIDE);
        }
        double sum = 0;
        run.operation = TDW_OP_REPRODUCIBLE_SUM;
        assert_ok(tdw_graph_reduce(run.graph, add_levels, &run, TDW_MONOID(run.operation, sum),
                                   &(double){0.1}, &sum));
        assert_true(sum == tdw_exact_sum_round(&exact));
        end_sweep(&run);
    }
}

static void a_refused_or_cancelled_reduction_writes_nothing(void **state)
{
    (void)state;
    sweep run = {0};
    start_sweep(&run, BLOCKS, TDW_CLUSTERING_AUTO);
    int64_t total = -1;
    tdw_monoid monoid = custom_sum;
    monoid.commutes = world_rank() != 0;
    assert_fails(tdw_graph_reduce(run.graph, add_levels, &run, &monoid, NULL, &total),
                 TDW_ERROR_ARGUMENT, "must commute");
    assert_true(world_rank() > 0 || atomic_load(&run.batches) == 0);
    if (world_size() > 1)
        assert_fails(tdw_graph_reduce(run.graph, add_levels, &run,
                                      world_rank() ? &custom_sum : &sum_of_integers, NULL, &total),
                     TDW_ERROR_ARGUMENT, "what it reduces");
    assert_fails(tdw_graph_reduce(run.graph, NULL, &run, &sum_of_integers, NULL, &total),
                 TDW_ERROR_ARGUMENT, "body is NULL");

    run.cancels = world_rank() == world_size() - 1;
    assert_fails(tdw_graph_reduce(run.graph, add_levels, &run, &sum_of_integers, NULL, &total),
                 TDW_CANCELLED, "");
    assert_int_equal(total, -1);
    run.cancels = false;
    assert_ok(tdw_graph_reduce(run.graph, add_levels, &run, &sum_of_integers, NULL, &total));
    assert_int_equal(total, NODES * SIDE);
    end_sweep(&run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(callbacks_give_the_graph_that_arrays_give),
        cmocka_unit_test(one_ranks_bad_rows_are_refused_on_every_rank),
        cmocka_unit_test(a_run_is_reduced_over_threads_and_ranks),
        cmocka_unit_test(a_refused_or_cancelled_reduction_writes_nothing),
    };
    start_mpi();
    runtime = new_runtime(2, TDW_TRANSPORT_DEFAULT);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return stop_mpi(tdw_runtime_destroy(&runtime) != TDW_OK || failures);
}
