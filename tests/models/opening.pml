/* The bound on a set's open runs: best_openable() in runtime/run/lifecycle.c.
 *
 * Each run goes from one rank to the other and back, and holds a buffer at its first rank
 * meanwhile. The ranks open runs in any order, within bounds of their own, and all runs finish. */
#define RUNS 4
#define first_rank(each) ((each) % 2)

byte hops[RUNS]; /* nodes that have run, of 3 */

#define is_ready(each) (hops[each] == (first_rank(each) == _pid -> 0 : 1))
#define has_finished(each) (hops[each] >= (first_rank(each) == _pid -> 3 : 2))
#define oldest (!has_finished(0) -> 0 : (!has_finished(1) -> 1 : (!has_finished(2) -> 2 : 3)))
#define oldest_is_open (first_rank(oldest) == _pid && hops[oldest] > 0)

#ifdef BREAK_NO_BUFFER_IS_KEPT
#define may_open(each) (open < most_open)
#else
#define may_open(each) (open + (each != oldest && !oldest_is_open) < most_open)
#endif

/* At its second rank a run has one node, so it opens and finishes at once. */
#define start(each)                                                                                \
    atomic { is_ready(each) && may_open(each) -> open = open + (hops[each] == 0); hops[each]++ }
#define finish(each) atomic { first_rank(each) == _pid && hops[each] == 2 -> hops[each]++; open-- }

active [2] proctype ranks()
{
    byte open, most_open;
    select (most_open : 1 .. 3);
    do
    :: start(0) :: start(1) :: start(2) :: start(3)
    :: finish(0) :: finish(1) :: finish(2) :: finish(3)
    :: has_finished(0) && has_finished(1) && has_finished(2) && has_finished(3) -> break
    od
}
