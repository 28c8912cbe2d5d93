/* A formula for the time of a job whose ranks have the same bricks, and a search for its least. */
#include "plan/layout.h"

#include "topology/boundary_order.h"

#include <math.h>

/* Of a notice's cost, this share falls on the worker at each end. It is delayed by this share more
 * if that worker has tasks of its own, and others leave their notices to it. */
static const double NOTICE_OVERHEAD = 1.0 / 6, NOTICE_DELAY = 1.7;

/* A stream of data that starts afresh in main memory waits for that a few times over. */
enum { UNCACHED_BREAK_NS = 170 };

/* Graphs that are made together are taken for a sweep's octants, with a few directions each. */
enum { RUNS_PER_GRAPH = 3 };

/* Of the time for which one run leaves a rank's workers idle, other runs do not fill this share. */
static const double UNFILLED = 0.25;

/* An earlier choice wins a near tie, so that ranks which differ a little still choose alike. Cuts
 * that are much worse than fewer were end a scan. */
static const double TIE = 1.005, HOPELESS = 1.5;

struct search {
    const tdw_problem *problem;
    const tdw_box *box;
    double runs, break_ns;
    int32_t most_bricks;
};

/* How many rows are under way at once. */
static int32_t teams_of(const tdw_layout *layout, int32_t workers)
{
    return TDW_MAX((workers - layout->first_worker) / layout->cuts[TDW_ALONG_ROW], 1);
}

int32_t tdw_layout_home(const tdw_layout *layout, int32_t workers, int32_t line)
{
    int32_t used = teams_of(layout, workers) * layout->cuts[TDW_ALONG_ROW];
    return layout->first_worker + line % TDW_MIN(used, workers);
}

/* A cut along a fast axis breaks the runs of consecutive nodes. */
static double brick_ns(const struct search *search, const tdw_layout *layout)
{
    int32_t cuts[TDW_AXES];
    for (int role = 0; role < TDW_AXES; role++)
        cuts[layout->axis[role]] = layout->cuts[role];
    double nodes = 1, breaks = 1;
    for (int32_t axis = 0, faster_cuts = 1; axis < TDW_AXES; faster_cuts *= cuts[axis++]) {
        double side = (double)search->box->extent[axis] / cuts[axis];
        nodes *= side;
        breaks *= faster_cuts > 1 ? side : 1;
    }
    return TDW_CLUSTER_NS + nodes * search->problem->node_ns + breaks * search->break_ns;
}

/* The longest side in a role, over the mean. */
static double unevenness(const struct search *search, const tdw_layout *layout, int role)
{
    int32_t extent = search->box->extent[layout->axis[role]], cuts = layout->cuts[role];
    int32_t longest = (extent - 1) / cuts + 1;
    return (double)longest * cuts / extent;
}

/* The share of the work that workers with no line, or a light one, steal while runs follow each
 * other. */
static double stolen_share(const struct search *search, const tdw_layout *layout)
{
    int32_t workers = search->problem->workers;
    if (workers == 1 || search->runs == 1)
        return 0;
    int32_t rows = layout->cuts[TDW_ACROSS_ROWS] * search->box->copies;
    int32_t turns = (rows - 1) / teams_of(layout, workers) + 1;
    double homes = fmin((double)layout->cuts[TDW_ALONG_ROW] * rows / turns, workers);
    return 1 - homes / unevenness(search, layout, TDW_ALONG_ROW) / workers;
}

/* A lag is how long after the first brick the last one along a role's axis starts. Ranks that wait
 * for each other go at the pace of the largest bricks. */
static void find_lags_of_one_worker(const struct search *search, const tdw_layout *layout,
                                    double task_ns, double lag[TDW_AXES])
{
    int32_t lines = layout->cuts[TDW_ALONG_ROW], rows = layout->cuts[TDW_ACROSS_ROWS];
    double line_ns = layout->cuts[TDW_ALONG_LINE] * task_ns;
    double thickest_row = unevenness(search, layout, TDW_ACROSS_ROWS);
    double thickest_line = thickest_row * unevenness(search, layout, TDW_ALONG_ROW);
    lag[TDW_ALONG_LINE] = line_ns * thickest_line - task_ns;
    lag[TDW_ALONG_ROW] = ((lines - 1) * line_ns + task_ns) * thickest_row - task_ns;
    lag[TDW_ACROSS_ROWS] = (rows - 1) * lines * line_ns;
}

