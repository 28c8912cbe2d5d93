/* What tideway-sweep reports at the end of a run. */
#ifndef SWEEP_SUMMARY_H
#define SWEEP_SUMMARY_H

#include "sweep/iteration.h"
#include "sweep/results.h"
#include "sweep/settings.h"

struct summary {
    const struct settings *settings;
    const struct solver *solver;
    struct convergence convergence;
    struct balance balance;
    struct negative_cells negative;
    double setup_seconds, solve_seconds;
};

/* As text or JSON, whichever the settings ask for. */
bool summary_print(const struct summary *summary);

#endif
