/* The middle point of a stretch splits it, along each axis in turn. */
#include "sweep/point_tree.h"

#include <stdlib.h>

/* Each stretch is at most half of the one that it came from, and leaves one sibling waiting. */
enum { MOST_WAITING = 64 };

struct stretch {
    int64_t first, count;
    int axis;
};

static int64_t middle_of(struct stretch stretch)
{
    return stretch.first + stretch.count / 2;
}

static struct stretch below(struct stretch stretch)
{
    return (struct stretch){stretch.first, stretch.count / 2, (stretch.axis + 1) % 3};
}

static struct stretch above(struct stretch stretch)
{
    return (struct stretch){middle_of(stretch) + 1, (stretch.count - 1) / 2,
                            (stretch.axis + 1) % 3};
}

static int compare_along(const void *left, const void *right, void *axis)
{
    double a = ((const struct point *)left)->place[*(int *)axis];
    double b = ((const struct point *)right)->place[*(int *)axis];
    return (a > b) - (a < b);
}

void point_tree_arrange(struct point *points, int64_t count)
{
    struct stretch waiting[MOST_WAITING] = {{.count = count}};
    for (int size = 1; size > 0;) {
        struct stretch stretch = waiting[--size];
        if (stretch.count < 2)
            continue;
        qsort_r(points + stretch.first, (size_t)stretch.count, sizeof *points, compare_along,
                &stretch.axis);
        waiting[size++] = below(stretch);
        waiting[size++] = above(stretch);
    }
}

static bool is_in(const struct box *box, const double place[3])
{
    for (int axis = 0; axis < 3; axis++)
        CHECK(box->low[axis] <= place[axis] && place[axis] <= box->high[axis]);
    return true;
}

bool point_tree_visit(const struct point *points, int64_t count, const struct box *box,
                      point_visitor *visit, void *context)
{
    struct stretch waiting[MOST_WAITING];
    waiting[0] = (struct stretch){.count = count};
    for (int size = 1; size > 0;) {
        struct stretch stretch = waiting[--size];
        if (stretch.count == 0)
            continue;
        const struct point *middle = &points[middle_of(stretch)];
        CHECK(!is_in(box, middle->place) || visit(context, middle));
        if (box->low[stretch.axis] <= middle->place[stretch.axis])
            waiting[size++] = below(stretch);
        if (box->high[stretch.axis] >= middle->place[stretch.axis])
            waiting[size++] = above(stretch);
    }
    return true;
}
