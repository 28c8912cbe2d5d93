/* Concurrent unpackers: tdw_binding_unpack_late() in runtime/halo/binding.c.
 *
 * Several tasks read one ghost that has come. Its unpacker is called once and may fail. No task
 * runs before it has succeeded, and none waits for ever. */
mtype = {PACKED, UNPACKING, UNPACKED, NOT_UNPACKED};
mtype state = PACKED;
byte calls;
bool is_stored;

inline claim()
{
#ifdef BREAK_CLAIM_IS_A_PLAIN_STORE
    state = UNPACKING;
    is_first = true
#else
    atomic {
        seen = state;
        is_first = seen == PACKED;
        state = (is_first -> UNPACKING : seen)
    }
#endif
}

active [3] proctype reader()
{
    mtype seen;
    bool is_first;
    seen = state;
    if
    :: seen == PACKED -> claim()
    :: else
    fi;
    if
    :: is_first ->
        calls++;
        assert(calls == 1);
        if
        :: is_stored = true; seen = UNPACKED; state = UNPACKED
        :: seen = NOT_UNPACKED;
#ifndef BREAK_FAILURE_IS_NOT_PUBLISHED
            state = NOT_UNPACKED
#endif
        fi
    :: else -> atomic { state != UNPACKING -> seen = state }
    fi;
    assert(seen == NOT_UNPACKED || is_stored)
}
