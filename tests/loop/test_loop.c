/* Parallel loops, in a process that never starts MPI. A lost wake-up shows as a timeout. */
#include "core/runtime.h"
#include "loop/alone.h"
#include "loop/range.h"
#include "support/support.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

#define FOR_EACH_RULE(options)                                                                     \
    for (tdw_loop_options options = {0}; (options).split <= TDW_SPLIT_DELEGATED; (options).split++)

static void wait_for_sleep(const tdw_runtime *runtime)
{
    for (int32_t k = 1; k < runtime->pool->workers; k++)
        while (runtime->pool->worker[k].state != TDW_WORKER_ASLEEP)
            sched_yield();
}

struct coverage {
    tdw_range range;
    uint8_t visits[2048]; /* not atomic, so that TSan sees any missing order */
};

static int count_visits(void *context, const tdw_span *span)
{
    struct coverage *covered = context;
    tdw_range range = covered->range;
    TDW_FOR_EACH(index, span) {
        uint64_t iteration = tdw_range_count((tdw_range){range.start, index, range.stride});
        if (iteration >= sizeof covered->visits ||
            tdw_index_at(range.start, range.stride, iteration) != index)
            return 1;
        covered->visits[iteration]++;
    }
    return 0;
}

static void check_coverage(tdw_runtime *runtime, tdw_range range, const tdw_loop_options *options)
{
    struct coverage covered = {.range = range};
    uint8_t expected[sizeof covered.visits] = {0};
    memset(expected, 1, tdw_range_count(range));
    assert_ok(tdw_loop_run(runtime, range, options, count_visits, &covered));
    assert_int_equal(memcmp(covered.visits, expected, sizeof expected), 0);
}

static void strided_loops_back_to_back_run_each_iteration_once(void **state)
{
    (void)state;
    uint64_t seed = 5;
    for (int threads = 1; threads <= 7; threads += threads < 3 ? 1 : 4) {
        tdw_runtime *runtime = new_runtime(threads, 0);
        for (int trial = 0; trial < 600; trial++)
            FOR_EACH_RULE(options) {
                int64_t stride = (1 + random_below(&seed, 9)) * (trial % 2 ? 1 : -1);
                tdw_range range = {random_below(&seed, 2000) - 1000, 0, stride};
                range.stop = range.start + (random_below(&seed, 2000) >> trial % 11) * stride - 1;
                check_coverage(runtime, range, &options);
            }
        assert_ok(tdw_runtime_destroy(&runtime));
    }
}

static void ranges_may_touch_the_ends_of_int64(void **state)
{
    const tdw_range ranges[] = {
        {INT64_MAX - 1000, INT64_MAX, 3},
        {INT64_MIN + 1000, INT64_MIN, -7},
        {INT64_MIN, INT64_MAX, INT64_MAX},
        {INT64_MAX, INT64_MIN, INT64_MIN},
        {INT64_MIN, INT64_MAX, INT64_MAX / 1000},
        {INT64_MAX, INT64_MIN, -(INT64_MAX / 1000)},
        {INT64_MAX, INT64_MAX, 1},
        {INT64_MIN, INT64_MAX, -1},
    };
    tdw_runtime *single = new_runtime(1, 0);
    for (size_t k = 0; k < TDW_COUNT(ranges); k++)
        FOR_EACH_RULE(options) {
            check_coverage(*state, ranges[k], &options);
            check_coverage(single, ranges[k], &options);
        }
    assert_ok(tdw_runtime_destroy(&single));
}

static int add_spans(void *context, const tdw_span *span)
{
    _Atomic uint64_t *sums = context;
    sums[0] += (uint64_t)span->count;
    uint64_t count = (uint64_t)span->count;
    sums[1] += count * (uint64_t)span->first + count * (count - 1) / 2;
    return 0;
}

static void loop_longer_than_32_bits_is_covered(void **state)
{
    _Atomic uint64_t sums[2] = {0};
    int64_t half = 5000000000;
    assert_ok(tdw_loop_run(*state, (tdw_range){-half, half + 1, 1}, NULL, add_spans, sums));
    assert_int_equal(sums[0], 2 * half + 1);
    assert_int_equal(sums[1], 0);
}

static int wait_for_the_rest(void *context, const tdw_span *span)
{
    _Atomic int64_t *left = context;
    *left -= span->count;
    while (span->first == 0 && *left > 0)
        sched_yield();
    return 0;
}

