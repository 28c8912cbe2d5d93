// The matrices and partitions that need METIS.
#include "sparse_matrices.h"

#include <algorithm>
#include <cmath>
#include <metis.h>
#include <stdexcept>
#include <utility>

namespace bench {
namespace {

struct MetisGraph {
    idx_t vertices;
    std::vector<idx_t> start, neighbours, result;

    explicit MetisGraph(const Dag &graph)
        : vertices(graph.nodes()), start(graph.row_start.begin(), graph.row_start.end()),
          neighbours(graph.after.begin(), graph.after.end()), result(size_t(vertices))
    {
    }

    Nodes checked_result(int status) const
    {
        if (status != METIS_OK)
            throw std::runtime_error("METIS failed");
        Nodes nodes;
        nodes.assign(result.begin(), result.end());
        return nodes;
    }
};

Nodes nested_dissection(const Matrix &matrix)
{
    MetisGraph graph(adjacency_of(matrix));
    std::vector<idx_t> inverse(graph.result);
    return graph.checked_result(METIS_NodeND(&graph.vertices, graph.start.data(),
                                             graph.neighbours.data(), nullptr, nullptr,
                                             graph.result.data(), inverse.data()));
}

} // namespace

// Row by row. A row's pattern is the paths from the matrix's entries up the elimination tree.
Matrix cholesky_factor(int64_t rows)
{
    const Matrix grid = five_point(rows);
    const Matrix matrix = lower_triangle_of(permuted(grid, nested_dissection(grid)));
    Matrix factor;
    Array<std::vector<std::pair<int32_t, double>>> below(matrix.rows()); // each column's entries
    Array<double> work(matrix.rows()), diagonal(matrix.rows());
    Nodes seen_by(matrix.rows(), -1), columns;
    for (int32_t row = 0; row < matrix.rows(); row++) {
        columns.clear();
        matrix.for_each(row, [&](int32_t column, double value) {
            work[column] = value;
            for (; column < row && seen_by[column] != row;
                 column = below[column].empty() ? row : below[column].front().first) {
                seen_by[column] = row;
                columns.push_back(column);
            }
        });
        std::sort(columns.begin(), columns.end());
        for (int32_t column : columns) {
            const double value = std::exchange(work[column], 0) / diagonal[column];
            below[column].emplace_back(row, value);
            for (auto [other, entry] : below[column])
                work[other] -= entry * value;
            factor.add(column, value);
        }
        factor.add(row, diagonal[row] = std::sqrt(std::exchange(work[row], 0)));
        factor.pattern.end_row();
    }
    return factor;
}

Nodes metis_parts(const Matrix &matrix, int parts)
{
    MetisGraph graph(adjacency_of(matrix));
    idx_t constraints = 1, count = parts, cut = 0;
    return graph.checked_result(METIS_PartGraphKway(
        &graph.vertices, &constraints, graph.start.data(), graph.neighbours.data(), nullptr,
        nullptr, nullptr, &count, nullptr, nullptr, nullptr, &cut, graph.result.data()));
}

} // namespace bench
