/* The tuner's rules. */
#include "plan/tuner.h"

#include "base/memory.h"

#include <math.h>

enum {
    ASSUMED_NODE_NS = 20,
    ASSUMED_RUN_NS = 1000000, /* at least, so that few nodes are taken to be heavy ones */
    FEW_NODES = 16,           /* per worker: one of them could be much of the work */
    SINGLE_NS = 60,           /* to schedule a node alone, */
    SINGLE_EDGE_NS = 10,      /* and each of its edges */
    PLANNING_NS = 4,          /* per node or edge */
    SHORTEST_SHARED_NS = 4000,
    LIGHT_NODE_NS = 100, /* heavier ones cost much the same in any order */
    SHIFT = 3,           /* a factor in cost that makes a plan out of date */
    MOST_OVERLAP = 6,    /* the factor that interleaving can gain */
    SHORTEST_TRIAL_NS = 200000,
    LONGEST_TRIAL = 8, /* runs */
    FIRST_RETRIAL = 16,
    RECENT_RUNS = 4
};

/* Graphs that are made together are taken to run together, as the octants of a sweep do. */
enum { ASSUMED_RUNS_AT_ONCE = 8, GRAPHS_PER_RUN = 4 };

/* A graph's bound of memory, less what its runs' counters take. */
enum { PLANNED_NODE_BYTES = 27, PLANNED_EDGE_BYTES = 16, NEGLIGIBLE_BYTES = 1 << 16 };

/* Nodes that cost this many times their scheduling may run singly, or need no clusters. */
enum { WORTH_SINGLES = 4, NEED_NO_CLUSTERS = 64 };

/* A gathered node costs about 15 ns more than one in a cluster. Clusters cost about 4% of the work
 * for each stage that a ragged wavefront takes to reach the last rank. */
enum { GATHERING_BREAK_EVEN_NS = 400 };

static double nodes_of(const tdw_tuner *tuner)
{
    return tuner->problem.topology->dag.nodes;
}

static bool is_connected(const tdw_tuner *tuner)
{
    return tdw_topology_is_connected(tuner->problem.topology);
}

static double single_ns(const tdw_tuner *tuner)
{
    return SINGLE_NS + SINGLE_EDGE_NS * (double)tuner->problem.topology->edges / nodes_of(tuner);
}

static double planning_ns(const tdw_tuner *tuner)
{
    return PLANNING_NS * (nodes_of(tuner) + tuner->problem.topology->edges) + SHORTEST_SHARED_NS;
}

static bool differ(double a, double b)
{
    return a > SHIFT * b || b > SHIFT * a;
}

/* A cluster waits for all its ghosts, and where boundaries are ragged, each has some from several
 * ranks. The wavefront then crosses the ranks far more slowly than it does node by node. */
static bool suits_gathering(const tdw_tuner *tuner, double node_ns)
{
    return tuner->may_gather &&
           node_ns * tuner->problem.topology->ragged_stages > GATHERING_BREAK_EVEN_NS;
}

static bool suits_clusters(const tdw_tuner *tuner, double node_ns)
{
    return node_ns < NEED_NO_CLUSTERS * single_ns(tuner) && !suits_gathering(tuner, node_ns);
}

static void drop(tdw_tuner *tuner, tdw_candidate candidate)
{
    tdw_plan_release(&tuner->held[candidate].plan);
    tuner->held[candidate] = (tdw_timed_plan){0};
}

static void keep_only(tdw_tuner *tuner, tdw_candidate kept)
{
    for (tdw_candidate candidate = 0; candidate < TDW_CANDIDATES; candidate++)
        if (candidate != kept)
            drop(tuner, candidate);
    tuner->current = kept;
}

static tdw_status make_singles(tdw_tuner *tuner)
{
    tdw_plan **plan = &tuner->held[TDW_SINGLES].plan;
    tuner->has_grown |= !*plan;
    return *plan ? TDW_OK : tdw_plan_singles(tuner->problem.topology, plan);
}

