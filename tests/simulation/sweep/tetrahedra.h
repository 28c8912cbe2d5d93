/* The sweep of a mesh of tetrahedra on METIS parts. Each direction has a pattern.
 *
 * Rank 0 holds the whole mesh, and the others read its memory, which a simulation allows. */
#ifndef SIMULATION_TETRAHEDRA_H
#define SIMULATION_TETRAHEDRA_H

#include "simulation/sweep/sweep.h"

enum { CELL_FACES = 4 };

enum rule { B_LEVEL, DFDS, RULES };

/* A cell in one direction. */
struct tetrahedron_node {
    uint32_t priority[RULES]; /* highest first */
    uint8_t outflow;          /* a bit for each face that has an edge to the neighbour */
};

/* Cells are numbered part by part. */
struct tetrahedra {
    int32_t cells;
    int32_t *first, *part;            /* per part, and per cell */
    int32_t (*neighbour)[CELL_FACES]; /* or -1 */
    struct tetrahedron_node *nodes;   /* per direction and cell */
};

/* Collective. Read a Gmsh file, or else make a box of 6 side^3 cells. */
bool tetrahedra_make_rows(const char *path, int32_t side, struct tetrahedra *mesh,
                          struct sweep *sweep);

/* On rank 0, once no rank reads it. */
void tetrahedra_free(struct tetrahedra *mesh);

#endif
