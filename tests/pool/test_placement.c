/* Dividing cores among ranks, on a synthetic host: 2 packages, 4 caches, 16 cores, 32 threads. */
#include "pool/placement.h"
#include "support/support.h"

enum { MOST_RANKS = 20 };

static tdw_placement placements[MOST_RANKS];

static void place(int ranks, const char *const *masks, int launched)
{
    static tdw_core_set sets[MOST_RANKS];
    for (int rank = 0; rank < ranks; rank++) {
        tdw_placement *placement = &placements[rank];
        hwloc_topology_init(&placement->topology);
        hwloc_topology_set_synthetic(placement->topology, "pack:2 l3:2 core:4 pu:2");
        assert_int_equal(hwloc_topology_load(placement->topology), 0);
        placement->mask = hwloc_bitmap_alloc();
        hwloc_bitmap_list_sscanf(placement->mask, masks ? masks[rank] : "0-31");
        assert_ok(tdw_placement_start(placement));
        tdw_placement_core_set(placement, &sets[rank]);
    }
    for (int rank = 0; rank < ranks; rank++)
        assert_ok(tdw_placement_divide(&placements[rank], sets, ranks, rank, launched));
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

static void neighbours_are_listed_nearest_first(void **state)
{
    (void)state;
    place(1, NULL, 1);
    int16_t neighbours[17];
    tdw_placement_neighbours(&placements[0], 1, 18, neighbours);
    int16_t expected[] = {17, 2, 3, 16, 0, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    assert_memory_equal(neighbours, expected, sizeof expected);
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
        placement_test(neighbours_are_listed_nearest_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
