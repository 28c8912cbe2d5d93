/* A job: every rank's runs, with their plans and what their tasks cost. */
#ifndef TESTS_SCALING_JOB_H
#define TESTS_SCALING_JOB_H

#include "plan/plan.h"
#include "scaling/block.h"

/* A planned graph on one rank, or on all the ranks that have the same. */
struct part {
    struct block block;
    tdw_plan *plan;
    double *body_ns; /* per task and direction */
    double *edges;   /* per range of exports and direction */
};

/* All ranks start the same runs. */
struct job_run {
    int32_t graph;
    int32_t directions; /* that each of its nodes stands for */
};

struct job {
    const struct workload *workload;
    int32_t graphs, run_count;
    struct job_run *runs;
    struct part *parts; /* per rank and graph. Only those that job_part() gives are filled in. */
    double planning_ns; /* measured: the most for any one part */
    double lag[AXES];   /* what a step along each axis counts for, in the order of a rank's runs */

    /* Code that is written by hand has one queue for a rank, and polls after every task. */
    bool by_hand;
    bool reserves_first_worker; /* for notices */
};

/* Fill in a part, whose block has its rank and directions. */
typedef tdw_status part_maker(struct job *job, struct part *part, const void *context);

/* Given a job's workload, list its runs and make its parts. An octant's directions go in at most
 * `sets` runs. Free the job whatever this returns. */
tdw_status job_create(struct job *job, int32_t sets, part_maker *make, const void *context);
void job_free(struct job *job);

struct part *job_part(const struct job *job, int32_t rank, int32_t graph);

/* What a task pays for each stretch of consecutive nodes. */
double job_break_ns(const struct job *job);

#endif
