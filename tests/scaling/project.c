/* Printing modelled figures for machines that are not to hand. */
#include "scaling/simulation.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 1, DIRECTIONS, CUTS, WORKERS, NODE_NS, ARGUMENTS };
enum { LARGEST_ARGUMENT = 1024, MOST_NODES = 1 << 28 };

static const struct workload usual[] = {
    {128, 1, 1, 16, 3},  {128, 1, 1, 64, 3}, {128, 1, 2, 16, 3},  {256, 1, 4, 1, 3},
    {256, 1, 8, 1, 3},   {256, 1, 16, 1, 3}, {32, 48, 1, 16, 30}, {32, 48, 1, 64, 30},
    {48, 24, 2, 16, 30}, {96, 24, 4, 1, 30}, {96, 24, 8, 1, 30},  {96, 24, 16, 1, 30},
};

static void print_heading(void)
{
    printf("Modelled, not measured, except for the time to plan. A cluster costs %d ns, and a\n"
           "hand-off %d ns. A notice takes %d ns, and costs %d ns at each end. Clusters and\n"
           "notices are means per rank. The bound is the lesser of all workers and work / span.\n\n"
           "grid x directions  ns/node  ranks  workers  clusters  notices  neighbours  "
           "graph span/us  plan span/us  run/us  speed-up  bound  planning/ms\n",
           CLUSTER_NS, HAND_OFF_NS, LATENCY_NS, OVERHEAD_NS);
}

static bool print_row(const struct workload *workload)
{
    struct outcome outcome;
    tdw_status status = simulate(workload, &outcome);
    if (status != TDW_OK || outcome.nodes_run != outcome.nodes) {
        (void)fprintf(stderr, "project: %s\n",
                      status != TDW_OK ? tdw_last_error() : "the plans deadlock");
        return false;
    }
    double ranks = cube(workload->cuts);
    printf("%8d^3 x %-4d %8g %6.0f %8d %9.0f %8.0f %11d %14.1f %13.1f %7.0f %9.1f %6.0f %12.1f\n",
           workload->side, workload->directions, workload->node_ns, ranks, workload->workers,
           (double)outcome.clusters / ranks, (double)outcome.notices / ranks, outcome.neighbours,
           outcome.graph_span_ns / 1e3, outcome.plan_span_ns / 1e3, outcome.run_ns / 1e3,
           outcome.work_ns / outcome.run_ns,
           fmin(ranks * workload->workers, outcome.work_ns / outcome.graph_span_ns),
           outcome.planning_ns / 1e6);
    return fflush(stdout) == 0;
}

static bool read_workload(char **words, struct workload *workload)
{
    int32_t value[ARGUMENTS];
    for (int k = SIDE; k < ARGUMENTS; k++) {
        char *end;
        long number = strtol(words[k], &end, 10);
        if (*end || number < 1 || number > LARGEST_ARGUMENT)
            return false;
        value[k] = (int32_t)number;
    }
    *workload = (struct workload){value[SIDE], value[DIRECTIONS], value[CUTS], value[WORKERS],
                                  value[NODE_NS]};
    return workload->side % workload->cuts == 0 &&
           cube(workload->side) <= MOST_NODES / workload->directions;
}

int main(int count, char **words)
{
    struct workload given = {0};
    if (count > 1 && (count != ARGUMENTS || !read_workload(words, &given))) {
        (void)fprintf(stderr,
                      "Usage: ./dev project [SIDE DIRECTIONS CUTS WORKERS NODE_NS]\n"
                      "Each is a whole number from 1 to %d. There are CUTS^3 ranks, and CUTS\n"
                      "divides SIDE. There are SIDE^3 x DIRECTIONS nodes, and at most %d.\n",
                      LARGEST_ARGUMENT, MOST_NODES);
        return EXIT_FAILURE;
    }
    print_heading();
    bool printed = count == 1 || print_row(&given);
    for (size_t k = 0; count == 1 && printed && k < TDW_COUNT(usual); k++)
        printed = print_row(&usual[k]);
    return printed ? EXIT_SUCCESS : EXIT_FAILURE;
}
