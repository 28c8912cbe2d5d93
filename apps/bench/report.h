// Printing results as they come, as a table or as JSON, and judging them against their targets.
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include "targets.h"

#include <string>

namespace bench {

struct PeerResult {
    std::string name;
    double cost;
};

/// One case's costs, each per unit of work.
struct Result {
    std::string name;
    double units = 1;
    double ours = 0;
    std::vector<PeerResult> peers;
    std::vector<std::string> missing;
    std::string note;
    double serial = 0; ///< The serial loop, where it is timed but is not a peer.
};

class Report {
public:
    /// Only one rank @p prints.
    Report(bool json, bool prints) : json_(json), prints_(prints) {}

    /// A line of context. With JSON it goes to standard error.
    void remark(const std::string &line) const;

    /// The results that follow belong to @p target.
    void begin(const Target &target) { tallies_.push_back({&target}); }

    void add(Result result);

    /// Print each target's lowest ratio and geometric mean.
    void summarise() const;

    bool empty() const;

private:
    struct Tally {
        const Target *target;
        int cases = 0, misses = 0;
        std::vector<double> ratios{};
    };

    void print_json(const Result &result) const;
    void print_row(const Result &result);

    bool json_, prints_;
    std::vector<Tally> tallies_;
};

} // namespace bench

#endif
