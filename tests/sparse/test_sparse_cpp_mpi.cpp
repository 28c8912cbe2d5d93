// The C++ form of the sparse solvers, on a chain whose ILU(0) in natural order is exact.
#include <tideway.hpp>
#include <vector>

extern "C" {
#include "support/support.h"
}

namespace {

constexpr int rows = 5;

template <class T> struct Chain {
    std::vector<size_t> row_start{0};
    std::vector<int> columns;
    std::vector<T> values, b = std::vector<T>(rows); // which gives x = 1

    explicit Chain(T diagonal)
    {
        for (int id = rows * world_rank(); id < rows * (world_rank() + 1); id++) {
            for (int column = std::max(id - 1, 0); column < std::min(id + 2, rows * world_size());
                 column++) {
                columns.push_back(column);
                values.push_back(column == id ? diagonal : T(-1));
                b[size_t(id % rows)] += values.back();
            }
            row_start.push_back(columns.size());
        }
    }
};

tdw_sparse_options natural()
{
    tdw_sparse_options options{};
    options.ordering = TDW_ORDERING_NATURAL;
    return options;
}

template <class T> void assert_ones(const std::vector<T> &x)
{
    for (T value : x)
        assert_true(std::abs(value - T(1)) < 1e-5F);
}

template <class Call> void assert_throws(tdw_status status, const char *text, const Call &call)
{
    tdw_status got = TDW_OK;
    try {
        call();
    } catch (const tideway::Error &error) {
        got = std::string(error.what()).find(text) != std::string::npos ? error.status() : TDW_OK;
    }
    assert_int_equal(got, status);
}

void containers_are_solved_updated_and_moved(void **)
{
    using Complex = std::complex<float>;
    const Chain<Complex> first({3, 1}), second({4, -2});
    // The solver keeps the runtime alive.
    tideway::SparseSolver made(tideway::Runtime(), first.row_start, first.columns, first.values,
                               natural());
    std::vector<Complex> x(rows);
    made.solve(first.b, x);
    assert_ones(x);

    auto solver = std::move(made);
    solver.update(second.row_start, second.columns, second.values);
    x = second.b;
    x.insert(x.end(), second.b.begin(), second.b.end());
    tdw_solve_options options{};
    options.vectors = 2;
    options.transposed = 1;
    solver.solve(x, x, options);
    assert_ones(x);
    assert_int_equal(solver.describe().global_rows, rows * world_size());
}

void a_fault_on_one_rank_is_thrown_on_all(void **)
{
    const tideway::Runtime runtime;
    Chain<double> chain(3), cut = chain;
    tideway::SparseSolver solver(runtime, chain.row_start, chain.columns, chain.values, natural());
    std::vector<double> x(size_t(rows - is_last_rank()));
    cut.values.resize(cut.values.size() - is_last_rank());
    assert_throws(TDW_ERROR_ARGUMENT, "too short", [&] { solver.solve(chain.b, x); });
    assert_throws(TDW_ERROR_ARGUMENT, "ends past",
                  [&] { solver.update(cut.row_start, cut.columns, cut.values); });
    tdw_sparse_matrix matrix{};
    matrix.rows = rows;
    matrix.entries = tideway::crs(chain.row_start, chain.columns, chain.values);
    assert_throws(TDW_ERROR_ARGUMENT, "value_type",
                  [&] { tideway::SparseSolver<float>(runtime, matrix); });
    solver.solve(chain.b.data(), chain.b.data(), rows);
    assert_ones(chain.b);
    std::fill(chain.values.begin(), chain.values.end(), 0);
    assert_throws(TDW_ERROR_PIVOT, "row 0 is zero", [&] { solver.update(matrix); });
}

} // namespace

int main()
{
    const CMUnitTest tests[] = {cmocka_unit_test(containers_are_solved_updated_and_moved),
                                cmocka_unit_test(a_fault_on_one_rank_is_thrown_on_all)};
    start_mpi();
    return stop_mpi(cmocka_run_group_tests(tests, nullptr, nullptr));
}
