/* Which rank each element of a mesh goes to, and in what order. */
#ifndef SWEEP_PARTITION_H
#define SWEEP_PARTITION_H

#include "sweep/mesh.h"

/* List the elements by part in element_of[], near ones together, and count them in sizes[]. */
bool partition_mesh(const struct mesh *mesh, int32_t parts, int32_t *element_of, int32_t *sizes);

#endif
