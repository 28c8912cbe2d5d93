/* The work-stealing deque of runtime/pool/deque.h: an owner and two thieves.
 *
 * Every task that is pushed is taken exactly once, and the owner finds none only if none is left.
 * The deque is small, so it fills up and its cells are reused. */
#define CAPACITY 2
#define TASKS 5
#define THIEVES 2
#define NO_TASK (-1)
#define cell(position) cells[(position) & (CAPACITY - 1)]

short top, bottom;
short cells[CAPACITY] = NO_TASK;

/* For the checks. */
bool waiting[TASKS];
byte left;

inline take(task)
{
    assert(task != NO_TASK && waiting[task]);
    waiting[task] = false;
    left--
}

/* A load that is not sequentially consistent gives any value since the last that it gave. */
inline load_stale_top()
{
    atomic {
        do
        :: seen_top < top -> seen_top++
        :: break
        od
    }
}

inline push()
{
    load_stale_top();
    if
    :: bottom - seen_top >= CAPACITY
    :: else ->
        atomic { waiting[pushed] = true; left++ }
#ifdef BREAK_PUSH_PUBLISHES_FIRST
        bottom++;
        cell(bottom - 1) = pushed;
#else
        cell(bottom) = pushed;
        bottom++;
#endif
        pushed++
    fi
}

inline pop()
{
    load_stale_top();
    if
    :: seen_top > bottom - 1 -> assert(left == 0)
    :: else ->
#ifdef BREAK_POP_LOADS_TOP_FIRST /* as a release store and an acquire load could */
        seen_top = top;
        bottom--;
#else
        bottom--;
        seen_top = top;
#endif
        if
        :: seen_top < bottom -> atomic { take(cell(bottom)) }
        :: else ->
            atomic {
                if
#ifdef BREAK_POP_SKIPS_THE_EXCHANGE
                :: seen_top == bottom -> top = seen_top + 1; take(cell(bottom))
#else
                :: seen_top == bottom && top == seen_top -> top++; take(cell(bottom))
#endif
                :: else -> assert(left == 0)
                fi
            }
            bottom++
        fi
    fi
}

active proctype owner()
{
    short seen_top, pushed;
    do
    :: pushed < TASKS -> push()
    :: pop()
    :: pushed == TASKS && left == 0 -> break
    od
}

inline steal()
{
    seen_top = top;
    do
    :: seen_top < bottom ->
        task = cell(seen_top);
        if
#ifdef BREAK_STEAL_READS_CELL_LAST
        :: atomic { top == seen_top -> top++; left-- }
            atomic { left++; take(cell(seen_top)) }
#else
        :: atomic { top == seen_top -> top++; take(task) }
#endif
            break
        :: atomic { top != seen_top -> seen_top = top }
        fi
    :: else -> break
    od
}

active [THIEVES] proctype thief()
{
    short seen_top, task;
    do
    :: steal()
    od
}
