/* A k-d tree that needs no memory of its own: it is an order of the points. */
#ifndef SWEEP_POINT_TREE_H
#define SWEEP_POINT_TREE_H

#include "sweep/mesh.h"

void point_tree_arrange(struct point *points, int64_t count);

typedef bool point_visitor(void *context, const struct point *point);

/* Visit the arranged points that are in a box, until a visit fails. */
bool point_tree_visit(const struct point *points, int64_t count, const struct box *box,
                      point_visitor *visit, void *context);

#endif
