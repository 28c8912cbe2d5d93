/* Notices of past and future runs on one channel: tdw_notice_dispatch() in runtime/halo/receive.c,
 * and choose_sender() in runtime/halo/send.c.
 *
 * Two waits have two runs each, and at the receiver the second follows the first. The sender sends
 * them in any order, and may be a wait ahead. The first wait may be cancelled, which leaves notices
 * in the channel. Each value reaches its own run while that accepts, only so many are ever held,
 * and no rank waits for ever. */
#define RUNS 4
#define MOST_HELD 1

#ifdef BREAK_NUMBERS_ARE_USED_AGAIN
#define addressee(each) ((each) < ended -> (each) + 2 : (each))
#else
#define addressee(each) (each)
#endif

mtype = {VALUE, HELD_VALUE /* one that may be held */, ASK, GRANT, CREDIT};
chan forth = [2] of {mtype, byte};
chan back = [2 * RUNS] of {mtype, byte};

bool cancelled;
byte agreed[2]; /* the waits that each rank has joined */

/* The sender's, per run. */
bool is_sent[RUNS], asked[RUNS], granted[RUNS];

#define can_send(each) (each / 2 == wait && !is_sent[each] && len(forth) < 2)
#ifdef BREAK_SENDER_HAS_NO_BOUND
#define may_be_held true
#else
#define may_be_held (uncredited < MOST_HELD)
#endif

#define send_granted(each)                                                                         \
    atomic { can_send(each) && granted[each] -> forth!VALUE, each; is_sent[each] = true }
#define send_early(each)                                                                           \
    atomic {                                                                                       \
        can_send(each) && !granted[each] && may_be_held ->                                         \
        forth!HELD_VALUE, each; is_sent[each] = true; uncredited++                                 \
    }
#ifdef BREAK_SENDER_NEVER_ASKS
#define ask(each) false
#else
#define ask(each)                                                                                  \
    atomic {                                                                                       \
        can_send(each) && !granted[each] && !may_be_held && !asked[each] ->                        \
        forth!ASK, each; asked[each] = true                                                        \
    }
#endif

active proctype sender()
{
    byte wait, uncredited, number;
    do
    :: send_granted(0) :: send_granted(1) :: send_granted(2) :: send_granted(3)
    :: send_early(0) :: send_early(1) :: send_early(2) :: send_early(3)
    :: ask(0) :: ask(1) :: ask(2) :: ask(3)
    :: atomic { back?GRANT, number -> granted[number] = true; number = 0 }
    :: atomic { back?CREDIT, _ -> uncredited-- }
    :: wait < 2 && (is_sent[2 * wait] && is_sent[2 * wait + 1] || wait == 0 && cancelled) ->
        agreed[0]++;
        atomic { agreed[1] >= agreed[0] -> wait++ }
    :: wait == 2 -> break
    od
}

/* The receiver's. Runs below `ended` are past, and those from `started` on are future. */
byte ended, started;
bool accepting[RUNS], held[RUNS], was_asked[RUNS], has_value[RUNS];

inline dispatch()
{
    each = addressee(number);
    if
    :: each < ended ->
        if
        :: kind == HELD_VALUE -> back!CREDIT, 0
        :: else
        fi
    :: each >= ended && kind == ASK ->
        if
        :: accepting[each] -> back!GRANT, each
        :: else -> was_asked[each] = true
        fi
    :: each >= ended && kind != ASK && accepting[each] ->
        assert(each == number && !has_value[each]);
        has_value[each] = true;
        if
        :: kind == HELD_VALUE -> back!CREDIT, 0
        :: else
        fi
    :: else ->
#ifdef BREAK_FUTURE_NOTICE_IS_DROPPED
        held[each] = each < started;
#else
        held[each] = true;
#endif
        assert(kind == HELD_VALUE && held[0] + held[1] + held[2] + held[3] <= MOST_HELD)
    fi;
    kind = 0;
    number = 0;
    each = 0
}

inline release_held(each)
{
    if
    :: held[each] -> held[each] = false; back!CREDIT, 0
    :: else
    fi
}

inline open_to_values(each)
{
    accepting[each] = true;
    if
    :: was_asked[each] -> back!GRANT, each
    :: else
    fi;
    has_value[each] = held[each];
    release_held(each)
}

#define may_accept(each)                                                                           \
    (each >= ended && each < started && !accepting[each] &&                                        \
     (each % 2 == 0 || has_value[each / 2 * 2]))
#define is_over                                                                                    \
    (started == ended + 2 && (has_value[ended] && has_value[ended + 1] || ended == 0 && cancelled))
#ifdef BREAK_EARLY_NOTICE_BLOCKS_THE_CHANNEL
#define may_read (!(forth?[HELD_VALUE, 1] && !accepting[1] && ended == 0))
#else
#define may_read true
#endif

active proctype receiver()
{
    mtype kind;
    byte number, each;
    if
    :: cancelled = true /* each rank may learn that at any time */
    :: skip
    fi;
    do
    :: atomic { len(forth) > 0 && may_read -> forth?kind, number; dispatch() }
    :: atomic { started < ended + 2 && ended < RUNS -> started++ }
    :: atomic { may_accept(0) -> open_to_values(0) }
    :: atomic { may_accept(1) -> open_to_values(1) }
    :: atomic { may_accept(2) -> open_to_values(2) }
    :: atomic { may_accept(3) -> open_to_values(3) }
    :: atomic { agreed[1] == ended / 2 && is_over -> agreed[1]++ }
    :: atomic {
        agreed[1] > ended / 2 && agreed[0] >= agreed[1] ->
        release_held(ended);
        release_held(ended + 1);
        ended = ended + 2
    }
    :: ended == RUNS -> break
    od
}
