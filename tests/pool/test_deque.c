/* The work-stealing deque, alone and under thieves. */
#include "pool/deque.h"
#include "support/support.h"

#include <pthread.h>
#include <sched.h>

enum { TASKS = 200000, THIEVES = 3 };

static tdw_deque deque;
static _Atomic int taken[TASKS];
static _Atomic bool finished;

static void owner_takes_the_newest_and_a_thief_the_oldest(void **state)
{
    (void)state;
    for (int32_t task = 0; task < TDW_DEQUE_CAPACITY; task++)
        assert_true(tdw_deque_push(&deque, task));
    assert_false(tdw_deque_push(&deque, 7));
    assert_int_equal(tdw_deque_steal(&deque), 0);
    for (int32_t task = TDW_DEQUE_CAPACITY - 1; task > 0; task--)
        assert_int_equal(tdw_deque_pop(&deque), task);
    assert_true(tdw_deque_empty(&deque));
    assert_int_equal(tdw_deque_pop(&deque), TDW_NO_TASK);
    assert_int_equal(tdw_deque_steal(&deque), TDW_NO_TASK);
}

static bool record(int32_t task)
{
    if (task != TDW_NO_TASK)
        taken[task]++;
    return task != TDW_NO_TASK;
}

static void *steal_until_finished(void *unused)
{
    while (!finished)
        if (!record(tdw_deque_steal(&deque)))
            sched_yield();
    return unused;
}

static void every_task_is_taken_once_under_thieves(void **state)
{
    (void)state;
    pthread_t thieves[THIEVES];
    for (int k = 0; k < THIEVES; k++)
        assert_int_equal(pthread_create(&thieves[k], NULL, steal_until_finished, NULL), 0);
    uint64_t seed = 1;
    for (int32_t task = 0; task < TASKS;)
        if (random_below(&seed, 2) && tdw_deque_push(&deque, task))
            task++;
        else
            record(tdw_deque_pop(&deque));
    while (record(tdw_deque_pop(&deque)))
        continue;
    finished = true;
    for (int k = 0; k < THIEVES; k++)
        pthread_join(thieves[k], NULL);
    for (int32_t task = 0; task < TASKS; task++)
        assert_int_equal(taken[task], 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(owner_takes_the_newest_and_a_thief_the_oldest),
        cmocka_unit_test(every_task_is_taken_once_under_thieves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