/* So do workers, unless they have other runs to turn to. */
static void find_lags(const struct search *search, const tdw_layout *layout, double task_ns,
                      double lag[TDW_AXES])
{
    int32_t teams = teams_of(layout, search->problem->workers);
    int32_t lines = layout->cuts[TDW_ALONG_ROW] - 1, rows = layout->cuts[TDW_ACROSS_ROWS] - 1;
    double pace_ns = task_ns;
    for (int role = TDW_ALONG_ROW; role < TDW_AXES && search->runs == 1; role++)
        pace_ns *= unevenness(search, layout, role);
    double line_ns = layout->cuts[TDW_ALONG_LINE] * pace_ns;
    double step_ns = pace_ns * unevenness(search, layout, TDW_ALONG_LINE) + TDW_HAND_OFF_NS;
    int32_t turns = rows / teams;
    double turns_ns = turns * line_ns * (1 - stolen_share(search, layout));
    lag[TDW_ALONG_LINE] = line_ns - task_ns;
    lag[TDW_ALONG_ROW] = lines * step_ns;
    lag[TDW_ACROSS_ROWS] = fmax(rows * step_ns, turns_ns + rows % teams * step_ns);
}

/* What a run's notices take of worker 0. Those of several workers merge when they pile up, which
 * leaves it half of its time for bricks, or more if it has none of its own. */
static double notices_ns(const struct search *search, const tdw_layout *layout, double bricks,
                         double work_ns)
{
    double notices = 0, workers = search->problem->workers;
    for (int role = 0; role < TDW_AXES; role++)
        notices += fmin(search->box->hops[layout->axis[role]], 2) * bricks / layout->cuts[role];
    double ns = notices * NOTICE_OVERHEAD * search->problem->notice_ns;
    return workers > 1 ? fmin(ns, work_ns / workers / (layout->first_worker ? 3 : 2)) : ns;
}

static double predict(const struct search *search, const tdw_layout *layout)
{
    const tdw_problem *problem = search->problem;
    double bricks = (double)layout->cuts[0] * layout->cuts[1] * layout->cuts[2], lag[TDW_AXES];
    if (bricks > search->most_bricks)
        return INFINITY;
    double work_ns = bricks * brick_ns(search, layout);
    double sending_ns = notices_ns(search, layout, bricks, work_ns);
    bool is_delayed = problem->workers > 1 && layout->first_worker == 0;
    /* Notices slow worker 0's bricks, and all that follow those, unless others steal them. */
    bool sets_pace = problem->workers == 1 || (is_delayed && search->runs == 1);
    double task_ns = (work_ns + (sets_pace ? sending_ns * problem->workers : 0)) / bricks;
    double hop_ns = task_ns + problem->notice_ns * (is_delayed ? 1 + NOTICE_DELAY : 1);
    (problem->workers == 1 ? find_lags_of_one_worker : find_lags)(search, layout, task_ns, lag);

    /* Wavefronts from opposite corners keep all ranks busy from when they reach the middle. */
    double own_ns = problem->workers == 1 ? bricks * task_ns : task_ns + lag[0] + lag[1] + lag[2];
    double path_ns = own_ns, fill_ns = 0;
    for (int role = 0; role < TDW_AXES; role++) {
        double hops = search->box->hops[layout->axis[role]];
        path_ns += hops * (lag[role] + hop_ns);
        fill_ns += fmax(hops - 1, hops / 4) * (lag[role] + hop_ns);
    }
    if (search->runs == 1)
        return path_ns;
    /* Where one run is too narrow for the workers, several meet at the same homes. */
    double clashing = fmax(1 - work_ns / own_ns / problem->workers, 0) * (problem->workers > 1);
    double stealing_ns = (2 * stolen_share(search, layout) + clashing) * bricks * TDW_HAND_OFF_NS;
    double run_ns = (work_ns + sending_ns + stealing_ns) / problem->workers;
    return fmax(fill_ns + (own_ns - run_ns) * UNFILLED + search->runs * run_ns, path_ns);
}