static void thieves_take_everything_from_a_stuck_worker(void **state)
{
    FOR_EACH_RULE(options) {
        _Atomic int64_t left = 10000;
        wait_for_sleep(*state);
        assert_ok(
            tdw_loop_run(*state, (tdw_range){0, left, 1}, &options, wait_for_the_rest, &left));
        assert_int_equal(left, 0);
    }
}

struct spans {
    _Atomic int64_t count, misaligned, by_others;
    int64_t pause_us;
};

static int note_span(void *context, const tdw_span *span)
{
    struct spans *seen = context;
    seen->count++;
    seen->misaligned += span->first % 16 != 0;
    seen->by_others += span->worker != 0;
    if (seen->pause_us)
        pause_for(seen->pause_us);
    return 0;
}

/* Run a loop of which the caller believes that it has steadily taken `work_ns`. */
static tdw_loop_history *run_as_steady(tdw_runtime *runtime, int64_t count, int64_t work_ns,
                                       struct spans *seen)
{
    const uint64_t site = tdw_loop_site((uintptr_t)note_span, (uint64_t)count);
    tdw_loop_history *history =
        &tdw_frames_of(runtime->pool)->owner[0].history[tdw_history_index(site)];
    do {
        *seen = (struct spans){.pause_us = seen->pause_us};
        runtime->pool->rivals_until = runtime->pool->worker[0].hand_offs = 0;
        *history = (tdw_loop_history){site, work_ns, 0, tdw_coarse_now(), 5};
        assert_ok(tdw_loop_run(runtime, (tdw_range){0, count, 1}, NULL, note_span, seen));
    } while ((history->untimed != 5) != (work_ns < TDW_SHARE_NS)); /* a busy machine misled it */
    return history;
}

static void steady_loops_are_handed_out_in_one_aligned_span_each(void **state)
{
    tdw_worker *caller = ((tdw_runtime *)*state)->pool->worker;
    struct spans seen = {0};
    run_as_steady(*state, 10007, INT64_C(2) * TDW_SHARE_NS, &seen);
    assert_int_equal(caller->hand_offs, 1);
    assert_true(seen.count == 2 && seen.misaligned == 0);
}

static void a_brief_loop_stays_with_its_caller_until_it_proves_long(void **state)
{
    struct spans seen = {0};
    run_as_steady(*state, 1000, 50, &seen);
    assert_true(seen.count == 1 && seen.by_others == 0);

    seen.pause_us = 30000;
    const tdw_loop_history *history = run_as_steady(*state, 1000, 50, &seen);
    assert_false(tdw_history_is_steady(history, history->site));
    seen = (struct spans){.pause_us = 100};
    assert_ok(tdw_loop_run(*state, (tdw_range){0, 1000, 1}, NULL, note_span, &seen));
    assert_true(seen.count > 6);
}

struct meeting {
    _Atomic int32_t absent;
    int64_t first[32];
    bool came[32];
};

/* Returns only when every worker is inside the loop. */
static int meet(void *context, const tdw_span *span)
{
    struct meeting *meeting = context;
    if (!meeting->came[span->worker]) {
        meeting->came[span->worker] = true;
        meeting->first[span->worker] = span->first;
        meeting->absent--;
    }
    while (meeting->absent > 0)
        sched_yield();
    return 0;
}

static void no_wake_up_is_lost_whenever_workers_fall_asleep(void **state)
{
    uint64_t seed = 9;
    int32_t workers = tdw_runtime_workers(*state);
    for (int trial = 0; trial < 100; trial++)
        FOR_EACH_RULE(options) {
            struct meeting meeting = {.absent = workers};
            nanosleep(&(struct timespec){.tv_nsec = random_below(&seed, 500000)}, NULL);
            assert_ok(tdw_loop_run(*state, (tdw_range){0, workers, 1}, &options, meet, &meeting));
            assert_int_equal(meeting.absent, 0);
        }
}

