/* A discrete-event simulation of all of a job's runs, and the wait for them. */
#ifndef TESTS_SCALING_SIMULATION_H
#define TESTS_SCALING_SIMULATION_H

#include "scaling/job.h"

/* The costs of the modelled machine. Each rank has a host to itself, on which only the first worker
 * may call MPI. Memory bandwidth is unlimited. */
enum {
    TASK_NS = 60,
    HAND_OFF_NS = 200, /* until another worker sees a ready task, and again if it is stolen */
    LATENCY_NS = 2000,
    OVERHEAD_NS = 500, /* of a frame, to its sender and to its receiver */
    EDGE_BYTES = 8
};

/* At 12.5 GB/s, on the sender's link. */
static const double EDGE_NS = EDGE_BYTES / 12.5;

struct outcome {
    int64_t tasks, notices; /* of all ranks */
    double run_ns;
    double planning_ns; /* the job's */
};

/* Plans that deadlock are an error. */
tdw_status simulate(const struct job *job, struct outcome *outcome);

#endif
