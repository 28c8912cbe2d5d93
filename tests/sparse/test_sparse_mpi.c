/* What the sparse solvers compute, for random matrices in every form and on every partition. */
#include "sparse/systems.h"

#include <stdlib.h>
#include <string.h>

static tdw_runtime *one_thread, *threads, *alone;

static tdw_type random_type(uint64_t *seed)
{
    return random_below(seed, 2) ? TDW_TYPE_DOUBLE
                                 : (tdw_type)(TDW_TYPE_FLOAT + random_below(seed, 4));
}

static struct share random_share(const struct system *system, uint64_t *seed)
{
    enum partition partition = random_below(seed, 2)   ? BLOCKS
                               : random_below(seed, 2) ? STRIPES
                                                       : SHUFFLED;
    /* In natural order, scattered rows of a band would change rank at every step. */
    if (system->rows > 2000 && partition == SHUFFLED)
        partition = STRIPES;
    struct share share = make_share(system, partition, world_rank(), world_size(), seed);
    write_matrix(&share, system, random_next(seed) + (uint64_t)world_rank());
    return share;
}

static tdw_sparse *new_solver(tdw_runtime *runtime, const struct share *share,
                              tdw_sparse_options options)
{
    tdw_sparse *solver;
    assert_ok(tdw_sparse_create(runtime, &share->matrix, &options, &solver));
    return solver;
}

/* Compare with the textbook, and bit for bit with one thread of one rank. */
static void check_natural(tdw_sparse *solver, const struct system *system,
                          const struct share *share, tdw_sparse_options options, uint64_t *seed)
{
    tdw_solve_options solve = {.vectors = (int32_t)random_below(seed, 4)};
    int64_t count = system->rows * (solve.vectors > 0 ? solve.vectors : 1);
    double complex *b = random_vector(system, count, seed), *x = zeroed(count, sizeof *x);
    double complex *expected = zeroed(count, sizeof *x);
    struct share whole = make_share(system, BLOCKS, 0, 1, seed);
    write_matrix(&whole, system, random_next(seed));
    tdw_sparse *serial = new_solver(alone, &whole, options);
    for (; solve.transposed < 2; solve.transposed++) {
        solve_whole(solver, system, share, solve, b, x, random_next(seed));
        for (int64_t first = 0; first < count; first += system->rows)
            solve_serially(system, options, solve.transposed, b + first, expected + first);
        assert_close(system, x, expected, count);
        solve_whole(serial, system, &whole, solve, b, expected, random_next(seed));
        assert_memory_equal(x, expected, (size_t)count * sizeof *x);
    }
    assert_ok(tdw_sparse_destroy(&serial));
    free_share(&whole);
    free(b);
    free(x);
    free(expected);
}

static void try_natural(enum family family, int64_t rows, tdw_sparse_method method, uint64_t *seed)
{
    tdw_sparse_options options = {.method = method, .ordering = TDW_ORDERING_NATURAL};
    if (method >= TDW_SPARSE_LOWER)
        options.unit_diagonal = rows < 30 && random_below(seed, 2) && family < BANDED;
    else if (method != TDW_SPARSE_ILU)
        options.relaxation = (double)random_below(seed, 4) * 0.4375;
    struct system system = make_system(family, rows, random_type(seed), seed);
    struct share share = random_share(&system, seed);
    tdw_sparse *solver = new_solver(random_below(seed, 2) ? threads : one_thread, &share, options);
    check_natural(solver, &system, &share, options, seed);
    if (random_below(seed, 3) == 0) {
        renew_values(&system, seed);
        write_matrix(&share, &system, random_next(seed));
        assert_ok(tdw_sparse_update(solver, &share.matrix));
        check_natural(solver, &system, &share, options, seed);
    }
    assert_ok(tdw_sparse_destroy(&solver));
    assert_null(solver);
    free_share(&share);
    free_system(&system);
}

static void natural_order_gives_the_serial_bits_for_every_method(void **state)
{
    uint64_t seed = (uint64_t)setting("TEST_SEED", 1);
    (void)state;
    for (int64_t trial = 0; trial < setting("TEST_SPARSE_TRIALS", 28); trial++)
        try_natural((enum family)(trial % FAMILIES),
                    trial % 4 ? random_below(&seed, 150) : trial / 4 % 4,
                    (tdw_sparse_method)(trial % 6), &seed);
}

/* These have many tiles, and some have offsets that need 32 bits. */
static void natural_order_gives_the_serial_bits_for_large_matrices(void **state)
{
    uint64_t seed = (uint64_t)setting("TEST_SEED", 2);
    const int64_t rows[FAMILIES] = {40000, 12000, 5000, 2100, 2100, 36000, 3000, 4000};
    (void)state;
    for (enum family family = 0; family < FAMILIES; family++)
        try_natural(family, rows[family], TDW_SPARSE_ILU, &seed);
    try_natural(SEVEN_POINT, 12000, TDW_SPARSE_UPPER, &seed);
    if (world_size() == 1)
        try_natural(RAGGED_BAND, 34000, TDW_SPARSE_LOWER, &seed);
}

