/* The command line of ./dev simulate. */
#ifndef SIMULATION_SETTINGS_H
#define SIMULATION_SETTINGS_H

#include "simulation/sweep/search.h"

struct settings {
    struct workload grid; /* whose directions and node_ns hold for a mesh too */
    const char *mesh;
    int32_t box, bytes, sweeps;
    tdw_graph_spec choices;

    /* A peer's settings, or zeros to search for them. */
    struct cuts cuts;
    struct pacing pacing;

    bool plans, skips_hand, json;
};

bool settings_parse(struct settings *settings, int argc, char **argv);

#endif
