// A case whose graph spans the ranks: the data of each contender, and the check of it.
#ifndef BENCH_RANK_CASE_H
#define BENCH_RANK_CASE_H

#include "level_exchange.h"

#include <optional>

namespace bench {

template <class Body> class RankCase {
public:
    /// @p whole works on all of @p dag, and @p share on this rank's rows. A call is so many @p
    /// runs.
    RankCase(Harness &harness, const std::string &name, const Dag &dag, const Partition &partition,
             const Body &whole, const Body &share, int runs = 1)
        : serial_body(whole), peer_body(share),
          comparison(harness, name, double(dag.nodes()) * runs), harness_(harness), dag_(dag),
          partition_(partition), runs_(runs), our_body_(share), serial_answers_(serial_body, dag),
          peer_answers_(peer_body, serial_answers_, partition.own, partition.slots())
    {
        peer_body.use(partition.rows);
        // All are wiped before a turn, so only the contender that took it can be correct.
        comparison.check(
            [this] {
                stood_by_ = false;
                serial_answers_.spoil();
                peer_answers_.spoil();
                if (our_answers_)
                    our_answers_->spoil();
            },
            [this] {
                return stood_by_ || (our_answers_ && our_answers_->correct()) ||
                       peer_answers_.correct() || serial_answers_.correct();
            });
    }

    /// Enter @p graph, carrying @p words values per node. Returns the note for the table.
    std::string add_ours(OurGraph graph, int32_t words)
    {
        graph_.emplace(std::move(graph));
        our_answers_.emplace(our_body_, serial_answers_, partition_.own,
                             tdw_graph_slot_count(graph_->get()));
        graph_->connect(our_body_, words);
        if (runs_ == 1)
            return graph_->enter(harness_, comparison, our_body_);
        auto run_chain = [this, set = create_run_set(harness_.runtime())] {
            graph_->run_chain(set.get(), our_body_, runs_);
        };
        comparison.ours(run_chain);
        return graph_->settle(harness_, run_chain);
    }

    std::string add_ours(int32_t words = 1)
    {
        return add_ours(OurGraph(harness_.runtime(), partition_.input(dag_)), words);
    }

    /// Enter the whole life of a graph, whose runs are not chained.
    void add_fresh(const tdw_graph_spec &spec)
    {
        our_answers_.emplace(our_body_, serial_answers_, partition_.own, partition_.slots());
        comparison.ours([this, spec] { run_fresh(harness_, spec, our_body_, runs_); });
        comparison.tidy(release_freed_memory);
    }

    void add_level_exchange(int32_t words = 1)
    {
        comparison.peer(
            "mpi/levels", caller_team,
            repeat(runs_, [this, peer = LevelExchange(dag_, partition_, words)]() mutable {
                peer.run(peer_body);
            }));
    }

    void add_serial() { comparison.peer("serial", caller_team, serial_runs()); }
    void add_baseline() { comparison.baseline(serial_runs()); }

    Body serial_body;
    Body peer_body; ///< Reads through the partition's slots.
    Comparison comparison;

private:
    // Rank 0 runs the whole graph, and has the memory's bandwidth to itself.
    auto serial_runs()
    {
        return repeat(runs_, [this] {
            stood_by_ = harness_.rank > 0;
            if (!stood_by_)
                run_serial(serial_body, dag_.nodes());
        });
    }

    Harness &harness_;
    const Dag &dag_;
    const Partition &partition_;
    int runs_;
    bool stood_by_ = false;
    Body our_body_;
    Answers<Body> serial_answers_, peer_answers_;
    std::optional<Answers<Body>> our_answers_;
    std::optional<OurGraph> graph_;
};

/// The generated patterns of D2, D4 and F4. Call @p measure for those that @p wants accepts.
void for_each_large_solve(const Harness &harness,
                          const std::function<bool(const std::string &)> &wants,
                          const std::function<void(const std::string &, const Dag &)> &measure);

/// A chain of solves on @p dag's pattern, against the level-by-level peer.
void compare_solves(Harness &harness, const std::string &name, const Dag &dag, Owners owners);

} // namespace bench

#endif
