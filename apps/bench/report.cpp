// The table and the JSON lines.
#include "report.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <jansson.h>
#include <tideway.h>

extern "C" {
#include "common/report.h"
}

namespace bench {
namespace {

const char *verdict(bool met)
{
    return met ? "met" : "MISSED";
}

double geometric_mean(const std::vector<double> &ratios)
{
    double logarithms = 0;
    for (double ratio : ratios)
        logarithms += std::log(ratio);
    return std::exp(logarithms / double(ratios.size()));
}

// The slower peers, the missing ones and the serial loop, wrapped under their row.
void print_other_peers(const Result &result)
{
    int column = 0;
    auto indent = [&] {
        if (column > 76)
            std::putchar('\n');
        if (column == 0 || column > 76)
            column = std::printf("     ");
    };
    for (size_t k = 1; k < result.peers.size(); k++) {
        indent();
        column += std::printf(" %s %.2f;", result.peers[k].name.c_str(), result.peers[k].cost);
    }
    for (const std::string &peer : result.missing) {
        indent();
        column += std::printf(" %s missing;", peer.c_str());
    }
    if (result.serial > 0) {
        indent();
        column += std::printf(" (serial %.2f)", result.serial);
    }
    if (column)
        std::putchar('\n');
}

} // namespace

void Report::remark(const std::string &line) const
{
    if (prints_)
        std::fprintf(json_ ? stderr : stdout, "%s\n", line.c_str());
}

void Report::print_json(const Result &result) const
{
    const Target &target = *tallies_.back().target;
    const std::string unit = target.unit;
    auto print_line = [&](const char *peer, json_t *cost) {
        json_t *line = json_pack(
            "{ss so ss? sf so}", "target", target.id, "case", json_from_name(result.name.c_str()),
            "peer", peer, ("ours_" + unit).c_str(), result.ours, ("peer_" + unit).c_str(), cost);
        if (result.serial > 0)
            json_object_set_new(line, "serial_ns", json_real(result.serial));
        json_dumpf(line, stdout, JSON_COMPACT | JSON_REAL_PRECISION(6));
        json_decref(line);
        std::putchar('\n');
    };
    for (const PeerResult &peer : result.peers)
        print_line(peer.name.c_str(), json_real(peer.cost));
    if (result.peers.empty())
        print_line(nullptr, json_null());

    const std::string prefix = std::string(target.id) + " " + result.name + ": ";
    for (const std::string &peer : result.missing)
        remark(prefix + peer + " is missing");
    if (!result.note.empty())
        remark(prefix + result.note);
}

void Report::print_row(const Result &result)
{
    Tally &tally = tallies_.back();
    const Target &target = *tally.target;
    if (tally.cases == 1)
        std::printf("\n%s  %s\n  %-28s %11s %11s  %-20s %7s  floor %g\n", target.id, target.title,
                    "case", "tideway", "best peer", "", "ratio", target.floor);
    std::printf("  %-28s %11.2f", result.name.c_str(), result.ours);
    if (!result.peers.empty()) {
        const PeerResult &best = result.peers.front();
        bool met = result.ours <= best.cost / target.floor + target.fixed_cost / result.units;
        tally.misses += !met;
        tally.ratios.push_back(best.cost / result.ours);
        std::printf(" %11.2f  %-20s %7.2f  %-6s", best.cost, best.name.c_str(), tally.ratios.back(),
                    verdict(met));
    }
    std::printf("  %s\n", result.note.c_str());
    print_other_peers(result);
}

void Report::add(Result result)
{
    tallies_.back().cases++;
    if (!prints_)
        return;
    std::sort(result.peers.begin(), result.peers.end(),
              [](const PeerResult &a, const PeerResult &b) { return a.cost < b.cost; });
    if (json_)
        print_json(result);
    else
        print_row(result);
    std::fflush(stdout);
}

void Report::summarise() const
{
    const char *heading = "\nTarget  cases   lowest  floor             mean  wanted\n";
    for (const Tally &tally : tallies_) {
        if (tally.ratios.empty())
            continue;
        const Target &target = *tally.target;
        double mean = geometric_mean(tally.ratios);
        std::printf("%s%-6s %6zu %8.2f %6g %-6s %9.2f", heading, target.id, tally.ratios.size(),
                    *std::min_element(tally.ratios.begin(), tally.ratios.end()), target.floor,
                    verdict(tally.misses == 0), mean);
        if (target.mean > 0)
            std::printf(" %7g %s", target.mean, verdict(mean >= target.mean));
        std::putchar('\n');
        heading = "";
    }
}

bool Report::empty() const
{
    return std::all_of(tallies_.begin(), tallies_.end(),
                       [](const Tally &tally) { return tally.cases == 0; });
}

} // namespace bench
