// Hand-written non-blocking MPI for a graph of equal steps, each of which reads only the last.
#ifndef BENCH_STEP_EXCHANGE_H
#define BENCH_STEP_EXCHANGE_H

#include "partition.h"

namespace bench {

/// Keeps only two steps' outputs, which so stay in cache. It sends each in place as soon as its
/// node has run, posts receives a step early, and waits only for what the next node reads.
class StepExchange {
public:
    StepExchange(const Dag &dag, const Partition &partition, int32_t width)
        : dag_(dag), partition_(partition), width_(width), slots_(dag.after),
          needs_(partition.sends(dag)), receives_(slots(), MPI_REQUEST_NULL)
    {
        for (int32_t &slot : slots_)
            slot = slot_of(slot);
        std::stable_sort(needs_.begin(), needs_.end(),
                         [](const auto &a, const auto &b) { return a[2] < b[2]; });
    }

    int32_t slots() const { return 2 * width_; }
    int32_t slot_of(int32_t node) const { return node % slots(); }

    template <class Body> void run(Body &shared)
    {
        shared.next_run();
        Body body = shared;
        body.slot = slots_.data();
        next_own_ = next_ghost_ = 0;
        next_need_ = 0;
        for (int32_t step = 0; step < dag_.nodes() / width_; step++) {
            const int32_t base = (step - step % 2) * width_, end = (step + 1) * width_;
            body.row_start = dag_.row_start.data() + base;
            finish(sends_[step % 2]);
            post_receives(body, base, end);
            run_step(body, base, end, sends_[step % 2]);
        }
        finish(sends_[0]);
        finish(sends_[1]);
    }

private:
    using Requests = Array<MPI_Request>;

    static void finish(Requests &requests)
    {
        if (!requests.empty())
            MPI_Waitall(requests.count(), requests.data(), MPI_STATUSES_IGNORE);
        requests.clear();
    }

    // In this step and the one that shares its storage, node number `base` has slot 0.
    void post_receives(const SumBody &body, int32_t base, int32_t end)
    {
        const Nodes &ghosts = partition_.ghosts;
        for (; next_ghost_ < ghosts.count() && ghosts[next_ghost_] < end; next_ghost_++) {
            const int64_t slot = ghosts[next_ghost_] - base;
            MPI_Irecv(body.value + slot * body.width, body.width, MPI_UINT64_T,
                      partition_.owner[ghosts[next_ghost_]], 0, MPI_COMM_WORLD, &receives_[slot]);
        }
    }

    template <class Body>
    void run_step(const Body &body, int32_t base, int32_t end, Requests &sends)
    {
        const Nodes &own = partition_.own;
        for (; next_own_ < own.count() && own[next_own_] < end; next_own_++) {
            const int32_t slot = own[next_own_] - base;
            for (int32_t edge = body.row_start[slot]; edge < body.row_start[slot + 1]; edge++)
                if (receives_[body.slot[edge]] != MPI_REQUEST_NULL)
                    MPI_Wait(&receives_[body.slot[edge]], MPI_STATUS_IGNORE);
            body(slot);
            for (; next_need_ < needs_.size() && needs_[next_need_][2] == next_own_; next_need_++)
                MPI_Isend(body.value + int64_t(slot) * body.width, body.width, MPI_UINT64_T,
                          needs_[next_need_][1], 0, MPI_COMM_WORLD, &sends.emplace_back());
        }
    }

    const Dag &dag_;
    const Partition &partition_;
    int32_t width_;
    Nodes slots_;
    std::vector<std::array<int32_t, 3>> needs_;
    Requests sends_[2], receives_;
    int32_t next_own_ = 0, next_ghost_ = 0;
    size_t next_need_ = 0;
};

} // namespace bench

#endif
