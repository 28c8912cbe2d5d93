/* A discrete-event simulation of one run of all the ranks' plans. */
#ifndef TESTS_SCALING_SIMULATION_H
#define TESTS_SCALING_SIMULATION_H

#include "scaling/part.h"

/* The costs of the modelled machine. Memory bandwidth and the network's are unlimited. */
enum {
    CLUSTER_NS = 60,
    HAND_OFF_NS = 200, /* until another worker sees a ready cluster, and again if it is stolen */
    LATENCY_NS = 2000,
    OVERHEAD_NS = 500 /* of a notice, to its sender and to its receiver */
};

struct outcome {
    int64_t nodes, nodes_run; /* these differ if the plans deadlock */
    int64_t clusters, notices;
    int32_t neighbours; /* the most of any rank */
    double planning_ns; /* likewise, and measured */
    double work_ns, run_ns;
    double graph_span_ns, plan_span_ns; /* critical paths, with the latency between ranks */
};

tdw_status simulate(const struct workload *workload, struct outcome *outcome);

#endif
