// A case whose graph spans the ranks: the data of each contender, and the check of it.
#ifndef BENCH_RANK_CASE_H
#define BENCH_RANK_CASE_H

#include "level_exchange.h"

#include <optional>

namespace bench {

template <class Body> class RankCase {
public:
    /// @p whole works on all of @p dag, and @p share on this rank's rows.
    RankCase(Harness &harness, const std::string &name, const Dag &dag, const Partition &partition,
             const Body &whole, const Body &share)
        : serial_body(whole), peer_body(share), comparison(harness, name, dag.nodes()),
          harness_(harness), dag_(dag), partition_(partition), our_body_(share),
          serial_answers_(serial_body, dag),
          peer_answers_(peer_body, serial_answers_, partition.own, partition.slots())
    {
        peer_body.use(partition.rows);
        // All are wiped before a turn, so only the contender that took it can be correct.
        comparison.check(
            [this] {
                serial_answers_.spoil();
                peer_answers_.spoil();
                if (our_answers_)
                    our_answers_->spoil();
            },
            [this] {
                return (our_answers_ && our_answers_->correct()) || peer_answers_.correct() ||
                       serial_answers_.correct();
            });
    }

    /// Enter @p graph, carrying @p words values per node. Returns the note for the table.
    std::string add_ours(OurGraph graph, int32_t words)
    {
        graph_.emplace(std::move(graph));
        graph_->lend_slots(our_body_);
        our_answers_.emplace(our_body_, serial_answers_, partition_.own,
                             tdw_graph_slot_count(graph_->get()));
        require(tdw_graph_carry(graph_->get(), our_body_.value, words * int64_t(sizeof(uint64_t))));
        return graph_->enter(harness_, comparison, our_body_);
    }

    std::string add_ours(int32_t words = 1)
    {
        return add_ours(OurGraph(harness_.runtime(), partition_.input(dag_)), words);
    }

    void add_level_exchange(int32_t words = 1)
    {
        comparison.peer("mpi/levels", caller_team,
                        [this, peer = LevelExchange(dag_, partition_, words)]() mutable {
                            peer.run(peer_body);
                        });
    }

    /// Each rank runs the whole graph by itself.
    void add_serial()
    {
        comparison.peer("serial", caller_team, [this] { run_serial(serial_body, dag_.nodes()); });
    }

    Body serial_body;
    Body peer_body; ///< Reads through the partition's slots.
    Comparison comparison;

private:
    Harness &harness_;
    const Dag &dag_;
    const Partition &partition_;
    Body our_body_;
    Answers<Body> serial_answers_, peer_answers_;
    std::optional<Answers<Body>> our_answers_;
    std::optional<OurGraph> graph_;
};

/// Solve on @p dag's pattern, against the level-by-level peer.
void compare_solves(Harness &harness, const std::string &name, const Dag &dag, Owners owners);

} // namespace bench

#endif
