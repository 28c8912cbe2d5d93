/* A shared channel whose ring this process both writes and reads. */
#include "comm/channel.h"
#include "support/support.h"

#include <stdlib.h>
#include <string.h>

enum { CAPACITY = 4096, LAPS = 200 };

static bool note_length(void *length, tdw_channel *channel, const void *frame, size_t bytes)
{
    (void)channel, (void)frame;
    *(size_t *)length = bytes;
    return true;
}

static size_t receive(tdw_channels *set)
{
    size_t length = 0;
    assert_ok(tdw_shared_methods.receive(set, &(tdw_receiver){note_length, &length, false, false}));
    return length;
}

/* Each line of the frame starts with the stamp that it could have some laps later. */
static void send_false_stamps(tdw_channels *set, tdw_channel *channel, size_t bytes, uint64_t laps)
{
    void *frame;
    assert_ok(tdw_shared_methods.reserve(set, channel, &frame));
    assert_non_null(frame);
    char *start = (char *)frame - sizeof(tdw_frame_header);
    for (size_t at = TDW_FRAME_ALIGNMENT; at < sizeof(tdw_frame_header) + bytes;
         at += TDW_FRAME_ALIGNMENT) {
        uint64_t stamp = tdw_frame_stamp(channel->out.cursor + at + laps * CAPACITY, 8);
        memcpy(start + at, &stamp, sizeof stamp);
    }
    assert_ok(tdw_shared_methods.send(set, channel, bytes));
}

static void old_frames_never_pass_for_new_ones(void **state)
{
    (void)state;
    tdw_ring_control control = {0};
    tdw_ring ring = {.bytes = zeroed((int64_t)tdw_ring_bytes(CAPACITY), 1), .capacity = CAPACITY};
    tdw_channel channel = {.out = ring, .in = ring, .control = &control, .their_control = &control};
    tdw_channels set = {.capacity = CAPACITY, .served[TDW_TRANSPORT_SHARED] = &channel};
    const size_t most_words = (tdw_ring_usual_frame(CAPACITY) - sizeof(tdw_frame_header)) / 8;
    for (uint64_t frame = 0; channel.in.cursor < (uint64_t)LAPS * CAPACITY; frame++) {
        size_t bytes = 8 * (1 + tdw_mix(frame) % most_words);
        send_false_stamps(&set, &channel, bytes, 1 + frame % 2);
        assert_true(tdw_channel_has_frame(&channel));
        assert_int_equal(receive(&set), bytes);
        assert_false(tdw_channel_has_frame(&channel));
        assert_int_equal(receive(&set), 0);
    }
    free(ring.bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(old_frames_never_pass_for_new_ones)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
