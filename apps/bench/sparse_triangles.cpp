// P1: one triangular solve on this rank's threads, with the vectors in the user's order.
#include "shapes.h"
#include "sparse_peers.h"

#include <algorithm>
#include <cmath>

namespace bench {
namespace {

// The best plain loop: it multiplies by the inverse of the diagonal, as the libraries do.
class SerialLoop {
public:
    explicit SerialLoop(const Matrix &lower) : matrix_(lower)
    {
        for (int32_t row = 1; row <= matrix_.rows(); row++) {
            double &diagonal = matrix_.values[matrix_.pattern.row_start[row] - 1];
            diagonal = 1 / diagonal;
        }
    }

    void operator()(const double *__restrict b, double *__restrict x) const
    {
        const int32_t *start = matrix_.pattern.row_start.data(),
                      *column = matrix_.pattern.after.data();
        const double *value = matrix_.values.data();
        for (int32_t row = 0, rows = matrix_.rows(); row < rows; row++) {
            double sum = b[row];
            const int32_t diagonal = start[row + 1] - 1;
            for (int32_t entry = start[row]; entry < diagonal; entry++)
                sum -= value[entry] * x[column[entry]];
            x[row] = sum * value[diagonal];
        }
    }

private:
    Matrix matrix_;
};

void compare(Harness &harness, const std::string &name, const Matrix &matrix)
{
    const int32_t rows = matrix.rows();
    TriangularSystem system{lower_triangle_of(matrix), Array<double>(rows), Array<double>(rows)};
    const Matrix &lower = system.lower;
    Array<double> expected(rows);
    for (int32_t row = 0; row < rows; row++) {
        expected[row] = 1 + row % 7;
        lower.for_each(
            row, [&](int32_t column, double value) { system.b[row] += value * expected[column]; });
    }
    Comparison comparison(harness, name, rows);
    comparison.check([&] { std::fill(system.x.begin(), system.x.end(), NAN); },
                     [&] {
                         return std::equal(
                             expected.begin(), expected.end(), system.x.begin(),
                             [](double a, double b) { return std::abs(a - b) < 1e-9; });
                     });

    tdw_sparse_matrix given{};
    given.rows = rows;
    given.entries = {lower.pattern.row_start.data(),
                     lower.pattern.after.data(),
                     lower.values.data(),
                     TDW_TYPE_INT32,
                     TDW_TYPE_INT32,
                     TDW_TYPE_DOUBLE};
    tdw_sparse_options options{};
    options.method = TDW_SPARSE_LOWER;
    tdw_sparse *created = nullptr;
    const double start = MPI_Wtime();
    require(tdw_sparse_create(harness.runtime(), &given, &options, &created));
    const double set_up = MPI_Wtime() - start;
    const std::shared_ptr<tdw_sparse> solver(created,
                                             [](tdw_sparse *old) { tdw_sparse_destroy(&old); });
    comparison.ours([&] {
        require(tdw_sparse_solve(solver.get(), system.b.data(), system.x.data(), rows, nullptr));
    });

    const SerialLoop serial(lower);
    comparison.peer("serial", caller_team, [&] { serial(system.b.data(), system.x.data()); });
#ifdef HAVE_MKL
    add_mkl_solves(comparison, system);
#else
    comparison.missing("mkl");
#endif
#ifdef HAVE_PETSC
    add_petsc_solve(comparison, system);
#else
    comparison.missing("petsc");
#endif
    comparison.measure("set-up " + std::to_string(std::lround(1e9 * set_up / rows)) +
                       " ns per row");
}

} // namespace

void measure_triangular_solves(Harness &harness)
{
    const struct {
        const char *name;
        MatrixMaker *make;
        int64_t rows;
    } cases[] = {
        {"5-point", five_point, usual_nodes},          {"7-point", seven_point, usual_nodes},
        {"27-point", twenty_seven_point, usual_nodes}, {"convection", convection, usual_nodes},
        {"anisotropic", anisotropic, usual_nodes},     {"tetrahedra", tetrahedra, 300000},
#ifdef HAVE_METIS
        {"cholesky", cholesky_factor, 200000},
#endif
    };
    for (const auto &[name, make, rows] : cases)
        if (harness.wants_case(name))
            compare(harness, name, make(harness.size(rows)));
}

} // namespace bench
