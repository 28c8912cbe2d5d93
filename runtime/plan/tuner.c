/* The tuner's rules. */
#include "plan/tuner.h"

#include <math.h>

enum {
    MOST_BOUTS = 6,
    BOUT_NS = 1000000,
    LONGEST_BOUT = 16,
    WARMING_RUNS = 2,
    PLANNING_NS_PER_ITEM = 20, /* per node or edge, over all candidates */
    PLANNING_NS = 20000,
    HEAVY_NODE_NS = 1000, /* enough to hide the cost of scheduling a node alone */
    WOVEN_NODE_NS = 100,  /* longer ones fill the processor by themselves */
    SMALL_GRAPH = 32768,  /* nodes, whose clusters would be too thin to weave */
    FIRST_REPEAT = 16     /* times the cost of planning */
};

static double planning_ns(const tdw_tuner *tuner)
{
    return PLANNING_NS + ((double)tuner->nodes + tuner->edges) * PLANNING_NS_PER_ITEM;
}

static void open_contest(tdw_tuner *tuner)
{
    tuner->next = tuner->has_neighbours ? TDW_STYLE_PREDICTED
                  : tuner->workers > 1  ? TDW_STYLE_SERIAL
                                        : TDW_STYLE_REWOVEN;
}

void tdw_tuner_start(tdw_tuner *tuner)
{
    tuner->contest_ns = FIRST_REPEAT * planning_ns(tuner);
    open_contest(tuner);
}

static bool cost_has_shifted(const tdw_tuner *tuner)
{
    return tuner->node_ns > 2 * tuner->settled_node_ns ||
           tuner->settled_node_ns > 2 * tuner->node_ns;
}

bool tdw_tuner_may_weave(const tdw_tuner *tuner)
{
    return tuner->node_ns < WOVEN_NODE_NS;
}

static bool could_win(const tdw_tuner *tuner, tdw_style style)
{
    double serial_ns = tuner->node_ns * tuner->nodes;
    if ((style == tuner->holder && !tdw_style_is_planned(style)) ||
        (style == TDW_STYLE_STEALING && tuner->prioritised))
        return false;
    switch (style) {
    case TDW_STYLE_SERIAL:
        /* A light node that is timed alone, or far from its predecessors, seems dearer than it is.
         */
        return serial_ns < tuner->holder_ns * (tuner->node_ns < HEAVY_NODE_NS / 2.0 ? 3 : 1.3);
    case TDW_STYLE_EARLY:
        /* A plan may beat the plain serial order, and still lose to the woven one. */
        return tuner->holder == TDW_STYLE_SERIAL && tuner->nodes <= SMALL_GRAPH &&
               tdw_tuner_may_weave(tuner);
    case TDW_STYLE_SINGLES:
    case TDW_STYLE_STEALING:
        return tuner->node_ns > HEAVY_NODE_NS / 4.0 &&
               tuner->holder_ns * tuner->workers > 1.05 * serial_ns;
    case TDW_STYLE_PREDICTED:
        return tuner->has_neighbours;
    case TDW_STYLE_REWOVEN:
        return tdw_tuner_may_weave(tuner) && tuner->holder != TDW_STYLE_SINGLES &&
               tuner->holder != TDW_STYLE_STEALING;
    default:
        return true;
    }
}

/* The run time that must have passed first. A rank with neighbours has no serial loop to fall back
 * on, so its plan has more to gain. */
static double price(const tdw_tuner *tuner, tdw_style style)
{
    if (style == TDW_STYLE_GROWN || style == TDW_STYLE_LEVELS)
        return planning_ns(tuner);
    return style >= TDW_STYLE_PREDICTED
               ? planning_ns(tuner) * (style == TDW_STYLE_REWOVEN ? 0.5 : 0.25)
               : 0;
}

static void advance(tdw_tuner *tuner)
{
    tuner->next = tuner->next < TDW_STYLE_REWOVEN ? tuner->next + 1 : TDW_STYLE_NONE;
    if (tuner->next == TDW_STYLE_NONE)
        tuner->saved_ns = 0;
}

tdw_style tdw_tuner_propose(tdw_tuner *tuner)
{
    /* A new holder runs a few times first, so that a challenger meets it warm. */
    if (tuner->challenger != TDW_STYLE_NONE || tuner->holder_ns == 0 || tuner->warming > 0)
        return TDW_STYLE_NONE;
    for (; tuner->next != TDW_STYLE_NONE; advance(tuner)) {
        if (!could_win(tuner, tuner->next))
            continue;
        tdw_style style = tuner->next == TDW_STYLE_EARLY ? TDW_STYLE_REWOVEN : tuner->next;
        if (tuner->saved_ns < price(tuner, style))
            break;
        if (style == TDW_STYLE_PREDICTED)
            tuner->settled_node_ns = tuner->node_ns;
        tuner->challenger = style;
        tuner->bouts = tuner->bout_runs = 0;
        tuner->total_ns[0] = tuner->total_ns[1] = 0;
        advance(tuner);
        break;
    }
    return tuner->challenger;
}

void tdw_tuner_withdraw(tdw_tuner *tuner)
{
    tuner->challenger = TDW_STYLE_NONE;
}

/* Noise only ever adds time, so estimates fall at once and rise slowly. */
static double follow(double estimate, double sample)
{
    return estimate > 0 ? fmin(sample, estimate * 1.1) : sample;
}

