// Stencils on grids, and finite elements on tetrahedra.
#include "sparse_matrices.h"

#include "shapes.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

namespace bench {
namespace {

using Place = std::array<int32_t, 3>; // The slowest axis first.
using Vector = std::array<double, 3>;
using Entries = std::vector<std::pair<int32_t, double>>;

int32_t cube_side(int64_t rows)
{
    return int32_t(std::lround(std::cbrt(double(rows))));
}

Place place_of(int32_t point, Place size)
{
    return {point / size[2] / size[1], point / size[2] % size[1], point % size[2]};
}

// The number of a place, or -1 if it is outside.
int32_t point_at(Place place, Place size)
{
    int32_t point = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        if (place[axis] < 0 || place[axis] >= size[axis])
            return -1;
        point = point * size[axis] + place[axis];
    }
    return point;
}

// @p coupling(place, step) is minus the entry towards a neighbour. Values outside the grid are
// zero.
template <class Coupling> Matrix stencil_matrix(Place size, Coupling coupling)
{
    Matrix matrix;
    for (int32_t row = 0; row < size[0] * size[1] * size[2]; row++) {
        const Place place = place_of(row, size);
        int32_t diagonal = 0;
        double sum = 0;
        for (int32_t k = 0; k < 27; k++) {
            const Place step = {k / 9 - 1, k / 3 % 3 - 1, k % 3 - 1};
            const int32_t column =
                point_at({place[0] + step[0], place[1] + step[1], place[2] + step[2]}, size);
            const double weight = column == row ? 0 : coupling(place, step);
            sum += weight;
            if (column == row)
                diagonal = matrix.values.count();
            if (column == row || (column >= 0 && weight != 0))
                matrix.add(column, -weight);
        }
        matrix.values[diagonal] = sum;
        matrix.pattern.end_row();
    }
    return matrix;
}

bool is_along_axis(Place step)
{
    return std::abs(step[0]) + std::abs(step[1]) + std::abs(step[2]) == 1;
}

// Sort a row's entries, add up the repeated ones, and append it.
void add_row(Matrix &matrix, Entries &entries)
{
    std::sort(entries.begin(), entries.end());
    for (size_t k = 0; k < entries.size(); k++) {
        if (k > 0 && entries[k].first == entries[k - 1].first)
            matrix.values.back() += entries[k].second;
        else
            matrix.add(entries[k].first, entries[k].second);
    }
    matrix.pattern.end_row();
}

Vector cross(Vector a, Vector b)
{
    return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

double dot(Vector a, Vector b)
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

// A shaken lattice, whose outer layer is held at zero. Each face is cut along the diagonal from its
// vertex of lowest key, and each cube is a cone from its own over the three faces that lack it. So
// the tetrahedra fit together, and a vertex has from 6 to 26 neighbours.
struct Mesh {
    Place size;
    Array<Vector> position;
    Array<uint64_t> key;
    Nodes unknown; // of each vertex, or -1
    Array<Entries> rows;

    explicit Mesh(int32_t side)
        : size{side + 2, side + 2, side + 2}, rows(int64_t(side) * side * side)
    {
        std::mt19937_64 random(1);
        auto shaken = [&](int32_t at) { return at + double(random() % 1024) / 4096; };
        for (int32_t vertex = 0; vertex < size[0] * size[1] * size[2]; vertex++) {
            const Place place = place_of(vertex, size);
            position.push_back({shaken(place[0]), shaken(place[1]), shaken(place[2])});
            key.push_back(random());
            unknown.push_back(
                point_at({place[0] - 1, place[1] - 1, place[2] - 1}, {side, side, side}));
        }
    }

    void add_tetrahedron(std::array<int32_t, 4> vertex)
    {
        Vector edge[3], gradient[4] = {};
        for (size_t k = 0; k < 3; k++)
            for (size_t axis = 0; axis < 3; axis++)
                edge[k][axis] = position[vertex[k]][axis] - position[vertex[3]][axis];
        for (size_t k = 0; k < 3; k++) {
            gradient[k] = cross(edge[(k + 1) % 3], edge[(k + 2) % 3]);
            for (size_t axis = 0; axis < 3; axis++)
                gradient[3][axis] -= gradient[k][axis];
        }
        const double scale = 6 * std::abs(dot(gradient[0], edge[0]));
        for (size_t a = 0; a < 4; a++)
            for (size_t b = 0; b < 4; b++)
                if (unknown[vertex[a]] >= 0 && unknown[vertex[b]] >= 0)
                    rows[unknown[vertex[a]]].emplace_back(unknown[vertex[b]],
                                                          dot(gradient[a], gradient[b]) / scale);
    }

    // A corner's number has a bit for each axis.
    void add_cube(Place low)
    {
        auto vertex = [&](int corner) {
            return point_at({low[0] + corner / 4, low[1] + corner / 2 % 2, low[2] + corner % 2},
                            size);
        };
        auto lowest = [&](int mask, int bits) {
            int best = bits;
            for (int corner = 0; corner < 8; corner++)
                if ((corner & mask) == bits && key[vertex(corner)] < key[vertex(best)])
                    best = corner;
            return best;
        };
        const int apex = lowest(0, 0);
        for (int axis : {1, 2, 4}) {
            const int first = lowest(axis, ~apex & axis), opposite = first ^ 7 ^ axis;
            for (int other : {1, 2, 4})
                if (other != axis)
                    add_tetrahedron(
                        {vertex(apex), vertex(first), vertex(opposite), vertex(first ^ other)});
        }
    }
};

} // namespace

Matrix five_point(int64_t rows)
{
    const auto side = int32_t(std::lround(std::sqrt(double(rows))));
    return stencil_matrix({1, side, side},
                          [](Place, Place step) { return is_along_axis(step) && step[0] == 0; });
}

Matrix seven_point(int64_t rows)
{
    const int32_t side = cube_side(rows);
    return stencil_matrix({side, side, side},
                          [](Place, Place step) { return is_along_axis(step); });
}

Matrix twenty_seven_point(int64_t rows)
{
    const int32_t side = cube_side(rows);
    return stencil_matrix({side, side, side}, [](Place, Place) { return 1; });
}

Matrix anisotropic(int64_t rows)
{
    const int32_t side = cube_side(rows);
    return stencil_matrix({side, side, side}, [](Place, Place step) {
        return is_along_axis(step) * (step[0] != 0 ? 100 : 1);
    });
}

Matrix convection(int64_t rows)
{
    const int32_t side = cube_side(rows);
    Matrix matrix = stencil_matrix({side, side, side}, [&](Place place, Place step) {
        const Vector flow = {5, 20.0 * place[2] / side - 10, 10 - 20.0 * place[1] / side};
        const double inflow = -dot(flow, {double(step[0]), double(step[1]), double(step[2])});
        return is_along_axis(step) * (1 + std::max(inflow, 0.0));
    });
    matrix.symmetric = false;
    return matrix;
}

Matrix tetrahedra(int64_t rows)
{
    const int32_t side = cube_side(rows), cubes = side + 1;
    Mesh mesh(side);
    for (int32_t cube = 0; cube < cubes * cubes * cubes; cube++)
        mesh.add_cube(place_of(cube, {cubes, cubes, cubes}));
    Matrix matrix;
    for (Entries &entries : mesh.rows)
        add_row(matrix, entries);
    return permuted(matrix, reverse_cuthill_mckee(adjacency_of(matrix)));
}

Matrix lower_triangle_of(const Matrix &matrix)
{
    Matrix lower;
    for (int32_t row = 0; row < matrix.rows(); row++) {
        matrix.for_each(row, [&](int32_t column, double value) {
            if (column <= row)
                lower.add(column, value);
        });
        lower.pattern.end_row();
    }
    return lower;
}

Matrix permuted(const Matrix &matrix, const Nodes &order)
{
    const Nodes position = positions(order);
    Matrix result;
    result.symmetric = matrix.symmetric;
    Entries entries;
    for (int32_t row : order) {
        entries.clear();
        matrix.for_each(row, [&](int32_t column, double value) {
            entries.emplace_back(position[column], value);
        });
        add_row(result, entries);
    }
    return result;
}

Dag adjacency_of(const Matrix &matrix)
{
    Dag graph;
    for (int32_t row = 0; row < matrix.rows(); row++) {
        for (int32_t column : matrix.pattern.row(row))
            if (column != row)
                graph.after.push_back(column);
        graph.end_row();
    }
    return graph;
}

} // namespace bench
