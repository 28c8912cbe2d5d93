/* The split rules and range arithmetic, against 128-bit integers. */
#include "loop/history.h"
#include "loop/range.h"
#include "loop/split.h"
#include "support/support.h"

__extension__ typedef __int128 wide;

static uint64_t exact_count(tdw_range range)
{
    wide distance = (wide)range.stop - range.start, stride = range.stride;
    if (stride < 0) {
        distance = -distance;
        stride = -stride;
    }
    return distance > 0 ? (uint64_t)((distance + stride - 1) / stride) : 0;
}

/* The first index that the thief gets. */
static int64_t split_at(tdw_range range, uint64_t given)
{
    return tdw_index_at(range.start, range.stride, tdw_range_count(range) - given);
}

static void check_pieces(tdw_range range, uint64_t given)
{
    uint64_t count = exact_count(range);
    assert_in_range(given, 1, count > 1 ? count - 1 : 1);
    int64_t split = split_at(range, given);
    assert_true(((wide)split - range.start) % range.stride == 0);
    assert_int_equal(exact_count((tdw_range){range.start, split, range.stride}), count - given);
    assert_int_equal(exact_count((tdw_range){split, range.stop, range.stride}), given);
}

static void check_blocks(tdw_range range, int32_t parts)
{
    uint64_t count = exact_count(range), before = 0;
    for (int32_t part = 0; part < parts; part++) {
        tdw_range block;
        assert_ok(tdw_range_block(range, part, parts, &block));
        uint64_t length = exact_count(block);
        assert_int_equal(length,
                         count / (uint64_t)parts + ((uint64_t)part < count % (uint64_t)parts));
        assert_true(length == 0 || block.start == range.start + (wide)before * range.stride);
        before += length;
    }
}

static void check_every_rule(tdw_range range, uint32_t workers)
{
    uint64_t left = tdw_range_count(range);
    assert_int_equal(left, exact_count(range));
    check_blocks(range, (int32_t)workers);
    if (left == 0)
        return;
    check_pieces(range, tdw_split_half(left));
    check_pieces(range, tdw_split_adaptive(left, workers));
    check_pieces(range, tdw_split_guided(left, left, workers));
    check_pieces(range, tdw_split_guided(left, left | left >> 1 | 64, workers));
    for (uint32_t others = 0; others < 4; others++) {
        uint64_t given = tdw_split_delegated(left, workers, others);
        assert_int_equal(given, (uint64_t)((wide)left * workers / (workers + others + 1)));
        if (given > 0)
            check_pieces(range, given);
    }
}

static void every_small_range_splits_on_its_stride(void **state)
{
    (void)state;
    for (int64_t start = -12; start <= 12; start++)
        for (int64_t stop = -33; stop <= 33; stop++)
            for (int64_t stride = -5; stride <= 5; stride++)
                for (uint32_t workers = 1; workers <= 9 && stride != 0; workers++)
                    check_every_rule((tdw_range){start, stop, stride}, workers);
}

static int64_t extreme(uint64_t *seed)
{
    int64_t offset = random_below(seed, 4);
    int64_t values[] = {INT64_MIN + offset, INT64_MAX - offset, offset, -offset,
                        (int64_t)random_next(seed) >> random_below(seed, 63)};
    return values[random_below(seed, TDW_COUNT(values))];
}

static void extreme_ranges_split_without_overflow(void **state)
{
    (void)state;
    uint64_t seed = 3;
    for (int trial = 0; trial < 100000; trial++) {
        tdw_range range = {extreme(&seed), extreme(&seed), extreme(&seed)};
        if (range.stride != 0)
            check_every_rule(range, 1 + (uint32_t)random_below(&seed, 20));
    }
}

static void half_of_32_to_128_by_32_is_64(void **state)
{
    (void)state;
    assert_int_equal(split_at((tdw_range){32, 128, 32}, tdw_split_half(3)), 64);
}

