/** @file
 * C++: reductions and scans. Each is collective in Runtime::all_ranks(), and otherwise local.
 *
 * A *source* of `count` elements is a pointer to them, or a function from an index to an element.
 */
#ifndef TIDEWAY_NUMERIC_HPP
#define TIDEWAY_NUMERIC_HPP

#include <tideway/loop.hpp>
#include <tideway/reducer.hpp>

namespace tideway {
namespace detail {

template <class Element, class T> tdw_input array_input(int64_t count, const T *x)
{
    static_assert(std::is_same_v<T, Element> ||
                      (type_of<T>() != TDW_TYPE_DEFAULT && type_of<Element>() != TDW_TYPE_DEFAULT),
                  "the array's type is not the reducer's");
    tdw_input input{};
    input.count = count;
    input.x = x;
    input.type = std::is_same_v<T, Element> ? TDW_TYPE_DEFAULT : type_of<T>();
    return input;
}

/* Hand `consume` the tdw_input for a source, and throw what goes wrong. */
template <class Element, class Count, class Source, class Consume>
void with_input(Count count, const Source &source, const Consume &consume)
{
    if constexpr (!std::is_invocable_v<const Source &, Count>) {
        check(consume(array_input<Element>(int64_t(count), source)));
    } else {
        Call<Source> call(source);
        tdw_input input{};
        input.count = int64_t(count);
        input.context = &call;
        input.transform = [](void *context, const tdw_span *span, const void *, const void *,
                             void *values) {
            return Call<Source>::enter(context, [span, values](const auto &held) {
                const int64_t first = span->first, length = span->count;
                for (int64_t k = 0; k < length; k++)
                    static_cast<Element *>(values)[k] =
                        Element(std::invoke(held, Count(first + k)));
            });
        };
        call.finish(consume(input));
    }
}

template <class Count, class Source, class T, class Reducer>
void scan(decltype(tdw_inclusive_scan) &kind, Scope where, Count count, const Source &source,
          T *prefixes, const Reducer &total)
{
    static_assert(std::is_same_v<T, typename Reducer::ResultType>,
                  "the prefixes and the total must have one type");
    const tdw_monoid monoid = total.monoid();
    tdw_output output{};
    output.data = prefixes;
    output.count = int64_t(count);
    with_input<typename Reducer::ElementType>(count, source, [&](const tdw_input &input) {
        return kind(where.runtime, where.scope, &input, &monoid, total.initial(), &output,
                    &total.result);
    });
}

} // namespace detail

/** Call `body(index, accumulator)` for each index of a count or a Range: tdw_loop_reduce(). */
template <class Extent, class Body, class Target>
void parallel_reduce(Scope where, Extent extent, const Body &body, Target &&target)
{
    const auto reducer = detail::as_reducer(std::forward<Target>(target));
    using Accumulator = typename decltype(reducer)::AccumulatorType;
    using Indices = decltype(detail::as_range(extent));
    auto fold_span = [](void *context, const tdw_span *span, void *shared) {
        return detail::Call<Body>::enter(context, [span, shared](const auto &held) {
            const Worker worker = detail::worker_of(*span);
            detail::accumulate<Accumulator>(shared, [&](Accumulator &accumulator) {
                detail::for_each_index(Indices(0, 0), *span, [&](auto index) {
                    detail::invoke(held, worker, index, accumulator);
                });
            });
        });
    };
    const tdw_monoid monoid = reducer.monoid();
    detail::Call<Body> call(body);
    call.finish(tdw_loop_reduce(where.runtime, where.scope, detail::as_range(extent).indices,
                                fold_span, &call, &monoid, reducer.initial(), &reducer.result));
}

/** Combine the elements of a source: tdw_reduce(). */
template <class Count, class Source, class Target>
void reduce(Scope where, Count count, const Source &source, Target &&target)
{
    const auto reducer = detail::as_reducer(std::forward<Target>(target));
    const tdw_monoid monoid = reducer.monoid();
    using Element = typename decltype(reducer)::ElementType;
    detail::with_input<Element>(count, source, [&](const tdw_input &input) {
        return tdw_reduce(where.runtime, where.scope, &input, &monoid, reducer.initial(),
                          &reducer.result);
    });
}

/** Combine the products `x[i] * y[i]`, with neither conjugated: tdw_reduce(). */
template <class Count, class T, class Target>
void dot(Scope where, Count count, const T *x, const T *y, Target &&target)
{
    const auto reducer = detail::as_reducer(std::forward<Target>(target));
    const tdw_monoid monoid = reducer.monoid();
    using Element = typename decltype(reducer)::ElementType;
    tdw_input input = detail::array_input<Element>(int64_t(count), x);
    input.y = y;
    check(tdw_reduce(where.runtime, where.scope, &input, &monoid, reducer.initial(),
                     &reducer.result));
}

/** Write the @p prefixes of a source, and its @p total: tdw_inclusive_scan(). */
template <class Count, class Source, class T, class Target>
void inclusive_scan(Scope where, Count count, const Source &source, T *prefixes, Target &&total)
{
    detail::scan(tdw_inclusive_scan, where, count, source, prefixes,
                 detail::as_reducer(std::forward<Target>(total)));
}

/** Like inclusive_scan(), without each element itself: tdw_exclusive_scan(). */
template <class Count, class Source, class T, class Target>
void exclusive_scan(Scope where, Count count, const Source &source, T *prefixes, Target &&total)
{
    detail::scan(tdw_exclusive_scan, where, count, source, prefixes,
                 detail::as_reducer(std::forward<Target>(total)));
}

} // namespace tideway

#endif
