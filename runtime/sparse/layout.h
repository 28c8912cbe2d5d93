/* Choosing the order of the rows in each tile, and writing its segments. */
#ifndef TDW_SPARSE_LAYOUT_H
#define TDW_SPARSE_LAYOUT_H

#include "sparse/segment.h"
#include "sparse/tiling.h"

/* Set `side` and `is_scaled` first. It reorders the tiling's rows, and leaves the values zero. */
tdw_status tdw_sparse_lay_out(const struct structure *structure, struct tiling *tiling,
                              size_t scalar_bytes, struct triangle *triangle);
void tdw_sparse_free_triangle(struct triangle *triangle);
int64_t tdw_sparse_triangle_bytes(const struct triangle *triangle);

#endif
