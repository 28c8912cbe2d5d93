/* What the test programs share: cmocka, assertions on statuses, seeded numbers and MPI set-up. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <tideway.h>

#define assert_ok(call) check_status((call), TDW_OK, "", __FILE__, __LINE__)

/* The call returns `status`, and its message contains `text`. */
#define assert_fails(call, status, text) check_status((call), (status), (text), __FILE__, __LINE__)

void check_status(tdw_status got, tdw_status expected, const char *text, const char *file,
                  int line);

/* The next number of the sequence that *state seeds. */
uint64_t random_next(uint64_t *state);
int64_t random_below(uint64_t *state, int64_t bound);

/* calloc that fails the test rather than returning NULL. */
void *zeroed(int64_t count, size_t element_size) __attribute__((returns_nonnull));

/* The number in an environment variable, or `usual` if that is not set. */
int64_t setting(const char *name, int64_t usual);

void pause_for(int64_t microseconds);

/* Start MPI at the level that TEST_THREAD_LEVEL names (single, funneled, serialized or multiple;
 * funneled by default), and silence all ranks' reports but the first's. If TEST_ONLY is set, only
 * the tests that match its wildcards run. */
void start_mpi(void);

/* Finalise MPI and return the exit code for main. */
int stop_mpi(int failures);

/* For a program that keeps a runtime past MPI_Finalize, after which nothing can free MPI's handles.
 * LeakSanitizer then ignores what MPI allocated, but not the library's own memory. */
#define FORGIVE_LEAKED_MPI_HANDLES                                                                 \
    const char *leak_suppressions(void) __asm__("__lsan_default_suppressions");                    \
    const char *leak_suppressions(void)                                                            \
    {                                                                                              \
        return "leak:libmpi.so\n";                                                                 \
    }

int world_rank(void);
int world_size(void);
bool is_last_rank(void);

/* MPI_Wait and MPI_Bcast, but yielding: some MPIs spin on the core that another rank needs. */
void wait_for(MPI_Request *request);
void broadcast_from(void *data, int bytes, int root);

/* `threads`, or 1 under MPI_THREAD_SINGLE. */
int threads_allowed(int threads);

/* A runtime on MPI_COMM_WORLD, or on this process if MPI is not running. It has one thread under
 * MPI_THREAD_SINGLE. */
tdw_runtime *new_runtime(int threads, tdw_transport transport);

/* Run tests of collectives on a new `runtime` with the default transport, and again with messages,
 * which go through MPI even on one host. Return the failures. */
int run_with_and_without_shared_memory(const struct CMUnitTest *tests, size_t count, int threads,
                                       tdw_runtime **runtime);

/* Whether a transport can be forced. On one host each must; between hosts a refusal is accepted. */
bool transport_works(tdw_transport transport);

#endif
