// The values that a body writes, and the serial results that they must equal.
#ifndef BENCH_ANSWERS_H
#define BENCH_ANSWERS_H

#include "bodies.h"
#include "comparison.h"

#include <algorithm>

namespace bench {

template <class Body> class Answers {
public:
    /// Point @p body at @p dag and at new values, and record what @p serial gives.
    Answers(Body &body, const Dag &dag, const Call &serial)
        : body_(body), values_(int64_t(dag.nodes()) * body.width)
    {
        body.use(dag);
        body.value = values_.data();
        // One run for each seed, after one that gives lagged edges something to read.
        for (int run = 0; run < 3; run++) {
            serial();
            expected_[body.seed - 1] = values_;
        }
    }

    /// The same, with the plain serial loop.
    Answers(Body &body, const Dag &dag) : Answers(body, dag, [&] { run_serial(body, dag.nodes()); })
    {
    }

    /// A rank's share of @p whole: @p body gets values for @p slots, the nodes in @p own first.
    Answers(Body &body, const Answers &whole, const Nodes &own, int32_t slots)
        : body_(body), values_(int64_t(slots) * body.width)
    {
        body.value = values_.data();
        for (int seed = 0; seed < 2; seed++)
            for (int64_t node : own)
                std::copy_n(&whole.expected_[seed][node * body.width], body.width,
                            std::back_inserter(expected_[seed]));
    }

    Answers(const Answers &) = delete;
    Answers &operator=(const Answers &) = delete;
    ~Answers() = default;

    void spoil() { std::fill(values_.begin(), values_.end(), 0); }
    bool correct() const { return agree(expected_[body_.seed - 1], values_.data()); }

    /// Have @p comparison check every turn against these.
    void check(Comparison &comparison)
    {
        comparison.check([this] { spoil(); }, [this] { return correct(); });
    }

private:
    Body &body_;
    Array<typename Body::Value> values_, expected_[2];
};

} // namespace bench

#endif
