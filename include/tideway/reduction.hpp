/** @file
 * C++: a call's reducers as one monoid, and the handle of a reduction that has only been started.
 */
#ifndef TIDEWAY_REDUCTION_HPP
#define TIDEWAY_REDUCTION_HPP

#include <algorithm>
#include <array>
#include <cstring>
#include <tideway/reducer.hpp>
#include <tuple>
#include <vector>

namespace tideway {
namespace detail {

/* What a body gets for a reducer. */
template <class Reducer>
using Argument = std::conditional_t<is_array_reducer<Reducer>, typename Reducer::AccumulatorType *,
                                    typename Reducer::AccumulatorType>;

/* A reducer's single value, and how many of those it has. */
template <class Reducer> const auto &single_of(const Reducer &reducer)
{
    if constexpr (is_array_reducer<Reducer>)
        return reducer.each;
    else
        return reducer;
}

template <class Reducer> size_t length_of_reducer(const Reducer &reducer)
{
    if constexpr (is_array_reducer<Reducer>)
        return size_t(reducer.length);
    else
        return 1;
}

/* The C arguments for one or more reducers. It must not move, as its monoids point into it. */
template <class... Reducers> class Reduction {
public:
    static constexpr size_t count = sizeof...(Reducers);
    static_assert(count >= 1 && count <= TDW_MAX_PARTS, "give from 1 to TDW_MAX_PARTS reducers");

    explicit Reduction(Reducers... given) : reducers_(std::move(given)...)
    {
        size_t accumulators = 0, results = 0, alignment = 1;
        for_each([&](size_t k, const auto &reducer) {
            using Reducer = std::decay_t<decltype(reducer)>;
            using Accumulator = typename Reducer::AccumulatorType;
            const size_t values = std::max<size_t>(length_of_reducer(reducer), 1);
            parts_[k] = single_of(reducer).monoid();
            parts_[k].length = is_array_reducer<Reducer> ? int64_t(values) : 0;
            accumulator_at_[k] =
                place(accumulators, values * sizeof(Accumulator), alignof(Accumulator));
            result_at_[k] =
                place(results, values * sizeof(typename Reducer::ResultType), alignof(Accumulator));
            alignment = std::max(alignment, alignof(Accumulator));
            has_initial_ |= single_of(reducer).initial() != nullptr;
        });
        place(results, 0, alignment);
        const auto &first = std::get<0>(reducers_);
        if (count > 1 || (is_array_reducer<std::decay_t<decltype(first)>> &&
                          (has_initial_ || length_of_reducer(first) == 0)))
            stage(results);
    }

    Reduction(const Reduction &) = delete;
    Reduction &operator=(const Reduction &) = delete;
    ~Reduction() = default;

    tdw_monoid monoid() const
    {
        tdw_monoid whole{};
        whole.length = int64_t(count);
        whole.parts = parts_.data();
        for (const tdw_monoid &part : parts_)
            whole.blocks = std::max(whole.blocks, part.blocks);
        return count > 1 ? whole : parts_[0];
    }

    /* C has read the initial value by the time that it writes the result. */
    const void *initial() const
    {
        return !has_initial_     ? nullptr
               : staged_.empty() ? static_cast<const void *>(first().initial())
                                 : staged_.data();
    }

    void *result()
    {
        return staged_.empty() ? static_cast<void *>(&first().result) : staged_.data();
    }

    /* Once C has written that. */
    void deliver() const
    {
        if (staged_.empty())
            return;
        for_each([&](size_t k, const auto &reducer) {
            auto &result = single_of(reducer).result;
            std::memcpy(static_cast<void *>(&result), &staged_[result_at_[k]],
                        length_of_reducer(reducer) * sizeof result);
        });
    }

    /* Run `loop(accumulators...)`. */
    template <size_t K = 0, class Loop, class... Arguments>
    void accumulate(void *shared, const Loop &loop, Arguments &...arguments) const
    {
        if constexpr (K == count) {
            loop(arguments...);
        } else {
            using Reducer = std::tuple_element_t<K, std::tuple<Reducers...>>;
            using Accumulator = typename Reducer::AccumulatorType;
            void *own = static_cast<char *>(shared) + (K > 0 ? accumulator_at_[K] : 0);
            auto with = [&](auto &added) { accumulate<K + 1>(shared, loop, arguments..., added); };
            if constexpr (is_array_reducer<Reducer>) {
                auto *array = static_cast<Accumulator *>(own);
                with(array);
            } else {
                detail::accumulate<Accumulator>(own, with);
            }
        }
    }

private:
    static size_t place(size_t &end, size_t size, size_t alignment)
    {
        const size_t offset = (end + alignment - 1) / alignment * alignment;
        end = offset + size;
        return offset;
    }

    const auto &first() const { return single_of(std::get<0>(reducers_)); }

    template <class Visit> void for_each(const Visit &visit) const
    {
        size_t k = 0;
        std::apply([&](const auto &...reducer) { (visit(k++, reducer), ...); }, reducers_);
    }

    /* A reducer with no initial value gets its identity. A result of an exact sum's is all zeros.
     */
    void stage(size_t bytes)
    {
        staged_.resize(bytes);
        if (!has_initial_)
            return;
        for_each([&](size_t k, const auto &reducer) {
            const size_t size = sizeof single_of(reducer).result;
            tdw_monoid full = parts_[k];
            if (full.operation != TDW_OP_CUSTOM &&
                tdw_monoid_builtin(full.operation, full.type, &full) != TDW_OK)
                return; /* and the reduction will be refused */
            const void *given = single_of(reducer).initial();
            for (size_t index = 0; index < length_of_reducer(reducer); index++)
                std::memcpy(&staged_[result_at_[k] + index * size], given ? given : full.identity,
                            size);
        });
    }

    std::tuple<Reducers...> reducers_;
    std::array<tdw_monoid, count> parts_;
    std::array<size_t, count> accumulator_at_, result_at_;
    bool has_initial_ = false;
    std::vector<char>
        staged_; /* the initial value and then the result, unless C can use the user's */
};

struct Started {
    tdw_runtime *runtime = nullptr;
    std::exception_ptr thrown; /* by a body on this rank */

