/* What a worker remembers of the loops that it has started. Nothing here needs threads or a clock.
 *
 * Timing a loop's first iterations takes longer than a light loop has to spare, so a loop that has
 * taken a steady time is expected to take it again. A surprise costs one run, after which the loop
 * is treated as unknown for as long as the surprise lasted. */
#ifndef TDW_LOOP_HISTORY_H
#define TDW_LOOP_HISTORY_H

#include "base/common.h"

enum {
    TDW_HISTORY_BITS = 6,
    TDW_SHARE_NS = 400,     /* the least work that is worth handing to a worker */
    TDW_SURPRISE_NS = 30000 /* more than an interrupt takes */
};

typedef struct tdw_loop_history {
    uint64_t site;
    int64_t work_ns;    /* of the last run, on all workers */
    int64_t caution_ns; /* work that must pass before that is relied on */
    int64_t tick;       /* the coarse clock at that run */
    int32_t untimed;    /* runs on the caller alone until the next is timed */
} tdw_loop_history;

static inline size_t tdw_history_index(uint64_t site)
{
    return (size_t)(site * 0x9e3779b97f4a7c15U >> (64 - TDW_HISTORY_BITS));
}

/* Note a run, which stands for `runs` of them if it is a sample. */
static inline void tdw_history_note(tdw_loop_history *history, uint64_t site, int64_t work_ns,
                                    int64_t runs)
{
    if (history->site != site)
        *history = (tdw_loop_history){site, work_ns, work_ns + TDW_SURPRISE_NS, 0, 0};
    const int64_t least = TDW_MIN(history->work_ns, work_ns);
    const int64_t most = TDW_MAX(history->work_ns, work_ns);
    history->caution_ns = TDW_MAX(history->caution_ns - TDW_MAX(work_ns, 1), 0);
    if (most > 4 * least + TDW_SURPRISE_NS)
        history->caution_ns = TDW_MAX(history->caution_ns, most * runs);
    history->work_ns = work_ns;
}

static inline bool tdw_history_is_steady(const tdw_loop_history *history, uint64_t site)
{
    return history->site == site && history->caution_ns == 0;
}

/* How many workers the last run could have kept busy, if each needs `share_ns`. */
static inline int32_t tdw_history_team(const tdw_loop_history *history, uint64_t site,
                                       int64_t share_ns, int32_t workers)
{
    if (history->site != site || history->work_ns < 2 * share_ns)
        return 1;
    return history->work_ns >= workers * share_ns ? workers
                                                  : (int32_t)(history->work_ns / share_ns);
}

/* The iterations, of `count`, that take between half of `ns` and all of it. A power of two rarely
 * changes from run to run. */
static inline uint32_t tdw_history_span(const tdw_loop_history *history, uint64_t site,
                                        uint32_t count, int64_t ns)
{
    if (!tdw_history_is_steady(history, site))
        return 1;
    const uint64_t span =
        (uint64_t)count * (uint64_t)ns / (uint64_t)TDW_MAX(history->work_ns, ns / 2);
    return UINT32_C(1) << TDW_MIN(63 - __builtin_clzll(span | 1), 31);
}

#endif