static void sleeping_subtrees_get_their_shares_down_a_tree(void **state)
{
    (void)state;
    enum { WORKERS = 31, SHARE = 10 };
    tdw_runtime *runtime = new_runtime(WORKERS, 0);
    struct meeting meeting = {.absent = WORKERS};
    wait_for_sleep(runtime);
    assert_ok(tdw_loop_run(runtime, (tdw_range){0, (int64_t)WORKERS * SHARE, 1},
                           &(tdw_loop_options){.split = TDW_SPLIT_DELEGATED}, meet, &meeting));
    /* Each parent served its two children and no more, so a leaf's share took four hand-offs. */
    uint64_t shares = 0;
    for (int32_t k = 0; k < WORKERS; k++) {
        assert_int_equal(runtime->pool->worker[k].hand_offs, k < WORKERS / 2 ? 2 : 0);
        assert_int_equal(meeting.first[k] % SHARE, 0);
        shares |= UINT64_C(1) << meeting.first[k] / SHARE;
    }
    assert_int_equal(shares, (UINT64_C(1) << WORKERS) - 1);
    assert_ok(tdw_runtime_destroy(&runtime));
}

struct nest {
    tdw_runtime *runtime;
    const struct nest *outer;
    int32_t depth, deepest;
    int64_t width;
    _Atomic int64_t *leaves;
    tdw_loop_options options;
};

static _Thread_local const struct nest *innermost;

static bool encloses(const struct nest *outer, const struct nest *inner)
{
    while (inner && inner != outer)
        inner = inner->outer;
    return inner == outer;
}

/* Cancels if a thread that is inside one body is given work from outside that body's loop. */
static int descend(void *context, const tdw_span *span)
{
    const struct nest *nest = context, *interrupted = innermost;
    if (span->depth != nest->depth || !encloses(interrupted, nest))
        return 1;
    if (nest->depth == nest->deepest) {
        *nest->leaves += span->count;
        return 0;
    }
    struct nest inner = *nest;
    inner.outer = nest;
    inner.depth++;
    tdw_status status = TDW_OK;
    innermost = &inner;
    for (int64_t k = 0; k < span->count && status == TDW_OK; k++)
        status = tdw_loop_run(nest->runtime, (tdw_range){0, nest->width, 1}, &nest->options,
                              descend, &inner);
    innermost = interrupted;
    return status != TDW_OK;
}

static tdw_status run_nest(struct nest nest)
{
    return tdw_loop_run(nest.runtime, (tdw_range){0, nest.width, 1}, &nest.options, descend, &nest);
}

static void waiting_worker_runs_only_what_it_waits_for(void **state)
{
    for (int trial = 0; trial < 20; trial++)
        FOR_EACH_RULE(options) {
            _Atomic int64_t leaves = 0;
            assert_ok(run_nest((struct nest){*state, NULL, 0, 3, 9, &leaves, options}));
            assert_int_equal(leaves, 9 * 9 * 9 * 9);
        }
}

static void nesting_stops_at_the_limit(void **state)
{
    _Atomic int64_t leaves = 0;
    struct nest nest = {.runtime = *state, .width = 2, .leaves = &leaves};
    nest.deepest = TDW_MAX_DEPTH;
    assert_fails(run_nest(nest), TDW_CANCELLED, "");
    assert_int_equal(leaves, 0);
    nest.deepest = TDW_MAX_DEPTH - 1;
    assert_ok(run_nest(nest));
    assert_int_equal(leaves, 1 << TDW_MAX_DEPTH);
}

static int cancel_at_zero(void *context, const tdw_span *span)
{
    (void)context;
    return span->first == 0;
}

static void cancelled_loop_returns_and_the_next_one_runs(void **state)
{
    FOR_EACH_RULE(options) {
        assert_fails(
            tdw_loop_run(*state, (tdw_range){0, INT64_MAX, 1}, &options, cancel_at_zero, NULL),
            TDW_CANCELLED, "cancelled");
        check_coverage(*state, (tdw_range){0, 1000, 1}, &options);
    }
}

enum { SIDE = 40 };

static int count_points(void *context, const tdw_tile *tile)
{
    uint8_t(*visits)[SIDE][SIDE] = context;
    TDW_FOR_EACH(i, &tile->axis[0])
        TDW_FOR_EACH(j, &tile->axis[1])
            TDW_FOR_EACH(k, &tile->axis[2])
                visits[i][j][k]++;
    return 0;
}

