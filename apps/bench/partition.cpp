// Dealing nodes to ranks.
#include "partition.h"

#include "draws.h"

#include <tuple>
#include <utility>

namespace bench {

Owners in_blocks(const Dag &dag, int ranks)
{
    return owners_by(dag, [&](int64_t node) { return node * ranks / dag.nodes(); });
}

Owners cyclic(const Dag &dag, int ranks)
{
    return owners_by(dag, [&](int64_t node) { return node % ranks; });
}

Owners scattered(const Dag &dag, int ranks)
{
    std::mt19937 random = seeded_generator();
    return owners_by(dag, [&](int64_t) { return random() % unsigned(ranks); });
}

Partition::Partition(const Dag &dag, Owners owners, int rank)
    : owner(std::move(owners)), level(node_levels(dag))
{
    Nodes slot(dag.nodes(), -1);
    for (int32_t node = 0; node < dag.nodes(); node++) {
        if (owner[node] == rank) {
            slot[node] = own.count();
            own.push_back(node);
        }
    }
    for (int32_t node : own)
        for (int32_t predecessor : dag.row(node))
            if (owner[predecessor] != rank && std::exchange(slot[predecessor], 0) < 0)
                ghosts.push_back(predecessor);
    std::sort(ghosts.begin(), ghosts.end(), [&](int32_t a, int32_t b) {
        return std::tie(level[a], owner[a], a) < std::tie(level[b], owner[b], b);
    });
    for (int32_t k = 0; k < ghosts.count(); k++)
        slot[ghosts[k]] = own.count() + k;

    for (int32_t node : own) {
        for (int32_t predecessor : dag.row(node))
            rows.after.push_back(slot[predecessor]);
        rows.end_row();
    }
}

GraphInput Partition::input(const Dag &dag) const
{
    GraphInput input(dag, own);
    if (!std::is_sorted(owner.begin(), owner.end()))
        input.ids.assign(own.begin(), own.end());
    return input;
}

std::vector<std::array<int32_t, 3>> Partition::sends(const Dag &dag) const
{
    const Dag successors = transposed(dag);
    std::vector<std::array<int32_t, 3>> needs;
    for (int32_t slot = 0; slot < own.count(); slot++)
        for (int32_t successor : successors.row(own[slot]))
            if (owner[successor] != owner[own[slot]])
                needs.push_back({level[own[slot]], owner[successor], slot});
    std::sort(needs.begin(), needs.end());
    needs.erase(std::unique(needs.begin(), needs.end()), needs.end());
    return needs;
}

Coefficients Partition::share_of(const Dag &dag, const Coefficients &whole) const
{
    Coefficients share;
    for (int32_t node : own) {
        share.entry.insert(share.entry.end(), whole.entry.begin() + dag.row_start[node],
                           whole.entry.begin() + dag.row_start[node + 1]);
        share.diagonal.push_back(whole.diagonal[node]);
        share.right_side.push_back(whole.right_side[node]);
    }
    return share;
}

} // namespace bench
