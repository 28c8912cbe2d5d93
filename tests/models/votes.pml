/* The votes of a run in runtime/graph/run.c, on the board of runtime/comm/ballot.c.
 *
 * Each rank waits for a notice from the one before, and any may fail at any time. No rank waits for
 * ever, and all leave a run with the same status and after the same ballot. None leaves while
 * another is still at work, which would take what the next run sends for its own. */
#define RANKS 3
#define RUNS 2
#define NEEDLESS_VOTES 2 /* early ones, in runs that nothing has stopped */
#define MOST_BALLOTS 10

/* A ballot's words. The greatest of each is their union. */
#define FAILED 1
#define BUSY 2

#ifdef BREAK_DESK_HAS_ONE_PAPER
#define paper(rank) (2 * (rank))
#else
#define paper(rank) (2 * (rank) + ballots % 2)
#endif

byte number[2 * RANKS], words[2 * RANKS];
byte notice[RANKS]; /* the last run in which each rank sent one */

/* For the checks, and to bound the search. */
byte needless_votes, last_ballot[RUNS];
byte retired[RUNS]; /* ranks that have stopped work */
bool doomed[RUNS];

inline cast(mine)
{
    atomic { ballots++; assert(ballots <= MOST_BALLOTS); ballot = mine; words[paper(_pid)] = mine }
    atomic { number[paper(_pid)] = ballots; open = true }
}

/* A paper that has been cast stays until it is counted, so counting all at once loses nothing. */
#define is_cast(rank) (number[paper(rank)] == ballots)
#define all_have_cast (is_cast(0) && is_cast(1) && is_cast(2))
inline count_papers()
{
    atomic {
        open && all_have_cast ->
        ballot = words[paper(0)] | words[paper(1)] | words[paper(2)];
        open = false
    }
}

/* A rank that could always still fail would have a way out of every deadlock. */
inline begin_run()
{
    atomic {
        run_number = ballots + 1;
        if
        :: may_fail = true
        :: skip
        fi
    }
}

inline work_and_tend_vote()
{
    do
    :: atomic { _pid == 0 || notice[_pid - 1] == run_number -> notice[_pid] = run_number }
        break
    :: atomic { may_fail -> failure = FAILED; doomed[this_run] = true }
        break
#ifndef BREAK_NO_EARLY_VOTES
    :: atomic {
        !open && (doomed[this_run] || needless_votes < NEEDLESS_VOTES) ->
        needless_votes = needless_votes + !doomed[this_run]
    }
        cast(BUSY)
#endif
    :: count_papers();
        if
        :: ballot & FAILED -> break
        :: else
        fi
    od;
    retired[this_run]++
}

inline agree_on_outcome()
{
#ifdef BREAK_EARLY_VOTE_IS_ABANDONED
    open = false;
#endif
    do
    :: !open && ballot & FAILED -> break
    :: else ->
        if
        :: !open -> cast(failure)
        :: else
        fi;
        count_papers();
        if
#ifndef BREAK_BUSY_RANKS_ARE_IGNORED
        :: ballot == BUSY
#endif
        :: else -> break
        fi
    od
}

inline vote_result()
{
    failure = ballot & FAILED;
#ifndef BREAK_FAILURE_ENDS_THE_VOTING
    if
    :: ballot == (FAILED | BUSY) -> cast(0); count_papers()
    :: else
    fi
#endif
}

inline check_outcome()
{
    atomic {
        assert(failure == doomed[this_run] && retired[this_run] == RANKS);
        assert(doomed[this_run] || notice[RANKS - 1] >= run_number);
        assert(last_ballot[this_run] == 0 || last_ballot[this_run] == ballots);
        last_ballot[this_run] = ballots;
        ballot = 0;
        failure = 0;
        may_fail = false
    }
}

active [RANKS] proctype ranks()
{
    byte this_run, run_number, ballots, ballot, failure;
    bool open, may_fail;
    for (this_run : 0 .. RUNS - 1) {
        begin_run();
        work_and_tend_vote();
        agree_on_outcome();
        vote_result();
        check_outcome()
    }
}
