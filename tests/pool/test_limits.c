/* What a job's environment allows: stacks, CPU quotas, hwloc's override and launchers' ranks. */
#include "pool/launcher.h"
#include "pool/placement.h"
#include "support/support.h"

#include <ftw.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MIB = 1 << 20, PAGE = 4096 };

static char scratch[] = "/tmp/tideway-limits-XXXXXX";

/* It takes nothing from the main thread's stack, so it must take nothing from a worker's. */
static _Thread_local volatile char thread_local_data[2 * MIB];

struct descent {
    _Atomic int32_t absent;
    int64_t bytes;
    _Atomic int64_t touched;
};

/* Each worker takes one iteration, and all but the first use `bytes` of their stacks. */
static int descend(void *context, const tdw_span *span)
{
    struct descent *descent = context;
    for (descent->absent--; descent->absent > 0;)
        sched_yield();
    if (span->worker == 0)
        return 0;
    volatile char *locals = __builtin_alloca((size_t)descent->bytes);
    thread_local_data[0] = 1;
    for (int64_t place = descent->bytes - 1; place >= 0; place -= PAGE) {
        locals[place] = thread_local_data[0];
        descent->touched += (int64_t)PAGE * locals[place];
    }
    return 0;
}

static void assert_worker_has_room(int64_t bytes)
{
    tdw_runtime *runtime = new_runtime(2, 0);
    struct descent descent = {.absent = 2, .bytes = bytes};
    assert_ok(tdw_loop_run(runtime, (tdw_range){0, 2, 1}, NULL, descend, &descent));
    assert_int_equal(descent.touched, bytes);
    assert_ok(tdw_runtime_destroy(&runtime));
}

static void assert_room_under_limit(rlim_t limit, int64_t bytes)
{
    struct rlimit before;
    getrlimit(RLIMIT_STACK, &before);
    if (setrlimit(RLIMIT_STACK, &(struct rlimit){limit, before.rlim_max}) != 0)
        skip();
    assert_worker_has_room(bytes);
    setrlimit(RLIMIT_STACK, &before);
}

static void worker_has_as_much_stack_as_the_main_thread(void **state)
{
    (void)state;
    assert_room_under_limit((rlim_t)20 * MIB, (int64_t)20 * MIB);
}

static void worker_has_a_generous_stack_where_there_is_no_limit(void **state)
{
    (void)state;
    assert_room_under_limit(RLIM_INFINITY, (int64_t)100 * MIB);
}

static void *create_runtime_here(void *unused)
{
    assert_worker_has_room((int64_t)40 * MIB);
    return unused;
}

static void worker_has_as_much_stack_as_the_creating_thread(void **state)
{
    (void)state;
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (size_t)44 * MIB);
    assert_int_equal(pthread_create(&thread, &attributes, create_runtime_here, NULL), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}

static void setting_sizes_the_stack(void **state)
{
    (void)state;
    const char *const sizes[] = {"33554432", "32768k", " 32 M", "32MB", "32 MiB\r"};
    for (size_t k = 0; k < TDW_COUNT(sizes); k++) {
        setenv("TIDEWAY_STACK_BYTES", sizes[k], 1);
        assert_worker_has_room((int64_t)32 * MIB);
    }
    const char *const bad[] = {"0", "64", "-1M", "1.5G", "M", "8X", "9999999999G", "2000G"};
    for (size_t k = 0; k < TDW_COUNT(bad); k++) {
        tdw_runtime *runtime;
        setenv("TIDEWAY_STACK_BYTES", bad[k], 1);
        assert_fails(tdw_runtime_create(MPI_COMM_WORLD, NULL, &runtime), TDW_ERROR_ARGUMENT,
                     "TIDEWAY_STACK_BYTES");
    }
    unsetenv("TIDEWAY_STACK_BYTES");
}

/* Write a file and the folders above it. */
static void put(const char *name, const char *text)
{
    char path[256];
    snprintf(path, sizeof path, "%s", name);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, S_IRWXU);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

/* The cores of each quota, from the process's own group upwards. */
static void assert_quotas(const char *groups, const char *mounts, const char *expected)
{
    tdw_quotas quotas;
    char found[128] = "";
    put("process/cgroup", groups);
    put("process/mountinfo", mounts);
    tdw_quotas_read("process", &quotas);
    for (int32_t k = 0; k < quotas.count; k++) {
        snprintf(found + strlen(found), sizeof found - strlen(found), "%d ", quotas.quota[k].cores);
        assert_true(k == 0 || quotas.quota[k].group != quotas.quota[k - 1].group);
    }
    assert_string_equal(found, expected);
}

static void version_2_quotas_are_found_at_every_level(void **state)
{
    (void)state;
    const char *mounts = "21 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n"
                         "30 21 0:26 / the\\040tree rw shared:4 master:2 - cgroup2 none rw\n";
    put("the tree/cpu.max", "100000 100000\n");
    assert_quotas("0::/\n", mounts, "1 ");
    put("the tree/cpu.max", "max 100000\n");
    assert_quotas("0::/\n", mounts, "");
    put("the tree/pod/cpu.max", "290000 100000\n");
    put("the tree/pod/a:b/cpu.max", "max 100000\n");
    put("the tree/pod/a:b/task/cpu.max", "20000 50000\n");
    assert_quotas("0::/pod/a:b/task\n", mounts, "1 2 ");
    assert_quotas("0::/absent\n", mounts, "");
}