    virtual ~Started() = default;
    virtual void *result() = 0;
    virtual void deliver() const = 0;
};

template <class... Reducers> struct StartedWith : Started {
    Reduction<Reducers...> reduction;

    explicit StartedWith(Reducers... reducers) : reduction(std::move(reducers)...) {}
    void *result() override { return reduction.result(); }
    void deliver() const override { reduction.deliver(); }
};

} // namespace detail

/**
 * What a reduction returns. In Runtime::all_ranks_start(), its results are written by wait(), and
 * must last until then. In other scopes they are written already, and this can be ignored.
 */
class Pending {
public:
    /// @cond
    Pending() = default;
    explicit Pending(std::unique_ptr<detail::Started> started) : started_(std::move(started)) {}
    Pending(Pending &&) = default;
    /// @endcond

    /** Wait for this one's reduction, and take over the other's. */
    Pending &operator=(Pending &&other) noexcept
    {
        Pending replaced(std::move(started_));
        started_ = std::move(other.started_);
        return *this;
    }

    /** It waits, and leaves any Error to the next collective call. During unwinding it does not. */
    ~Pending()
    {
        if (started_)
            finish_quietly();
    }

    /** tdw_reduce_wait(), unless that is done. It throws what the reduction would have. */
    void wait()
    {
        if (!started_)
            return;
        const std::unique_ptr<detail::Started> started = std::move(started_);
        const tdw_status status = tdw_reduce_wait(started->runtime, started->result());
        if (started->thrown)
            std::rethrow_exception(started->thrown);
        check(status);
        started->deliver();
    }

private:
    void finish_quietly() noexcept
    {
        if (std::uncaught_exceptions() > 0) {
            /* Other ranks may never join, and MPI may still call the reducers. */
            (void)started_.release(); /* NOLINT(bugprone-unused-return-value) */
            return;
        }
        const tdw_status status = tdw_reduce_wait(started_->runtime, started_->result());
        if (status == TDW_OK)
            started_->deliver();
        else
            tdw_runtime_defer_error(started_->runtime, status, tdw_last_error());
    }

    std::unique_ptr<detail::Started> started_;
};

namespace detail {

/* `run(reduction, status)` makes the C call, keeps its status, and throws what goes wrong. */
template <class Run, class... Reducers>
Pending run_reduction(Scope where, const Run &run, Reducers... reducers)
{
    tdw_status status = TDW_ERROR_USAGE;
    if (where.scope != TDW_SCOPE_RANKS_START) {
        Reduction<Reducers...> reduction(std::move(reducers)...);
        run(reduction, status);
        reduction.deliver();
        return {};
    }
    auto started = std::make_unique<StartedWith<Reducers...>>(std::move(reducers)...);
    started->runtime = where.runtime;
    try {
        run(started->reduction, status);
    } catch (...) {
        if (status != TDW_OK)
            throw;
        started->thrown = std::current_exception();
    }
    return Pending(std::move(started));
}

/* The context of a C callback whose body accumulates. */
template <class Body, class Reduction> struct Accumulation : Call<Body> {
    const Reduction &reduction;

    Accumulation(const Body &user_body, const Reduction &reducers)
        : Call<Body>(user_body), reduction(reducers)
    {
    }

    void *context() { return static_cast<Call<Body> *>(this); }

    /* Run `loop(body, accumulators...)`. */
    template <class Loop> static int enter(void *context, void *shared, const Loop &loop) noexcept
    {
        const auto &self = static_cast<Accumulation &>(*static_cast<Call<Body> *>(context));
        return Call<Body>::enter(context, [&](const auto &held) {
            self.reduction.accumulate(shared, [&](auto &...totals) { loop(held, totals...); });
        });
    }
};

/* Whether a body would take a temporary for accumulator K, and so update a copy. */
template <class Body, size_t K, class... Indices, class... Reducers, size_t... Each>
constexpr bool copies_accumulator(List<Indices...>, List<Reducers...>, std::index_sequence<Each...>)
{
    using Reducer = std::tuple_element_t<K, std::tuple<Reducers...>>;
    return std::conjunction_v<
        std::bool_constant<!is_array_reducer<Reducer>>,
        std::disjunction<std::is_invocable<const Body &, Indices &...,
                                           std::conditional_t<Each == K, Argument<Reducers>,
                                                              Argument<Reducers> &>...>,
                         std::is_invocable<const Body &, Indices &...,
                                           std::conditional_t<Each == K, Argument<Reducers>,
                                                              Argument<Reducers> &>...,
                                           Worker &>>>;
}

template <class Body, class... Indices, class... Reducers, size_t... Each>
void check_accumulators(List<Indices...> indices, List<Reducers...> reducers,
                        std::index_sequence<Each...> all)
{
    if constexpr (sizeof...(Indices) == 1 && sizeof...(Each) == 1 &&
                  !(is_array_reducer<Reducers> && ...))
        check_accumulator<Body, Indices..., Argument<Reducers>...>();
    else
        static_assert(!(copies_accumulator<Body, Each>(indices, reducers, all) || ...),
                      "the body must take its accumulators by reference, as T & or auto &");
}

} // namespace detail
} // namespace tideway

#endif
