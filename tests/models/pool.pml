/* Sleeping and waking in runtime/pool/pool.c, and offering and withdrawing a job.
 *
 * Worker 0 leaves its work to the others and waits for them, so a lost wake-up is a deadlock. No
 * worker is in a job once it is withdrawn, and every post of a semaphore has its wait. */
#define WORKERS 3
#define JOBS 2
#define NO_JOB 0

#define IDLE 0 /* or busy, which is only a hint */
#define ASLEEP 1

byte state[WORKERS], alarm[WORKERS];
bool in_job[WORKERS];
byte job, sleepers;
bool stopping;

byte tasks, iterations; /* what the job and the standing source hold */

/* For the checks. */
byte living_job;
bool stopped[WORKERS];

inline enter_job()
{
    seen_job = job;
    if
    :: seen_job != NO_JOB ->
        in_job[_pid] = true;
#ifndef BREAK_ENTER_LOADS_JOB_ONCE
        seen_job = job
#endif
    :: else
    fi
}

inline leave_job()
{
    atomic { in_job[_pid] = false; seen_job = NO_JOB }
}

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

inline publish(work)
{
#ifdef BREAK_WAKE_COMES_FIRST /* as it could after a release store */
    wake_one();
    work++
#else
    work++;
    wake_one()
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

inline withdraw()
{
    job = NO_JOB;
#ifndef BREAK_WITHDRAW_DOES_NOT_WAIT
    for (other : 1 .. WORKERS - 1) {
        !in_job[other]
    }
#endif
    atomic { living_job = NO_JOB; tasks = 0; other = 0 }
}

active proctype creator()
{
    byte number, other;
    bool roused;
    for (number : 1 .. JOBS) {
        living_job = number;
        job = number;
        publish(tasks);
        if
        :: skip -> tasks == 0
        :: skip /* the run is cancelled */
        fi;
        withdraw()
    }
    publish(iterations);
    iterations == 0;
    hand_over();
    iterations == 0;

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
    enter_job();
    if
    :: seen_job != NO_JOB -> atomic { assert(seen_job == living_job); take(tasks) }
    :: else
    fi;
    leave_job();
    if
    :: !found -> atomic { take(iterations) }
    :: else
    fi
}

inline look_for_work()
{
    enter_job();
    if
    :: seen_job != NO_JOB -> atomic { assert(seen_job == living_job); found = tasks > 0 }
    :: else
    fi;
    leave_job();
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
    byte seen_job;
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
