/* Deciding, from the times of earlier runs, when to plan and which way of running to keep.
 *
 * Planning waits until the runs so far would have paid for it. On a rank with no neighbours, each
 * style then challenges the holder for a few timed runs. Such a contest is repeated ever more
 * rarely, and whenever the nodes' cost shifts. With neighbours, a run's time depends on the other
 * ranks, so the predicted best is taken untried, and weaving is judged by the time in bodies. */
#ifndef TDW_PLAN_TUNER_H
#define TDW_PLAN_TUNER_H

#include "base/common.h"

/* Ways to run a graph, in the order that they challenge. */
typedef enum tdw_style {
    TDW_STYLE_NONE,
    TDW_STYLE_SERIAL,    /* one batch */
    TDW_STYLE_EARLY,     /* only a place in the order: where REWOVEN has a turn on a small graph */
    TDW_STYLE_GROWN,     /* clusters */
    TDW_STYLE_LEVELS,    /* clusters */
    TDW_STYLE_SINGLES,   /* nodes, by priority */
    TDW_STYLE_STEALING,  /* nodes, from deques */
    TDW_STYLE_PREDICTED, /* clusters, by whichever method is predicted to be best */
    TDW_STYLE_REWOVEN    /* the holder's batches: woven if they are not, and plain if they are */
} tdw_style;

static inline bool tdw_style_is_planned(tdw_style style)
{
    return style == TDW_STYLE_GROWN || style == TDW_STYLE_LEVELS || style == TDW_STYLE_PREDICTED;
}

typedef struct tdw_tuner {
    /* Given. */
    int32_t nodes, edges, workers;
    bool has_neighbours;
    bool prioritised; /* deques would ignore what the user asked for */
    tdw_style holder;

    tdw_style challenger;
    tdw_style next; /* in the contest; none once it is over */
    int32_t warming;
    double holder_ns;

    /* A trial alternates bouts of the challenger and the holder, and adds up their best runs. */
    int32_t bouts, bout_runs;
    double bout_ns, total_ns[2];

    double node_ns, settled_node_ns;
    bool was_slow;
    double saved_ns;   /* run time since the last contest, which pays for the next */
    double contest_ns; /* what must be saved before a contest is repeated, */
    double shift_ns;   /* or before one follows a shift in cost */
} tdw_tuner;

void tdw_tuner_start(tdw_tuner *tuner);

/* The style to put on trial before the next run, or none. */
tdw_style tdw_tuner_propose(tdw_tuner *tuner);

/* Withdraw the proposal, for which there is no plan. */
void tdw_tuner_withdraw(tdw_tuner *tuner);

typedef enum tdw_verdict {
    TDW_VERDICT_NONE,
    TDW_VERDICT_PROMOTE, /* the challenger becomes the holder */
    TDW_VERDICT_DISMISS
} tdw_verdict;

/* Whether the next run is the challenger's. */
static inline bool tdw_tuner_on_trial(const tdw_tuner *tuner)
{
    return tuner->challenger != TDW_STYLE_NONE && tuner->bouts % 2 == 0;
}

tdw_verdict tdw_tuner_record(tdw_tuner *tuner, double run_ns, double node_ns);

/* Whether the nodes are light enough for weaving to help. */
bool tdw_tuner_may_weave(const tdw_tuner *tuner);

bool tdw_tuner_settled(const tdw_tuner *tuner);

#endif
