/* What the sparse solvers refuse, and what they choose. Faults are made on the last rank. */
#include "support/support.h"

#include <math.h>
#include <stdio.h>

enum { ROWS = 4 };

static tdw_runtime *runtime;

/* ROWS rows of the matrix with -1, 2, -1 in each, counted from 1. */
struct chain {
    int32_t start[ROWS + 1], column[3 * ROWS], diagonal[ROWS], ids[ROWS];
    double value[3 * ROWS];
    tdw_sparse_matrix matrix;
};

static void make_chain(struct chain *chain)
{
    int32_t count = 0;
    chain->start[0] = 1;
    for (int32_t row = 0; row < ROWS; row++) {
        int32_t id = chain->ids[row] = ROWS * world_rank() + row + 1;
        for (int32_t column = id - (id > 1); column <= id + (id < ROWS * world_size()); column++) {
            if (column == id)
                chain->diagonal[row] = count;
            chain->column[count] = column;
            chain->value[count++] = column == id ? 2 : -1;
        }
        chain->start[row + 1] = count + 1;
    }
    chain->matrix = (tdw_sparse_matrix){
        .rows = ROWS, .entries = TDW_CRS(chain->start, chain->column, chain->value), .base = 1};
}

static void assert_refused(const struct chain *chain, tdw_sparse_options options, tdw_status status,
                           const char *text)
{
    tdw_sparse *solver = (tdw_sparse *)chain;
    assert_fails(tdw_sparse_create(runtime, &chain->matrix, &options, &solver), status, text);
    assert_null(solver);
}

#define ASSERT_FAULT_REFUSED(fault, status, text)                                                  \
    do {                                                                                           \
        struct chain chain;                                                                        \
        tdw_sparse_options options = {0};                                                          \
        make_chain(&chain);                                                                        \
        if (is_last_rank())                                                                        \
            (void)(fault);                                                                         \
        assert_refused(&chain, options, status, text);                                             \
    } while (0)

static const char *about_row(const char *format, int row)
{
    static char text[100];
    snprintf(text, sizeof text, "row %d %s", row, format);
    return text;
}

/* ILU(0) of a chain is exact in natural order, and this b gives x = 1. */
static void assert_solves(tdw_sparse *solver)
{
    double x[ROWS] = {[0] = world_rank() == 0, [ROWS - 1] = is_last_rank()};
    assert_ok(tdw_sparse_solve(solver, x, x, ROWS, NULL));
    for (int row = 0; row < ROWS; row++)
        assert_true(fabs(x[row] - 1) < 1e-13);
}

static tdw_sparse *natural_solver(struct chain *chain)
{
    tdw_sparse *solver;
    make_chain(chain);
    assert_ok(tdw_sparse_create(runtime, &chain->matrix,
                                &(tdw_sparse_options){.ordering = TDW_ORDERING_NATURAL}, &solver));
    return solver;
}

static void a_malformed_matrix_is_refused_on_every_rank(void **state)
{
    const tdw_status wrong = TDW_ERROR_ARGUMENT;
    (void)state;
    ASSERT_FAULT_REFUSED(chain.matrix.rows = -1, wrong, "rows is negative");
    ASSERT_FAULT_REFUSED(chain.matrix.rows = INT64_MAX, TDW_ERROR_LIMIT, "Use more ranks");
    ASSERT_FAULT_REFUSED(chain.matrix.base = 0, wrong, "must begin with the base");
    ASSERT_FAULT_REFUSED(chain.matrix.base = 2, wrong, "not 0 or 1");
    ASSERT_FAULT_REFUSED(chain.matrix.reserved[0] = 1, wrong, "reserved");
    ASSERT_FAULT_REFUSED(chain.matrix.entries.row_start = NULL, wrong, "row_start is NULL");
    ASSERT_FAULT_REFUSED(chain.matrix.entries.values = NULL, wrong, "values is NULL");
    ASSERT_FAULT_REFUSED(chain.matrix.entries.column_type = 0, wrong, "column_type");
    ASSERT_FAULT_REFUSED(chain.matrix.entries.value_type = TDW_TYPE_INT64, wrong, "value_type");
    ASSERT_FAULT_REFUSED(chain.matrix.off_diagonal = chain.matrix.entries, wrong, "need split");
    ASSERT_FAULT_REFUSED(chain.start[2] = 1, wrong, "decreases after its row 2");
    ASSERT_FAULT_REFUSED(chain.column[3] = 0, wrong,
                         "has column 0, but those of the matrix go from 1");
    ASSERT_FAULT_REFUSED(chain.column[3] = INT32_MAX, wrong, "has column 2147483647");
    ASSERT_FAULT_REFUSED((chain.matrix.split = 1, chain.column[0] = 5), wrong,
                         "diagonal block go from 1 to 4");
    ASSERT_FAULT_REFUSED((chain.matrix.ids = chain.ids, chain.ids[1] = -7), wrong, "the id -7");
    ASSERT_FAULT_REFUSED((chain.matrix.ids = chain.ids, chain.ids[1] = 1), wrong,
                         "two rows have the id 1,");
}

