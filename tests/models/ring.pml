/* A ring with credits, as in runtime/comm/ring.h, over each transport of runtime/comm/channel_*.c.
 *
 * The receiver reads every word once and in order, and neither side waits for ever. */
#define CAPACITY 8
#define QUANTUM (CAPACITY / 4)
#define WORDS 19
#define word_at(position) ((position) + 1)
#define offset(position) ((position) & (CAPACITY - 1))

#ifdef BREAK_CREDIT_ROUNDS_UP
#define earned (cursor + QUANTUM - 1 & ~(QUANTUM - 1))
#else
#define earned (cursor & ~(QUANTUM - 1))
#endif

mtype = {SHARED, RMA, MESSAGE};
mtype transport;

byte out[CAPACITY], in[CAPACITY]; /* a shared window has only the second */
byte tail_there, credit_there;    /* counters in a window */
byte flying;                      /* offsets that have been put and have not landed */
chan lengths = [CAPACITY] of {byte};
byte credit_messages;

/* The words of a put land at any time before its flush ends, in any order. */
#define lands(at) atomic { flying & 1 << at -> in[at] = out[at]; flying = flying & ~(1 << at) }
active proctype network()
{
    if
    :: transport = SHARED
    :: transport = RMA
    :: transport = MESSAGE
    fi;
end:
    do
    :: lands(0) :: lands(1) :: lands(2) :: lands(3)
    :: lands(4) :: lands(5) :: lands(6) :: lands(7)
    od
}

inline write_word()
{
#ifdef BREAK_TAIL_OVERTAKES_A_WORD /* as a relaxed store could */
    tail_there = (transport == SHARED -> cursor + 1 : tail_there);
#endif
    atomic {
        if
        :: transport == SHARED -> in[offset(cursor)] = word_at(cursor)
        :: else -> out[offset(cursor)] = word_at(cursor)
        fi;
        cursor++
    }
}

inline publish()
{
    if
    :: transport == SHARED -> atomic { tail = cursor; tail_there = tail }
    :: transport == RMA ->
        atomic {
            do
            :: tail < cursor -> flying = flying | 1 << offset(tail); tail++
            :: else -> break
            od
        }
#ifndef BREAK_PUT_IS_NOT_FLUSHED
        flying == 0;
#endif
        tail_there = tail
    :: transport == MESSAGE ->
        do
        :: atomic {
            tail < cursor ->
            length = CAPACITY - offset(tail);
            length = (cursor - tail < length -> cursor - tail : length);
            lengths!length;
            tail = tail + length;
#ifdef BREAK_SEND_FREES_ITS_WORDS
            credit = tail;
#endif
            length = 0
        }
        :: else -> break
        od
    fi
}

active proctype sender()
{
    byte cursor, tail, credit, length;
    transport != 0;
    do
    :: cursor < WORDS && cursor < credit + CAPACITY -> write_word()
#ifdef BREAK_ONLY_WHOLE_QUANTA_ARE_SENT
    :: tail < cursor && cursor % QUANTUM == 0 -> publish()
#else
    :: tail < cursor -> publish()
#endif
    :: atomic { credit < credit_there -> credit = credit_there }
    :: atomic { credit_messages > 0 -> credit_messages--; credit = credit + QUANTUM }
    :: tail == WORDS -> break
    od
}

/* A send is never waited for, so it may read the sender's ring as late as this. */
inline receive_message()
{
    atomic {
        lengths?length;
        assert(offset(tail) + length <= CAPACITY);
        do
        :: length > 0 -> in[offset(tail)] = out[offset(tail)]; tail++; length--
        :: else -> break
        od
    }
}

inline acknowledge()
{
    if
    :: transport == MESSAGE ->
        do
        :: atomic { credit < earned -> credit = credit + QUANTUM; credit_messages++ }
        :: else -> break
        od
    :: else -> atomic { credit = earned; credit_there = credit }
    fi
}

active proctype receiver()
{
    byte cursor, tail, credit, length;
    do
    :: atomic { tail < tail_there -> tail = tail_there }
    :: receive_message()
    :: atomic { cursor < tail -> assert(in[offset(cursor)] == word_at(cursor)); cursor++ }
    :: credit < earned -> acknowledge()
    :: cursor == WORDS -> break
    od
}
