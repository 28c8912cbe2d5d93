/* Dividing cores among ranks, on a synthetic host: 2 packages, 4 caches, 16 cores, 32 threads. */
#include "pool/placement.h"
#include "support/support.h"

enum { MOST_RANKS = 20 };

/* A test may give these their quotas before it places them. */
static tdw_placement placements[MOST_RANKS];

static void place_on(const char *host, int ranks, const char *const *masks, int launched)
{
    static tdw_core_set sets[MOST_RANKS];
    for (int rank = 0; rank < ranks; rank++) {
        tdw_placement *placement = &placements[rank];
        hwloc_topology_init(&placement->topology);
        hwloc_topology_set_synthetic(placement->topology, host);
        assert_int_equal(hwloc_topology_load(placement->topology), 0);
        placement->mask = hwloc_bitmap_alloc();
        hwloc_bitmap_list_sscanf(placement->mask, masks ? masks[rank] : "0-31");
        assert_ok(tdw_placement_start(placement));
        tdw_placement_core_set(placement, &sets[rank]);
    }
    for (int rank = 0; rank < ranks; rank++)
        assert_ok(tdw_placement_divide(&placements[rank], sets, ranks, rank, launched));
}

static void place(int ranks, const char *const *masks, int launched)
{
    place_on("pack:2 l3:2 core:4 pu:2", ranks, masks, launched);
}

static int close_placements(void **state)
{
    (void)state;
    for (int rank = 0; rank < MOST_RANKS; rank++) {
        tdw_placement_close(&placements[rank]);
        placements[rank] = (tdw_placement){0};
    }
    return 0;
}

static void unbound_ranks_never_have_more_threads_than_cores(void **state)
{
    for (int ranks = 1; ranks <= 16; ranks++) {
        place(ranks, NULL, ranks);
        int threads = 0;
        for (int rank = 0; rank < ranks; rank++) {
            threads += placements[rank].default_threads;
            assert_true(placements[rank].exclusive);
            assert_in_range(placements[rank].cores, 16 / ranks, (16 + ranks - 1) / ranks);
            for (int other = 0; other < rank; other++)
                assert_false(
                    hwloc_bitmap_intersects(placements[rank].share, placements[other].share));
        }
        assert_int_equal(threads, 16);
        close_placements(state);
    }
}

static void ranks_bound_to_packages_share_only_their_own(void **state)
{
    (void)state;
    place(3, (const char *[]){"0-15", "16-31", "0-15"}, 3);
    assert_string_equal(placements[0].processors, "0-7");
    assert_string_equal(placements[1].processors, "16-31");
    assert_string_equal(placements[2].processors, "8-15");
}

static void narrow_mask_keeps_its_core_from_a_wide_one(void **state)
{
    (void)state;
    place(2, (const char *[]){"2", "0-7"}, 2);
    assert_string_equal(placements[0].processors, "2");
    assert_string_equal(placements[1].processors, "0-1,4-7");
}

static void more_ranks_than_cores_are_crowded_with_one_thread_each(void **state)
{
    (void)state;
    place(20, NULL, 20);
    int crowded = 0;
    for (int rank = 0; rank < 20; rank++) {
        assert_int_equal(placements[rank].default_threads, 1);
        crowded += tdw_placement_crowded(&placements[rank], 1);
    }
    assert_int_equal(crowded, 4);
}

static void ranks_outside_the_communicator_are_left_their_cores(void **state)
{
    (void)state;
    place(1, NULL, 4);
    assert_int_equal(placements[0].default_threads, 4);
    assert_false(placements[0].exclusive);
    assert_false(tdw_placement_crowded(&placements[0], 8));
    assert_true(tdw_placement_crowded(&placements[0], 9));
}

static void add_quota(int first_rank, int ranks, uint64_t group, int32_t cores)
{
    for (int rank = first_rank; rank < first_rank + ranks; rank++) {
        tdw_quotas *quotas = &placements[rank].quotas;
        quotas->quota[quotas->count++] = (tdw_quota){group, cores};
    }
}

static void quota_of_one_core_gives_one_worker(void **state)
{
    (void)state;
    add_quota(0, 1, 7, 1);
    place(1, NULL, 1);
    assert_int_equal(placements[0].default_threads, 1);
    assert_string_equal(placements[0].reason, "a CPU quota");
    assert_false(tdw_placement_crowded(&placements[0], 1));
    assert_true(tdw_placement_crowded(&placements[0], 2));
}

