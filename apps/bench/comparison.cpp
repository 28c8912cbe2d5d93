// The method of timing: warm-ups, alternating turns and medians.
#include "comparison.h"

#include <algorithm>

namespace bench {
namespace {

constexpr double sample_seconds = 0.002; // Long enough to hide the clock and a barrier.
constexpr double warm_seconds = 0.005;   // Wakes the threads and refills the caches.
constexpr double turn_seconds = 0.02;
constexpr double slow_seconds = 0.1; // Calls this long need no warm caches, and get fewer turns.
constexpr double very_slow_seconds = 0.5; // Calls this long need no warm-up at all.

} // namespace

double median(std::vector<double> values)
{
    std::sort(values.begin(), values.end());
    return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

void require_correct(bool correct, const std::string &name, const std::string &contender)
{
    if (!on_all_ranks(correct))
        throw SharedError(name + ": the result of " + contender + " differs from the serial one");
}

Comparison::Comparison(Harness &harness, std::string name, double units) : harness_(harness)
{
    result_.name = std::move(name);
    result_.units = units;
}

void Comparison::missing(const std::string &peer)
{
    if (wants(peer))
        result_.missing.push_back(peer);
}

void Comparison::check(Call spoil, std::function<bool()> is_correct)
{
    spoil_ = std::move(spoil);
    is_correct_ = std::move(is_correct);
}

// Every rank gets the same time, and so takes the same decisions.
double Comparison::sample(Contender &contender) const
{
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    contender.repeat(contender.calls_per_sample);
    double seconds = MPI_Wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    tidy_();
    return seconds;
}

// Returns the time of a first call that is long enough to count as a sample, or else zero.
double Comparison::calibrate(Contender &contender) const
{
    contender.calls_per_sample = 1;
    const double first = sample(contender);
    if (first > slow_seconds || harness_.options.smoke)
        return first > very_slow_seconds ? first : 0;
    // Two long samples in a row, as a single one may be a thread waking up.
    for (int long_samples = 0; long_samples < 2;) {
        if (sample(contender) >= sample_seconds) {
            long_samples++;
        } else {
            long_samples = 0;
            contender.calls_per_sample *= 2;
        }
    }
    return 0;
}

void Comparison::take_turn(Contender &contender) const
{
    Turn turn(contender.team);
    std::vector<double> &times = contender.seconds_per_call;
    prepare_();
    spoil_();
    double spent = 0;
    if (times.empty())
        spent = calibrate(contender);
    else if (times.back() < slow_seconds)
        for (double warmed = 0; warmed < warm_seconds;)
            warmed += sample(contender);
    if (spent > 0)
        times.push_back(spent);

    while (spent < (harness_.options.smoke ? 1e-9 : turn_seconds)) {
        const double before = left_out_ ? *left_out_ : 0, seconds = sample(contender);
        const double counted = seconds - (left_out_ ? *left_out_ - before : 0);
        times.push_back(counted / double(contender.calls_per_sample));
        spent += seconds;
    }

    require_correct(is_correct_(), result_.name, contender.name);
}

// A slow contender takes every third turn. A slow peer that is far from the fastest cannot change
// the ratio, so its first turn is enough.
bool Comparison::sits_out(const Contender &contender, int round) const
{
    if (round == 0 || median(contender.seconds_per_call) < slow_seconds)
        return false;
    auto far_ahead = [&](const Contender &other) {
        return other.is_peer() &&
               2 * median(other.seconds_per_call) < median(contender.seconds_per_call);
    };
    return round % 3 != 0 ||
           (contender.is_peer() && std::any_of(contenders_.begin(), contenders_.end(), far_ahead));
}

Result Comparison::time()
{
    int rounds = harness_.options.smoke ? 1 : harness_.options.rounds;
    for (int round = 0; round < rounds; round++)
        for (Contender &contender : contenders_)
            if (!sits_out(contender, round))
                take_turn(contender);

    Result result = result_;
    for (const Contender &contender : contenders_) {
        double nanoseconds = 1e9 * median(contender.seconds_per_call) / result.units;
        if (contender.is_baseline)
            result.serial = nanoseconds;
        else if (contender.team)
            result.peers.push_back({contender.name, nanoseconds});
        else
            result.ours = nanoseconds;
    }
    return result;
}

void Comparison::measure(const std::string &note)
{
    Result result = time();
    result.note = note;
    harness_.report.add(result);
}

} // namespace bench