/* Plan in one go. The result is the current plan, unless this fails. */
static tdw_status plan_now(tdw_tuner *tuner, double node_ns, bool hasty)
{
    tdw_plan *plan = NULL;
    tdw_planner *planner;
    tuner->problem.node_ns = node_ns;
    bool is_parallel = tuner->problem.workers > 1 || is_connected(tuner);
    if (is_parallel && suits_clusters(tuner, node_ns)) {
        TRY(tdw_planner_for_clusters(&tuner->problem, &planner));
        TRY(tdw_planner_finish(&planner, hasty, &plan));
    }
    bool runs_singly =
        is_connected(tuner) || (is_parallel && node_ns > WORTH_SINGLES * single_ns(tuner));
    tdw_candidate chosen = plan ? TDW_CLUSTERS : runs_singly ? TDW_SINGLES : TDW_SERIAL;
    if (chosen == TDW_SINGLES)
        TRY(make_singles(tuner));
    else if (chosen == TDW_SERIAL)
        TRY(tdw_plan_serial(tuner->problem.topology, &plan));
    if (plan) {
        drop(tuner, chosen);
        tuner->held[chosen].plan = plan;
    }
    keep_only(tuner, chosen);
    return TDW_OK;
}

static tdw_status interleave_now(tdw_tuner *tuner)
{
    tdw_planner *planner;
    tdw_plan **plan = &tuner->held[TDW_INTERLEAVED].plan;
    if (tuner->current == TDW_SINGLES)
        return TDW_OK;
    TRY(tdw_planner_for_interleaving(tuner->problem.topology, tuner->held[tuner->current].plan,
                                     &planner));
    TRY(tdw_planner_finish(&planner, false, plan));
    if (*plan)
        keep_only(tuner, TDW_INTERLEAVED);
    return TDW_OK;
}

tdw_status tdw_tuner_start(tdw_tuner *tuner, const tdw_problem *problem, const tdw_graph_spec *spec,
                           int32_t graphs)
{
    const tdw_topology *topology = problem->topology;
    bool discards = spec->rows == TDW_ROWS_DISCARD;
    *tuner = (tdw_tuner){.problem = *problem, .expected_runs = spec->expected_runs, .price = 1};
    tuner->most_bytes = PLANNED_NODE_BYTES * (int64_t)topology->dag.nodes +
                        PLANNED_EDGE_BYTES * (int64_t)topology->edges -
                        tdw_topology_bytes(topology);
    tuner->problem.weights = topology->weights;
    tuner->problem.node_ns = 0;
    tuner->fixed = discards || spec->clustering == TDW_CLUSTERING_NONE || topology->dag.nodes == 0;
    tuner->may_gather = !tuner->fixed && problem->workers == 1 && is_connected(tuner) &&
                        topology->ragged_stages > 0 && !topology->weights;
    bool is_parallel = problem->workers > 1 || is_connected(tuner);
    if (spec->clustering == TDW_CLUSTERING_NONE ||
        (is_parallel && topology->dag.nodes <= FEW_NODES * problem->workers)) {
        tuner->current = TDW_SINGLES;
        return make_singles(tuner);
    }
    if (topology->dag.nodes == 0 || (!discards && !is_connected(tuner)))
        return tdw_plan_serial(topology, &tuner->held[TDW_SERIAL].plan);

    /* Where each worker will have a run of its own, sharing one could only lose. */
    if (discards && problem->workers <= TDW_MIN(graphs / GRAPHS_PER_RUN, ASSUMED_RUNS_AT_ONCE))
        tuner->problem.workers = 1;

    /* Few nodes are taken to be heavy, however many graphs have them. */
    double node_ns = ASSUMED_RUN_NS / nodes_of(tuner);
    if (node_ns < NEED_NO_CLUSTERS * single_ns(tuner))
        node_ns = fmax(node_ns / graphs, ASSUMED_NODE_NS);
    TRY(plan_now(tuner, node_ns, true));
    /* An order that the library had to find has no runs of consecutive nodes to keep. */
    return discards && !topology->in_order ? interleave_now(tuner) : TDW_OK;
}

static void stop_planner(tdw_tuner *tuner)
{
    tdw_planner_destroy(&tuner->planner);
    tdw_plan_release(&tuner->interleaving);
}

void tdw_tuner_free(tdw_tuner *tuner)
{
    stop_planner(tuner);
    keep_only(tuner, TDW_CANDIDATES);
    tdw_free(tuner->measured_weights);
}

