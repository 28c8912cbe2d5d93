// What every target works with: the options, Tideway's runtime and the report.
#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#include "options.h"
#include "report.h"

#include <memory>
#include <tideway.h>

namespace bench {

/// Throw with the library's message unless @p status is TDW_OK.
inline void require(tdw_status status)
{
    if (status != TDW_OK)
        throw std::runtime_error(tdw_last_error());
}

/// Whether @p condition holds on every rank. Collective.
bool on_all_ranks(bool condition);

/// Whether an exception is leaving while other ranks may know nothing of it. A collective call
/// would then hang, so destructors skip theirs.
bool unwinding_alone();

struct RuntimeDeleter {
    void operator()(tdw_runtime *runtime) const;
};
using Runtime = std::unique_ptr<tdw_runtime, RuntimeDeleter>;

/// A runtime over all ranks, with default settings unless others are given.
Runtime create_runtime(int32_t threads = 0, tdw_transport transport = TDW_TRANSPORT_DEFAULT);

class Harness {
public:
    explicit Harness(const Options &chosen);

    tdw_runtime *runtime() const { return runtime_.get(); }
    bool wants_case(const std::string &name) const { return options.cases.matches(name); }

    /// The size of a case that --size and --seed may change.
    int64_t size(int64_t usual) const;

    /// The size of a case that is named after it. Only --smoke changes that.
    int64_t fixed_size(int64_t usual) const;

private:
    Runtime runtime_;

public:
    const Options options;
    const int rank, ranks;
    tdw_runtime_info placement{};
    Report report;
};

} // namespace bench

#endif