/* M as a dense matrix, by columns: the inverse of what the solver does to the identity. */
static double complex *dense_matrix(const struct system *system, const struct share *share,
                                    tdw_sparse_options options, uint64_t *seed)
{
    int64_t n = system->rows;
    double complex *m = zeroed(n * n, sizeof *m), *inverse = zeroed(n * n, sizeof *m);
    double complex *transposed = zeroed(n * n, sizeof *m);
    for (int64_t k = 0; k < n; k++)
        m[k * n + k] = 1;
    tdw_sparse *solver = new_solver(threads, share, options);
    solve_whole(solver, system, share, (tdw_solve_options){.vectors = (int32_t)n, .transposed = 1},
                m, inverse, random_next(seed));
    for (int64_t k = 0; k < n * n; k++)
        transposed[k] = inverse[k % n * n + k / n];
    solve_whole(solver, system, share, (tdw_solve_options){.vectors = (int32_t)n}, m, inverse,
                random_next(seed));
    assert_close(system, transposed, inverse, n * n);
    assert_ok(tdw_sparse_destroy(&solver));

    for (int64_t pivot = 0; pivot < n; pivot++)
        for (int64_t line = 0; line < n; line++) { /* Gauss-Jordan, with no need to pivot */
            double complex factor =
                (inverse[line * n + pivot] - (line == pivot)) / inverse[pivot * n + pivot];
            for (int64_t k = 0; k < n; k++) {
                m[line * n + k] -= factor * m[pivot * n + k];
                inverse[line * n + k] -= factor * inverse[pivot * n + k];
            }
        }
    free(inverse);
    free(transposed);
    return m;
}

/* These properties hold in any order of elimination, and fail if an entry is dropped. */
static void check_coupling(const struct system *system, double complex *const m[4])
{
    int64_t n = system->rows;
    double complex *got = zeroed(n * n, sizeof *got), *expected = zeroed(n * n, sizeof *got);
    const double complex *lower = m[TDW_SPARSE_FORWARD], *upper = m[TDW_SPARSE_BACKWARD];
    for (int64_t row = 0; row < n; row++)
        for (int64_t k = system->start[row]; k < system->start[row + 1]; k++) {
            expected[system->column[k] * n + row] = system->value[k];
            got[system->column[k] * n + row] = m[TDW_SPARSE_ILU][system->column[k] * n + row];
        }
    assert_close(system, got, expected, n * n);
    for (int64_t k = 0; k < n * n; k++)
        got[k] = (lower[k] + upper[k]) / (k % n == k / n ? 2 : 1);
    assert_close(system, got, expected, n * n);
    for (int64_t k = 0; k < n * n; k++) {
        expected[k] = 0;
        for (int64_t middle = 0; middle < n; middle++)
            expected[k] +=
                lower[middle * n + k % n] / lower[middle * n + middle] * upper[k / n * n + middle];
    }
    assert_close(system, m[TDW_SPARSE_SSOR], expected, n * n);
    free(got);
    free(expected);
}

static void interface_order_keeps_every_coupling(void **state)
{
    uint64_t seed = (uint64_t)setting("TEST_SEED", 3);
    (void)state;
    for (int64_t trial = 0; trial < setting("TEST_SPARSE_TRIALS", FAMILIES); trial++) {
        struct system system =
            make_system((enum family)(trial % FAMILIES), 1 + random_below(&seed, 70),
                        trial % 2 ? TDW_TYPE_DOUBLE : TDW_TYPE_DOUBLE_COMPLEX, &seed);
        struct share share = random_share(&system, &seed);
        double complex *m[4];
        for (tdw_sparse_method method = 0; method < 4; method++)
            m[method] = dense_matrix(
                &system, &share,
                (tdw_sparse_options){.method = method, .ordering = TDW_ORDERING_INTERFACE}, &seed);
        check_coupling(&system, m);
        for (int method = 0; method < 4; method++)
            free(m[method]);
        free_share(&share);
        free_system(&system);
    }
}

static void interface_order_has_the_same_bits_on_any_threads(void **state)
{
    uint64_t seed = (uint64_t)setting("TEST_SEED", 4);
    const tdw_sparse_options options = {.ordering = TDW_ORDERING_INTERFACE};
    const enum family families[] = {SCATTERED, FULL_STENCIL, CLIQUES};
    (void)state;
    for (int k = 0; k < 3; k++) {
        struct system system = make_system(families[k], 9000, random_type(&seed), &seed);
        struct share share = random_share(&system, &seed);
        double complex *b = random_vector(&system, system.rows, &seed), *x[2];
        for (int side = 0; side < 2; side++) {
            tdw_sparse *solver = new_solver(side ? threads : one_thread, &share, options);
            x[side] = zeroed(system.rows, sizeof *b);
            for (int repeat = 0; repeat < 5; repeat++)
                solve_whole(solver, &system, &share, (tdw_solve_options){0}, b, x[side], seed);
            assert_ok(tdw_sparse_destroy(&solver));
        }
        assert_memory_equal(x[0], x[1], (size_t)system.rows * sizeof *b);
        if (families[k] == CLIQUES) {
            solve_serially(&system, options, false, b, x[1]);
            assert_close(&system, x[0], x[1], system.rows);
        }
        free(b);
        free(x[0]);
        free(x[1]);
        free_share(&share);
        free_system(&system);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(natural_order_gives_the_serial_bits_for_every_method),
        cmocka_unit_test(natural_order_gives_the_serial_bits_for_large_matrices),
        cmocka_unit_test(interface_order_keeps_every_coupling),
        cmocka_unit_test(interface_order_has_the_same_bits_on_any_threads),
    };
    start_mpi();
    one_thread = new_runtime(1, TDW_TRANSPORT_DEFAULT);
    threads = new_runtime(3, transport_works(TDW_TRANSPORT_MESSAGE) ? TDW_TRANSPORT_MESSAGE
                                                                    : TDW_TRANSPORT_DEFAULT);
    assert_ok(tdw_runtime_create(MPI_COMM_SELF, &(tdw_runtime_options){.threads = 1}, &alone));
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    assert_ok(tdw_runtime_destroy(&alone));
    assert_ok(tdw_runtime_destroy(&threads));
    assert_ok(tdw_runtime_destroy(&one_thread));
    return stop_mpi(failures);
}