static void fix_current(tdw_tuner *tuner)
{
    keep_only(tuner, tuner->current);
    tuner->fixed = true;
    tuner->checks = false;
}

tdw_status tdw_tuner_fix(tdw_tuner *tuner, double node_ns)
{
    stop_planner(tuner);
    bool plans = node_ns > 0 || !tdw_tuner_settled(tuner) || tuner->fixed || tuner->checks;
    double measured_ns = tuner->node_ns > 0 ? tuner->node_ns : ASSUMED_NODE_NS;
    if (plans)
        TRY(plan_now(tuner, node_ns > 0 ? node_ns : measured_ns, false));
    fix_current(tuner);
    if (!plans || tuner->current == TDW_SERIAL || is_connected(tuner))
        return TDW_OK;
    tdw_timed_plan *serial = &tuner->held[TDW_SERIAL];
    TRY(tdw_plan_serial(tuner->problem.topology, &serial->plan));
    serial->due = tuner->runs + RECENT_RUNS;
    tuner->held[tuner->current] = (tdw_timed_plan){.plan = tuner->held[tuner->current].plan};
    tuner->fixed = tuner->wants_profile = false;
    tuner->checks = true;
    return TDW_OK;
}

tdw_status tdw_tuner_keep_order(tdw_tuner *tuner)
{
    if (tuner->checks)
        fix_current(tuner);
    if (!tuner->fixed || !tuner->may_gather || tuner->current != TDW_SINGLES)
        return TDW_OK;
    tuner->may_gather = false;
    return plan_now(tuner, tuner->node_ns > 0 ? tuner->node_ns : ASSUMED_NODE_NS, false);
}

tdw_status tdw_tuner_force(tdw_tuner *tuner, tdw_way way, bool interleaved, double node_ns)
{
    stop_planner(tuner);
    fix_current(tuner);
    tuner->may_gather =
        way == TDW_WAY_SINGLES && interleaved && tuner->problem.workers == 1 && is_connected(tuner);
    if (way == TDW_WAY_SINGLES) {
        TRY(make_singles(tuner));
        keep_only(tuner, TDW_SINGLES);
    } else if (way == TDW_WAY_SERIAL && !is_connected(tuner)) {
        drop(tuner, TDW_SERIAL);
        TRY(tdw_plan_serial(tuner->problem.topology, &tuner->held[TDW_SERIAL].plan));
        keep_only(tuner, TDW_SERIAL);
    } else if (nodes_of(tuner) > 0) {
        TRY(plan_now(tuner, node_ns, false));
    }
    return interleaved && nodes_of(tuner) > 0 ? interleave_now(tuner) : TDW_OK;
}

tdw_status tdw_tuner_singles(tdw_tuner *tuner, tdw_plan **plan)
{
    bool is_new = !tuner->held[TDW_SINGLES].plan;
    TRY(make_singles(tuner));
    if (is_new)
        tuner->held[TDW_SINGLES].due = INT64_MAX;
    *plan = tuner->held[TDW_SINGLES].plan;
    return TDW_OK;
}

/* The fastest plan that is serial, or that is not. An untried one counts as fastest. */
static tdw_plan *fastest(const tdw_tuner *tuner, bool serial)
{
    const tdw_timed_plan *best = NULL;
    for (const tdw_timed_plan *each = tuner->held; each < tuner->held + TDW_CANDIDATES; each++)
        if (each->plan && each->due < INT64_MAX && (each->plan->way == TDW_WAY_SERIAL) == serial &&
            (!best || each->ns < best->ns))
            best = each;
    return best ? best->plan : NULL;
}

/* The candidate whose trial is under way or due, or else the current one. */
static tdw_candidate next_to_run(const tdw_tuner *tuner)
{
    tdw_candidate chosen = tuner->current;
    if (tuner->fixed || tuner->wants_profile)
        return chosen;
    for (tdw_candidate each = 0; each < TDW_CANDIDATES; each++) {
        const tdw_timed_plan *timed = &tuner->held[each];
        if (timed->trial_runs > 0)
            return each;
        if (timed->plan && each != tuner->current && timed->due <= tuner->runs)
            chosen = each;
    }
    return chosen;
}

