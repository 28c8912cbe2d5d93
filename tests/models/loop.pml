/* The ranges of runtime/loop/frame.h: an owner and two helpers, and two loops in one frame.
 *
 * Every iteration runs once, with its own loop's body, before that loop returns. This holds though
 * a thief may stall across the end of a loop, and for spans and shares of any size. Loops do not
 * nest here. */
#define WORKERS 3
#define LOOPS 2
#define COUNT 3

#define pack(next, end) ((end) << 4 | (next))
#define next_of(word) ((word) & 15)
#define end_of(word) ((word) >> 4)
#define length(word) (end_of(word) - next_of(word))

#define unclaimed(worker) (2 * (worker))
#define handed(worker) (2 * (worker) + 1)

byte range[2 * WORKERS], done[WORKERS];
byte body; /* the frame's loop, by number */

/* For the checks. */
byte running, pending;

/* Any number from 1 to `most`. */
inline choose(number, most)
{
    number = 1;
    do
    :: number < most -> number++
    :: break
    od
}

inline call_body()
{
#ifdef BREAK_REPORT_OVERTAKES_THE_BODY /* as a relaxed store could */
    if
    :: _pid > 0 ->
        atomic { done[victim] = done[victim] + next_of(mine) - first; ran = first - next_of(mine) }
    :: else
    fi;
#endif
    atomic {
        assert(seen_body == running);
        for (first : first .. next_of(mine) - 1) {
            assert(pending & 1 << first);
            pending = pending & ~(1 << first);
            ran++
        }
        first = 0
    }
}

/* The span that has been claimed is [first, next_of(mine)). */
inline run_piece()
{
    atomic {
        first = next_of(mine);
        choose(size, length(mine)); /* one iteration, or more if the loop is steady */
        mine = mine + size;
        size = 0;
        if
        :: length(mine) > 0 ->
            assert(length(range[unclaimed(_pid)]) == 0);
            range[unclaimed(_pid)] = mine
        :: else
        fi
    }
    do
    :: call_body();
        mine = range[unclaimed(_pid)];
        do
        :: atomic {
#ifdef BREAK_CLAIM_SKIPS_THE_EXCHANGE
            length(mine) > 0 ->
#else
            length(mine) > 0 && range[unclaimed(_pid)] == mine ->
#endif
            choose(size, length(mine));
            first = next_of(mine);
            mine = mine + size;
            range[unclaimed(_pid)] = mine;
            size = 0
        }
            break
        :: atomic {
            length(mine) > 0 && range[unclaimed(_pid)] != mine -> mine = range[unclaimed(_pid)]
        }
        :: length(mine) == 0 -> goto finished
        od
    od;
finished:
    atomic { mine = 0; seen_body = 0 }
}

/* Leave `mine` empty if the victim is. A worker takes the whole of its own range. */
inline cut(victim)
{
    word = range[victim];
    do
    :: atomic {
#ifdef BREAK_CUT_SKIPS_THE_EXCHANGE
        length(word) > 0 ->
#else
        length(word) > 0 && range[victim] == word ->
#endif
        if
        :: victim / 2 == _pid -> size = length(word)
        :: else -> choose(size, length(word))
        fi;
        mine = pack(end_of(word) - size, end_of(word));
        range[victim] = pack(next_of(word), end_of(word) - size);
        size = 0;
        word = 0
    }
        break
    :: atomic { length(word) > 0 && range[victim] != word -> word = range[victim] }
    :: atomic { length(word) == 0 -> word = 0 }
        break
    od
}

/* The range that a worker goes to held iterations when it looked. */
#define offers(at) length(range[at]) > 0 -> victim = at
inline take_part()
{
    atomic {
        if
        :: offers(0) :: offers(1) :: offers(2) :: offers(3) :: offers(4) :: offers(5)
        fi;
#ifdef BREAK_THIEF_READS_THE_LOOP_FIRST
        seen_body = body
#endif
    }
    cut(victim);
    victim = victim / 2;
    if
    :: mine != 0 ->
#ifndef BREAK_THIEF_READS_THE_LOOP_FIRST
        seen_body = body;
#endif
        run_piece();
        atomic { done[victim] = done[victim] + ran; ran = 0; victim = 0 }
    :: else -> victim = 0
    fi
}

/* A child that is busy, or outside the team, gets nothing. */
inline hand_over(child)
{
    atomic {
        if
        :: length(mine) > 1 && length(range[handed(child)]) == 0 ->
            choose(size, length(mine) - 1);
            range[handed(child)] = pack(end_of(mine) - size, end_of(mine));
            mine = pack(0, end_of(mine) - size);
            size = 0
        :: skip
        fi
    }
}

inline start_loop()
{
    atomic { running++; pending = (1 << COUNT) - 1; body = running; seen_body = body }
    mine = pack(0, COUNT);
    hand_over(1);
    hand_over(2);
    run_piece();
    atomic { started = started + COUNT - ran; ran = 0 }
}

/* The counts only grow, up to `started`, so reading them one by one gives no other answer. */
#define is_finished (done[0] + done[1] + done[2] == started)

active proctype owner()
{
    byte mine, first, size, word, victim, ran, seen_body, started;
    do
    :: running < LOOPS ->
        start_loop();
        do
        :: is_finished -> break
        :: take_part()
        od;
        assert(pending == 0)
    :: else -> break
    od
}

active [WORKERS - 1] proctype helper()
{
    byte mine, first, size, word, victim, ran, seen_body;
end:
    do
    :: take_part()
    od
}
