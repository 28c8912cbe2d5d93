/* A task's counter, which resets itself: tdw_schedule_arrive() in runtime/run/schedule.h.
 *
 * In each run exactly one predecessor finds that it was the last, and only when all have finished.
 * The next run takes the counter as it is. One predecessor is a pair of ghosts, which count
 * together. */
#define PREDECESSORS 3
#define NEEDS 4
#define RUNS 3
#define count (_pid == 0 -> 2 : 1)

byte arrived;
byte current = 1; /* the next starts as soon as the task is ready */
byte finished_in[PREDECESSORS];

inline make_ready()
{
    atomic {
        assert(current == own_run);
        assert(finished_in[0] == current && finished_in[1] == current && finished_in[2] == current);
        current++
    }
}

inline arrive()
{
    seen = arrived;
    if
#ifdef BREAK_INCREMENT_IS_A_STORE
    :: seen + count < NEEDS -> arrived = seen + count
#else
    :: seen + count < NEEDS -> atomic { seen = arrived; arrived = arrived + count }
#endif
    :: else /* all the rest are counted, so nobody else is left to touch it */
    fi;
    if
    :: seen + count < NEEDS
#ifdef BREAK_RESET_FOLLOWS_THE_RELEASE
    :: else -> make_ready(); arrived = 0
#else
    :: else -> arrived = 0; make_ready()
#endif
    fi
}

active [PREDECESSORS] proctype predecessor()
{
    byte own_run, seen;
    for (own_run : 1 .. RUNS) {
        current == own_run;
        finished_in[_pid] = own_run;
        arrive();
        seen = 0
    }
    current > RUNS;
    assert(arrived == 0)
}
