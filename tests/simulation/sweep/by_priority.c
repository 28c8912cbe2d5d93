/* A task is a cell in a direction. A message has a record for each face: the task that it feeds,
 * and the value. */
#include "simulation/sweep/by_priority.h"

#include "common/program.h"
#include "simulation/sweep/by_hand.h"

#include <stdlib.h>
#include <string.h>

enum { LOCAL = -1 };

struct task {
    uint32_t key;
    int32_t waits, successors;
    int32_t next[CELL_FACES], outbox[CELL_FACES]; /* the latter may be LOCAL */
};

struct outbox {
    int rank;
    size_t most_records;
    struct parcel *parcel; /* or NULL if it is empty */
};

struct schedule {
    struct sweep *sweep;
    int32_t step;
    size_t record_bytes;
    struct task *tasks;
    struct heap ready;
    struct outbox *outboxes;
    int32_t outbox_count;
    struct parcels parcels;
};

static int32_t outbox_for(struct schedule *schedule, int rank)
{
    int32_t k = 0;
    while (k < schedule->outbox_count && schedule->outboxes[k].rank != rank)
        k++;
    schedule->outbox_count += k == schedule->outbox_count;
    schedule->outboxes[k].rank = rank;
    schedule->outboxes[k].most_records +=
        schedule->outboxes[k].most_records < (size_t)CELL_FACES * (size_t)schedule->step;
    return k;
}

static void make_task(struct schedule *schedule, const struct tetrahedra *mesh, enum rule rule,
                      int32_t number)
{
    const struct sweep *sweep = schedule->sweep;
    const int32_t direction = number % sweep->directions, row = number / sweep->directions;
    const int32_t rank = program_rank(), cell = mesh->first[rank] + row;
    const struct tetrahedron_node *node = &mesh->nodes[(int64_t)direction * mesh->cells + cell];
    const int64_t *start = &sweep->patterns[direction].row_start[row];
    struct task *task = &schedule->tasks[number];
    *task = (struct task){.key = ~node->priority[rule], .waits = (int32_t)(start[1] - start[0])};
    for (int face = 0; face < CELL_FACES; face++) {
        if (!(node->outflow >> face & 1))
            continue;
        int32_t next = mesh->neighbour[cell][face], part = mesh->part[next];
        task->next[task->successors] = (next - mesh->first[part]) * sweep->directions + direction;
        task->outbox[task->successors++] = part == rank ? LOCAL : outbox_for(schedule, part);
    }
    if (task->waits == 0)
        heap_push(&schedule->ready, task->key, number);
}

static bool set_up(struct schedule *schedule, const struct tetrahedra *mesh, enum rule rule)
{
    const int32_t tasks = schedule->sweep->cells * schedule->sweep->directions;
    CHECK(ALLOCATE(schedule->tasks, tasks) && ALLOCATE(schedule->ready.items, tasks) &&
          ALLOCATE(schedule->outboxes, program_ranks()));
    for (int32_t number = 0; number < tasks; number++)
        make_task(schedule, mesh, rule, number);
    return true;
}

static inline void release(struct schedule *schedule, int32_t number)
{
    if (--schedule->tasks[number].waits == 0)
        heap_push(&schedule->ready, schedule->tasks[number].key, number);
}

static void run_task(struct schedule *schedule, int32_t number)
{
    const struct task *task = &schedule->tasks[number];
    const int32_t direction = number % schedule->sweep->directions;
    const int32_t cell = number / schedule->sweep->directions;
    sweep_compute(schedule->sweep, direction, &cell, 1);
    for (int32_t k = 0; k < task->successors; k++) {
        if (task->outbox[k] == LOCAL) {
            release(schedule, task->next[k]);
            continue;
        }
        struct outbox *outbox = &schedule->outboxes[task->outbox[k]];
        if (!outbox->parcel) {
            outbox->parcel = parcel_create(outbox->most_records * schedule->record_bytes);
            outbox->parcel->bytes = 0;
        }
        char *record = outbox->parcel->data + outbox->parcel->bytes;
        memcpy(record, &task->next[k], sizeof(int32_t));
        sweep_pack(schedule->sweep, direction, &cell, 1, record + sizeof(int32_t), 0);
        outbox->parcel->bytes += schedule->record_bytes;
    }
}

static void take_records(struct schedule *schedule, const struct parcel *parcel)
{
    const size_t count = parcel->bytes / schedule->record_bytes;
    sweep_unpack(schedule->sweep, parcel->data + sizeof(int32_t), count, schedule->record_bytes);
    for (size_t k = 0; k < count; k++) {
        int32_t number;
        memcpy(&number, parcel->data + k * schedule->record_bytes, sizeof number);
        release(schedule, number);
    }
}

static bool run(void *context)
{
    struct schedule *schedule = context;
    for (int32_t left = schedule->sweep->cells * schedule->sweep->directions; left > 0;) {
        for (struct parcel *parcel;
             (parcel = parcel_receive(&schedule->parcels, schedule->ready.count == 0));
             free(parcel))
            take_records(schedule, parcel);
        for (int32_t k = 0; k < schedule->step && schedule->ready.count > 0; k++, left--)
            run_task(schedule, heap_pop(&schedule->ready));
        for (int32_t k = 0; k < schedule->outbox_count; k++) {
            struct outbox *outbox = &schedule->outboxes[k];
            if (outbox->parcel)
                parcel_send(&schedule->parcels, outbox->parcel, outbox->rank, 0);
            outbox->parcel = NULL;
        }
    }
    parcels_finish(&schedule->parcels);
    return true;
}

bool time_by_priority(struct sweep *sweep, const struct tetrahedra *mesh, struct pacing pacing,
                      struct timing *timing)
{
    struct schedule schedule = {.sweep = sweep,
                                .step = pacing.step,
                                .record_bytes = sizeof(int32_t) + (size_t)sweep->bytes};
    bool fine =
        agree(set_up(&schedule, mesh, pacing.rule)) && time_sweep(sweep, run, &schedule, timing);
    free(schedule.tasks);
    free(schedule.ready.items);
    free(schedule.outboxes);
    return fine;
}
