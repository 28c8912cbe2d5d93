/** @file
 * C++: many runs in flight.
 */
#ifndef TIDEWAY_RUN_HPP
#define TIDEWAY_RUN_HPP

#include <list>
#include <tideway/graph.hpp>

namespace tideway {

/** A run that a RunSet has started. The default is no run, for which nothing waits. */
class Run {
public:
    /** Its number in its set, as a cancellation gives it, or 0. */
    int32_t number() const noexcept { return number_; }

private:
    friend class RunSet;

    const tdw_run_set *set_ = nullptr;
    uint64_t waits_before_ = 0;
    int32_t number_ = 0;
};

/** What a tdw_run_spec has besides the body. */
class RunOptions {
public:
    /** Carry this, in place of what the graph carries. */
    template <class T> RunOptions &payload(const Payload<T> &given)
    {
        carried_ = static_cast<const detail::Carried &>(given);
        return *this;
    }

    /** On each rank, begin once @p earlier has finished there. Call it for each such run. */
    RunOptions &follows(Run earlier)
    {
        follows_.push_back(earlier);
        return *this;
    }

    /** On each rank, finish only after @p earlier, as for a sum in a fixed order. */
    RunOptions &finishes_after(Run earlier)
    {
        finishes_after_ = earlier;
        return *this;
    }

    /** Call `finisher(buffer)` once the run's nodes are done on this rank. */
    RunOptions &finish(std::function<void(int32_t)> finisher)
    {
        finish_ = std::move(finisher);
        return *this;
    }

private:
    friend class RunSet;

    std::optional<detail::Carried> carried_;
    std::vector<Run> follows_;
    Run finishes_after_;
    std::function<void(int32_t)> finish_;
};

namespace detail {

/* What a run needs until its wait. */
struct RunInFlight {
    std::shared_ptr<const void> graph;
    Carried carried;
    std::function<void(int32_t)> finish;
    Catcher *bodies = nullptr;

    virtual ~RunInFlight() = default;
    virtual void deliver() const {}
};

/* A Context that leads back to its run, for the finisher. */
template <class Body, class Context> struct RunContext : Context {
    using Context::Context;

    RunInFlight *run = nullptr;

    void describe(RunInFlight &owner, tdw_run_spec &spec)
    {
        run = &owner;
        owner.bodies = this;
        spec.context = static_cast<Call<Body> *>(this);
        spec.finish = [](void *context, int32_t buffer) {
            auto &self = static_cast<RunContext &>(*static_cast<Call<Body> *>(context));
            return self.attempt([&] { self.run->finish(buffer); });
        };
    }
};

template <class Body> struct BodyInFlight : RunInFlight {
    const Body body;
    RunContext<Body, Call<Body>> call{body};

    BodyInFlight(tdw_run_spec &spec, Body given) : body(std::move(given))
    {
        call.describe(*this, spec);
        spec.body = run_batch<Body>;
    }
};

template <class Body, class... Reducers> struct FoldInFlight : RunInFlight {
    const Body body;
    Reduction<Reducers...> reduction;
    const tdw_monoid monoid = reduction.monoid();
    RunContext<Body, Accumulation<Body, Reduction<Reducers...>>> call{body, reduction};

    FoldInFlight(tdw_run_spec &spec, Body given, Reducers... reducers)
        : body(std::move(given)), reduction(std::move(reducers)...)
    {
        call.describe(*this, spec);
        spec.fold = fold_batch<Body, Reducers...>;
        spec.monoid = &monoid;
        spec.initial = reduction.initial();
        spec.result = reduction.result();
    }

    void deliver() const override { reduction.deliver(); }
};

} // namespace detail

/**
 * The owner of a tdw_run_set. It can be moved.
 *
 * It keeps each run's graph, body, finisher and packers until the wait. Declare it after the data
 * that they use, so that it dies first. Its destructor waits for no other rank: it cancels the runs
 * that were not waited for, and the next collective call then throws on every rank.
 */
class RunSet {
public:
    /** tdw_run_set_create(). Collective. */
    explicit RunSet(const Runtime &runtime, const tdw_run_set_options &options = {})
        : state_(std::make_unique<State>(runtime))
    {
        check(tdw_run_set_create(runtime.get(), &options, &state_->handle));
        state_->never_cancels = options.never_cancels != 0;
    }

    /** The same, with at most @p most_open runs open at once on a rank. */
    RunSet(const Runtime &runtime, int32_t most_open) : RunSet(runtime, {most_open, 0, 0, 0, {}}) {}

    /** The handle, for C calls. Wait through wait(). */
    tdw_run_set *get() const noexcept { return state_ ? state_->handle : nullptr; }

