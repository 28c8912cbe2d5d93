// What a node computes. Tideway and every peer inline these same bodies.
#ifndef BENCH_BODIES_H
#define BENCH_BODIES_H

#include "dag.h"
#include "work.h"

namespace bench {

/// The data that every body has. Workers read it all the time, so it has a cache line of its own.
struct alignas(64) Rows {
    const int32_t *row_start = nullptr, *slot = nullptr;
    int32_t seed = 1;
    int32_t width = 1; ///< Values per node.

    /// Every run changes every value, so a node that starts too early reads a wrong one.
    void next_run() { seed = 3 - seed; }

    void use(const Dag &dag)
    {
        row_start = dag.row_start.data();
        slot = dag.after.data();
    }
};

/// The tiny body: it adds up its predecessors' values, modulo 2^64.
struct SumBody : Rows {
    using Value = uint64_t;
    Value *value = nullptr;

    void operator()(int32_t node) const
    {
        auto sum = Value(seed);
        for (int32_t edge = row_start[node]; edge < row_start[node + 1]; edge++)
            sum += value[slot[edge]];
        value[node] = sum;
    }
};

/// The tiny body, and then a fixed time.
struct BusyBody : SumBody {
    int32_t steps;

    explicit BusyBody(double nanoseconds) : steps(steps_lasting(nanoseconds)) {}

    void operator()(int32_t node) const
    {
        SumBody::operator()(node);
        burn(steps);
    }
};

/// The tiny body, and then a time that differs from node to node.
struct UnevenBody : SumBody {
    const int32_t *steps;

    explicit UnevenBody(const Nodes &steps_of_nodes) : steps(steps_of_nodes.data()) {}

    void operator()(int32_t node) const
    {
        SumBody::operator()(node);
        burn(steps[node]);
    }
};

/// The numbers of a lower triangular system, whose pattern is a Dag.
struct Coefficients {
    Array<double> entry, diagonal, right_side;
};

/// Diagonally dominant coefficients: on the 3-D grid, the 7-point Laplacian.
inline Coefficients laplacian(const Dag &dag)
{
    Coefficients system{Array<double>(dag.after.count(), -1), {}, {}};
    for (int32_t node = 0; node < dag.nodes(); node++) {
        system.diagonal.push_back(dag.row(node).count() > 3 ? 2 * dag.row(node).count() : 6);
        system.right_side.push_back(1 + node % 7);
    }
    return system;
}

/// One row of a triangular solve.
struct SolveBody : Rows {
    using Value = double;
    Value *value = nullptr;
    const double *entry, *diagonal, *right_side;

    explicit SolveBody(const Coefficients &system)
        : entry(system.entry.data()), diagonal(system.diagonal.data()),
          right_side(system.right_side.data())
    {
    }

    void operator()(int32_t node) const
    {
        double sum = seed * right_side[node];
        for (int32_t edge = row_start[node]; edge < row_start[node + 1]; edge++)
            sum -= entry[edge] * value[slot[edge]];
        value[node] = sum / diagonal[node];
    }
};

/// Not inlined into its callers, whose own variables would crowd the body out of the registers.
template <class Body>
[[gnu::noinline]] void run_range(const Body &body, int32_t first, int32_t last)
{
    const Body local = body;
    for (int32_t node = first; node < last; node++)
        local(node);
}

/// The plain serial loop, over nodes that are numbered in a topological order.
template <class Body> void run_serial(Body &body, int32_t nodes)
{
    body.next_run();
    run_range(body, 0, nodes);
}

/// A call that does @p work so many @p times.
template <class Work> auto repeat(int times, Work work)
{
    return [times, work = std::move(work)]() mutable {
        for (int time = 0; time < times; time++)
            work();
    };
}

} // namespace bench

#endif
