/* The events that a simulation has yet to handle, earliest first. */
#ifndef TESTS_SCALING_AGENDA_H
#define TESTS_SCALING_AGENDA_H

#include "base/common.h"
#include "base/error.h"

enum event_kind { CLUSTER_ENDS, WORKER_IS_FREE, CLUSTER_IS_HANDED_OVER, NOTICE_LANDS, THIEF_LOOKS };

struct event {
    double time;
    enum event_kind kind;
    int32_t rank, cluster;
    int32_t actor; /* a worker, or the rank that sent a notice */
};

struct agenda {
    struct event *events; /* a binary heap, to release with tdw_free() */
    size_t count, capacity;
};

tdw_status agenda_add(struct agenda *agenda, struct event event);

/* The agenda must not be empty. */
struct event agenda_take(struct agenda *agenda);

#endif
