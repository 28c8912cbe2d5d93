// R7: reductions of a few values over ranks, as between hosts.
#include "numeric.h"

namespace bench {
namespace {

constexpr int64_t few = 8;

// Reduce `length` values, each from a few elements of its own.
template <class Work>
void compare(Harness &harness, tdw_runtime *runtime, const char *name, size_t length)
{
    if (!harness.wants_case(name))
        return;
    const auto x = whole_numbers<double>(few * int64_t(length));
    std::vector<double> results(length), mine(length), expected(length);
    std::vector<Work> works(length);
    std::vector<tdw_input> parts(length);
    for (size_t k = 0; k < length; k++) {
        static_cast<Arrays &>(works[k]) = {few, &x[k * few], x.data(), nullptr};
        parts[k].count = few;
        parts[k].x = works[k].x;
        parts[k].y = std::is_same_v<Work, Dot> ? x.data() : nullptr;
        expected[k] = fold(works[k], 0, few, Work::identity) *
                      (Work::operation == TDW_OP_SUM ? harness.ranks : 1);
    }
    tdw_input whole{};
    whole.count = few;
    whole.parts = parts.data();
    tdw_monoid monoid{};
    monoid.operation = Work::operation;
    monoid.type = TDW_TYPE_DOUBLE;
    monoid.length = length > 1 ? int64_t(length) : 0;

    Comparison comparison(harness, name, 1);
    comparison.check([&] { results.assign(length, -1); }, [&] { return results == expected; });
    comparison.ours([&] {
        require(tdw_reduce(runtime, TDW_SCOPE_RANKS, length > 1 ? &whole : parts.data(), &monoid,
                           nullptr, results.data()));
    });
    comparison.peer("mpi/iallreduce", caller_team, [&] {
        for (size_t k = 0; k < length; k++)
            mine[k] = fold(works[k], 0, works[k].count, Work::identity);
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Iallreduce(mine.data(), results.data(), int(length), MPI_DOUBLE,
                       Work::operation == TDW_OP_SUM ? MPI_SUM : MPI_MIN, MPI_COMM_WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    });
    comparison.measure();
}

} // namespace

void measure_one_allreduce(Harness &harness)
{
    const Runtime runtime = create_runtime(0, TDW_TRANSPORT_MESSAGE);
    compare<Sum>(harness, runtime.get(), "sum", 1);
    compare<Min>(harness, runtime.get(), "min", 1);
    compare<Dot>(harness, runtime.get(), "dot", 1);
    compare<Dot>(harness, runtime.get(), "three-dots", 3);
}

} // namespace bench