static void bad_options_are_refused_on_every_rank(void **state)
{
    const tdw_status wrong = TDW_ERROR_ARGUMENT;
    (void)state;
    ASSERT_FAULT_REFUSED(options.method = 6, wrong, "not a tdw_sparse_method");
    ASSERT_FAULT_REFUSED(options.ordering = 3, wrong, "not a tdw_ordering");
    ASSERT_FAULT_REFUSED(options.relaxation = 1.5, wrong, "only Gauss-Seidel and SSOR");
    ASSERT_FAULT_REFUSED(options.relaxation = (double)NAN, wrong, "between 0 and 2");
    ASSERT_FAULT_REFUSED(options.unit_diagonal = 1, wrong, "only a triangular solve");
    ASSERT_FAULT_REFUSED(
        (options.method = TDW_SPARSE_LOWER, options.ordering = TDW_ORDERING_INTERFACE), wrong,
        "always in natural order");
    if (world_size() > 1) {
        ASSERT_FAULT_REFUSED(options.method = TDW_SPARSE_SSOR, wrong, "the ranks differ");
        ASSERT_FAULT_REFUSED(chain.matrix.entries.value_type = TDW_TYPE_FLOAT, wrong,
                             "the ranks differ");
    }
}

static void the_lowest_faulty_diagonal_is_named_in_any_order(void **state)
{
    const int first = ROWS * (world_size() - 1);
    (void)state;
    ASSERT_FAULT_REFUSED(chain.column[chain.diagonal[2]]--, TDW_ERROR_PIVOT,
                         about_row("has no diagonal entry", first + 3));
    ASSERT_FAULT_REFUSED(chain.value[chain.diagonal[2]] = (double)NAN, TDW_ERROR_PIVOT,
                         about_row("is not finite", first + 3));
    for (tdw_sparse_method method = TDW_SPARSE_SSOR; method <= TDW_SPARSE_UPPER; method++) {
        struct chain chain;
        make_chain(&chain);
        chain.value[chain.diagonal[1]] = chain.value[chain.diagonal[3]] = 0;
        chain.column[chain.diagonal[2]]--;
        assert_refused(&chain, (tdw_sparse_options){.method = method}, TDW_ERROR_PIVOT,
                       "the diagonal entry of row 2 is zero");
    }
}

static void a_pivot_that_elimination_makes_zero_is_named(void **state)
{
    struct chain chain;
    (void)state;
    make_chain(&chain);
    /* Every pivot is then 1, until the last is 0. */
    chain.value[chain.diagonal[0]] -= world_rank() == 0;
    chain.value[chain.diagonal[ROWS - 1]] -= is_last_rank();
    assert_refused(&chain, (tdw_sparse_options){.ordering = TDW_ORDERING_NATURAL}, TDW_ERROR_PIVOT,
                   about_row("is zero", ROWS * world_size()));
}

static void a_unit_diagonal_need_not_be_given(void **state)
{
    struct chain chain;
    tdw_sparse *solver;
    double x[ROWS] = {1, 1, 1, 1};
    (void)state;
    make_chain(&chain);
    for (int row = 0; row < ROWS; row++) {
        chain.column[chain.diagonal[row]] = ROWS * world_size();
        chain.value[chain.diagonal[row]] = 0;
    }
    assert_ok(tdw_sparse_create(
        runtime, &chain.matrix,
        &(tdw_sparse_options){.method = TDW_SPARSE_LOWER, .unit_diagonal = 1}, &solver));
    assert_ok(tdw_sparse_solve(solver, x, x, ROWS, NULL));
    for (int row = 0; row < ROWS; row++)
        assert_true(x[row] == chain.ids[row]);
    assert_ok(tdw_sparse_destroy(&solver));
}

static void a_failed_update_is_mended_by_the_next(void **state)
{
    struct chain chain, changed;
    double x[ROWS] = {0};
    tdw_sparse *solver = natural_solver(&chain);
    (void)state;
    make_chain(&changed);
    changed.matrix.rows -= is_last_rank();
    assert_fails(tdw_sparse_update(solver, &changed.matrix), TDW_ERROR_ARGUMENT, "has 3 rows");
    assert_solves(solver);

    make_chain(&changed);
    changed.column[changed.diagonal[0] + 1] += 2 * is_last_rank();
    assert_fails(tdw_sparse_update(solver, &changed.matrix), TDW_ERROR_ARGUMENT,
                 about_row("has an entry that it lacked", ROWS * world_size() - 3));
    assert_fails(tdw_sparse_solve(solver, x, x, ROWS, NULL), TDW_ERROR_USAGE, "update failed");
    changed.column[changed.diagonal[0] + 1] = -5;
    assert_fails(tdw_sparse_update(solver, &changed.matrix), TDW_ERROR_ARGUMENT,
                 "row 1 has an entry");
    assert_ok(tdw_sparse_update(solver, &chain.matrix));
    assert_solves(solver);
    assert_ok(tdw_sparse_destroy(&solver));
}

