// The command line of tideway-bench.
#ifndef BENCH_OPTIONS_H
#define BENCH_OPTIONS_H

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace bench {

/// A failure that every rank meets at the same point, so that one of them reports it.
struct SharedError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// Shell patterns, of which a name must match one. Without any, every name matches.
struct Filter {
    std::vector<std::string> patterns;

    /// Ignores letter case. "grid2d" also matches "grid2d/50ns".
    bool matches(const std::string &name) const;
};

struct Options {
    Filter targets, cases, peers;
    std::vector<std::string> matrices;
    int32_t size = 0; ///< Zero leaves each case its own.
    int32_t seed = 0; ///< Zero gives the listed shapes and sizes.
    int32_t rounds = 9;
    bool smoke = false, json = false;
};

/// Returns what is wrong, or nothing. Call it before MPI starts: it answers --help, and exits.
std::string parse_options(int argc, char **argv, Options &options);

} // namespace bench

#endif
