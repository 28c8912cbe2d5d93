/* A strict reader of Gmsh's formats 2.2 and 4.1, ASCII and binary. */
#ifndef SWEEP_GMSH_H
#define SWEEP_GMSH_H

#include "common/scanner.h"
#include "sweep/mesh.h"

/* Read the tetrahedra and finish the mesh. Points, lines and surfaces are skipped. Memory follows
 * what the file holds, not what it claims. */
bool gmsh_read(struct scanner *scanner, struct mesh *mesh);

#endif