/* The next number of cuts to try in a role, or 0. With 1, 2, 3, 4, 6, 8, 12, ... a neighbour that
 * has measured a slightly different cost mostly chooses the same. Several workers need numbers that
 * share the bricks evenly. */
static int32_t more_cuts(const struct search *search, const tdw_layout *layout, int role)
{
    int32_t extent = search->box->extent[layout->axis[role]], cuts = layout->cuts[role];
    int32_t workers = search->problem->workers - layout->first_worker;
    if (cuts == extent)
        return 0;
    if (search->problem->workers == 1)
        return TDW_MIN(cuts + TDW_MAX(cuts & (cuts - 1) ? cuts / 3 : cuts / 2, 1), extent);
    if (role == TDW_ALONG_ROW)
        return cuts < workers ? TDW_MIN(workers / (workers / (cuts + 1)), extent) : 0;
    int32_t side = extent / TDW_MIN(cuts + cuts / 5 + 1, extent);
    return (extent - 1) / side + 1;
}

/* Vary the cuts in one role, and say whether that helped. */
static bool improve(const struct search *search, tdw_layout *best, int role)
{
    double before_ns = best->ns, least_ns = INFINITY;
    tdw_layout tried = *best;
    for (tried.cuts[role] = 1; tried.cuts[role] > 0;
         tried.cuts[role] = more_cuts(search, &tried, role)) {
        tried.ns = predict(search, &tried);
        if (tried.ns > HOPELESS * least_ns)
            break;
        least_ns = fmin(least_ns, tried.ns);
        *best = tried.ns < best->ns ? tried : *best;
    }
    return best->ns < before_ns;
}

static tdw_layout choose_cuts(const struct search *search, tdw_layout tried)
{
    tdw_layout best = {.ns = INFINITY};
    while (tried.cuts[TDW_ALONG_ROW] > 0) {
        tried.ns = INFINITY;
        improve(search, &tried, TDW_ALONG_LINE);
        while (improve(search, &tried, TDW_ACROSS_ROWS) && improve(search, &tried, TDW_ALONG_LINE))
            continue;
        best = tried.ns < best.ns ? tried : best;
        tried.cuts[TDW_ALONG_ROW] = more_cuts(search, &tried, TDW_ALONG_ROW);
    }
    return best;
}

static double break_ns(const tdw_problem *problem, double runs)
{
    int32_t nodes = problem->topology->dag.nodes;
    if (nodes / problem->workers >= TDW_UNCACHED_NODES)
        return UNCACHED_BREAK_NS;
    return tdw_break_ns(&(tdw_dag){.nodes = (int32_t)fmin(nodes * runs, INT32_MAX)});
}

tdw_layout tdw_layout_choose(const tdw_problem *problem, const tdw_box *box, int32_t most_bricks)
{
    static const int orders[][TDW_AXES] = {{0, 1, 2}, {1, 0, 2}, {0, 2, 1},
                                           {2, 0, 1}, {1, 2, 0}, {2, 1, 0}};
    double runs = RUNS_PER_GRAPH * (problem->graphs - 1.0) + 1;
    struct search search = {problem, box, runs * box->copies, break_ns(problem, runs), most_bricks};
    bool may_reserve = problem->workers > 1 && box->hops[0] + box->hops[1] + box->hops[2] > 0;
    tdw_layout best = {.ns = INFINITY};
    for (int32_t first_worker = 0; first_worker <= may_reserve; first_worker++)
        for (size_t k = 0; k < TDW_COUNT(orders); k++) {
            const int *axis = orders[k];
            tdw_layout tried = {{axis[0], axis[1], axis[2]}, {1, 1, 1}, first_worker, INFINITY};
            tried = choose_cuts(&search, tried);
            best = TIE * tried.ns < best.ns ? tried : best;
        }
    return best;
}
