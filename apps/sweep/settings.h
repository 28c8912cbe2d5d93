/* tideway-sweep's command line. */
#ifndef SWEEP_SETTINGS_H
#define SWEEP_SETTINGS_H

#include "sweep/solver.h"

#define PROGRAM_NAME "tideway-sweep"

struct settings {
    const char *mesh, *output;
    int32_t box, threads, most_iterations;
    double tolerance, reflect_tolerance;
    bool gmres, json;
    struct problem problem;
    struct list materials, probes; /* Of struct material and struct probe. */
};

/* The settings need settings_free() even if this fails. */
bool settings_parse(int argc, char **argv, struct settings *settings);

void settings_free(struct settings *settings);

#endif
