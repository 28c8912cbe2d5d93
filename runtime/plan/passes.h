/* The parts of the planner. Each is a list of passes over the positions of the nodes, and each pass
 * is called for one slice after another. */
#ifndef TDW_PLAN_PASSES_H
#define TDW_PLAN_PASSES_H

#include "plan/layout.h"

/* All nodes in a topological order, cut into groups. Any clusters that are acyclic and each lie
 * within one group are also acyclic together with any such clusters on the other ranks. */
typedef struct tdw_groups {
    int32_t count;
    bool independent; /* no edge joins two groups */
    const int32_t *order;
    int32_t *first; /* per group, and one more */
} tdw_groups;

/* What a method gives. An edge stays inside a cluster or leads to a later round. */
typedef struct tdw_clusters {
    int32_t count, capacity;
    bool abandoned; /* the method needed more than the capacity, or does not suit the graph */
    int32_t *of_node;
    int32_t *round;
    int16_t *home; /* NULL, unless the method has chosen them */
} tdw_clusters;

enum { TDW_ROOT = TDW_AXES };

/* A node's coordinates, and then the number of the last root that it descends from. */
typedef int16_t tdw_point __attribute__((vector_size(4 * sizeof(int16_t))));

typedef struct tdw_axes {
    int32_t stride[TDW_AXES];   /* in the numbering. The first is zero if there are only two. */
    tdw_point *point, last;     /* per node, or NULL if the graph has no axes; and their highest */
    int32_t roots, *root_stage; /* of the nodes with no predecessor here */

    /* Each root starts a full box of like nodes of one stage, with neighbours only at faces. */
    bool are_boxes;
    int32_t rank_stride[TDW_AXES]; /* if so: from this rank's number to a neighbour's, or 0 */
} tdw_axes;

typedef struct tdw_planning {
    tdw_problem problem;
    tdw_dag dag;
    tdw_groups groups;
    tdw_clusters clusters;
    float smallest, largest; /* the loads that the method in hand aims between */
    tdw_axes axes;
    tdw_plan *original; /* to interleave */
    tdw_plan *plan;     /* being built */

    void *state;                     /* of the part in hand, */
    void (*free_state)(void *state); /* and how to free it */
} tdw_planning;

typedef tdw_status tdw_pass(tdw_planning *work, int32_t from, int32_t to);

/* Each list ends with NULL. */
extern tdw_pass *const tdw_locating_passes[];   /* the axes, if there are any */
extern tdw_pass *const tdw_blocking_passes[];   /* groups that no edge enters or leaves */
extern tdw_pass *const tdw_grouping_passes[];   /* after those, groups for a connected rank */
extern tdw_pass *const tdw_slicing_passes[];    /* clusters that cut each group in its order */
extern tdw_pass *const tdw_brick_passes[];      /* clusters that cut along the axes */
extern tdw_pass *const tdw_growing_passes[];    /* rounds of one cluster per worker */
extern tdw_pass *const tdw_levelling_passes[];  /* clusters that cut each level evenly */
extern tdw_pass *const tdw_assembling_passes[]; /* the plan for the clusters, with its time */
extern tdw_pass *const tdw_interleaving_passes[];

/* How far a typical node's longest edge within `limit` reaches in the numbering, or 0. */
int32_t tdw_typical_reach(const tdw_dag *dag, int32_t limit);

void tdw_axes_free(tdw_axes *axes);

enum { TDW_MOST_BLOCKS = 255 };

static inline float tdw_weight_of(const tdw_planning *work, int32_t node)
{
    return work->problem.weights ? work->problem.weights[node] : 1;
}

/* The group that holds a position. */
static inline int32_t tdw_group_at(const tdw_groups *groups, int32_t position)
{
    int32_t group = 0;
    for (int32_t span = groups->count; span > 1; span -= span / 2)
        group += groups->first[group + span / 2] <= position ? span / 2 : 0;
    return group;
}

/* Point `name` at the state of the part in hand, which the first slice of its first pass makes. */
#define TDW_START_STATE(name, work, from, free_function)                                           \
    do {                                                                                           \
        if ((from) == 0) {                                                                         \
            TRY(TDW_NEW(name, 1));                                                                 \
            (work)->state = (name);                                                                \
            (work)->free_state = (free_function);                                                  \
        }                                                                                          \
        (name) = (work)->state;                                                                    \
    } while (0)

#endif
