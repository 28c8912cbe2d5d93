/* tideway-info's advice, for placements on a host of 64 cores. */
#include "info/advice.h"
#include "support/support.h"

#include <string.h>

enum { RANKS = 4 };

static struct rank_place place(int32_t host_ranks, int32_t cores, int32_t workers, bool crowded)
{
    return (struct rank_place){.host = "node7",
                               .host_ranks = host_ranks,
                               .host_cores = 64,
                               .cores = cores,
                               .workers = workers,
                               .default_workers = cores,
                               .oversubscribed = crowded};
}

/* The last of several ranks is in `last`, and the others are well placed on another host. */
static void assert_advice(struct rank_place last, const char *expected)
{
    struct rank_place good = place(RANKS - 1, 21, 21, false);
    struct rank_place places[RANKS] = {good, good, good, last};
    struct advice advice;
    advise(places, RANKS, &advice);
    assert_int_equal(advice.count, expected ? 1 : 0);
    if (expected && !strstr(advice.text[0], expected))
        fail_msg("'%s' is not in '%s'", expected, advice.text[0]);
}

static void even_shares_need_no_advice(void **state)
{
    (void)state;
    assert_advice(place(64, 1, 1, false), NULL);
    assert_advice(place(5, 12, 12, false), NULL);
    /* A thread for each hardware thread is a choice, and no fault. */
    assert_advice(place(2, 32, 64, false), NULL);
}

static void one_core_per_rank_gets_each_launchers_flags(void **state)
{
    (void)state;
    assert_advice(place(2, 1, 1, false), "Rank 3 is bound to 1 core, but node7 has 32 for each");
    assert_advice(place(2, 1, 1, false), "--map-by slot:PE=32 ");
    assert_advice(place(5, 1, 1, false), "-bind-to core:12\n");
    assert_advice(place(5, 1, 1, false), "--cpus-per-task=12 ");
}

static void ranks_on_the_same_core_are_told_to_spread(void **state)
{
    (void)state;
    assert_advice(place(64, 1, 1, true), "bound to 1 shared core");
}

static void too_many_ranks_or_threads_are_named(void **state)
{
    (void)state;
    assert_advice(place(65, 1, 1, true), "node7 runs 65 ranks on 64 cores");
    assert_advice(place(2, 32, 128, true), "Rank 3 runs 128 threads on 32 cores. Lower");
}

static void idle_cores_of_a_share_are_named(void **state)
{
    (void)state;
    assert_advice(place(2, 32, 1, false), "Rank 3 runs 1 thread on 32 cores. Raise");
}

static void a_quota_is_named_and_not_taken_for_a_bad_launch(void **state)
{
    (void)state;
    struct rank_place held = place(2, 32, 4, false);
    held.quota_cores = held.default_workers = 4;
    assert_advice(held, "A CPU quota gives rank 3 the time of 4 of its 32 cores");
    held = place(64, 1, 1, true);
    held.quota_cores = 1;
    assert_advice(held, "its CPU quota has less than a core for each");
    held = place(2, 32, 32, false);
    held.quota_cores = 40;
    assert_advice(held, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(even_shares_need_no_advice),
        cmocka_unit_test(one_core_per_rank_gets_each_launchers_flags),
        cmocka_unit_test(ranks_on_the_same_core_are_told_to_spread),
        cmocka_unit_test(too_many_ranks_or_threads_are_named),
        cmocka_unit_test(idle_cores_of_a_share_are_named),
        cmocka_unit_test(a_quota_is_named_and_not_taken_for_a_bad_launch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