    /** tdw_graph_start(), of a run that calls `body(node)`. Collective. */
    template <class Body> Run start(const Graph &graph, Body body, const RunOptions &options = {})
    {
        /* An exception would be lost, and its node's successors would run. */
        if (state().never_cancels && !std::is_nothrow_invocable_v<const Body &, int32_t> &&
            !std::is_nothrow_invocable_v<const Body &, int32_t, Worker>)
            state_->runtime.defer_error(TDW_ERROR_ARGUMENT,
                                        "under never_cancels, a body must be noexcept");
        tdw_run_spec spec{};
        auto run = std::make_unique<detail::BodyInFlight<Body>>(spec, std::move(body));
        return launch(graph, options, spec, std::move(run));
    }

    /** The same with `body(node, accumulators...)`. A successful wait() writes the targets. */
    template <class Body, class... Targets>
    Run start_reduce(const Graph &graph, Body body, const RunOptions &options, Targets &&...targets)
    {
        tdw_run_spec spec{};
        auto run = std::make_unique<detail::FoldInFlight<Body, detail::ReducerOf<Targets>...>>(
            spec, std::move(body), detail::as_reducer(std::forward<Targets>(targets))...);
        return launch(graph, options, spec, std::move(run));
    }

    /** tdw_run_set_test(): whether this rank's part has finished or stopped. Local. */
    bool test()
    {
        int32_t done = 0;
        check(tdw_run_set_test(get(), &done));
        return done != 0;
    }

    /** tdw_run_set_wait(). It throws what the earliest run's callbacks threw here. Collective. */
    void wait()
    {
        State &set = state();
        const tdw_status status = tdw_run_set_wait(set.handle);
        if (status != TDW_OK)
            std::rethrow_exception(set.take_failure(status));
        for (const auto &run : set.take_runs())
            run->deliver();
    }

private:
    using Runs = std::list<std::unique_ptr<detail::RunInFlight>>;

    struct State {
        Runtime runtime;
        tdw_run_set *handle = nullptr;
        Runs runs;
        uint64_t waits = 0;
        bool never_cancels = false;

        explicit State(Runtime owner) : runtime(std::move(owner)) {}
        ~State() { tdw_run_set_destroy(&handle); }

        Runs take_runs()
        {
            waits++;
            return std::exchange(runs, {});
        }

        std::exception_ptr take_failure(tdw_status status)
        {
            std::exception_ptr error = std::make_exception_ptr(Error(status, tdw_last_error())),
                               first;
            /* A wait from the wrong place leaves the runs in flight. */
            if (int32_t done = 0;
                status == TDW_ERROR_USAGE && (tdw_run_set_test(handle, &done) != TDW_OK || !done))
                return error;
            for (const auto &run : take_runs())
                for (detail::Catcher *catcher : {run->bodies, run->carried.packing.get()})
                    if (const std::exception_ptr thrown = catcher ? catcher->take() : nullptr)
                        first = first ? first : thrown;
            return first ? first : error;
        }
    };

    State &state() const
    {
        if (!state_)
            throw Error(TDW_ERROR_ARGUMENT, "the RunSet has been moved from");
        return *state_;
    }

    /* A run of an earlier wait has finished, and its number now means another. */
    int32_t number_of(Run run) const
    {
        if (run.set_ && run.set_ != get())
            state_->runtime.defer_error(TDW_ERROR_ARGUMENT,
                                        "a run waits for one of another RunSet");
        return run.set_ == get() && run.waits_before_ == state_->waits ? run.number_ : 0;
    }

    /* Nothing may throw once C has the run. */
    Run launch(const Graph &graph, const RunOptions &options, tdw_run_spec spec,
               std::unique_ptr<detail::RunInFlight> run)
    {
        State &set = state();
        run->carried = options.carried_ ? *options.carried_ : graph.state().carried;
        run->graph = graph.state_;
        run->finish = options.finish_;
        std::vector<int32_t> follows;
        for (const Run earlier : options.follows_)
            follows.push_back(number_of(earlier));
        spec.payload = options.carried_ ? &run->carried.fields : nullptr;
        spec.follows = follows.data();
        spec.follows_count = int32_t(follows.size());
        spec.finishes_after = number_of(options.finishes_after_);
        spec.finish = run->finish ? spec.finish : nullptr;
        Runs added;
        added.push_back(std::move(run));

        Run started;
        check(tdw_graph_start(graph.get(), set.handle, &spec, &started.number_));
        set.runs.splice(set.runs.end(), added);
        started.set_ = set.handle;
        started.waits_before_ = set.waits;
        return started;
    }

    std::unique_ptr<State> state_;
};

} // namespace tideway

#endif
