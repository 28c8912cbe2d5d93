/* The scalar flux on the whole mesh, as files. */
#ifndef SWEEP_WRITERS_H
#define SWEEP_WRITERS_H

#include "common/output.h"
#include "sweep/mesh.h"

struct field {
    const struct mesh *mesh;
    int32_t box;             /* If not zero, the side of the box that stands in for the mesh. */
    const double *mean_flux; /* By element. */
};

/* The writer of a struct field that a name's extension asks for, or NULL. */
output_writer *field_writer(const char *path);

#endif