tdw_choice tdw_tuner_choose(tdw_tuner *tuner, int32_t runs)
{
    tdw_choice choice = {.plan = tuner->held[next_to_run(tuner)].plan, .node_ns = tuner->node_ns};
    choice.gathers = choice.plan->way == TDW_WAY_SINGLES && tuner->may_gather;
    if (tuner->fixed || tuner->checks)
        return choice;
    /* With a run for each worker, none needs to be shared. */
    if (runs > 1 && !is_connected(tuner)) {
        tdw_plan *suited = fastest(tuner, runs >= tuner->problem.workers);
        choice.plan = suited ? suited : choice.plan;
    }
    choice.probes = choice.plan->way == TDW_WAY_SERIAL && tuner->problem.workers > 1;
    choice.measured = tuner->runs < FIRST_RETRIAL || tuner->runs % FIRST_RETRIAL == 0 ||
                      tuner->was_uneven || (is_connected(tuner) && !tdw_tuner_settled(tuner));
    if (tuner->wants_profile) {
        tuner->wants_profile = false;
        choice.profile = tdw_allocate((size_t)nodes_of(tuner), sizeof(float), alignof(float));
    }
    return choice;
}

/* Runs that the user expects count as spent already. */
static double budget_ns(const tdw_tuner *tuner, double node_ns)
{
    double to_come = (double)(tuner->expected_runs - tuner->runs);
    return tuner->expected_runs > 0 ? to_come * node_ns * nodes_of(tuner) : tuner->spent_ns;
}

bool tdw_tuner_can_afford_planning(const tdw_tuner *tuner)
{
    return tuner->planner && budget_ns(tuner, tuner->node_ns) >
                                 (tuner->planner_has_delivered ? 16 : 1) * planning_ns(tuner);
}

static void note_planner_started(tdw_tuner *tuner)
{
    tuner->planner_has_delivered = false;
    if (tuner->problem.node_ns > 0 && tuner->runs > 0)
        tuner->price *= 2;
}

static void start_clustering(tdw_tuner *tuner, double node_ns)
{
    note_planner_started(tuner);
    tuner->problem.node_ns = node_ns;
    tuner->has_tried_interleaving = false;
    bool could_gain = is_connected(tuner) || (tuner->problem.workers > 1 &&
                                              node_ns * nodes_of(tuner) > SHORTEST_SHARED_NS);
    /* Lack of memory just leaves the present plan in place, here and below. */
    if (could_gain && suits_clusters(tuner, node_ns))
        (void)tdw_planner_for_clusters(&tuner->problem, &tuner->planner);
}

static bool needs_clustering(const tdw_tuner *tuner, double node_ns)
{
    if (tuner->planner)
        return false;
    /* The first plan of an unconnected rank is made by a worker that has nothing else to do. */
    if (tuner->problem.node_ns == 0 && !is_connected(tuner))
        return tuner->expected_runs == 0 || budget_ns(tuner, node_ns) > planning_ns(tuner);
    return differ(node_ns, tuner->problem.node_ns) &&
           budget_ns(tuner, node_ns) > tuner->price * planning_ns(tuner);
}

tdw_plan *tdw_tuner_escape(tdw_tuner *tuner, double node_ns, double lost_ns, int32_t left)
{
    /* Only a shift upwards is followed within a run. */
    if (node_ns > tuner->problem.node_ns && needs_clustering(tuner, node_ns))
        start_clustering(tuner, node_ns);
    if (node_ns * left < SHORTEST_SHARED_NS || node_ns < ASSUMED_NODE_NS / 2.0)
        return NULL;
    /* Once the loss is as much as setting single nodes up would cost. */
    bool heavy = node_ns > WORTH_SINGLES * single_ns(tuner);
    tdw_plan *plan = fastest(tuner, false);
    if (heavy && (!plan || differ(node_ns, tuner->problem.node_ns)) &&
        (tuner->held[TDW_SINGLES].plan || lost_ns > planning_ns(tuner)) &&
        make_singles(tuner) == TDW_OK)
        return tuner->held[TDW_SINGLES].plan;
    return plan && (heavy || plan->way == TDW_WAY_CLUSTERS) ? plan : NULL;
}

