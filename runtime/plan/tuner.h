/* Choosing how each run of a graph goes, and when to plan, from what earlier runs measured.
 *
 * A rank that waits for no other starts with the serial loop, which costs nothing to set up, while
 * an idle worker plans. Each new plan gets a short trial, and the fastest is kept. Those that lost
 * are tried again ever more rarely.
 *
 * On a connected rank a run's time depends on the others. It has a plan from the start, takes new
 * ones untried, and judges interleaving by the time in bodies.
 *
 * One thread at a time uses a tuner. Its planner may be stepped by another meanwhile. */
#ifndef TDW_PLAN_TUNER_H
#define TDW_PLAN_TUNER_H

#include "plan/planner.h"

/* The plans that a tuner holds. */
typedef enum tdw_candidate {
    TDW_SERIAL,
    TDW_SINGLES,
    TDW_CLUSTERS,
    TDW_OTHER_CLUSTERS,
    TDW_INTERLEAVED,
    TDW_CANDIDATES
} tdw_candidate;

typedef struct tdw_timed_plan {
    tdw_plan *plan;
    double ns;          /* of a run, or zero before its first trial */
    int32_t trial_runs; /* so far, in a trial that is under way */
    double trial_ns;
    int64_t due, interval; /* its next trial, and the wait before that, in runs */
} tdw_timed_plan;

typedef struct tdw_tuner {
    tdw_problem problem; /* with the cost that the latest clusters were planned for */
    int64_t expected_runs;
    bool fixed, may_gather;
    bool checks; /* it will be, once the plan that the user asked for has met the serial loop */

    tdw_timed_plan held[TDW_CANDIDATES];
    tdw_candidate current;
    int64_t most_bytes;
    bool has_grown; /* since those were last checked */
    int64_t runs;
    double node_ns;
    int64_t slow_until; /* the run up to which the latest slow one counts as recent */
    bool was_raised;    /* by such runs */
    bool was_uneven;
    bool wants_profile, has_tried_interleaving;
    float *measured_weights;

    tdw_planner *planner;
    tdw_plan *interleaving; /* what the planner works on, if that is its job */
    bool planner_has_delivered;
    double spent_ns; /* in runs since planning last started, which pays for more */
    double price;    /* that it takes, in times the cost of planning */
} tdw_tuner;

/* How one run goes. */
typedef struct tdw_choice {
    tdw_plan *plan;
    bool measured;  /* time every cluster */
    bool probes;    /* a serial run should report its pace to tdw_tuner_escape() */
    bool gathers;   /* single nodes go in batches, as they become ready */
    double node_ns; /* expected, or zero */
    float *profile; /* if not NULL, write each node's time here. The run frees it, if it fails. */
} tdw_choice;

typedef struct tdw_measurement {
    double run_ns; /* zero if the run shared its workers with others, or changed its plan */
    double node_ns;
    double longest_ns, longest_load; /* of its slowest batch of several nodes */
} tdw_measurement;

/* Give a graph its first plan. The problem's cost is ignored. `graphs` were created with this one,
 * and are taken to run together. Free the tuner whatever this returns. */
tdw_status tdw_tuner_start(tdw_tuner *tuner, const tdw_problem *problem, const tdw_graph_spec *spec,
                           int32_t graphs);
void tdw_tuner_free(tdw_tuner *tuner);

/* Plan now, for this cost or else the measured one, and plan no more. The cost may be a wrong
 * guess, so light nodes go back to the serial loop if that proves faster. No planner may be at
 * work. */
tdw_status tdw_tuner_fix(tdw_tuner *tuner, double node_ns);

/* The user relies on the order of such a plan, so keep it in any case. Gathered nodes have no
 * order, so they are planned again. */
tdw_status tdw_tuner_keep_order(tdw_tuner *tuner);

/* Likewise keep one way of running, whatever it costs. The serial one may not be possible. */
tdw_status tdw_tuner_force(tdw_tuner *tuner, tdw_way way, bool interleaved, double node_ns);

/* `runs` can go on at once, this one included. */
tdw_choice tdw_tuner_choose(tdw_tuner *tuner, int32_t runs);

/* Learn from a run that finished, and take over its profile. */
void tdw_tuner_record(tdw_tuner *tuner, tdw_choice *choice, const tdw_measurement *measurement);

/* A serial run has found its nodes to take `node_ns`, having lost `lost_ns` to such nodes, and has
 * `left` to go. Return a plan to finish it with, or NULL. */
tdw_plan *tdw_tuner_escape(tdw_tuner *tuner, double node_ns, double lost_ns, int32_t left);

/* The plan of single nodes, for a run that the caller drives. */
tdw_status tdw_tuner_singles(tdw_tuner *tuner, tdw_plan **plan);

/* Whether the planner's next steps are worth some of a busy worker's time. */
bool tdw_tuner_can_afford_planning(const tdw_tuner *tuner);

/* Take the outcome of one of its steps. */
void tdw_tuner_collect(tdw_tuner *tuner, tdw_plan *plan, bool finished);

static inline const tdw_plan *tdw_tuner_plan(const tdw_tuner *tuner)
{
    return tuner->held[tuner->current].plan;
}

bool tdw_tuner_settled(const tdw_tuner *tuner);
int64_t tdw_tuner_bytes(const tdw_tuner *tuner);

#endif
