// B: the C++ header and the Fortran module, against the same work in C.
#include "languages.h"

#include "our_graph.h"
#include "shapes.h"

#include <tideway.hpp>

namespace bench {
namespace {

// Two graphs could settle on different plans, so both get the one for this cost of a node.
constexpr double seconds_per_node = 5e-9;

// One system, with a graph that counts from a given base.
class Problem {
public:
    Problem(const tideway::Runtime &runtime, const Dag &dag, const Coefficients &system,
            Array<double> &x, int32_t base)
        : runtime_(runtime),
          graph_(planned_graph(runtime, dag, base)), arrays_{runtime.get(),
                                                             graph_.get(),
                                                             dag.nodes(),
                                                             dag.after.count(),
                                                             graph_.row_start(),
                                                             graph_.slots(),
                                                             system.entry.data(),
                                                             system.diagonal.data(),
                                                             system.right_side.data(),
                                                             x.data()}
    {
    }

    void run(language_work *work) { require(tdw_status(work(&arrays_))); }

    void solve() const
    {
        tideway::parallel_for(graph_, [p = arrays_](int row) {
            double sum = p.right_side[row];
            for (int edge = p.row_start[row]; edge < p.row_start[row + 1]; edge++)
                sum -= p.entry[edge] * p.x[p.slot[edge]];
            p.x[row] = sum / p.diagonal[row];
        });
    }

    void scale() const
    {
        const language_problem &p = arrays_;
        tideway::parallel_for(runtime_, p.rows, [&](int64_t row) {
            p.x[row] = p.right_side[row] * p.diagonal[row] + 1;
        });
    }

    void sum() const
    {
        const language_problem &p = arrays_;
        tideway::parallel_reduce(
            runtime_, p.rows,
            [&](int64_t row, double &sum) { sum += p.right_side[row] * p.diagonal[row]; }, *p.x);
    }

private:
    static tideway::Graph planned_graph(const tideway::Runtime &runtime, Dag dag, int32_t base)
    {
        for (Nodes *indices : {&dag.row_start, &dag.after})
            for (int32_t &index : *indices)
                index += base;
        tdw_graph_spec spec{};
        spec.base = base;
        tideway::Graph graph(runtime, dag.row_start, dag.after, spec);
        graph.plan(seconds_per_node);
        return graph;
    }

    tideway::Runtime runtime_;
    tideway::Graph graph_;
    language_problem arrays_;
};

struct Work {
    std::string name;
    Shape *shape;
    language_work *in_c;
    void (Problem::*in_cpp)() const;
    language_work *in_fortran;
};

#ifdef HAVE_MPIFC
#define IF_FORTRAN(work) work
#else
#define IF_FORTRAN(work) nullptr
#endif

const Work works[] = {
    {"solve-grid3d", grid3d, solve_in_c, &Problem::solve, IF_FORTRAN(solve_in_fortran)},
    {"solve-random", random_layers, solve_in_c, &Problem::solve, IF_FORTRAN(solve_in_fortran)},
    {"loop", chain, scale_in_c, &Problem::scale, IF_FORTRAN(scale_in_fortran)},
    {"reduce", chain, sum_in_c, &Problem::sum, IF_FORTRAN(sum_in_fortran)}};

void compare_with_c(Harness &harness, const Work &work, bool is_fortran)
{
    const std::string name = (is_fortran ? "fortran/" : "c++/") + work.name;
    if (!harness.wants_case(name) || (is_fortran && !work.in_fortran))
        return;
    const tideway::Runtime runtime;
    const Dag dag = work.shape(harness.size(1000000));
    const Coefficients system = laplacian(dag);
    Array<double> x(dag.nodes());
    Problem c(runtime, dag, system, x, 0), other(runtime, dag, system, x, is_fortran);
    c.run(work.in_c);
    const Array<double> expected = x;

    Comparison comparison(harness, name, dag.nodes());
    comparison.check([&] { std::fill(x.begin(), x.end(), 0); },
                     [&] { return agree(expected, x.data()); });
    comparison.ours([&] { is_fortran ? other.run(work.in_fortran) : (c.*work.in_cpp)(); });
    comparison.peer("c", tideway_team, [&] { c.run(work.in_c); });
    comparison.measure();
}

} // namespace

void measure_languages(Harness &harness)
{
    for (bool is_fortran : {false, true})
        for (const Work &work : works)
            compare_with_c(harness, work, is_fortran);
}

} // namespace bench
