/* Several open agreements, on the rings of records in runtime/comm/agreement_record.c.
 *
 * Each rank starts and tests agreements at any pace. Every record that a rank reads is the one for
 * its own agreement, and no rank waits for ever. */
#define RANKS 3
#define MOST_OPEN 2
#define AGREEMENTS 6

#ifdef BREAK_RING_IS_ONE_SHORT
#define RING (2 * MOST_OPEN - 1)
#else
#define RING (2 * MOST_OPEN)
#endif

#define place(rank, n) (RING * (rank) + (n) % RING)

byte number[RANKS * RING];
byte record[RANKS * RING]; /* the agreement that it was written for */

#ifdef BREAK_START_NEVER_WAITS
#define may_start (started < AGREEMENTS)
#else
#define may_start (started < AGREEMENTS && started - closed < MOST_OPEN)
#endif

/* Agreements close in order, so the one that is tested is the oldest. */
#define has_arrived (closed < started && number[place(counted, closed + 1)] == closed + 1)

active [RANKS] proctype ranks()
{
    byte started, closed, counted;
    do
    :: atomic { may_start -> started++ }
#ifdef BREAK_NUMBER_OVERTAKES_THE_RECORD /* as a relaxed store could */
        number[place(_pid, started)] = started;
        record[place(_pid, started)] = started
#else
        record[place(_pid, started)] = started;
        number[place(_pid, started)] = started
#endif
    :: atomic {
        has_arrived ->
        assert(record[place(counted, closed + 1)] == closed + 1);
        counted++;
        if
        :: counted == RANKS ->
            /* The values are read only now, long after the first of the numbers. */
            for (counted : 0 .. RANKS - 1) {
                assert(record[place(counted, closed + 1)] == closed + 1)
            }
            counted = 0;
            closed++
        :: else
        fi
    }
    :: closed == AGREEMENTS -> break
    od
}