static void version_1_quota_is_found_in_a_container_and_beside_version_2(void **state)
{
    (void)state;
    const char *mounts = "30 21 0:26 / unified rw - cgroup2 cgroup2 rw\n"
                         "31 21 0:27 /box/1 cpuset rw - cgroup cgroup rw,cpuset\n"
                         "32 21 0:28 /box/1 cpu rw - cgroup cgroup rw,cpuacct,cpu\n";
    put("cpu/cpu.cfs_quota_us", "300000\n");
    put("cpu/cpu.cfs_period_us", "100000\n");
    put("cpu/job/cpu.cfs_quota_us", "-1\n");
    put("cpu/job/cpu.cfs_period_us", "100000\n");
    assert_quotas("3:cpuset:/other\n2:cpu,cpuacct:/box/1\n0::/\n", mounts, "3 ");
    assert_quotas("0::/\n2:cpu,cpuacct:/box/1/job\n", mounts, "3 ");
    assert_quotas("2:cpu,cpuacct:/box/12\n", mounts, "");
    assert_quotas("nonsense\n", "nonsense\n", "");
}

static void topology_from_a_file_keeps_the_real_mask(void **state)
{
    (void)state;
    hwloc_topology_t topology;
    hwloc_topology_init(&topology);
    hwloc_topology_load(topology);
    assert_int_equal(hwloc_topology_export_xml(topology, "host.xml", 0), 0);

    /* All threads are bound, as a sanitizer has one of its own. */
    hwloc_bitmap_t before = hwloc_bitmap_alloc(), one = hwloc_bitmap_alloc();
    char processor[16];
    hwloc_get_cpubind(topology, before, HWLOC_CPUBIND_PROCESS);
    hwloc_bitmap_only(one, (unsigned)hwloc_bitmap_last(before));
    hwloc_bitmap_list_snprintf(processor, sizeof processor, one);
    hwloc_set_cpubind(topology, one, HWLOC_CPUBIND_PROCESS);
    setenv("HWLOC_XMLFILE", "host.xml", 1);
    tdw_runtime *runtime = new_runtime(0, 0);
    unsetenv("HWLOC_XMLFILE");
    hwloc_set_cpubind(topology, before, HWLOC_CPUBIND_PROCESS);
    hwloc_bitmap_free(before);
    hwloc_bitmap_free(one);
    hwloc_topology_destroy(topology);

    tdw_runtime_info info;
    assert_ok(tdw_runtime_describe(runtime, &info));
    assert_int_equal(tdw_runtime_workers(runtime), 1);
    assert_string_equal(info.processors, processor);
    assert_ok(tdw_runtime_destroy(&runtime));
}

static int forget_launchers(void **state)
{
    (void)state;
    const char *const names[] = {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "PALS_LOCAL_SIZE",
                                 "SLURM_STEP_TASKS_PER_NODE", "SLURM_NODEID"};
    for (size_t k = 0; k < TDW_COUNT(names); k++)
        unsetenv(names[k]);
    return 0;
}

static void slurms_list_gives_the_tasks_of_this_host(void **state)
{
    (void)state;
    const struct {
        const char *list, *host;
        int tasks;
    } cases[] = {{"4", "0", 4},         {"2(x3),1", "2", 2}, {"2(x3),1", "3", 1},
                 {"5,8(x2),3", "2", 8}, {"2(x3),1", "4", 0}, {"", "0", 0},
                 {"2(x", "0", 0},       {"4", "", 0},        {"many", "1", 0}};
    for (size_t k = 0; k < TDW_COUNT(cases); k++) {
        setenv("SLURM_STEP_TASKS_PER_NODE", cases[k].list, 1);
        setenv("SLURM_NODEID", cases[k].host, 1);
        assert_int_equal(tdw_launcher_ranks_here(), cases[k].tasks);
    }
}

static int32_t default_workers(void)
{
    tdw_runtime *runtime = new_runtime(0, 0);
    int32_t workers = tdw_runtime_workers(runtime);
    assert_ok(tdw_runtime_destroy(&runtime));
    return workers;
}

static void ranks_of_other_communicators_get_their_cores_under_slurm_and_pals(void **state)
{
    (void)state;
    int32_t alone = default_workers();
    setenv("SLURM_STEP_TASKS_PER_NODE", "1,8192", 1);
    setenv("SLURM_NODEID", "1", 1);
    assert_int_equal(default_workers(), 1);
    setenv("PALS_LOCAL_SIZE", "1", 1);
    assert_int_equal(default_workers(), alone);
    setenv("PALS_LOCAL_SIZE", "8192", 1);
    assert_int_equal(default_workers(), 1);
}

static int enter_scratch(void **state)
{
    unsetenv("TIDEWAY_THREADS");
    unsetenv("TIDEWAY_STACK_BYTES");
    return forget_launchers(state) || !mkdtemp(scratch) || chdir(scratch);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static int remove_scratch(void **state)
{
    (void)state;
    return nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(worker_has_as_much_stack_as_the_main_thread),
        cmocka_unit_test(worker_has_a_generous_stack_where_there_is_no_limit),
        cmocka_unit_test(worker_has_as_much_stack_as_the_creating_thread),
        cmocka_unit_test(setting_sizes_the_stack),
        cmocka_unit_test(version_2_quotas_are_found_at_every_level),
        cmocka_unit_test(version_1_quota_is_found_in_a_container_and_beside_version_2),
        cmocka_unit_test(topology_from_a_file_keeps_the_real_mask),
        cmocka_unit_test_teardown(slurms_list_gives_the_tasks_of_this_host, forget_launchers),
        cmocka_unit_test_teardown(ranks_of_other_communicators_get_their_cores_under_slurm_and_pals,
                                  forget_launchers),
    };
    return cmocka_run_group_tests(tests, enter_scratch, remove_scratch);
}