static void bad_vectors_fail_a_solve_on_every_rank(void **state)
{
    struct chain chain;
    double b[2 * ROWS] = {0}, x[2 * ROWS];
    const int32_t last = is_last_rank();
    const tdw_status wrong = TDW_ERROR_ARGUMENT;
    tdw_sparse *solver = natural_solver(&chain);
    (void)state;
    assert_fails(tdw_sparse_solve(solver, b, x, ROWS - last, NULL), wrong, "too short");
    assert_fails(tdw_sparse_solve(solver, b, last ? NULL : x, ROWS, NULL), wrong, "x is NULL");
    assert_fails(tdw_sparse_solve(solver, b, b + last, ROWS, NULL), wrong, "overlap");
    tdw_solve_options options = {.vectors = 2, .stride = ROWS - last};
    assert_fails(tdw_sparse_solve(solver, b, x, 8, &options), wrong, "stride");
    options.stride = last ? INT64_MAX : 0;
    assert_fails(tdw_sparse_solve(solver, b, x, 8, &options), wrong, "too short for 2 vectors");
    options = (tdw_solve_options){.vectors = last ? -1 : 1};
    assert_fails(tdw_sparse_solve(solver, b, x, 8, &options), wrong, "-1 vectors");
    if (world_size() > 1) {
        options.vectors = 1 + last;
        assert_fails(tdw_sparse_solve(solver, b, x, 8, &options), wrong, "disagree");
        assert_fails(tdw_sparse_solve(solver, b, x, 8, &(tdw_solve_options){.transposed = last}),
                     TDW_ERROR_USAGE, "same collective calls");
    }
    assert_fails(tdw_sparse_solve(NULL, b, x, ROWS, NULL), wrong, "the solver is NULL");
    assert_solves(solver);
    assert_ok(tdw_sparse_destroy(&solver));
}

static int misuse(void *context, const tdw_span *span)
{
    tdw_sparse **solver = context;
    double x[ROWS] = {0};
    (void)span;
    return tdw_sparse_solve(*solver, x, x, ROWS, NULL) != TDW_ERROR_USAGE ||
           tdw_sparse_destroy(solver) != TDW_ERROR_USAGE;
}

static void calls_at_the_wrong_time_keep_the_solver(void **state)
{
    struct chain chain;
    tdw_sparse *solver = natural_solver(&chain);
    (void)state;
    assert_ok(tdw_loop_run(runtime, (tdw_range){0, 1, 1}, NULL, misuse, &solver));
    assert_fails(tdw_runtime_destroy(&runtime), TDW_ERROR_USAGE, "");
    assert_solves(solver);
    assert_ok(tdw_sparse_destroy(&solver));
    assert_ok(tdw_sparse_destroy(&solver));
}

/* Two ranks work from both ends towards their interface, so no fill is dropped. */
static void interface_order_is_exact_for_a_chain_on_two_ranks(void **state)
{
    struct chain chain;
    tdw_sparse *solver;
    tdw_sparse_info info;
    (void)state;
    make_chain(&chain);
    assert_ok(tdw_sparse_create(runtime, &chain.matrix,
                                &(tdw_sparse_options){.ordering = TDW_ORDERING_INTERFACE},
                                &solver));
    assert_ok(tdw_sparse_describe(solver, &info));
    assert_int_equal(info.ordering, TDW_ORDERING_INTERFACE);
    assert_int_equal(info.colours, world_size() > 1 ? 2 : 0);
    assert_int_equal(info.global_rows, ROWS * world_size());
    assert_int_equal(info.global_entries, 3 * info.global_rows - 2);
    assert_int_equal(info.ghosts, (world_rank() > 0) + !is_last_rank());
    assert_true(info.bytes > 8 * info.entries);
    if (world_size() <= 2)
        assert_solves(solver);
    assert_ok(tdw_sparse_destroy(&solver));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_malformed_matrix_is_refused_on_every_rank),
        cmocka_unit_test(bad_options_are_refused_on_every_rank),
        cmocka_unit_test(the_lowest_faulty_diagonal_is_named_in_any_order),
        cmocka_unit_test(a_pivot_that_elimination_makes_zero_is_named),
        cmocka_unit_test(a_unit_diagonal_need_not_be_given),
        cmocka_unit_test(a_failed_update_is_mended_by_the_next),
        cmocka_unit_test(bad_vectors_fail_a_solve_on_every_rank),
        cmocka_unit_test(calls_at_the_wrong_time_keep_the_solver),
        cmocka_unit_test(interface_order_is_exact_for_a_chain_on_two_ranks),
    };
    start_mpi();
    runtime = new_runtime(2, TDW_TRANSPORT_DEFAULT);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    assert_ok(tdw_runtime_destroy(&runtime));
    return stop_mpi(failures);
}
