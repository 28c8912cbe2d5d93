/* Agreeing on the outcome of a wait: agree_on_outcome() in runtime/run/wait.c, the early agreements
 * of runtime/run/progress.c, and tdw_agreement_result(). agreements.pml has the records beneath.
 *
 * Each rank waits for a notice from the one before. In the first wait any may fail at any time,
 * and its stop may reach the next rank or be lost. No rank waits for ever, and all leave with the
 * same status after the same agreement, whose count numbers the next runs. None leaves while
 * another is at work, unless that one has agreed ahead. It then runs all its nodes unless the wait
 * fails, although a rank that has left may refuse its run. */
#define RANKS 3
#define WAITS 2
#define NEEDLESS 2 /* early agreements, in waits that nothing has stopped */
#define MOST_AGREEMENTS 9

/* What a rank contributes. An agreement finds their union. */
#define FAILED 1
#define BUSY 2

/* A rank has one agreement open at most, so two records are enough. */
#define place(rank) (2 * (rank) + agreements % 2)
byte number[2 * RANKS], record[2 * RANKS];
byte notice[RANKS], stop[RANKS]; /* the last run for which each rank sent one */

/* For the checks, and to bound the search. */
byte needless, last_agreement[WAITS];
byte retired[WAITS]; /* ranks that have stopped work, or need no other for it */
bool doomed[WAITS];

inline contribute(mine)
{
    atomic {
        agreements++;
        assert(agreements <= MOST_AGREEMENTS);
        record[place(_pid)] = mine;
        number[place(_pid)] = agreements;
        open = true
    }
}

#define has_come(rank) (number[place(rank)] == agreements)
inline conclude()
{
    atomic {
        open && has_come(0) && has_come(1) && has_come(2) ->
        found = record[place(0)] | record[place(1)] | record[place(2)];
        open = false
    }
}

/* A rank that could always still fail would have a way out of every deadlock. */
inline start_run()
{
    atomic {
        run_number = agreements + 1;
        if
        :: wait == 0 -> may_fail = true
        :: skip
        fi
    }
}

inline work_until_over()
{
    do
    :: atomic { _pid == 0 || notice[_pid - 1] == run_number -> notice[_pid] = run_number }
        has_last_nodes = _pid == RANKS - 1;
        break
    :: atomic {
        may_fail ->
        own = FAILED;
        doomed[wait] = true;
        if
        :: stop[_pid] = run_number
        :: skip
        fi
    }
        break
    :: atomic { _pid > 0 && stop[_pid - 1] == run_number -> own = BUSY } /* until it hears why */
        break
#ifndef BREAK_NO_EARLY_AGREEMENTS
    :: atomic {
        !open && (doomed[wait] || needless < NEEDLESS) ->
        needless = needless + !doomed[wait];
        contribute(BUSY)
    }
#endif
    :: conclude();
        if
        :: found & FAILED -> break
        :: else
        fi
    od;
    retired[wait]++
}

/* One rank stands for those whose set never cancels. */
inline run_last_nodes()
{
    do
    :: !has_last_nodes || found & FAILED -> break
    :: atomic { has_last_nodes -> has_last_nodes = false }
    :: atomic {
        has_last_nodes && !open && !has_passed && !(found & FAILED) ->
        has_passed = true;
        contribute(0)
    }
    :: atomic { conclude(); has_passed = has_passed && !(found & BUSY) }
#ifdef BREAK_REFUSAL_STOPS_THE_LAST_NODES
    :: has_passed && last_agreement[wait] != 0 -> break
#endif
    od
}

inline agree_on_outcome()
{
#ifdef BREAK_EARLY_AGREEMENT_IS_ABANDONED
    open = false;
#endif
    do
    :: !open && found & FAILED -> break
    :: else ->
        if
        :: !open && !has_passed -> contribute(own); conclude()
        :: open -> conclude()
        :: else
        fi;
        has_passed = false;
        if
#ifndef BREAK_BUSY_RANKS_ARE_IGNORED
        :: found == BUSY
#endif
        :: else -> break
        fi
    od
}

inline take_result()
{
    own = found & FAILED;
#ifndef BREAK_FAILURE_ENDS_THE_WAIT
    if
    :: found == (FAILED | BUSY) -> contribute(0); conclude()
    :: else
    fi
#endif
}

inline check_outcome()
{
    atomic {
        assert(own == doomed[wait] && retired[wait] == RANKS);
        assert(doomed[wait] || notice[RANKS - 1] >= run_number);
        assert(doomed[wait] || !has_last_nodes);
        assert(last_agreement[wait] == 0 || last_agreement[wait] == agreements);
        last_agreement[wait] = agreements;
        found = 0;
        own = 0;
        may_fail = false;
        has_passed = false;
        has_last_nodes = false
    }
}

active [RANKS] proctype ranks()
{
    byte wait, run_number, agreements, found, own;
    bool open, may_fail, has_last_nodes, has_passed;
    for (wait : 0 .. WAITS - 1) {
        start_run();
        work_until_over();
        run_last_nodes();
        agree_on_outcome();
        take_result();
        check_outcome()
    }
}
