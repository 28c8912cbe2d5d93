/* A run of a sample in a set, with a payload of any form, whose callbacks check every promise.
 *
 * A value depends on its node, its port, the checked run and how often that has started. What is
 * atomic here is relaxed, so TSan also sees any missing order. */
#ifndef TESTS_CHECKED_RUN_H
#define TESTS_CHECKED_RUN_H

#include "support/sample.h"

/* Ragged or buffered values that are not packed have a locator. */
struct payload_form {
    int64_t size; /* of an element, or zero for no payload */
    bool ragged;  /* values have 0 to 3 elements */
    bool packed, ghosts_apart, buffered, lagged_apart, concurrent;
};

struct payload_form payload_form_random(uint64_t *seed);

struct checked_set {
    tdw_run_set *set;
    int32_t most_open, count;
    bool concurrent_finishers; /* where the bound is odd */
    _Atomic int32_t finishers; /* under way */
    struct checked_run **runs;
    _Atomic(const struct checked_run *) holder[TDW_MAX_OPEN_RUNS]; /* of each buffer */
};

enum { MOST_FOLLOWED = 3, NO_ROW = -1 };

struct checked_run {
    const struct sample *sample;
    struct payload_form form;
    tdw_payload payload;

    /* The test sets these before a start. */
    bool folds, finishes;
    int32_t follows[MOST_FOLLOWED], finishes_after;
    int32_t cancel_at; /* a row, which names itself */

    struct checked_set *set;
    uint64_t salt, starts, last_success;
    int64_t *offsets, own_elements, sum;
    unsigned char *values, *ghosts;
    uint64_t *ran_in; /* per node */
    _Atomic int32_t nodes_run, buffer, finisher_calls, packers;
    _Atomic bool cancelled;
    _Atomic(const char *) fault;
};

/* A set for up to `most_runs` between waits. */
void checked_set_create(struct checked_set *set, tdw_runtime *runtime, int32_t most_open,
                        int32_t most_runs);
void checked_set_free(struct checked_set *set);

/* `salt` is the same on every rank, and tells the run from others. */
void checked_run_create(struct checked_run *run, const struct sample *sample,
                        struct checked_set *set, struct payload_form form, uint64_t salt);
void checked_run_free(struct checked_run *run);

/* The spec for the run's next start, which must follow. */
tdw_run_spec checked_run_prepare(struct checked_run *run);
void checked_run_start(struct checked_run *run);

/* Wait, check each run, and pass on the status. The runs stay listed until the next start. */
tdw_status checked_set_wait(struct checked_set *set);

#endif
