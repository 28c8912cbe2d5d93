// One case: Tideway and its peers take turns, and each turn's result is checked.
#ifndef BENCH_COMPARISON_H
#define BENCH_COMPARISON_H

#include "harness.h"
#include "team.h"

#include <functional>

namespace bench {

/// Make the compiler assume that all memory is read and written here, so that no call is dropped.
inline void clobber_memory()
{
    asm volatile("" ::: "memory");
}

/// One call of a contender's work.
using Call = std::function<void()>;

double median(std::vector<double> values);

/// Throw unless @p contender's result in the case @p name is @p correct on every rank. Collective.
void require_correct(bool correct, const std::string &name, const std::string &contender);

/// On several ranks, every rank builds the same comparison and a time is that of the slowest.
class Comparison {
public:
    /// Times are divided by @p units: the nodes or iterations in one call, or 1.
    Comparison(Harness &harness, std::string name, double units);

    /// Whether --peer selects this one. Ask before an expensive set-up; peer() asks anyway.
    bool wants(const std::string &peer) const { return harness_.options.peers.matches(peer); }

    template <class Work> void ours(Work work)
    {
        contenders_.insert(contenders_.begin(), {"tideway", nullptr, repeated(std::move(work))});
    }

    template <class Work> void peer(const std::string &name, const Team &team, Work work)
    {
        if (wants(name))
            contenders_.push_back({name, &team, repeated(std::move(work))});
    }

    /// The serial loop where it is not a peer: it is shown, but has no part in the ratio.
    template <class Work> void baseline(Work work)
    {
        if (wants("serial"))
            contenders_.push_back({"serial", &caller_team, repeated(std::move(work)), true});
    }

    /// Report a peer that this build lacks.
    void missing(const std::string &peer);

    /// Around each turn, untimed: @p spoil wipes the result and @p is_correct checks the new one.
    void check(Call spoil, std::function<bool()> is_correct);

    /// After each sample, untimed: @p free_built drops what the calls have built.
    void tidy(Call free_built) { tidy_ = std::move(free_built); }

    /// At the start of each turn, untimed.
    void prepare(Call start) { prepare_ = std::move(start); }

    /// The calls add to @p seconds the time that is not to count. Only on one rank.
    void leave_out(double *seconds) { left_out_ = seconds; }

    /// Take the turns and give the medians. Throws if a result is wrong.
    Result time();

    /// Take the turns and report the medians, with a @p note for the table.
    void measure(const std::string &note = "");

private:
    struct Contender {
        std::string name;
        const Team *team;
        std::function<void(int64_t)> repeat;
        bool is_baseline = false;
        int64_t calls_per_sample = 0;
        std::vector<double> seconds_per_call{};

        bool is_peer() const { return team && !is_baseline; }
    };

    // The loop is instantiated with the work, so that short calls pay for no indirection.
    template <class Work> static std::function<void(int64_t)> repeated(Work work)
    {
        return [work = std::move(work)](int64_t calls) mutable {
            for (int64_t call = 0; call < calls; call++) {
                work();
                clobber_memory();
            }
        };
    }

    double sample(Contender &contender) const;
    double calibrate(Contender &contender) const;
    bool sits_out(const Contender &contender, int round) const;
    void take_turn(Contender &contender) const;

    Harness &harness_;
    Result result_;
    std::vector<Contender> contenders_;
    Call spoil_, tidy_ = [] {}, prepare_ = [] {};
    std::function<bool()> is_correct_;
    double *left_out_ = nullptr;
};

} // namespace bench

#endif