static void tiles_cover_each_point_of_a_box_once(void **state)
{
    static uint8_t visits[SIDE][SIDE][SIDE], zeros[sizeof visits];
    uint64_t seed = 2;
    for (int trial = 0; trial < 300; trial++) {
        int32_t axes = 1 + trial % 3;
        tdw_range range[3] = {{0, 1, 1}, {0, 1, 1}, {0, 1, 1}};
        tdw_loop_options options = {0};
        for (int axis = 0; axis < axes; axis++) {
            int64_t start = random_below(&seed, SIDE), stop = random_below(&seed, SIDE);
            range[axis] = (tdw_range){start, stop, (1 + trial % 2) * (stop < start ? -1L : 1L)};
            options.tile[axis] = random_below(&seed, 2) * random_below(&seed, 50);
        }
        assert_ok(tdw_loop_tiles(*state, axes, range, &options, count_points, visits));
        for (uint64_t i = 0; i < tdw_range_count(range[0]); i++)
            for (uint64_t j = 0; j < tdw_range_count(range[1]); j++)
                for (uint64_t k = 0; k < tdw_range_count(range[2]); k++)
                    visits[tdw_index_at(range[0].start, range[0].stride, i)]
                          [tdw_index_at(range[1].start, range[1].stride, j)]
                          [tdw_index_at(range[2].start, range[2].stride, k)]--;
        assert_int_equal(memcmp(visits, zeros, sizeof visits), 0);
    }
}

static void *loop_from_a_stranger(void *runtime)
{
    static tdw_status status;
    status = tdw_loop_run(runtime, (tdw_range){1, 9, 1}, NULL, cancel_at_zero, NULL);
    return &status;
}

static void bad_arguments_are_refused(void **state)
{
    tdw_range range = {1, 9, 1}, huge = {INT64_MIN, INT64_MAX, 1}, block;
    assert_fails(tdw_loop_run(*state, (tdw_range){0, 9, 0}, NULL, cancel_at_zero, NULL),
                 TDW_ERROR_ARGUMENT, "stride is zero");
    assert_fails(tdw_loop_run(*state, range, NULL, NULL, NULL), TDW_ERROR_ARGUMENT, "body");
    assert_fails(tdw_loop_run(NULL, range, NULL, cancel_at_zero, NULL), TDW_ERROR_ARGUMENT, "NULL");
    assert_fails(tdw_loop_run(*state, range, &(tdw_loop_options){.split = 9}, cancel_at_zero, NULL),
                 TDW_ERROR_ARGUMENT, "split rule");
    assert_fails(
        tdw_loop_run(*state, range, &(tdw_loop_options){.reserved = {0, 1}}, cancel_at_zero, NULL),
        TDW_ERROR_ARGUMENT, "reserved");
    assert_fails(tdw_loop_tiles(*state, 4, &range, NULL, count_points, NULL), TDW_ERROR_ARGUMENT,
                 "1, 2 or 3");
    assert_fails(tdw_loop_tiles(*state, 2, (tdw_range[]){huge, huge}, NULL, count_points, NULL),
                 TDW_ERROR_LIMIT, "tiles");
    assert_fails(tdw_range_block(range, 2, 2, &block), TDW_ERROR_ARGUMENT, "no part 2 of 2");

    pthread_t stranger;
    void *status;
    assert_int_equal(pthread_create(&stranger, NULL, loop_from_a_stranger, *state), 0);
    pthread_join(stranger, &status);
    assert_int_equal(*(tdw_status *)status, TDW_ERROR_USAGE);
}

static int start(void **state)
{
    *state = new_runtime(6, 0);
    return 0;
}

static int stop(void **state)
{
    tdw_runtime *runtime = *state;
    return tdw_runtime_destroy(&runtime) != TDW_OK;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(strided_loops_back_to_back_run_each_iteration_once),
        cmocka_unit_test(ranges_may_touch_the_ends_of_int64),
        cmocka_unit_test(loop_longer_than_32_bits_is_covered),
        cmocka_unit_test(thieves_take_everything_from_a_stuck_worker),
        cmocka_unit_test(steady_loops_are_handed_out_in_one_aligned_span_each),
        cmocka_unit_test(a_brief_loop_stays_with_its_caller_until_it_proves_long),
        cmocka_unit_test(no_wake_up_is_lost_whenever_workers_fall_asleep),
        cmocka_unit_test(sleeping_subtrees_get_their_shares_down_a_tree),
        cmocka_unit_test(waiting_worker_runs_only_what_it_waits_for),
        cmocka_unit_test(nesting_stops_at_the_limit),
        cmocka_unit_test(cancelled_loop_returns_and_the_next_one_runs),
        cmocka_unit_test(tiles_cover_each_point_of_a_box_once),
        cmocka_unit_test(bad_arguments_are_refused),
    };
    return cmocka_run_group_tests(tests, start, stop);
}
