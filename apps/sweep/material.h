/* Materials, and which one each element of a mesh is made of. */
#ifndef SWEEP_MATERIAL_H
#define SWEEP_MATERIAL_H

#include "sweep/mesh.h"

struct material {
    /* "all", or a physical group's number or name, perhaps after "number=" or "name=". */
    char tag[GROUP_NAME_BYTES];
    double total, scattering, source;
};

/* Parse TAG:SIGMA_T,SIGMA_S,SOURCE. */
bool material_parse(const char *text, struct material *material);

/* Write each element's index into `materials`. "all" serves what no other tag covers. */
bool materials_assign(const struct mesh *mesh, const struct material *materials, int32_t count,
                      int32_t *material_of);

#endif