static void add_clusters(tdw_tuner *tuner, tdw_plan *plan)
{
    tdw_candidate place = tuner->current == TDW_CLUSTERS ? TDW_OTHER_CLUSTERS : TDW_CLUSTERS;
    drop(tuner, place);
    tuner->held[place].plan = plan;
    if (is_connected(tuner))
        keep_only(tuner, place);
}

void tdw_tuner_collect(tdw_tuner *tuner, tdw_plan *plan, bool finished)
{
    tuner->has_grown |= plan != NULL;
    if (plan && plan->original) {
        tdw_plan_retain(plan->original);
        bool replaces = tuner->current == TDW_INTERLEAVED;
        drop(tuner, TDW_INTERLEAVED);
        tuner->held[TDW_INTERLEAVED].plan = plan;
        tuner->held[TDW_INTERLEAVED].due = replaces ? INT64_MAX - 1 : 0;
    } else if (plan) {
        add_clusters(tuner, plan);
        tuner->planner_has_delivered = true;
    }
    if (finished) {
        stop_planner(tuner);
        tuner->spent_ns = 0;
    }
}

/* Noise only ever adds time, so estimates fall at once and rise slowly. */
static double follow(double estimate, double sample)
{
    return estimate > 0 ? fmin(sample, estimate * 1.1) : sample;
}

/* Say whether a run was of the kind that plans are chosen for. Two slow ones close together are no
 * longer noise. They then take most of the time, so light runs between them are ignored. */
static bool follow_cost(tdw_tuner *tuner, double node_ns)
{
    if (tuner->node_ns > 0 && differ(node_ns, tuner->node_ns)) {
        bool slow = node_ns > tuner->node_ns, recent = tuner->runs < tuner->slow_until;
        tuner->slow_until = slow ? tuner->runs + RECENT_RUNS : tuner->slow_until;
        if (slow != recent)
            return false;
        /* What was measured before says nothing now. */
        tuner->node_ns = 0;
        tuner->was_raised = slow;
        for (tdw_timed_plan *each = tuner->held; each < tuner->held + TDW_CANDIDATES; each++)
            *each =
                (tdw_timed_plan){.plan = each->plan, .due = each->due == INT64_MAX ? INT64_MAX : 0};
    } else if (tuner->was_raised) {
        tuner->slow_until = tuner->runs + RECENT_RUNS;
    }
    tuner->node_ns = follow(tuner->node_ns, node_ns);
    return true;
}

static void put_off(const tdw_tuner *tuner, tdw_timed_plan *loser, double winner_ns)
{
    loser->interval = TDW_MAX(4 * loser->interval, FIRST_RETRIAL);
    loser->due = tuner->runs + loser->interval * (loser->ns > 1.3 * winner_ns ? FIRST_RETRIAL : 1);
}

/* A trial's first run also moves the data and wakes the workers. */
static void judge(tdw_tuner *tuner, tdw_candidate candidate, double ns)
{
    tdw_timed_plan *timed = &tuner->held[candidate], *current = &tuner->held[tuner->current];
    if (timed == current) {
        timed->ns = follow(timed->ns, ns);
        return;
    }
    timed->ns = timed->trial_runs++ > 0 ? fmin(timed->ns, ns) : ns;
    timed->trial_ns += ns;
    bool wins = timed->ns < current->ns || current->ns == 0;
    if (!wins && (timed->trial_runs < 2 ||
                  (timed->trial_ns < SHORTEST_TRIAL_NS && timed->trial_runs < LONGEST_TRIAL)))
        return;
    timed->trial_runs = 0;
    timed->trial_ns = 0;
    if (wins && current->ns == 0)
        current->due = 0;
    else
        put_off(tuner, wins ? current : timed, fmin(timed->ns, current->ns));
    tuner->current = wins ? candidate : tuner->current;
}

/* Single nodes and the serial loop take no planning, so they are simply there while they could win.
 */
