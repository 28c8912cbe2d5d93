/* The faces of a mesh that have no neighbour: which are mirrors, and whether they are really on the
 * outside. */
#ifndef SWEEP_BOUNDARY_H
#define SWEEP_BOUNDARY_H

#include "sweep/mesh.h"

/* For a tolerance that the user did not give. */
#define MESHERS_TOLERANCE (-1.0)

/* Make the boundary faces that lie within `tolerance` of a plane reflect. Under MESHERS_TOLERANCE,
 * fail if others lie so near that they may have been meant to. */
bool boundary_reflect(struct mesh *mesh, int plane, double tolerance);

/* Fail if a boundary face has another cell against it, as where volumes were never joined. */
bool boundary_check_joined(const struct mesh *mesh);

#endif
