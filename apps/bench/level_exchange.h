// Hand-written MPI: run a level, then send each neighbour one packed message.
#ifndef BENCH_LEVEL_EXCHANGE_H
#define BENCH_LEVEL_EXCHANGE_H

#include "partition.h"

namespace bench {

/// Stronger than the textbook form: it skips empty messages, posts receives early, receives in
/// place, sends consecutive nodes in place, and waits for its sends only at the end.
class LevelExchange {
public:
    /// Each node sends @p words values of 8 bytes, which may be none.
    LevelExchange(const Dag &dag, const Partition &partition, int32_t words);

    template <class Body> void run(Body &body)
    {
        body.next_run();
        const Body local = body;
        start(body.value);
        for (int32_t level = 0; level < levels_.nodes(); level++) {
            for (int32_t node : levels_.row(level))
                local(node);
            exchange(level);
        }
        finish();
    }

private:
    struct Message {
        int32_t level, rank, first, count; // first: a slot, or for sends an index into sent_.
    };

    void plan_sends(const Dag &dag, const Partition &partition);
    void start(void *values);
    void post_receives();
    void send(const Message &message, MPI_Request *request);
    void exchange(int32_t level);
    void finish();

    int64_t words_;
    Dag levels_;
    Nodes sent_;
    Array<Message> sends_, receives_;
    Array<MPI_Request> send_requests_, receive_requests_;
    Array<uint64_t> packed_;

    uint64_t *values_ = nullptr;
    int32_t sends_made_ = 0, receives_posted_ = 0, receives_done_ = 0;
};

} // namespace bench

#endif
