// A graph dealt out to the ranks, and a rank's share as hand-written MPI code would number it.
#ifndef BENCH_PARTITION_H
#define BENCH_PARTITION_H

#include "our_graph.h"

#include <array>

namespace bench {

/// The rank of each node. Every rank computes all of them.
using Owners = Nodes;

template <class Rule> Owners owners_by(const Dag &dag, Rule rule)
{
    Owners owner;
    for (int64_t node = 0; node < dag.nodes(); node++)
        owner.push_back(int32_t(rule(node)));
    return owner;
}

Owners in_blocks(const Dag &dag, int ranks);
Owners cyclic(const Dag &dag, int ranks);
Owners scattered(const Dag &dag, int ranks);

struct Partition {
    Partition(const Dag &dag, Owners owners, int rank);

    /// This rank's rows for Tideway. They have default ids if the ranks own blocks.
    GraphInput input(const Dag &dag) const;

    /// This rank's rows of @p whole.
    Coefficients share_of(const Dag &dag, const Coefficients &whole) const;

    /// The level, receiving rank and slot of each value that this rank sends, in that order.
    std::vector<std::array<int32_t, 3>> sends(const Dag &dag) const;

    int32_t slots() const { return own.count() + ghosts.count(); }
    int owner_of_ghost(int32_t slot) const { return owner[ghosts[slot - own.count()]]; }

    Owners owner;
    Nodes level;  ///< Of every node.
    Nodes own;    ///< In increasing order. They have the first slots.
    Nodes ghosts; ///< By level, owner and number, so that each message lands in place.
    Dag rows;     ///< The slots of the predecessors of each of own.
};

} // namespace bench

#endif
