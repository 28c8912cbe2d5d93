// The messages of the level-by-level peer.
#include "level_exchange.h"

#include <cstring>

namespace bench {
namespace {

constexpr int32_t receives_ahead = 16;

// Count one more node in the latest message, or start the next message at `first`.
template <class Messages> void extend(Messages &messages, int32_t level, int rank, int32_t first)
{
    if (messages.empty() || messages.back().level != level || messages.back().rank != rank)
        messages.push_back({level, rank, first, 0});
    messages.back().count++;
}

} // namespace

LevelExchange::LevelExchange(const Dag &dag, const Partition &partition, int32_t words)
    : words_(words)
{
    Nodes own_levels;
    for (int32_t node : partition.own)
        own_levels.push_back(partition.level[node]);
    levels_ = grouped_by(own_levels);

    int32_t slot = partition.own.count();
    for (int32_t ghost : partition.ghosts)
        extend(receives_, partition.level[ghost], partition.owner[ghost], slot++);
    plan_sends(dag, partition);
    send_requests_.resize(sends_.size());
    receive_requests_.resize(receives_.size());
    packed_ = Array<uint64_t>(sent_.count() * words_);
}

void LevelExchange::plan_sends(const Dag &dag, const Partition &partition)
{
    for (const auto &[level, rank, slot] : partition.sends(dag)) {
        extend(sends_, level, rank, sent_.count());
        sent_.push_back(slot);
    }
}

void LevelExchange::start(void *values)
{
    values_ = static_cast<uint64_t *>(values);
    sends_made_ = receives_posted_ = receives_done_ = 0;
    post_receives();
}

void LevelExchange::post_receives()
{
    const int32_t end = std::min(receives_done_ + receives_ahead, receives_.count());
    for (; receives_posted_ < end; receives_posted_++) {
        const Message &message = receives_[receives_posted_];
        MPI_Irecv(values_ + message.first * words_, int(message.count * words_), MPI_UINT64_T,
                  message.rank, 0, MPI_COMM_WORLD, &receive_requests_[receives_posted_]);
    }
}

void LevelExchange::send(const Message &message, MPI_Request *request)
{
    const int32_t *slots = &sent_[message.first];
    uint64_t *buffer = values_ + slots[0] * words_;
    if (slots[message.count - 1] - slots[0] >= message.count) {
        buffer = packed_.data() + message.first * words_;
        // memcpy, because the values may be doubles. Its size is fixed so that it is inlined.
        for (int32_t k = 0; k < message.count; k++)
            for (int64_t word = 0; word < words_; word++)
                std::memcpy(buffer + k * words_ + word, values_ + slots[k] * words_ + word, 8);
    }
    MPI_Isend(buffer, int(message.count * words_), MPI_UINT64_T, message.rank, 0, MPI_COMM_WORLD,
              request);
}

void LevelExchange::exchange(int32_t level)
{
    for (; sends_made_ < sends_.count() && sends_[sends_made_].level == level; sends_made_++)
        send(sends_[sends_made_], &send_requests_[sends_made_]);
    while (receives_done_ < receives_.count() && receives_[receives_done_].level == level) {
        post_receives();
        MPI_Wait(&receive_requests_[receives_done_++], MPI_STATUS_IGNORE);
    }
}

void LevelExchange::finish()
{
    MPI_Waitall(send_requests_.count(), send_requests_.data(), MPI_STATUSES_IGNORE);
}

} // namespace bench
