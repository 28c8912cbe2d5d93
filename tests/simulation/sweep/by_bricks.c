/* Bricks are numbered from the octant's own corner, so that all octants have the same edges. */
#include "simulation/sweep/by_bricks.h"

#include "common/program.h"
#include "simulation/sweep/by_hand.h"

#include <stdlib.h>

/* Lists of cells: the whole brick in order, and then its outflow faces. */
enum { WHOLE = AXES };

struct brick {
    int32_t *cells[AXES + 1], count[AXES + 1];
};

struct task {
    const struct brick *brick;
    int32_t first_direction, directions; /* which are OCTANTS apart */
    uint32_t key;
    int32_t waits;
    int32_t next[AXES], next_rank[AXES]; /* a task or -1, on this rank if the rank is -1 */
};

struct schedule {
    struct sweep *sweep;
    const struct workload *grid;
    struct cuts cuts;
    struct brick *bricks;
    int32_t *lists;
    struct task *tasks;
    int32_t task_count;
    struct heap ready;
    struct parcels parcels;
};

static int32_t *list_cells(const struct schedule *schedule, int32_t octant, const int32_t low[AXES],
                           const int32_t side[AXES], int32_t *list)
{
    const int32_t *cells = schedule->grid->cells;
    int32_t first = 0, step[AXES];
    for (int32_t axis = 0; axis < AXES; axis++) {
        bool descends = octant >> axis & 1;
        first += (descends ? cells[axis] - 1 - low[axis] : low[axis]) * stride_along(cells, axis);
        step[axis] = (descends ? -1 : 1) * stride_along(cells, axis);
    }
    for (int32_t z = 0; z < side[2]; z++)
        for (int32_t y = 0; y < side[1]; y++)
            for (int32_t x = 0; x < side[0]; x++)
                *list++ = first + x * step[0] + y * step[1] + z * step[2];
    return list;
}

static int32_t *make_brick(const struct schedule *schedule, int32_t octant, int32_t number,
                           int32_t *list)
{
    const int32_t *bricks = schedule->cuts.count, *cells = schedule->grid->cells;
    struct brick *brick = &schedule->bricks[octant * volume(bricks) + number];
    for (int32_t kind = 0; kind <= WHOLE; kind++) {
        int32_t low[AXES], side[AXES];
        for (int32_t axis = 0; axis < AXES; axis++) {
            int64_t place = coordinate(bricks, number, axis);
            int32_t high = (int32_t)((place + 1) * cells[axis] / bricks[axis]);
            low[axis] = axis == kind ? high - 1 : (int32_t)(place * cells[axis] / bricks[axis]);
            side[axis] = high - low[axis];
        }
        brick->cells[kind] = list;
        brick->count[kind] = volume(side);
        list = list_cells(schedule, octant, low, side, list);
    }
    return list;
}

static void link_task(const struct schedule *schedule, int32_t octant, int32_t number)
{
    const int32_t *bricks = schedule->cuts.count, *ranks = schedule->grid->ranks;
    const int32_t rank = program_rank();
    struct task *task = &schedule->tasks[number];
    for (int32_t axis = 0; axis < AXES; axis++) {
        int32_t place = coordinate(bricks, number % volume(bricks), axis);
        int32_t stride = stride_along(bricks, axis), face = inflow_face(octant, axis);
        bool is_last = place == bricks[axis] - 1;
        bool leaves = is_last && distance_to(ranks, rank, face ^ 1) > 0;
        task->waits += place > 0 || distance_to(ranks, rank, face) > 0;
        task->next[axis] = !is_last ? number + stride : leaves ? number - place * stride : -1;
        task->next_rank[axis] = leaves ? step_to(ranks, rank, face ^ 1) : -1;
    }
}

/* A task's key is its place in the order of octants, then sets, then bricks. */
static void make_tasks(struct schedule *schedule, int32_t octant)
{
    const struct workload *grid = schedule->grid;
    const int32_t *bricks = schedule->cuts.count;
    const int32_t directions = directions_in(grid, octant), most_sets = bricks[AXES];
    const int32_t sets = TDW_MIN(most_sets, directions);
    double lag[AXES];
    for (int32_t axis = 0; axis < AXES; axis++)
        lag[axis] = lag_along(grid, bricks, most_sets, schedule->cuts.by_rows, axis);
    const int32_t place = place_of_octant(grid, lag, program_rank(), octant);
    for (int32_t set = 0; set < sets; set++)
        for (int32_t brick = 0; brick < volume(bricks); brick++) {
            int32_t first = set * directions / sets;
            schedule->tasks[schedule->task_count] = (struct task){
                .brick = &schedule->bricks[octant * volume(bricks) + brick],
                .first_direction = octant + OCTANTS * first,
                .directions = (set + 1) * directions / sets - first,
                .key = (uint32_t)((place * most_sets + set) * volume(bricks) +
                                  (schedule->cuts.by_rows ? 0 : depth_of(bricks, brick, 0)))};
            link_task(schedule, octant, schedule->task_count++);
        }
}