static void ranks_divide_the_quotas_that_they_share(void **state)
{
    add_quota(0, 4, 7, 13);
    add_quota(0, 2, 8, 3);
    place(4, NULL, 4);
    const int32_t expected[] = {2, 1, 3, 3};
    for (int rank = 0; rank < 4; rank++)
        assert_int_equal(placements[rank].default_threads, expected[rank]);
    close_placements(state);

    add_quota(0, 1, 7, 9);
    place(1, NULL, 4);
    assert_int_equal(placements[0].default_threads, 2);
    close_placements(state);

    add_quota(0, 2, 7, 1);
    place(2, NULL, 2);
    assert_int_equal(placements[1].default_threads, 1);
    assert_true(tdw_placement_crowded(&placements[1], 1));
}

static void ample_quota_limits_nothing(void **state)
{
    (void)state;
    add_quota(0, 2, 7, 64);
    place(2, NULL, 2);
    assert_int_equal(placements[0].default_threads, 8);
    assert_string_equal(placements[0].reason, "other ranks on the host");
}

static void neighbours_are_listed_nearest_first(void **state)
{
    (void)state;
    place(1, NULL, 1);
    int16_t neighbours[17];
    tdw_placement_neighbours(&placements[0], 1, 18, neighbours);
    int16_t expected[] = {17, 2, 3, 16, 0, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    assert_memory_equal(neighbours, expected, sizeof expected);
}

/* Each worker has a core of its own inside the mask, and lists the others by distance. */
static void check_workers(const tdw_placement *placement)
{
    enum { WORKERS = 64 };
    assert_int_equal(placement->default_threads, WORKERS);
    assert_true(placement->exclusive && !tdw_placement_crowded(placement, WORKERS));
    assert_true(hwloc_bitmap_isequal(placement->share, placement->mask));
    for (int32_t worker = 0; worker < WORKERS; worker++) {
        hwloc_obj_t core = placement->core[worker];
        int16_t neighbours[WORKERS - 1];
        uint64_t listed = UINT64_C(1) << worker;
        assert_true(hwloc_bitmap_intersects(core->cpuset, placement->mask));
        tdw_placement_neighbours(placement, worker, WORKERS, neighbours);
        for (int k = 0, depth = core->depth - 1; k < WORKERS - 1; k++) {
            hwloc_obj_t common = hwloc_get_common_ancestor_obj(placement->topology, core,
                                                               placement->core[neighbours[k]]);
            assert_true(common->depth <= depth);
            depth = common->depth;
            listed |= UINT64_C(1) << neighbours[k];
        }
        assert_true(listed == UINT64_MAX);
    }
}

static void sixty_four_workers_get_a_core_each_on_large_hosts(void **state)
{
    const struct {
        const char *host, *mask;
    } cases[] = {
        {"pack:1 core:64 pu:1", "0-63"},
        {"pack:2 l3:4 core:8 pu:2", "0-127"},
        {"pack:4 numa:2 l3:2 core:4 pu:4", "0-255"},
        /* Linux numbers the second threads of all cores after the first. */
        {"pack:2 core:32 pu:2(indexes=2*64:1*2)", "0-15,48-111"},
        /* Gaps, and cores of which the mask has one thread. */
        {"pack:3 l3:3 core:9 pu:2", "1-20,31-100,129-160"},
    };
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        place_on(cases[k].host, 1, &cases[k].mask, 1);
        check_workers(&placements[0]);
        close_placements(state);
    }
}

#define placement_test(test) cmocka_unit_test_teardown(test, close_placements)

int main(void)
{
    const struct CMUnitTest tests[] = {
        placement_test(unbound_ranks_never_have_more_threads_than_cores),
        placement_test(ranks_bound_to_packages_share_only_their_own),
        placement_test(narrow_mask_keeps_its_core_from_a_wide_one),
        placement_test(more_ranks_than_cores_are_crowded_with_one_thread_each),
        placement_test(ranks_outside_the_communicator_are_left_their_cores),
        placement_test(quota_of_one_core_gives_one_worker),
        placement_test(ranks_divide_the_quotas_that_they_share),
        placement_test(ample_quota_limits_nothing),
        placement_test(neighbours_are_listed_nearest_first),
        placement_test(sixty_four_workers_get_a_core_each_on_large_hosts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
