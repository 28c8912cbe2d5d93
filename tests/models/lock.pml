/* The engine's lock, which workers only try, and its stack of noted runs: tdw_run_note() in
 * runtime/run/release.c, tdw_engine_advance(), and progress_locked() in runtime/run/progress.c.
 *
 * A worker that fails to get the lock goes on to a long body. Its news is dealt with all the same,
 * and no run is in the stack twice. */
#define WORKERS 3
#define RUNS 2
#define NO_RUN 0

bool locked;
byte top, next_noted[RUNS + 1];
bool noted[RUNS + 1];
bool has_news[RUNS + 1]; /* posted ranges, or a last sink */

/* For the checks. */
bool in_stack[RUNS + 1];
byte left;

inline note()
{
    atomic { flag = noted[each]; noted[each] = true }
    if
    :: !flag ->
        do
        :: atomic { other = top; next_noted[each] = other }
            if
            :: atomic { top == other -> assert(!in_stack[each]); in_stack[each] = true; top = each }
                break
            :: else
            fi
        od
    :: else
    fi
}

inline take_next()
{
    atomic { other = next_noted[each]; in_stack[each] = false }
}

inline settle()
{
    atomic { each = top; top = NO_RUN }
    do
    :: each != NO_RUN ->
#if defined(BREAK_LINK_IS_READ_LATE)
        noted[each] = false;
        take_next();
        has_news[each] = false;
#elif defined(BREAK_FLAG_IS_CLEARED_LATE)
        take_next();
        has_news[each] = false;
        noted[each] = false;
#else
        take_next();
        noted[each] = false;
        has_news[each] = false;
#endif
        atomic { each = other; other = NO_RUN }
    :: else -> break
    od
}

inline progress()
{
    do
    :: atomic { !locked -> locked = true }
        settle();
        locked = false;
        if
#ifndef BREAK_HOLDER_LOOKS_ONCE
        :: top != NO_RUN
#endif
        :: else -> break
        fi
    :: else -> break
    od
}

active [WORKERS] proctype worker()
{
    byte each = 1 + _pid % RUNS, other;
    bool flag;
    has_news[each] = true;
    note();
    atomic { each = NO_RUN; other = NO_RUN; flag = false }
    progress();
    atomic { left++; assert(left < WORKERS || !(has_news[1] || has_news[2])) }
}
