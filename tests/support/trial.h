/* Running a graph with a body that checks the library's promises.
 *
 * A node's payload depends on its id and the run's number. The body checks that each predecessor's
 * slot holds this run's payload, or the last successful run's if the edge is lagged, and that the
 * node has not run yet. Nothing in it is atomic, so TSan also sees any missing order. */
#ifndef TESTS_TRIAL_H
#define TESTS_TRIAL_H

#include "support/model.h"

struct trial {
    tdw_graph *graph;
    tdw_graph_info info;
    int32_t base;
    int64_t size; /* of a payload */
    unsigned char *data;
    int64_t *id;      /* per slot */
    uint64_t *ran_in; /* per node */
    uint64_t run, last_success;
    int32_t cancel_at; /* the index of a node that cancels the run, or -1 */
    _Atomic int faults;
};

/* Write the bytes that `seed` stands for, or say whether they are there. */
bool stamp_bytes(unsigned char *bytes, int64_t count, uint64_t seed, bool write);

/* Add to the total that run_on_each_transport() prints. */
void count_checked_run(void);

/* The trial takes over the graph, and carries `size` bytes from an array or by callbacks. */
void trial_start(struct trial *trial, tdw_graph *graph, int32_t base, int64_t size, bool packed);

/* The same, for a new graph of this rank's part of a model. */
void trial_of_model(struct trial *trial, tdw_runtime *runtime, const struct model *model,
                    struct layout layout, int64_t size);

/* The same, for a grid whose nodes carry 8 bytes. */
void trial_of_grid(struct trial *trial, tdw_runtime *runtime, int32_t width, int32_t height,
                   enum partition partition);

/* The context is the trial, here and below. */
int trial_body(void *context, const tdw_batch *batch);

/* One thread's part in a run that tdw_graph_begin() started. */
void *trial_pop_until_done(void *context);

/* Start the next run's payloads, and check a run that returned `status`, which it passes on. */
void trial_prepare(struct trial *trial);
tdw_status trial_check(struct trial *trial, tdw_status status);

/* Do both around one run: by the pool, or by pop_ready on the caller and `helpers` other threads.
 */
tdw_status trial_run(struct trial *trial);
tdw_status trial_drive(struct trial *trial, int helpers);

void trial_end(struct trial *trial);

/* Run each of `tests` on a runtime with each transport that can work, passed as their state. */
#define run_on_each_transport(tests, options)                                                      \
    run_with_runtimes((tests), sizeof(tests) / sizeof *(tests), (options), true)
/* The same on the first of those, for what no transport affects. */
#define run_on_one_transport(tests, options)                                                       \
    run_with_runtimes((tests), sizeof(tests) / sizeof *(tests), (options), false)
int run_with_runtimes(const struct CMUnitTest *tests, size_t count, tdw_runtime_options options,
                      bool each);

/* Create one more runtime with the transport that is being tested. */
tdw_runtime *runtime_like_the_tests(MPI_Comm communicator, int threads, int ring_bytes);

/* Attempt TEST_GRAPHS random cases, or else `cases`, from TEST_SEED. They take turns on the usual
 * runtime, one with a single thread, and one with tiny rings and unlike numbers of threads. */
void for_each_seed(tdw_runtime *usual, int64_t cases, void (*attempt)(tdw_runtime *, uint64_t));

#endif
