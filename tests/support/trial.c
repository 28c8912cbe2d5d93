/* The checking body, and the ways to run it. */
#include "support/trial.h"

#include "base/common.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

static unsigned char *payload_of(const struct trial *trial, int32_t slot)
{
    return trial->data + slot * trial->size;
}

bool stamp_bytes(unsigned char *bytes, int64_t count, uint64_t seed, bool write)
{
    uint64_t word = tdw_mix(seed);
    for (int64_t at = 0; at < count; at += 8, word += 0x0101010101010101U) {
        size_t length = (size_t)TDW_MIN(count - at, 8);
        if (write)
            memcpy(bytes + at, &word, length);
        else if (memcmp(bytes + at, &word, length) != 0)
            return false;
    }
    return true;
}

/* Write a slot's payload for a run, or say whether it is there. */
static bool stamp(const struct trial *trial, int32_t slot, uint64_t run, bool write)
{
    return stamp_bytes(payload_of(trial, slot), trial->size,
                       tdw_mix((uint64_t)trial->id[slot]) + run, write);
}

static int pack(void *context, int32_t node, void *payload)
{
    struct trial *trial = context;
    trial->faults += (uintptr_t)payload % 8 != 0;
    memcpy(payload, payload_of(trial, node - trial->base), (size_t)trial->size);
    return 0;
}

static int unpack(void *context, int32_t slot, const void *payload)
{
    struct trial *trial = context;
    trial->faults += (uintptr_t)payload % 8 != 0 || slot - trial->base < trial->info.nodes;
    memcpy(payload_of(trial, slot - trial->base), payload, (size_t)trial->size);
    return 0;
}

void trial_start(struct trial *trial, tdw_graph *graph, int32_t base, int64_t size, bool packed)
{
    int32_t slots = tdw_graph_slot_count(graph);
    *trial = (struct trial){.graph = graph,
                            .base = base,
                            .size = size,
                            .data = zeroed(slots * size, 1),
                            .id = zeroed(slots, sizeof(int64_t)),
                            .ran_in = zeroed(slots, sizeof(uint64_t)),
                            .cancel_at = -1};
    assert_ok(tdw_graph_describe(graph, &trial->info));
    assert_ok(tdw_graph_ids(graph, trial->id));
    for (int32_t slot = slots - trial->info.lagged_slots; slot < slots; slot++)
        stamp(trial, slot, 0, true);
    assert_ok(packed ? tdw_graph_carry_packed(graph, size, pack, unpack, trial)
                     : tdw_graph_carry(graph, trial->data, size));
}

void trial_of_model(struct trial *trial, tdw_runtime *runtime, const struct model *model,
                    struct layout layout, int64_t size)
{
    struct part part =
        part_create(model, layout, 1, tdw_runtime_rank(runtime), tdw_runtime_ranks(runtime));
    tdw_graph *graph;
    assert_ok(tdw_graph_create(runtime, &part.spec, &graph));
    part_free(&part);
    trial_start(trial, graph, layout.base, size, false);
}

void trial_of_grid(struct trial *trial, tdw_runtime *runtime, int32_t width, int32_t height,
                   enum partition partition)
{
    struct model grid = model_grid(width, height, 1);
    trial_of_model(trial, runtime, &grid, (struct layout){.partition = partition}, sizeof(double));
    model_free(&grid);
}

int trial_body(void *context, const tdw_batch *batch)
{
    struct trial *trial = context;
    const int32_t *row_start = tdw_graph_row_start(trial->graph);
    const int32_t *slots = tdw_graph_slots(trial->graph);
    int32_t base = trial->base, first_lagged = trial->info.nodes + trial->info.ghosts;
    int32_t done = 0;
    bool right = batch->count > 0;
    TDW_FOR_EACH_NODE(based, batch) {
        int32_t node = based - base;
        right &= based == batch->nodes[done++];
        if (node == trial->cancel_at)
            return 1;
        for (int32_t edge = row_start[node] - base; edge < row_start[node + 1] - base; edge++) {
            int32_t slot = slots[edge] - base;
            right &=
                stamp(trial, slot, slot < first_lagged ? trial->run : trial->last_success, false);
            right &= slot >= trial->info.nodes || trial->ran_in[slot] == trial->run;
        }
        right &= trial->ran_in[node] != trial->run;
        trial->ran_in[node] = trial->run;
        stamp(trial, node, trial->run, true);
    }
    if (!right)
        trial->faults++;
    return 0;
}

static _Atomic long long runs_checked;

void count_checked_run(void)
{
    runs_checked++;
}

