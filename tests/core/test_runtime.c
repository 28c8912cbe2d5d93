/* A runtime in a process that never starts MPI: its options, and what it leaves undisturbed. */
#include "core/runtime.h"
#include "support/support.h"

#include <sched.h>
#include <signal.h>
#include <stdlib.h>

static void create_with_setting(const char *name, const char *value, tdw_status status)
{
    tdw_runtime *runtime;
    setenv(name, value, 1);
    tdw_status got = tdw_runtime_create(MPI_COMM_WORLD, NULL, &runtime);
    unsetenv(name);
    assert_fails(got, status, status == TDW_OK ? "" : name);
    assert_true((runtime != NULL) == (status == TDW_OK));
    assert_ok(tdw_runtime_destroy(&runtime));
}

static void bad_setting_is_an_error_that_names_it(void **state)
{
    (void)state;
    const char *const bad[][2] = {
        {"TIDEWAY_THREADS", "0"},        {"TIDEWAY_THREADS", "two"},
        {"TIDEWAY_THREADS", "2x"},       {"TIDEWAY_THREADS", "99999999999999999999"},
        {"TIDEWAY_BIND", "core"},        {"TIDEWAY_TRANSPORT", "rmax"},
        {"TIDEWAY_RING_BYTES", "1000"},  {"TIDEWAY_STALL_SECONDS", "-1"},
        {"TIDEWAY_STALL_SECONDS", "nan"}};
    for (size_t k = 0; k < TDW_COUNT(bad); k++)
        create_with_setting(bad[k][0], bad[k][1], TDW_ERROR_ARGUMENT);
}

static void settings_may_be_blank_padded_or_in_capitals(void **state)
{
    (void)state;
    create_with_setting("TIDEWAY_THREADS", "", TDW_OK);
    create_with_setting("TIDEWAY_THREADS", " 3\r", TDW_OK);
    create_with_setting("TIDEWAY_BIND", "Cores ", TDW_OK);
    create_with_setting("TIDEWAY_STALL_SECONDS", "0.5", TDW_OK);
}

static void struct_overrides_the_environment(void **state)
{
    (void)state;
    setenv("TIDEWAY_THREADS", "3", 1);
    tdw_runtime *from_setting = new_runtime(0, 0), *from_struct = new_runtime(2, 0);
    unsetenv("TIDEWAY_THREADS");
    assert_int_equal(tdw_runtime_workers(from_setting), 3);
    assert_int_equal(tdw_runtime_workers(from_struct), 2);
    assert_int_equal(tdw_runtime_ranks(from_struct), 1);
    assert_ok(tdw_runtime_destroy(&from_setting));
    assert_ok(tdw_runtime_destroy(&from_struct));
    assert_null(from_struct);
}

static void bad_option_is_an_error(void **state)
{
    (void)state;
    const tdw_runtime_options bad[] = {{.threads = -1},    {.bind = 9},
                                       {.transport = 9},   {.stall_seconds = -1},
                                       {.ring_bytes = 32}, {.reserved = {1}}};
    tdw_runtime *runtime;
    for (size_t k = 0; k < TDW_COUNT(bad); k++)
        assert_fails(tdw_runtime_create(MPI_COMM_WORLD, &bad[k], &runtime), TDW_ERROR_ARGUMENT, "");
    assert_fails(
        tdw_runtime_create(MPI_COMM_WORLD, &(tdw_runtime_options){.threads = 1025}, &runtime),
        TDW_ERROR_LIMIT, "1024");
}

struct visit {
    _Atomic int32_t absent;
    struct {
        cpu_set_t affinity;
        sigset_t blocked;
        int rounding;
    } seen[TDW_MAX_THREADS];
};

static int look_around(void *context, const tdw_span *span)
{
    struct visit *visit = context;
    sched_getaffinity(0, sizeof(cpu_set_t), &visit->seen[span->worker].affinity);
    pthread_sigmask(SIG_BLOCK, NULL, &visit->seen[span->worker].blocked);
    visit->seen[span->worker].rounding = fegetround();
    for (visit->absent--; visit->absent > 0;)
        sched_yield();
    return 0;
}