/* Whether heavy nodes would run one by one beside idle workers. */
static bool is_wasteful(const tdw_tuner *tuner, double node_ns)
{
    return tuner->holder == TDW_STYLE_SERIAL && tuner->workers > 1 && node_ns > HEAVY_NODE_NS / 4.0;
}

/* Shifts are followed ever more rarely, unless that is wasteful. */
static bool follows_shift(const tdw_tuner *tuner)
{
    return cost_has_shifted(tuner) &&
           (is_wasteful(tuner, tuner->node_ns) || tuner->saved_ns > tuner->shift_ns);
}

/* Twice in a row is no longer noise. */
static bool has_slowed(tdw_tuner *tuner, double node_ns)
{
    bool was_slow = tuner->was_slow;
    tuner->was_slow = node_ns > 4 * tuner->node_ns;
    return was_slow && tuner->was_slow;
}

static void record_holder(tdw_tuner *tuner, double run_ns, double node_ns)
{
    tuner->warming -= tuner->warming > 0;
    if (has_slowed(tuner, node_ns) || tuner->holder_ns == 0)
        tuner->holder_ns = tuner->node_ns = 0;
    tuner->holder_ns = follow(tuner->holder_ns, run_ns);
    tuner->node_ns = follow(tuner->node_ns, node_ns);

    if (tuner->next != TDW_STYLE_NONE)
        return;
    if (tuner->settled_node_ns == 0)
        tuner->settled_node_ns = tuner->node_ns;
    if (follows_shift(tuner)) {
        tuner->shift_ns = 2 * tuner->shift_ns + planning_ns(tuner);
    } else if (tuner->saved_ns > tuner->contest_ns) {
        tuner->contest_ns = 4 * tuner->saved_ns;
        /* The same cost would give a rank with neighbours the same plan. */
        if (tuner->has_neighbours) {
            tuner->next = TDW_STYLE_REWOVEN;
            return;
        }
    } else {
        return;
    }
    tuner->settled_node_ns = 0;
    open_contest(tuner);
}

/* A clear difference decides at once, and a narrow one after all the bouts. */
static tdw_verdict judge(tdw_tuner *tuner, double run_ns)
{
    tuner->bout_ns = tuner->bout_runs++ > 0 ? fmin(tuner->bout_ns, run_ns) : run_ns;
    /* A bout's first run also moves the data and wakes the workers, unless it is very long. */
    double wanted = run_ns > 100 * BOUT_NS ? 1 : fmin(2 + BOUT_NS / tuner->bout_ns, LONGEST_BOUT);
    if (tuner->bout_runs < (int32_t)wanted)
        return TDW_VERDICT_NONE;
    tuner->bout_runs = 0;
    tuner->total_ns[tuner->bouts++ % 2] += tuner->bout_ns;
    if (tuner->bouts % 2 == 1 && tuner->bouts > 1)
        return TDW_VERDICT_NONE;
    double ratio = tuner->total_ns[0] / (tuner->bouts > 1 ? tuner->total_ns[1] : tuner->holder_ns);
    double clear = tuner->bouts > 1 ? 1.4 : 2.2;
    if (ratio * clear < 1 || (tuner->bouts == MOST_BOUTS && ratio < 0.98))
        return TDW_VERDICT_PROMOTE;
    return ratio > clear || tuner->bouts == MOST_BOUTS ? TDW_VERDICT_DISMISS : TDW_VERDICT_NONE;
}

tdw_verdict tdw_tuner_record(tdw_tuner *tuner, double run_ns, double node_ns)
{
    run_ns = fmax(run_ns, 1);
    node_ns = fmax(node_ns, 0.25);
    tuner->saved_ns += run_ns;
    if (tuner->has_neighbours)
        run_ns = node_ns * tuner->nodes;
    if (tuner->challenger == TDW_STYLE_NONE) {
        record_holder(tuner, run_ns, node_ns);
        return TDW_VERDICT_NONE;
    }

    /* Only a serial run measures the nodes exactly. */
    bool is_serial = !tdw_tuner_on_trial(tuner) || tuner->challenger == TDW_STYLE_REWOVEN;
    /* A trial on light nodes is long, and says nothing about heavy ones. Start again. */
    if (is_serial && has_slowed(tuner, node_ns) && is_wasteful(tuner, node_ns)) {
        tuner->challenger = TDW_STYLE_NONE;
        tuner->holder_ns = tuner->saved_ns = tuner->settled_node_ns = 0;
        open_contest(tuner);
        return TDW_VERDICT_DISMISS;
    }

    tdw_verdict verdict =
        tuner->challenger == TDW_STYLE_PREDICTED ? TDW_VERDICT_PROMOTE : judge(tuner, run_ns);
    if (verdict == TDW_VERDICT_PROMOTE) {
        if (tuner->challenger != TDW_STYLE_REWOVEN)
            tuner->holder = tuner->challenger;
        tuner->holder_ns = 0;
        tuner->warming = WARMING_RUNS;
        /* No plan could now win back what single nodes lost. */
        if (tuner->challenger == TDW_STYLE_SERIAL)
            tuner->saved_ns = 0;
    }
    if (verdict != TDW_VERDICT_NONE)
        tuner->challenger = TDW_STYLE_NONE;
    return verdict;
}

bool tdw_tuner_settled(const tdw_tuner *tuner)
{
    return tuner->next == TDW_STYLE_NONE && tuner->challenger == TDW_STYLE_NONE &&
           tuner->warming == 0;
}
