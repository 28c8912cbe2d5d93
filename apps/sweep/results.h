/* What is read off the first group's flux. All are collective, and the same on any layout. */
#ifndef SWEEP_RESULTS_H
#define SWEEP_RESULTS_H

#include "sweep/solver.h"

/* Particles per second. */
struct balance {
    double source, absorption, leakage;
    double imbalance; /* What is unaccounted for, over the source. */
};

bool measure_balance(struct solver *solver, struct balance *balance);

struct probe {
    double point[3], flux;
};

/* Set the probe's flux, or fail if it is outside the mesh. The flux jumps between cells, so on a
 * face, edge or vertex this is the mean over the cells that meet there. */
bool probe_flux(struct solver *solver, const char *mesh_name, struct probe *probe);

/* The cells whose mean flux is below zero. */
struct negative_cells {
    int64_t count, worst_tag;
    struct probe worst; /* The lowest one's centre and mean. */
};

bool find_negative_cells(const struct solver *solver, struct negative_cells *negative);

/* Give rank 0 the mean over each element. The caller frees it. */
bool gather_mean_flux(struct solver *solver, double **mean_flux);

static inline double vertex_flux(const struct solver *solver, int64_t cell, int vertex)
{
    int32_t groups = solver->data.groups;
    return solver->flux[4 * cell * groups + record_place(groups, 0, vertex)];
}

#endif