static void offer_simple_plans(tdw_tuner *tuner)
{
    if (is_connected(tuner)) {
        if (!suits_clusters(tuner, tuner->node_ns) && !tuner->planner &&
            make_singles(tuner) == TDW_OK)
            keep_only(tuner, TDW_SINGLES);
        return;
    }
    tdw_timed_plan *serial = &tuner->held[TDW_SERIAL], *singles = &tuner->held[TDW_SINGLES];
    double work_ns = tuner->node_ns * nodes_of(tuner), run_ns = tuner->held[tuner->current].ns;
    if (!serial->plan)
        (void)tdw_plan_serial(tuner->problem.topology, &serial->plan);
    bool substantial = tuner->node_ns > LIGHT_NODE_NS && work_ns > SHORTEST_SHARED_NS;
    if (substantial && tuner->current != TDW_SERIAL && serial->trial_runs == 0 &&
        1.1 * run_ns < work_ns)
        serial->due = TDW_MAX(serial->due, tuner->runs + 1);
    bool is_resting = tuner->runs < singles->due && singles->due < INT64_MAX;
    if (tuner->problem.workers > 1 && !tuner->planner && !is_resting &&
        tuner->node_ns > WORTH_SINGLES * single_ns(tuner) &&
        run_ns * tuner->problem.workers > 1.1 * work_ns && make_singles(tuner) == TDW_OK &&
        singles->due == INT64_MAX)
        singles->due = 0;
    if (tuner->node_ns < single_ns(tuner) && tuner->current != TDW_SINGLES &&
        singles->trial_runs == 0)
        singles->due = INT64_MAX; /* they stay, for a run that turns out heavy */
}

/* Plans that lost their trials are kept only while the graph is within its bound of memory. */
static void shed_plans(tdw_tuner *tuner)
{
    tuner->has_grown = false;
    for (tdw_candidate each = TDW_SINGLES; each < TDW_CANDIDATES; each++)
        if (each != tuner->current &&
            tdw_tuner_bytes(tuner) > TDW_MAX(tuner->most_bytes, NEGLIGIBLE_BYTES))
            tdw_plan_release(&tuner->held[each].plan);
}

/* Whether one batch of several nodes holds up the rest. */
static bool is_uneven(const tdw_tuner *tuner, const tdw_measurement *run)
{
    double work_ns = run->node_ns * nodes_of(tuner), rest = nodes_of(tuner) - run->longest_load;
    return tuner->problem.workers > 1 && run->longest_ns > 4.0 * SHORTEST_SHARED_NS &&
           run->longest_ns * 4 * tuner->problem.workers > work_ns &&
           run->longest_ns * rest > SHIFT * (work_ns - run->longest_ns) * run->longest_load;
}

static void take_profile(tdw_tuner *tuner, float *profile)
{
    int32_t nodes = tuner->problem.topology->dag.nodes;
    double total = 1;
    for (int32_t node = 0; node < nodes; node++)
        total += profile[node];
    for (int32_t node = 0; node < nodes; node++)
        profile[node] = (float)(profile[node] * (nodes / total));
    tdw_free(tuner->measured_weights);
    tuner->problem.weights = tuner->measured_weights = profile;
    start_clustering(tuner, tuner->node_ns);
}

static bool could_interleave(const tdw_tuner *tuner)
{
    return !tuner->has_tried_interleaving && tuner->node_ns < LIGHT_NODE_NS &&
           nodes_of(tuner) > FEW_NODES && tdw_tuner_plan(tuner)->way != TDW_WAY_SINGLES;
}

/* The fastest plan that is not interleaved already. */
static void start_interleaving(tdw_tuner *tuner)
{
    tdw_plan *plan = tuner->held[tuner->current].plan;
    tuner->has_tried_interleaving = true;
    tuner->planner_has_delivered = false;
    if (!plan->original && tdw_has_long_chains(&tuner->problem.topology->dag, plan->nodes) &&
        tdw_planner_for_interleaving(tuner->problem.topology, plan, &tuner->planner) == TDW_OK)
        tuner->interleaving = tdw_plan_retain(plan);
}

static void plan_ahead(tdw_tuner *tuner, const tdw_measurement *run)
{
    bool uneven = is_uneven(tuner, run);
    if (tuner->planner)
        return;
    if (uneven && tuner->was_uneven && tuner->spent_ns > tuner->price * planning_ns(tuner))
        tuner->wants_profile = true;
    else if (needs_clustering(tuner, tuner->node_ns))
        start_clustering(tuner, tuner->node_ns);
    else if (could_interleave(tuner) && next_to_run(tuner) == tuner->current &&
             budget_ns(tuner, tuner->node_ns) > 2 * planning_ns(tuner))
        start_interleaving(tuner);
    tuner->was_uneven = uneven;
}

