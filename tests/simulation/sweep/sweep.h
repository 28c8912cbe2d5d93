/* One rank's part of a sweep, its body, and the timing and checking of a way to run it.
 *
 * A node's value is a *token* that names its cell, its direction and the repeat. The body requires
 * the right token of each predecessor, so any value that is late, stale or misplaced is found. */
#ifndef SIMULATION_SWEEP_H
#define SIMULATION_SWEEP_H

#include "common/failure.h"

#include <tideway.h>

enum { MOST_DIRECTIONS = 1024 };

/* The rows of one graph, and the library's numbering of their slots, which the peers borrow. */
struct pattern {
    int64_t *row_start, *after;
    const int32_t *slots;
    int64_t *ids; /* per slot */
    int32_t ghosts;
    struct ghost *by_id;
};

/* Direction d has pattern d % pattern_count. Ids are consecutive in the order of the ranks. */
struct sweep {
    int32_t cells, directions, pattern_count;
    int32_t bytes; /* of a value, of which the token is the first 8 */
    double node_ns;
    double break_ns; /* for a cell whose batch lacks the one numbered before it */
    struct pattern *patterns;

    uint64_t *values; /* per direction and slot */
    int32_t most_slots;
    uint32_t batches, *batch_of; /* so far, and per cell the latest that had it */
    bool skips_values; /* so that a search for a peer's settings takes the host less time */
    uint64_t repeat;
    int64_t computed, wrong;
};

struct timing {
    double ns;       /* until the last rank has finished */
    double messages; /* per rank */
};

/* Make room for the rows. */
bool sweep_allocate(struct sweep *sweep, int32_t pattern_count, int32_t longest_row);

/* Take the slots from the graphs that were made of those rows. */
bool sweep_number_slots(struct sweep *sweep, tdw_graph *const *graphs);

void sweep_free(struct sweep *sweep);

uint64_t *sweep_values(const struct sweep *sweep, int32_t direction);

/* The body. It takes the stated time. */
void sweep_compute(struct sweep *sweep, int32_t direction, const int32_t *cells, int32_t count);

/* For the peers: put values `stride` bytes apart, and store as many as ghosts. Each costs a block.
 */
void sweep_pack(const struct sweep *sweep, int32_t direction, const int32_t *cells, int32_t count,
                char *buffer, size_t stride);
void sweep_unpack(struct sweep *sweep, const char *buffer, size_t count, size_t stride);

typedef bool timed_step(void *context);

/* Collective. Start all ranks on a step at the same moment. */
bool time_step(timed_step *step, void *context, struct timing *timing);

/* The same for a step that runs the sweep once. It fails unless every answer is right. */
bool time_sweep(struct sweep *sweep, timed_step *step, void *context, struct timing *timing);

#endif
