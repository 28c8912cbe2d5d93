/* When an idle worker decides to sleep. */
#include "base/clock.h"
#include "pool/idle.h"
#include "support/support.h"

/* Whether a worker that has been idle for `ns` stays awake, after a last gap of `gap_ns`. */
static bool stays_awake(int64_t gap_ns, int64_t ns, bool crowded)
{
    _Atomic int64_t rivals_until = 0;
    tdw_idleness idle = {0};
    tdw_idle_learn(&idle, gap_ns);
    idle.earlier_ns = ns;
    return tdw_idle_pause(&idle, &rivals_until, crowded, false);
}

static void only_short_serial_steps_are_bridged(void **state)
{
    (void)state;
    assert_true(stays_awake(1000000, 1500000, false));
    assert_false(stays_awake(1000000, 2500000, false));
    assert_false(stays_awake(1000000, 500000, true));
    assert_false(stays_awake(4900000, 5000000, false));
    assert_true(stays_awake(1000000000, 100000, false));
    assert_false(stays_awake(1000000000, 500000, false));
}

static void a_worker_with_a_rival_sleeps_at_once_for_a_while(void **state)
{
    (void)state;
    _Atomic int64_t rivals_until = INT64_MAX;
    tdw_idleness idle = {0};
    assert_false(tdw_idle_pause(&idle, &rivals_until, false, false));
    assert_true(tdw_idle_pause(&idle, &rivals_until, false, true));
    rivals_until = tdw_now() - 1;
    assert_true(tdw_idle_pause(&idle, &rivals_until, false, false));
    assert_int_equal(rivals_until, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_short_serial_steps_are_bridged),
        cmocka_unit_test(a_worker_with_a_rival_sleeps_at_once_for_a_while),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
