/* The events that a simulation has yet to handle, earliest first. */
#ifndef TESTS_SCALING_AGENDA_H
#define TESTS_SCALING_AGENDA_H

#include "base/common.h"
#include "base/error.h"

enum event_kind { TASK_ENDS, WORKER_IS_FREE, IDLE_WORKER_LOOKS, HELPER_LOOKS, NOTICE_LANDS };

struct event {
    double time;
    enum event_kind kind;
    int32_t rank;
    int32_t actor;     /* a worker, or the rank that sent a notice */
    int32_t run;       /* of a notice, by the order of starting */
    int32_t item;      /* a task, or a notice's first range of exports */
    bool shares_frame; /* with an earlier notice, which pays the overhead */
};

struct agenda {
    struct event *events; /* a binary heap, to release with tdw_free() */
    int64_t count, capacity;
};

tdw_status agenda_add(struct agenda *agenda, struct event event);

/* The agenda must not be empty. */
struct event agenda_take(struct agenda *agenda);

#endif
