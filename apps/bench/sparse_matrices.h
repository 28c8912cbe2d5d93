// The matrices of P1 to P3, of about a given number of rows. The random ones are seeded.
#ifndef BENCH_SPARSE_MATRICES_H
#define BENCH_SPARSE_MATRICES_H

#include "dag.h"

namespace bench {

struct Matrix {
    Dag pattern; ///< Sorted rows, with the diagonal.
    Array<double> values;
    bool symmetric = true;

    int32_t rows() const { return pattern.nodes(); }

    void add(int32_t column, double value)
    {
        pattern.after.push_back(column);
        values.push_back(value);
    }

    /// Call @p visit(column, value) for each entry of a row.
    template <class Visit> void for_each(int32_t row, Visit visit) const
    {
        for (int32_t entry = pattern.row_start[row]; entry < pattern.row_start[row + 1]; entry++)
            visit(pattern.after[entry], values[entry]);
    }
};

using MatrixMaker = Matrix(int64_t rows);

MatrixMaker five_point, seven_point, twenty_seven_point; ///< Laplacians.
MatrixMaker anisotropic; ///< Seven points, coupled 100 times as strongly along the slowest axis.
MatrixMaker convection; ///< Upwind differences of a swirling flow, at cell Peclet numbers up to 10.

/// Linear finite elements for the Laplacian on an irregular mesh, in reverse Cuthill-McKee order.
MatrixMaker tetrahedra;

/// Of the five-point Laplacian in METIS's nested dissection order. Only with HAVE_METIS.
MatrixMaker cholesky_factor;

Matrix lower_triangle_of(const Matrix &matrix);

/// Give row and column order[k] the number k.
Matrix permuted(const Matrix &matrix, const Nodes &order);

/// The pattern without its diagonal.
Dag adjacency_of(const Matrix &matrix);

/// The part that METIS gives each row. Only with HAVE_METIS.
Nodes metis_parts(const Matrix &matrix, int parts);

} // namespace bench

#endif