static void check_against_serial(tdw_tuner *tuner, const tdw_plan *plan, double node_ns, double ns)
{
    const tdw_timed_plan *serial = &tuner->held[TDW_SERIAL];
    tuner->runs++;
    if (ns > 0)
        judge(tuner, plan == serial->plan ? TDW_SERIAL : tuner->current, ns);
    if (ns == 0 || node_ns > LIGHT_NODE_NS || tuner->current == TDW_SERIAL || serial->interval > 0)
        fix_current(tuner);
}

/* A plan can change what nodes cost, as when its workers share cache lines. So a trial that loses
 * shows no shift in the work. */
static bool is_plan_to_blame(const tdw_tuner *tuner, const tdw_plan *plan, double node_ns,
                             double ns)
{
    const tdw_timed_plan *current = &tuner->held[tuner->current];
    return plan != current->plan && current->ns > 0 && ns > current->ns &&
           differ(node_ns, tuner->node_ns);
}

void tdw_tuner_record(tdw_tuner *tuner, tdw_choice *choice, const tdw_measurement *measurement)
{
    float *profile = choice->profile;
    choice->profile = NULL;
    double node_ns = fmax(measurement->node_ns, 0.1), work_ns = node_ns * nodes_of(tuner);
    double ns = is_connected(tuner) ? work_ns : measurement->run_ns;
    if (tuner->fixed || tuner->checks || tuner->planner) {
        tdw_free(profile);
        profile = NULL;
    }
    if (tuner->fixed || tuner->checks) {
        tuner->node_ns = follow(tuner->node_ns, node_ns);
        if (tuner->checks)
            check_against_serial(tuner, choice->plan, tuner->node_ns, ns);
        return;
    }
    tuner->runs++;
    tuner->spent_ns += fmax(ns, work_ns / tuner->problem.workers);
    /* A first run that left the serial loop still tells what that takes. */
    if (tuner->runs == 1 && tuner->current == TDW_SERIAL && ns == 0)
        tuner->held[TDW_SERIAL].ns = work_ns;
    if (profile) {
        take_profile(tuner, profile);
        return;
    }
    /* Interleaved nodes overlap, which does not make them any lighter in the other plans. */
    if (choice->plan->original)
        node_ns = fmax(node_ns, fmin(MOST_OVERLAP * node_ns, tuner->node_ns));
    /* Light nodes seem dearer when each is timed alone. */
    bool is_telling = choice->plan->way != TDW_WAY_SINGLES || node_ns > single_ns(tuner) ||
                      !(tuner->node_ns > 0 && tuner->node_ns < SHIFT * single_ns(tuner));
    tdw_candidate on_trial = next_to_run(tuner); /* a shift makes all of them due */
    if (is_telling && !is_plan_to_blame(tuner, choice->plan, node_ns, ns) &&
        !follow_cost(tuner, node_ns))
        return;
    for (tdw_candidate each = 0; each < TDW_CANDIDATES && ns > 0; each++)
        if (tuner->held[each].plan == choice->plan && (each == tuner->current || each == on_trial))
            judge(tuner, each, ns);
    offer_simple_plans(tuner);
    if (tuner->has_grown && next_to_run(tuner) == tuner->current)
        shed_plans(tuner);
    plan_ahead(tuner, measurement);
}

bool tdw_tuner_settled(const tdw_tuner *tuner)
{
    if (tuner->fixed || tuner->checks)
        return true;
    bool settled = tuner->runs > 0 && !tuner->planner && !tuner->wants_profile &&
                   !tuner->was_uneven && !tuner->has_grown && !could_interleave(tuner) &&
                   (tuner->problem.node_ns > 0 || tuner->expected_runs > 0);
    return settled && next_to_run(tuner) == tuner->current;
}

int64_t tdw_tuner_bytes(const tdw_tuner *tuner)
{
    int64_t bytes = tdw_allocated(tuner->measured_weights);
    for (tdw_candidate each = 0; each < TDW_CANDIDATES; each++)
        bytes += tdw_plan_bytes(tuner->held[each].plan);
    return bytes;
}
