/* Handing one of the engine's slots, and a schedule, from run to run while workers look at them
 * without a lock: visit() and clear_ready() in runtime/run/execute.c, take_schedule() and
 * give_back_slot() in runtime/run/lifecycle.c, and tdw_set_quiesce().
 *
 * No worker touches a run that has been freed, or takes one run's task for another's. A worker
 * looks only where its bit is set, so a bit that is lost is a deadlock. */
#define WORKERS 2
#define RUNS 3
#define NO_RUN 0

byte slot, visiting[WORKERS];
bool ready; /* the slot's bit, at the tasks' home */
byte schedule_of[RUNS + 1];
byte queued[RUNS]; /* per schedule: the run whose task it holds */
byte done, freed;  /* the latest such run */

inline visit()
{
    seen = slot;
    visiting[_pid] = seen;
#ifndef BREAK_VISIT_LOADS_THE_SLOT_ONCE
    seen = (slot == seen -> seen : NO_RUN)
#endif
}

inline clear_ready()
{
    ready = false;
#ifndef BREAK_CLEARED_BIT_STAYS_CLEAR
    visit();
    if
    :: atomic { seen != NO_RUN && queued[schedule_of[seen]] != NO_RUN -> assert(seen > freed) }
        ready = true
    :: else
    fi
#endif
}

active [WORKERS] proctype worker()
{
    byte seen, task;
end:
    do
    :: ready ->
        visit();
        atomic {
            if
            :: seen != NO_RUN ->
                assert(seen > freed);
                task = queued[schedule_of[seen]];
                queued[schedule_of[seen]] = NO_RUN
            :: else
            fi
        }
        if
        :: atomic { task != NO_RUN -> assert(task == seen); done = task; task = NO_RUN }
        :: else -> clear_ready()
        fi;
        atomic { visiting[_pid] = NO_RUN; seen = NO_RUN }
    od
}

/* The visitors are loaded one at a time. */
inline take_schedule()
{
#ifndef BREAK_VISITED_SCHEDULE_IS_TAKEN
    if
    :: each > 1 && visiting[0] == each - 1 -> schedule++
    :: else -> schedule = schedule + (each > 1 && visiting[1] == each - 1)
    fi;
#endif
    schedule_of[each] = schedule
}

active proctype holder_of_the_lock()
{
    byte each, schedule;
    for (each : 1 .. RUNS) {
        take_schedule();
        slot = each;
        queued[schedule] = each;
        if
        :: !ready -> ready = true
        :: else
        fi;
        done == each;
        slot = NO_RUN;
        if
        :: each > 1 -> /* a wait, which empties the set */
#ifndef BREAK_WAIT_IGNORES_VISITORS
            visiting[0] == NO_RUN || visiting[0] > each;
            visiting[1] == NO_RUN || visiting[1] > each;
#endif
            freed = each
        :: else
        fi
    }
}
