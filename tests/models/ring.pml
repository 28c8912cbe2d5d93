/* A ring of frames with credits, as in runtime/comm/ring.h, over each transport of
 * runtime/comm/channel_*.c.
 *
 * The receiver reads every frame once, whole and in order, and neither side waits for ever. A frame
 * is a line with its stamp, and perhaps a line of payload. A shared ring that has room now also
 * takes a long frame, of more than a quantum. */
#define CAPACITY 4
#define QUANTA 2
#define QUANTUM (CAPACITY / QUANTA) /* and a usual frame */
#define LONG 3
#define LINES 9 /* no frame starts after these */

#define offset(position) ((position) % CAPACITY)
#define stamp(position, lines) (LONG * (position) + (lines))
#define length(position) (ring[offset(position)] - stamp(position, 0))
#define has_stamp(position) (length(position) >= 1 && length(position) <= LONG)
#ifdef BREAK_CREDIT_HAS_ONE_WORD
#define credit_word(credit) 0
#else
#define credit_word(credit) ((credit) / QUANTUM % QUANTA)
#endif

mtype = {SHARED, RMA, MESSAGE};
mtype transport;

byte ring[CAPACITY + LONG - 1]; /* with its overhang. Messages use only the sender's. */
byte credit_there[QUANTA];
byte written[LINES + LONG - 1]; /* what each line should hold */

/* Puts that have not landed: a bit for each line, and for each quantum of credit. */
short flying, flying_credit;
bool overhangs[LINES + 1];

byte sent, received; /* messages, up to these positions */

#define lands(line)                                                                                \
    atomic {                                                                                       \
        flying & 1 << line ->                                                                      \
        ring[(overhangs[line] -> CAPACITY : offset(line))] = written[line];                        \
        flying = flying & ~(1 << line)                                                             \
    }
#define credit_lands(quanta)                                                                       \
    atomic {                                                                                       \
        flying_credit & 1 << quanta ->                                                             \
        credit_there[credit_word(quanta * QUANTUM)] = quanta * QUANTUM;                            \
        flying_credit = flying_credit & ~(1 << quanta)                                             \
    }

active proctype network()
{
    if
    :: transport = SHARED
    :: transport = RMA
    :: transport = MESSAGE
    fi;
end:
    do
    :: lands(0) :: lands(1) :: lands(2) :: lands(3) :: lands(4)
    :: lands(5) :: lands(6) :: lands(7) :: lands(8) :: lands(9)
    :: credit_lands(1) :: credit_lands(2) :: credit_lands(3) :: credit_lands(4) :: credit_lands(5)
    od
}

#ifdef BREAK_LONG_FRAME_NEEDS_ONLY_THE_USUAL_ROOM
#define has_spare_room true
#else
#define has_spare_room (cursor + LONG <= credit + CAPACITY)
#endif

/* A payload in shared memory looks like the next lap's stamp. One that is put cannot forge a check,
 * but may equal what was there before. */
inline make_frame()
{
    if
    :: lines = 1
    :: lines = 2;
        overhangs[cursor + 1] = offset(cursor + 1) == 0;
        written[cursor + 1] =
            (transport == SHARED -> stamp(cursor + 1 + CAPACITY, 1) : 100 + cursor / (2 * CAPACITY))
    :: transport == SHARED && has_spare_room ->
        lines = LONG;
        written[cursor + 1] = stamp(cursor + 1 + CAPACITY, 1);
        written[cursor + 2] = stamp(cursor + 2 + CAPACITY, 1)
    fi;
    written[cursor] = stamp(cursor, lines)
}

inline store(line)
{
    if
    :: line < lines -> ring[offset(cursor) + line] = written[cursor + line]
    :: else
    fi
}

inline put()
{
#ifndef BREAK_LAP_IS_NOT_FLUSHED
    if
    :: cursor + lines > flushed + CAPACITY -> atomic { flying == 0 -> flushed = cursor }
    :: else
    fi;
#endif
    flying = flying | (1 << lines) - 1 << cursor
}

inline send()
{
    atomic { make_frame() }
    if
#ifdef BREAK_STAMP_OVERTAKES_THE_PAYLOAD /* as a relaxed store could */
    :: transport == SHARED -> store(0); store(1); store(2)
#else
    :: transport == SHARED -> store(2); store(1); store(0)
#endif
    :: transport == RMA -> put()
    :: atomic { transport == MESSAGE -> store(0); store(1); sent = cursor + lines }
    fi;
    atomic { cursor = cursor + lines; lines = 0 }
}

#define has_room (cursor + QUANTUM <= credit + CAPACITY)
#ifdef BREAK_SEND_FREES_ITS_FRAME
#define completed sent
#else
#define completed received
#endif

active proctype sender()
{
    byte cursor, credit, flushed, lines;
    transport != 0;
    do
    :: cursor < LINES && has_room -> send()
    :: atomic {
        transport == SHARED && !has_room && credit < credit_there[0] -> credit = credit_there[0]
    }
    :: atomic {
        transport == RMA && !has_room &&
            credit_there[credit_word(credit + QUANTUM)] == credit + QUANTUM ->
        credit = credit + QUANTUM
    }
    :: atomic { transport == MESSAGE && credit < completed -> credit = completed }
    :: cursor >= LINES -> break
    od
}

inline return_credit()
{
    if
    :: transport == SHARED ->
        do
        :: atomic {
            credit < cursor ->
#ifndef BREAK_STAMPS_ARE_NOT_CLEARED
            ring[offset(credit)] =
                (ring[offset(credit)] > stamp(cursor, 0) -> 0 : ring[offset(credit)]);
#endif
            credit++
        }
        :: else -> break
        od;
        credit_there[0] = credit
    :: atomic {
        transport == RMA ->
        credit = credit + QUANTUM;
        flying_credit = flying_credit | 1 << credit / QUANTUM
    }
    fi
}

#define has_line(line)                                                                             \
    (length(cursor) <= line || ring[offset(cursor) + line] == written[cursor + line])
#define is_whole (has_line(1) && has_line(2))
#ifdef BREAK_CHECK_COVERS_ONLY_THE_STAMP
#define passes_check true
#else
#define passes_check is_whole
#endif
#define has_frame                                                                                  \
    (transport == MESSAGE -> cursor < sent                                                         \
                           : has_stamp(cursor) && (transport == SHARED || passes_check))

/* A send may read the sender's ring as late as this. */
active proctype receiver()
{
    byte cursor, credit;
    do
    :: cursor < LINES && has_frame ->
        atomic {
            assert(ring[offset(cursor)] == written[cursor] && is_whole);
            cursor = cursor + length(cursor);
            received = (transport == MESSAGE -> cursor : 0)
        }
        if
        :: transport != MESSAGE && cursor - credit >= QUANTUM -> return_credit()
        :: else
        fi
    :: cursor >= LINES -> break
    od
}
