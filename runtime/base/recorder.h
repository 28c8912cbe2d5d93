/* One thread's account of its time, and its events for a trace. A NULL recorder records nothing. */
#ifndef TDW_BASE_RECORDER_H
#define TDW_BASE_RECORDER_H

#include "base/common.h"

typedef enum tdw_activity {
    TDW_ACTIVITY_BATCH,
    TDW_ACTIVITY_SPAN,
    TDW_ACTIVITY_WORK, /* all that a worker does between two idle times */
    TDW_ACTIVITY_PLAN,
    TDW_ACTIVITY_SEND,
    TDW_ACTIVITY_RECEIVE,
    TDW_ACTIVITY_RUN,
    TDW_ACTIVITY_LOOP
} tdw_activity;

/* Time is charged to an account once, however its activities nest. Bodies also count as busy. */
enum { TDW_ACCOUNT_BODY, TDW_ACCOUNT_BUSY, TDW_ACCOUNT_CALL, TDW_ACCOUNTS };

typedef struct tdw_event {
    int64_t start, end;
    int64_t amount; /* nodes, iterations or bytes */
    uint64_t arrow; /* the same for a send and its receive */
    tdw_activity activity;
} tdw_event;

typedef struct tdw_recorder {
    alignas(TDW_LINE) int64_t ns[TDW_ACCOUNTS];
    int32_t open[TDW_ACCOUNTS];
    tdw_event *events;
    int64_t count, capacity; /* events past the capacity are only counted */
} tdw_recorder;

int64_t tdw_recorder_open(tdw_recorder *recorder, tdw_activity activity);
void tdw_recorder_close(tdw_recorder *recorder, tdw_event event);

/* Start an activity, and return the time to end it with. */
static inline int64_t tdw_record_start(tdw_recorder *recorder, tdw_activity activity)
{
    return __builtin_expect(recorder != NULL, 0) ? tdw_recorder_open(recorder, activity) : 0;
}

/* An activity with no `amount` is timed, but left out of the trace. */
static inline void tdw_record_end(tdw_recorder *recorder, tdw_activity activity, int64_t start,
                                  int64_t amount, uint64_t arrow)
{
    if (__builtin_expect(recorder != NULL, 0))
        tdw_recorder_close(recorder, (tdw_event){start, 0, amount, arrow, activity});
}

#endif
