// Reading the command line.
#include "options.h"

#include <algorithm>
#include <cmath>
#include <fnmatch.h>
#include <getopt.h>
#include <sstream>

namespace bench {

const char *const usage =
    R"(Usage: [mpirun -np 2] tideway-bench [OPTION...] [MATRIX.mtx...]

Time Tideway beside its peers, check every result, and compare the ratios with the targets.
One process measures the targets for threads. Several ranks measure the targets for ranks.
Each MATRIX.mtx is one more case of D2, D4 and W.

  --target ID   only these targets, such as G1 or 'G*'
  --case NAME   only these cases, such as grid2d or '*/50ns'
  --peer NAME   only these peers, such as 'tbb*', or none to time Tideway alone
  --size N      nodes or iterations, for cases whose name does not fix them
  --rounds N    turns that each contender takes (default 9)
  --smoke       tiny inputs and one turn: checks the results, but the times mean nothing
  --json        one JSON object per case and peer, instead of the table
  --help        this text

The first three take shell patterns, and may be repeated or hold a list with commas.
)";

bool Filter::matches(const std::string &name) const
{
    return patterns.empty() ||
           std::any_of(patterns.begin(), patterns.end(), [&](const std::string &pattern) {
               return fnmatch(pattern.c_str(), name.c_str(), FNM_LEADING_DIR | FNM_CASEFOLD) == 0;
           });
}

namespace {

void add_patterns(Filter &filter, const char *list)
{
    std::istringstream stream(list);
    for (std::string pattern; std::getline(stream, pattern, ',');)
        filter.patterns.push_back(pattern);
}

int parse_count(const std::string &option, const char *text, int least, int most)
{
    char *end = nullptr;
    double count = std::strtod(text, &end);
    if (*end != '\0' || !(count >= least && count <= most) || count != std::floor(count))
        throw SharedError(option + " takes a whole number from " + std::to_string(least) + " to " +
                          std::to_string(most) + ", not '" + text + "'");
    return int(count);
}

} // namespace

Options parse_options(int argc, char **argv)
{
    static const option known[] = {{"target", required_argument, nullptr, 't'},
                                   {"case", required_argument, nullptr, 'c'},
                                   {"peer", required_argument, nullptr, 'p'},
                                   {"size", required_argument, nullptr, 'n'},
                                   {"rounds", required_argument, nullptr, 'r'},
                                   {"smoke", no_argument, nullptr, 's'},
                                   {"json", no_argument, nullptr, 'j'},
                                   {"help", no_argument, nullptr, 'h'},
                                   {}};
    Options options;
    for (int key = 0; (key = getopt_long(argc, argv, ":h", known, nullptr)) != -1;) {
        switch (key) {
        case 't':
            add_patterns(options.targets, optarg);
            break;
        case 'c':
            add_patterns(options.cases, optarg);
            break;
        case 'p':
            add_patterns(options.peers, optarg);
            break;
        case 'n':
            options.size = parse_count("--size", optarg, 100, 100000000);
            break;
        case 'r':
            options.rounds = parse_count("--rounds", optarg, 1, 100000);
            break;
        case 's':
            options.smoke = true;
            break;
        case 'j':
            options.json = true;
            break;
        case 'h':
            options.help = true;
            break;
        case ':':
            throw SharedError(std::string(argv[optind - 1]) + " needs a value: see --help");
        default:
            throw SharedError(std::string("unknown option ") + argv[optind - 1] + ": see --help");
        }
    }
    options.matrices.assign(argv + optind, argv + argc);
    return options;
}

} // namespace bench