static const struct visit *visit_workers(tdw_runtime *runtime)
{
    static struct visit visit;
    visit.absent = tdw_runtime_workers(runtime);
    assert_ok(tdw_loop_run(runtime, (tdw_range){0, visit.absent, 1}, NULL, look_around, &visit));
    return &visit;
}

static void default_workers_have_a_core_each_and_the_caller_stays_free(void **state)
{
    (void)state;
    cpu_set_t before, used, both;
    sched_getaffinity(0, sizeof before, &before);
    tdw_runtime *runtime = new_runtime(0, 0);
    const struct visit *visit = visit_workers(runtime);
    assert_true(CPU_EQUAL(&visit->seen[0].affinity, &before));
    assert_in_range(tdw_runtime_workers(runtime), 1, CPU_COUNT(&before));
    /* Workers that a CPU quota keeps from using every core are not pinned. */
    tdw_runtime_info info;
    assert_ok(tdw_runtime_describe(runtime, &info));
    bool pinned = info.quota_cores == 0 || info.quota_cores >= info.cores;
    CPU_ZERO(&used);
    for (int32_t k = 1; pinned && k < tdw_runtime_workers(runtime); k++) {
        CPU_AND(&both, &used, &visit->seen[k].affinity);
        assert_int_equal(CPU_COUNT(&both), 0);
        CPU_OR(&used, &used, &visit->seen[k].affinity);
    }
    assert_true(CPU_COUNT(&used) < CPU_COUNT(&before));
    assert_ok(tdw_runtime_destroy(&runtime));
    sched_getaffinity(0, sizeof used, &used);
    assert_true(CPU_EQUAL(&used, &before));
}

static void workers_round_as_the_caller_does_and_leave_it_the_signals(void **state)
{
    (void)state;
    tdw_runtime *runtime = new_runtime(3, 0);
    const int modes[] = {FE_UPWARD, FE_TOWARDZERO, FE_TONEAREST};
    for (size_t mode = 0; mode < TDW_COUNT(modes); mode++) {
        fesetround(modes[mode]);
        const struct visit *visit = visit_workers(runtime);
        for (int k = 0; k < 3; k++) {
            assert_int_equal(visit->seen[k].rounding, modes[mode]);
            assert_int_equal(sigismember(&visit->seen[k].blocked, SIGUSR1), k > 0);
            assert_false(sigismember(&visit->seen[k].blocked, SIGSEGV));
        }
    }
    assert_ok(tdw_runtime_destroy(&runtime));
}

static int visit_from_inside(void *runtime, const tdw_span *span)
{
    (void)span;
    return visit_workers(runtime)->seen[1].rounding != FE_DOWNWARD;
}

static void loop_inside_an_unshared_one_rounds_as_the_caller_does(void **state)
{
    (void)state;
    tdw_runtime *runtime = new_runtime(2, 0);
    fesetround(FE_DOWNWARD);
    assert_ok(tdw_loop_run(runtime, (tdw_range){0, 1, 1}, NULL, visit_from_inside, runtime));
    fesetround(FE_TONEAREST);
    assert_ok(tdw_runtime_destroy(&runtime));
}

static void idle_workers_fall_asleep_and_stay_so(void **state)
{
    (void)state;
    tdw_runtime *runtime = new_runtime(4, 0);
    visit_workers(runtime);
    while (runtime->pool->sleepers < 3)
        sched_yield();
    for (int k = 0; k < 20; k++) {
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
        assert_int_equal(runtime->pool->sleepers, 3);
    }
    assert_ok(tdw_runtime_destroy(&runtime));
}

int main(void)
{
    unsetenv("TIDEWAY_THREADS");
    unsetenv("TIDEWAY_BIND");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_setting_is_an_error_that_names_it),
        cmocka_unit_test(settings_may_be_blank_padded_or_in_capitals),
        cmocka_unit_test(struct_overrides_the_environment),
        cmocka_unit_test(bad_option_is_an_error),
        cmocka_unit_test(default_workers_have_a_core_each_and_the_caller_stays_free),
        cmocka_unit_test(workers_round_as_the_caller_does_and_leave_it_the_signals),
        cmocka_unit_test(loop_inside_an_unshared_one_rounds_as_the_caller_does),
        cmocka_unit_test(idle_workers_fall_asleep_and_stay_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