static void guided_counts_from_the_start_not_from_zero(void **state)
{
    (void)state;
    assert_int_equal(split_at((tdw_range){1, 31, 3}, tdw_split_guided(10, 10, 4)), 25);
    assert_int_equal(split_at((tdw_range){-10, 0, 3}, tdw_split_guided(4, 4, 4)), -1);
    assert_int_equal(tdw_split_guided(26, 100, 4), 25);
    assert_int_equal(tdw_split_guided(24, 100, 4), 12);
}

static void adaptive_gives_seven_thieves_ten_each(void **state)
{
    (void)state;
    tdw_range range = {20, 100, 1};
    for (uint32_t thieves = 7; thieves > 0; thieves--) {
        range.stop = split_at(range, tdw_split_adaptive(tdw_range_count(range), thieves));
        assert_int_equal(range.stop, 20 + 10 * thieves);
    }
}

static void deal(uint32_t position, uint32_t workers, uint64_t left)
{
    uint32_t first = tdw_split_subtree(2 * position + 1, workers);
    uint32_t second = tdw_split_subtree(2 * position + 2, workers);
    assert_int_equal(tdw_split_subtree(position, workers), 1 + first + second);
    uint64_t to_first = tdw_split_delegated(left, first, second);
    uint64_t to_second = tdw_split_delegated(left - to_first, second, 0);
    assert_int_equal(left - to_first - to_second, 10);
    if (first > 0)
        deal(2 * position + 1, workers, to_first);
    if (second > 0)
        deal(2 * position + 2, workers, to_second);
}

static void delegation_leaves_every_worker_an_equal_share(void **state)
{
    (void)state;
    for (uint32_t workers = 1; workers <= 130; workers++)
        deal(0, workers, UINT64_C(10) * workers);
}

static void aligned_cuts_stay_near_and_inside(void **state)
{
    (void)state;
    for (uint64_t first = 0; first < 130; first++) {
        for (uint64_t room = 1; room < 700; room++) {
            const uint64_t cut = tdw_split_align(first + room, room);
            assert_in_range(cut, first + room - room / 8, first + room);
            assert_true(room < 512 ? cut == first + room : cut % 64 == 0);
        }
    }
}

static void a_loop_is_trusted_only_while_its_time_is_steady(void **state)
{
    (void)state;
    enum { SITE = 7, LIGHT = 4000, HEAVY = 1000000, COUNT = 10000 };
    tdw_loop_history history = {0};
    assert_int_equal(tdw_history_team(&history, SITE, TDW_SHARE_NS, 64), 1);
    for (int run = 0; run < 10; run++) {
        assert_true(run > 5 || !tdw_history_is_steady(&history, SITE));
        tdw_history_note(&history, SITE, LIGHT, 1);
    }
    assert_int_equal(tdw_history_team(&history, SITE, TDW_SHARE_NS, 64), LIGHT / TDW_SHARE_NS);
    assert_int_equal(tdw_history_span(&history, SITE, COUNT, LIGHT), 8192);
    assert_int_equal(tdw_history_span(&history, SITE + 1, COUNT, LIGHT), 1);

    /* After one surprise, a heavy run among light ones never starts with a large span. */
    for (int run = 0; run < 1000; run++) {
        tdw_history_note(&history, SITE, run % 100 ? LIGHT : HEAVY, 1);
        assert_int_equal(tdw_history_span(&history, SITE, COUNT, LIGHT), 1);
    }
    for (int run = 0; run < HEAVY / LIGHT; run++)
        tdw_history_note(&history, SITE, LIGHT, 1);
    assert_true(tdw_history_is_steady(&history, SITE));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(aligned_cuts_stay_near_and_inside),
        cmocka_unit_test(a_loop_is_trusted_only_while_its_time_is_steady),
        cmocka_unit_test(every_small_range_splits_on_its_stride),
        cmocka_unit_test(extreme_ranges_split_without_overflow),
        cmocka_unit_test(half_of_32_to_128_by_32_is_64),
        cmocka_unit_test(guided_counts_from_the_start_not_from_zero),
        cmocka_unit_test(adaptive_gives_seven_thieves_ten_each),
        cmocka_unit_test(delegation_leaves_every_worker_an_equal_share),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
