/* The scalar flux on the whole mesh: at points, and as files. */
#ifndef SWEEP_RESULTS_H
#define SWEEP_RESULTS_H

#include "common/output.h"
#include "sweep/mesh.h"

struct field {
    const struct mesh *mesh;
    const double *flux; /* At the four points of each element, or NULL before the solve. */
};

struct probe {
    double point[3], flux;
};

/* Set the probe's flux, or fail if it is outside the mesh. The flux jumps between cells, so on a
 * face, edge or vertex this is the mean over the cells that meet there. */
bool probe_field(const struct field *field, struct probe *probe);

/* The cells whose mean flux is below zero. */
struct negative_cells {
    int64_t count, worst_tag;
    struct probe worst; /* The lowest one's centre and mean. */
};

struct negative_cells find_negative_cells(const struct field *field);

/* The writer of a struct field that a name's extension asks for, or NULL. */
output_writer *field_writer(const char *path);

#endif
