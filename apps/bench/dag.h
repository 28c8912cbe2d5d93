// A graph as rows of predecessors, and the plain serial algorithms on it.
#ifndef BENCH_DAG_H
#define BENCH_DAG_H

#include <cstddef>
#include <cstdint>
#include <vector>

namespace bench {

/// A vector that takes the signed indices which nodes have.
template <class T> struct Array : std::vector<T> {
    Array() = default;
    explicit Array(int64_t count, const T &value = T()) : std::vector<T>(size_t(count), value) {}

    T &operator[](int64_t index) { return this->data()[index]; }
    const T &operator[](int64_t index) const { return this->data()[index]; }
    int32_t count() const { return int32_t(this->size()); }
};

using Nodes = Array<int32_t>;

struct Row {
    const int32_t *first, *last;

    const int32_t *begin() const { return first; }
    const int32_t *end() const { return last; }
    int32_t count() const { return int32_t(last - first); }
};

struct Dag {
    Nodes row_start = Nodes(1), after;

    int32_t nodes() const { return row_start.count() - 1; }
    Row row(int32_t node) const
    {
        return {after.data() + row_start[node], after.data() + row_start[node + 1]};
    }

    /// End the row whose predecessors were pushed onto after. Returns its node.
    int32_t end_row()
    {
        row_start.push_back(after.count());
        return nodes() - 1;
    }
};

/// The nodes 0 to count - 1.
Nodes first_nodes(int32_t count);

/// Each row lists the node's successors, in increasing order.
Dag transposed(const Dag &dag);

/// Give node order[k] the number k. Rows come out sorted.
Dag renumbered(const Dag &dag, const Nodes &order);

/// Where each node stands in @p order.
Nodes positions(const Nodes &order);

/// The edges on the longest path to each node, for nodes that are numbered in topological order.
Nodes node_levels(const Dag &dag);

/// Row k lists the nodes whose key is k, in increasing order.
Dag grouped_by(const Nodes &keys);

/// Visit every node after its predecessors, by counting them. @p take(ready) removes a ready node.
template <class Take, class Visit>
void visit_when_ready(const Dag &dag, const Dag &successors, Take take, Visit visit)
{
    Nodes waiting(dag.nodes()), ready;
    for (int32_t node = dag.nodes() - 1; node >= 0; node--)
        if ((waiting[node] = dag.row(node).count()) == 0)
            ready.push_back(node);
    while (!ready.empty()) {
        int32_t node = take(ready);
        visit(node);
        for (int32_t successor : successors.row(node))
            if (--waiting[successor] == 0)
                ready.push_back(successor);
    }
}

inline int32_t take_latest(Nodes &ready)
{
    int32_t node = ready.back();
    ready.pop_back();
    return node;
}

} // namespace bench

#endif
