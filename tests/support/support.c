/* What the test programs share. */
#include "support/support.h"

#include "base/common.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static int rank, size = 1, thread_level = MPI_THREAD_MULTIPLE;

void check_status(tdw_status got, tdw_status expected, const char *text, const char *file, int line)
{
    if (got == expected && strstr(tdw_last_error(), text))
        return;
    print_error("rank %d expected %s \"%s\" and got %s \"%s\"\n", rank, tdw_status_name(expected),
                text, tdw_status_name(got), got == TDW_OK ? "" : tdw_last_error());
    _fail(file, line);
}

uint64_t random_next(uint64_t *state)
{
    return tdw_mix(*state += 0x9e3779b97f4a7c15U);
}

int64_t random_below(uint64_t *state, int64_t bound)
{
    return (int64_t)(random_next(state) % (uint64_t)bound);
}

void *zeroed(int64_t count, size_t element_size)
{
    void *memory = calloc((size_t)count + 1, element_size);
    if (!memory)
        abort();
    return memory;
}

int64_t setting(const char *name, int64_t usual)
{
    const char *text = getenv(name);
    return text ? strtoll(text, NULL, 10) : usual;
}

void pause_for(int64_t microseconds)
{
    nanosleep(&(struct timespec){microseconds / 1000000, microseconds % 1000000 * 1000}, NULL);
}

void start_mpi(void)
{
    cmocka_set_test_filter(getenv("TEST_ONLY"));
    const char *name = getenv("TEST_THREAD_LEVEL");
    int level = !name                             ? MPI_THREAD_FUNNELED
                : strcmp(name, "single") == 0     ? MPI_THREAD_SINGLE
                : strcmp(name, "serialized") == 0 ? MPI_THREAD_SERIALIZED
                : strcmp(name, "multiple") == 0   ? MPI_THREAD_MULTIPLE
                                                  : MPI_THREAD_FUNNELED;
    MPI_Init_thread(NULL, NULL, level, &thread_level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (rank != 0 && !freopen("/dev/null", "w", stdout))
        abort();
}

int stop_mpi(int failures)
{
    MPI_Finalize();
    return failures != 0;
}

int world_rank(void)
{
    return rank;
}

int world_size(void)
{
    return size;
}

bool is_last_rank(void)
{
    return rank == size - 1;
}

void wait_for(MPI_Request *request)
{
    for (int done; MPI_Test(request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done;)
        sched_yield();
}

void broadcast_from(void *data, int bytes, int root)
{
    MPI_Request request;
    MPI_Ibcast(data, bytes, MPI_BYTE, root, MPI_COMM_WORLD, &request);
    wait_for(&request);
}

int threads_allowed(int threads)
{
    return thread_level == MPI_THREAD_SINGLE ? 1 : threads;
}

tdw_runtime *new_runtime(int threads, tdw_transport transport)
{
    tdw_runtime_options options = {.threads = threads_allowed(threads), .transport = transport};
    tdw_runtime *runtime = NULL;
    assert_ok(tdw_runtime_create(MPI_COMM_WORLD, &options, &runtime));
    return runtime;
}

int run_with_and_without_shared_memory(const struct CMUnitTest *tests, size_t count, int threads,
                                       tdw_runtime **runtime)
{
    static const tdw_transport transports[] = {TDW_TRANSPORT_DEFAULT, TDW_TRANSPORT_MESSAGE};
    int failures = 0;
    for (int k = 0; k < (world_size() > 1 ? 2 : 1); k++) {
        *runtime = new_runtime(threads, transports[k]);
        failures += _cmocka_run_group_tests("tests", tests, count, NULL, NULL);
        failures += tdw_runtime_destroy(runtime) != TDW_OK;
    }
    return failures;
}

bool transport_works(tdw_transport transport)
{
    tdw_runtime *runtime = new_runtime(1, TDW_TRANSPORT_MESSAGE);
    tdw_runtime_info info;
    assert_ok(tdw_runtime_describe(runtime, &info));
    assert_ok(tdw_runtime_destroy(&runtime));
    if (info.hosts == 1 || transport == TDW_TRANSPORT_AUTO || transport == TDW_TRANSPORT_MESSAGE)
        return true;
    tdw_status status = tdw_runtime_create(
        MPI_COMM_WORLD, &(tdw_runtime_options){.transport = transport}, &runtime);
    if (status != TDW_OK)
        assert_fails(status, TDW_ERROR_UNSUPPORTED, "cannot work here");
    assert_ok(tdw_runtime_destroy(&runtime));
    return status == TDW_OK;
}
