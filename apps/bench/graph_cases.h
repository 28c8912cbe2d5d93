// The ten graphs that most targets on one rank share, and lists of peers for them.
#ifndef BENCH_GRAPH_CASES_H
#define BENCH_GRAPH_CASES_H

#include "graph_peers.h"
#include "our_graph.h"
#include "shapes.h"

namespace bench {

inline const NamedShape graph_cases[] = {{"grid2d", grid2d},
                                         {"grid3d", grid3d},
                                         {"random", random_layers},
                                         {"chain", chain},
                                         {"independent", independent},
                                         {"tree", tree},
                                         {"solve", grid3d},
                                         {"mesh-rcm", mesh_in_rcm_order},
                                         {"mesh-morton", mesh_in_morton_order},
                                         {"shuffled", shuffled_grid}};

/// Whether a graph has the parallelism for nodes of 50 ns to gain from threads.
inline bool suits_light_nodes(const NamedShape &graph)
{
    return graph.name != "chain" && graph.name != "shuffled";
}

struct GraphPeer {
    std::string name;
    const Team *team = nullptr;
    GraphBuilder *build = nullptr; // Null if this build lacks the peer.
};
using GraphPeers = std::vector<GraphPeer>;

#ifdef HAVE_TASKFLOW
inline const GraphPeer taskflow_peer = {"taskflow", &taskflow_team, build_taskflow};
#else
inline const GraphPeer taskflow_peer = {"taskflow"};
#endif

inline bool wants_any(const Harness &harness, const std::string &name,
                      const std::vector<std::string> &parts)
{
    return harness.wants_case(name) ||
           std::any_of(parts.begin(), parts.end(),
                       [&](const std::string &part) { return harness.wants_case(name + part); });
}

/// Call measure(name, dag, tiny body) for each graph that is wanted whole, or in one of its parts.
template <class Measure>
void for_each_graph(Harness &harness, int64_t nodes, const std::vector<std::string> &parts,
                    Measure measure, const std::string &prefix = "")
{
    for (const NamedShape &graph : graph_cases) {
        if (!wants_any(harness, prefix + graph.name, parts))
            continue;
        const Dag dag = graph.shape(harness.size(nodes));
        if (graph.name == "solve")
            measure(prefix + graph.name, dag, SolveBody(laplacian(dag)));
        else
            measure(prefix + graph.name, dag, SumBody());
    }
}

/// Call add(peer) for each peer that is installed and wanted.
template <class Add> void for_each_peer(Comparison &comparison, const GraphPeers &peers, Add add)
{
    for (const GraphPeer &peer : peers) {
        if (!peer.build)
            comparison.missing(peer.name);
        else if (comparison.wants(peer.name))
            add(peer);
    }
}

} // namespace bench

#endif
