/* Sleeping and waking in runtime/pool/pool.c, as the engine and loops use it.
 *
 * Worker 0 leaves its work to the others and waits for them, so a lost wake-up is a deadlock. Every
 * post of a semaphore has its wait. */
#define WORKERS 3

#define IDLE 0 /* or busy, which is only a hint */
#define ASLEEP 1

byte state[WORKERS], alarm[WORKERS];
byte sleepers;
bool stopping;

byte tasks, iterations; /* what the engine and the loops hold */
bool stopped[WORKERS];  /* for the checks */

inline rouse(worker)
{
    if
    :: state[worker] == ASLEEP ->
        atomic {
#ifdef BREAK_ROUSE_SKIPS_THE_EXCHANGE
            roused = true;
#else
            roused = state[worker] == ASLEEP;
#endif
            state[worker] = IDLE
        }
    :: else -> roused = false
    fi;
    if
    :: roused -> atomic { assert(sleepers > 0); sleepers-- }
    :: else
    fi
}

inline wake_worker(worker)
{
    rouse(worker);
    if
    :: roused -> atomic { assert(alarm[worker] == 0); alarm[worker]++ }
    :: else
    fi
}

/* tdw_pool_wake(), for one sleeper. */
inline wake_one()
{
    if
    :: sleepers > 0 ->
        for (other : 1 .. WORKERS - 1) {
            if
            :: !roused -> wake_worker(other)
            :: else
            fi
        }
        atomic { other = 0; roused = false }
    :: else
    fi
}

/* tdw_run_queue(): the task's home is woken, or else any other worker. */
inline queue_task(home)
{
#ifndef BREAK_WAKE_COMES_FIRST /* as it could after a release store */
    tasks++;
#endif
    if
    :: sleepers > 0 -> wake_worker(home); wake_one(); roused = false
    :: else
    fi;
#ifdef BREAK_WAKE_COMES_FIRST
    tasks++
#endif
}

/* A share of a loop, for one child. Any other worker that is awake may take it. */
inline hand_over()
{
    iterations++;
    if
    :: sleepers > 0 -> wake_worker(1); roused = false
    :: else
    fi
}

active proctype creator()
{
    byte other;
    bool roused;
    queue_task(2);
    tasks == 0;
    tasks++; /* a run that can open, or a finisher, as the engine's lock is given up */
    wake_one();
    hand_over();
    tasks == 0 && iterations == 0;

    stopping = true;
    for (other : 1 .. WORKERS - 1) {
        wake_worker(other)
    }
    for (other : 1 .. WORKERS - 1) {
        stopped[other];
        assert(alarm[other] == 0)
    }
    assert(sleepers == 0)
}

inline take(work)
{
    found = work > 0;
    work = work - found
}

inline find_work()
{
    atomic { take(tasks) }
    if
    :: !found -> atomic { take(iterations) }
    :: else
    fi
}

inline look_for_work()
{
    found = tasks > 0;
    found = found || iterations > 0;
#ifndef BREAK_SLEEP_IGNORES_STOPPING
    found = found || stopping
#endif
}

inline sleep_until_woken()
{
    sleepers++;
#ifdef BREAK_SLEEP_LOOKS_FIRST
    look_for_work();
    state[_pid] = ASLEEP;
#else
    state[_pid] = ASLEEP;
    look_for_work();
#endif
    if
    :: found -> rouse(_pid)
    :: else
    fi;
    if
    :: roused
    :: else -> atomic { alarm[_pid] > 0 -> alarm[_pid]-- }
    fi
}

active [WORKERS - 1] proctype worker()
{
    bool found, roused;
    do
    :: stopping -> break
    :: skip -> /* a relaxed load need not see that the pool is stopping */
        find_work();
        if
        :: skip
        :: !found -> sleep_until_woken()
        fi;
        atomic { found = false; roused = false }
    od;
    stopped[_pid] = true
}
