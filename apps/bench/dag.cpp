// Transposing, renumbering and levelling graphs.
#include "dag.h"

#include <algorithm>
#include <numeric>

namespace bench {
namespace {

// A counting sort of the (row, entry) pairs that for_each_pair gives to its argument.
template <class Pairs> Dag collect_rows(int32_t rows, Pairs for_each_pair)
{
    Dag dag;
    dag.row_start = Nodes(rows + 1);
    for_each_pair([&](int32_t row, int32_t) { dag.row_start[row + 1]++; });
    std::partial_sum(dag.row_start.begin(), dag.row_start.end(), dag.row_start.begin());
    dag.after = Nodes(dag.row_start.back());
    Nodes next = dag.row_start;
    for_each_pair([&](int32_t row, int32_t entry) { dag.after[next[row]++] = entry; });
    return dag;
}

} // namespace

Nodes first_nodes(int32_t count)
{
    Nodes nodes(count);
    std::iota(nodes.begin(), nodes.end(), 0);
    return nodes;
}

Dag transposed(const Dag &dag)
{
    return collect_rows(dag.nodes(), [&](auto add) {
        for (int32_t node = 0; node < dag.nodes(); node++)
            for (int32_t predecessor : dag.row(node))
                add(predecessor, node);
    });
}

Dag grouped_by(const Nodes &keys)
{
    const int32_t rows = keys.empty() ? 0 : *std::max_element(keys.begin(), keys.end()) + 1;
    return collect_rows(rows, [&](auto add) {
        for (int32_t node = 0; node < keys.count(); node++)
            add(keys[node], node);
    });
}

Nodes positions(const Nodes &order)
{
    Nodes position(order.count());
    for (int32_t k = 0; k < order.count(); k++)
        position[order[k]] = k;
    return position;
}

Dag renumbered(const Dag &dag, const Nodes &order)
{
    const Nodes number = positions(order);
    Dag result;
    for (int32_t node : order) {
        for (int32_t predecessor : dag.row(node))
            result.after.push_back(number[predecessor]);
        std::sort(result.after.begin() + result.row_start.back(), result.after.end());
        result.end_row();
    }
    return result;
}

Nodes node_levels(const Dag &dag)
{
    Nodes level(dag.nodes());
    for (int32_t node = 0; node < dag.nodes(); node++)
        for (int32_t predecessor : dag.row(node))
            level[node] = std::max(level[node], level[predecessor] + 1);
    return level;
}

} // namespace bench
