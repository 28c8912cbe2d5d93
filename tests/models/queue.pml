/* The ready queue of runtime/run/queue.c: three levels, with two bits to a word.
 *
 * No position is popped twice. In every state, a position whose push has returned can be reached
 * from the root, so a thread that stalls for ever hides no other's position. And a pop starts again
 * only a bounded number of times, so it never waits for another thread. A look at the
 * queue misses no position that is in it throughout. */
#define PUSHERS 2
#define POPPERS 2
#define MOST_DESCENTS 8

/* Words are numbered as in a heap, and a position is numbered as a child of its leaf. */
#define ROOT 1
#define FIRST_LEAF 4
#define FIRST_POSITION 8
#define bit_of(child) (1 << (child) % 2)
#define lowest(bits) ((bits) & 1 -> 0 : 1)

#define IN_DOUBT 4
#define contents(word) (words[word] & (IN_DOUBT - 1))
#ifdef BREAK_DOUBT_HAS_NO_VERSION
#define beyond_doubt(summary) ((summary) & ~IN_DOUBT)
#else
#define beyond_doubt(summary) ((summary) + ((summary) & IN_DOUBT))
#endif

/* It starts as a pop of the first position leaves it: empty, with that position's summaries set. */
byte words[FIRST_POSITION] = {0, 1, 1, 0, 0, 0, 0, 0};

/* For the checks: sets of positions. */
byte begun, returned, popped;
#define member(position) (1 << (position) - FIRST_POSITION)
#define listed(child) (words[(child) / 2] & bit_of(child))
#define hidden(position)                                                                           \
    (returned & ~popped & member(position) &&                                                      \
     !(listed(position) && listed((position) / 2) && listed((position) / 4)))

/* The two positions share a leaf, a summary or only the root, and may be on the stale path. */
inline set_any_position()
{
    atomic {
        if
        :: _pid == 0 -> position = 9
        :: _pid == 0 -> position = 10
        :: _pid == 1 -> position = 11
        :: _pid == 1 -> position = 12
        fi;
        begun = begun | member(position);
        child = position / 2;
        words[child] = words[child] | bit_of(position)
    }
}

inline check_that_none_is_hidden()
{
    assert(!(hidden(9) || hidden(10) || hidden(11) || hidden(12)))
}

#ifdef BREAK_PUSH_IGNORES_DOUBT
#define is_settled(seen, child) ((seen) & bit_of(child))
#else
#define is_settled(seen, child) (((seen) & (bit_of(child) | IN_DOUBT)) == bit_of(child))
#endif

inline go_up()
{
    child = child / 2;
    seen = 0;
    loaded = false;
    if
    :: child == ROOT -> returned = returned | member(position); check_that_none_is_hidden()
    :: else
    fi
}

active [PUSHERS] proctype push()
{
    byte position, child, seen;
    bool loaded;
    set_any_position();
    do
    :: atomic { /* the load, or an exchange that fails */
        child > ROOT && (!loaded || words[child / 2] != seen) ->
        seen = words[child / 2];
        if
        :: is_settled(seen, child) ->
#ifdef BREAK_PUSH_STOPS_AT_A_SET_BIT
            child = 2 * ROOT;
#endif
            go_up()
        :: else -> loaded = true
        fi
    }
    :: atomic {
        child > ROOT && loaded && words[child / 2] == seen ->
        words[child / 2] = beyond_doubt(seen) | bit_of(child);
        go_up()
    }
    :: child == ROOT -> break
    od
}

inline doubt()
{
    doubted = words[word / 2] | IN_DOUBT;
    words[word / 2] = doubted
}

inline forget()
{
    if
#ifndef BREAK_FORGET_LOOKS_ONCE
    :: atomic { contents(word) != 0 -> doubted = 0; word = 0 }
#endif
    :: else ->
        atomic {
            if
            :: words[word / 2] == doubted ->
                words[word / 2] = beyond_doubt(doubted) & ~bit_of(word)
            :: else
            fi;
            check_that_none_is_hidden();
            doubted = 0;
            word = 0
        }
    fi
}

#define at_leaf (bits != 0 && word >= FIRST_LEAF)

inline pop()
{
    do
    :: atomic {
        word == 0 ->
        word = ROOT;
        bits = contents(word);
        descents++;
        assert(descents <= MOST_DESCENTS)
    }
    :: atomic { bits != 0 && !at_leaf -> word = 2 * word + lowest(bits); bits = contents(word) }
    :: atomic { at_leaf && words[word] != bits -> bits = words[word] }
    :: atomic {
        at_leaf && words[word] == bits ->
        words[word] = bits & (bits - 1);
        assert(begun & ~popped & member(2 * word + lowest(bits)));
        popped = popped | member(2 * word + lowest(bits));
        check_that_none_is_hidden();
        word = ROOT;
        bits = 0;
        descents = 0
    }
    :: atomic { bits == 0 && word > ROOT -> doubt() }
        forget()
    :: atomic { bits == 0 && word == ROOT -> word = 0; descents = 0; break }
    od
}

#ifdef BREAK_LOOK_FOLLOWS_ANY_PATH
#define is_lone(bits) ((bits) != 0)
#else
#define is_lone(bits) ((bits) != 0 && ((bits) & (bits) - 1) == 0)
#endif

inline may_hold()
{
    atomic { word = ROOT; bits = contents(word); expected = returned }
    do
    :: atomic { is_lone(bits) && !at_leaf -> word = 2 * word + lowest(bits); bits = contents(word) }
    :: atomic {
        !is_lone(bits) || at_leaf ->
        assert(bits != 0 || (expected & ~popped) == 0);
        word = 0;
        bits = 0;
        expected = 0;
        break
    }
    od
}

active [POPPERS] proctype taker()
{
    byte word, bits, doubted, descents, expected;
    if
    :: pop()
    :: _pid == PUSHERS -> may_hold()
    fi
}