void trial_prepare(struct trial *trial)
{
    count_checked_run();
    trial->run++;
}

tdw_status trial_check(struct trial *trial, tdw_status status)
{
    int32_t missed = 0;
    for (int32_t node = 0; node < trial->info.nodes; node++)
        missed += trial->ran_in[node] != trial->run;
    assert_int_equal(trial->faults, 0);
    if (status == TDW_OK) {
        assert_int_equal(missed, 0);
        trial->last_success = trial->run;
    }
    return status;
}

tdw_status trial_run(struct trial *trial)
{
    trial_prepare(trial);
    return trial_check(trial, tdw_graph_run(trial->graph, trial_body, trial));
}

void *trial_pop_until_done(void *context)
{
    struct trial *trial = context;
    int32_t node;
    for (tdw_pop pop; (pop = tdw_graph_pop_ready(trial->graph, &node)) != TDW_POP_DONE;)
        if (pop == TDW_POP_NOT_YET)
            sched_yield();
        else if (trial_body(trial, &(tdw_batch){.nodes = &node, .count = 1}) != 0)
            tdw_graph_cancel(trial->graph);
        else
            trial->faults += tdw_graph_complete(trial->graph, node) != TDW_OK;
    return NULL;
}

tdw_status trial_drive(struct trial *trial, int helpers)
{
    pthread_t *threads = zeroed(helpers, sizeof *threads);
    trial_prepare(trial);
    assert_ok(tdw_graph_begin(trial->graph));
    for (int k = 0; k < helpers; k++)
        assert_int_equal(pthread_create(&threads[k], NULL, trial_pop_until_done, trial), 0);
    trial_pop_until_done(trial);
    for (int k = 0; k < helpers; k++)
        pthread_join(threads[k], NULL);
    free(threads);
    return trial_check(trial, tdw_graph_end(trial->graph));
}

void trial_end(struct trial *trial)
{
    assert_ok(tdw_graph_destroy(&trial->graph));
    free(trial->data);
    free(trial->id);
    free(trial->ran_in);
}

static tdw_runtime_options current;

tdw_runtime *runtime_like_the_tests(MPI_Comm communicator, int threads, int ring_bytes)
{
    tdw_runtime_options options = {.threads = threads_allowed(threads),
                                   .transport = current.transport,
                                   .ring_bytes = ring_bytes};
    tdw_runtime *runtime;
    assert_ok(tdw_runtime_create(communicator, &options, &runtime));
    return runtime;
}

void for_each_seed(tdw_runtime *usual, int64_t cases, void (*attempt)(tdw_runtime *, uint64_t))
{
    tdw_runtime *runtimes[] = {usual, runtime_like_the_tests(MPI_COMM_WORLD, 1, 0),
                               runtime_like_the_tests(MPI_COMM_WORLD, 1 + world_rank() % 3, 64)};
    uint64_t seed = (uint64_t)setting("TEST_SEED", 1);
    for (int64_t k = 0; k < setting("TEST_GRAPHS", cases); k++)
        attempt(runtimes[k % 3], random_next(&seed));
    assert_ok(tdw_runtime_destroy(&runtimes[1]));
    assert_ok(tdw_runtime_destroy(&runtimes[2]));
}

static int start_runtime(void **state)
{
    *state = runtime_like_the_tests(MPI_COMM_WORLD, current.threads, current.ring_bytes);
    return 0;
}

static int stop_runtime(void **state)
{
    tdw_runtime *runtime = *state;
    return tdw_runtime_destroy(&runtime) != TDW_OK;
}

int run_with_runtimes(const struct CMUnitTest *tests, size_t count, tdw_runtime_options options,
                      bool each)
{
    int failures = 0;
    tdw_transport last = each && world_size() > 1 ? TDW_TRANSPORT_MESSAGE : TDW_TRANSPORT_SHARED;
    for (tdw_transport transport = TDW_TRANSPORT_SHARED; transport <= last; transport++) {
        current = options;
        /* Between hosts, auto is what mixes shared windows with another transport. */
        current.transport = transport_works(transport) ? transport : TDW_TRANSPORT_AUTO;
        if (current.transport == TDW_TRANSPORT_AUTO && transport != TDW_TRANSPORT_SHARED)
            continue;
        print_message("transport: %s\n", tdw_transport_name(current.transport));
        failures += _cmocka_run_group_tests(tdw_transport_name(current.transport), tests, count,
                                            start_runtime, stop_runtime);
    }
    print_message("graph runs checked: %lld\n", runs_checked);
    return failures;
}