static bool set_up(struct schedule *schedule)
{
    const int32_t octants = schedule->sweep->pattern_count, bricks = volume(schedule->cuts.count);
    const int64_t tasks = (int64_t)octants * bricks * schedule->cuts.count[AXES];
    int64_t listed = schedule->sweep->cells;
    for (int32_t axis = 0; axis < AXES; axis++)
        listed += (int64_t)schedule->sweep->cells / schedule->grid->cells[axis] *
                  schedule->cuts.count[axis];
    CHECK(ALLOCATE(schedule->bricks, (int64_t)octants * bricks) &&
          ALLOCATE(schedule->lists, octants * listed) && ALLOCATE(schedule->tasks, tasks) &&
          ALLOCATE(schedule->ready.items, tasks));
    int32_t *list = schedule->lists;
    for (int32_t octant = 0; octant < octants; octant++) {
        for (int32_t brick = 0; brick < bricks; brick++)
            list = make_brick(schedule, octant, brick, list);
        make_tasks(schedule, octant);
    }
    for (int32_t number = 0; number < schedule->task_count; number++)
        if (schedule->tasks[number].waits == 0)
            heap_push(&schedule->ready, schedule->tasks[number].key, number);
    return true;
}

static void release(struct schedule *schedule, int32_t number)
{
    if (--schedule->tasks[number].waits == 0)
        heap_push(&schedule->ready, schedule->tasks[number].key, number);
}

static void send_face(struct schedule *schedule, const struct task *task, int32_t axis)
{
    const size_t size = (size_t)schedule->sweep->bytes;
    const size_t face_bytes = (size_t)task->brick->count[axis] * size;
    struct parcel *parcel = parcel_create((size_t)task->directions * face_bytes);
    for (int32_t k = 0; k < task->directions; k++)
        sweep_pack(schedule->sweep, task->first_direction + OCTANTS * k, task->brick->cells[axis],
                   task->brick->count[axis], parcel->data + (size_t)k * face_bytes, size);
    parcel_send(&schedule->parcels, parcel, task->next_rank[axis], task->next[axis]);
}

static bool run(void *context)
{
    struct schedule *schedule = context;
    const size_t size = (size_t)schedule->sweep->bytes;
    for (int32_t done = 0; done < schedule->task_count; done++) {
        /* With one direction, looking for a more urgent task costs more than it gains. */
        bool polls = schedule->sweep->directions > 1;
        for (struct parcel *parcel;
             (polls || schedule->ready.count == 0) &&
             (parcel = parcel_receive(&schedule->parcels, schedule->ready.count == 0));
             free(parcel)) {
            sweep_unpack(schedule->sweep, parcel->data, parcel->bytes / size, size);
            release(schedule, parcel->tag);
        }
        const struct task *task = &schedule->tasks[heap_pop(&schedule->ready)];
        for (int32_t k = 0; k < task->directions; k++)
            sweep_compute(schedule->sweep, task->first_direction + OCTANTS * k,
                          task->brick->cells[WHOLE], task->brick->count[WHOLE]);
        for (int32_t axis = 0; axis < AXES; axis++)
            if (task->next_rank[axis] >= 0)
                send_face(schedule, task, axis);
            else if (task->next[axis] >= 0)
                release(schedule, task->next[axis]);
    }
    parcels_finish(&schedule->parcels);
    return true;
}

bool time_bricks(struct sweep *sweep, const struct workload *grid, struct cuts cuts,
                 struct timing *timing)
{
    struct schedule schedule = {.sweep = sweep, .grid = grid, .cuts = cuts};
    bool fine = agree(set_up(&schedule)) && time_sweep(sweep, run, &schedule, timing);
    free(schedule.bricks);
    free(schedule.lists);
    free(schedule.tasks);
    free(schedule.ready.items);
    return fine;
}
