// Reading the command line.
#include "options.h"

#include "targets.h"

#include <algorithm>
#include <cmath>
#include <fnmatch.h>
#include <sstream>

extern "C" {
#include "common/options.h"
}

namespace bench {
namespace {

const char *const summary =
    "Time Tideway beside its peers, check every result, and compare each ratio with\n"
    "its target. One process measures the targets for threads. Under mpirun -np 2\n"
    "it measures those for ranks.";

bool parse_patterns(const option_spec *option, const char *argument)
{
    std::istringstream stream(argument);
    for (std::string pattern; std::getline(stream, pattern, ',');)
        static_cast<Filter *>(option->target)->patterns.push_back(pattern);
    return *argument || failure("expected a name");
}

bool parse_path(const option_spec *option, const char *argument)
{
    static_cast<std::vector<std::string> *>(option->target)->emplace_back(argument);
    return true;
}

// Also takes the form 1e6.
bool parse_size(const option_spec *option, const char *argument)
{
    double size = 0;
    const bool whole =
        read_real_list(argument, 1, &size) && std::abs(size) < 1e18 && size == std::floor(size);
    return parse_integer(option, whole ? std::to_string(int64_t(size)).c_str() : argument);
}

std::string describe_targets()
{
    std::string text = "ID and NAME are shell patterns. Repeat the option, or use commas, for "
                       "several.\n\nTargets:";
    for (const Target &target : targets)
        text += "\n  " + (std::string(target.id) + "   ").substr(0, 4) + target.title;
    return text;
}

} // namespace

bool Filter::matches(const std::string &name) const
{
    return patterns.empty() ||
           std::any_of(patterns.begin(), patterns.end(), [&](const std::string &pattern) {
               return fnmatch(pattern.c_str(), name.c_str(), FNM_LEADING_DIR | FNM_CASEFOLD) == 0;
           });
}

std::string parse_options(int argc, char **argv, Options &options)
{
    const option_spec table[] = {
        {"target", "ID", "only these targets, such as G1 or 'G*'", parse_patterns, &options.targets,
         0, 0},
        {"case", "NAME", "only these cases, such as grid2d or '*/50ns'", parse_patterns,
         &options.cases, 0, 0},
        {"peer", "NAME", "only these peers, such as 'tbb*', or none", parse_patterns,
         &options.peers, 0, 0},
        {"matrix", "FILE", "add a Matrix Market file to the cases of D2, D4 and W", parse_path,
         &options.matrices, 0, 0},
        {"size", "N", "nodes or iterations, unless a case's name fixes them", parse_size,
         &options.size, 100, 100000000},
        {"seed", "N", "draw other sizes, and other shapes of graphs", parse_integer, &options.seed,
         0, INT32_MAX},
        {"rounds", "N", "turns that each contender takes (default: 9)", parse_integer,
         &options.rounds, 1, 100000},
        {"smoke", nullptr, "check the results on tiny inputs; times mean nothing", parse_flag,
         &options.smoke, 0, 0},
        {"json", nullptr, "print one JSON object per case and peer", parse_flag, &options.json, 0,
         0},
        {}};
    const std::string epilogue = describe_targets();
    const command_spec command = {"tideway-bench", nullptr,          nullptr,
                                  summary,         epilogue.c_str(), table};
    return parse_command_line(&command, argc, argv) ? "" : failure_message();
}

} // namespace bench
