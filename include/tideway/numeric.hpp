/** @file
 * C++: reductions and scans. Each is collective in Runtime::all_ranks(), and otherwise local.
 *
 * A *source* of `count` elements is a pointer to them, or a function from an index to an element.
 * Elements are converted to the reducer's type. One that an integer type cannot hold is an Error.
 */
#ifndef TIDEWAY_NUMERIC_HPP
#define TIDEWAY_NUMERIC_HPP

#include <algorithm>
#include <tideway/loop.hpp>
#include <tideway/reducer.hpp>

namespace tideway {
namespace detail {

/* Whether C reads an array of T as Elements: they are the same, or a built-in reducer widens them.
 */
template <class Reducer, class T> constexpr bool is_read_directly()
{
    using Element = typename Reducer::ElementType;
    constexpr tdw_type from = type_of<T>(), to = type_of<Element>();
    constexpr bool widens = (from == TDW_TYPE_INT32 && to == TDW_TYPE_INT64) ||
                            (from == TDW_TYPE_UINT32 && std::is_integral_v<Element>) ||
                            (from == TDW_TYPE_FLOAT && to == TDW_TYPE_DOUBLE) ||
                            (from == TDW_TYPE_FLOAT_COMPLEX && to == TDW_TYPE_DOUBLE_COMPLEX);
    return std::is_same_v<T, Element> || (from != TDW_TYPE_DEFAULT && from == to) ||
           (Reducer::is_built_in && widens && sizeof(Element) > sizeof(T));
}

/* The count as C takes it, once it is known to fit a source's Parameter and each of the Arrays. */
template <class Parameter, class... Arrays, class Count>
int64_t checked_count(Scope where, Count count)
{
    const Range<int64_t> range(0, count);
    check_indices<Parameter>(where, range);
    const int64_t shortest = std::min({length_of<Arrays>...});
    if (range.indices.stop > shortest)
        refuse(where, TDW_ERROR_ARGUMENT,
               "the count is " + std::to_string(range.indices.stop) + ", but an array has only " +
                   std::to_string(shortest) + " elements");
    return range.indices.stop;
}

template <class Element, class T> tdw_input array_input(int64_t count, const T *x)
{
    tdw_input input{};
    input.count = count;
    input.x = x;
    input.type = std::is_same_v<T, Element> ? TDW_TYPE_DEFAULT : type_of<T>();
    return input;
}

/* Write a span's elements. The check is outside the loop, which the compiler can then vectorise. */
template <class Element, class Read>
void convert_span(const tdw_span &span, Element *values, const Read &read)
{
    const int64_t first = span.first, length = span.count;
    using Value = std::decay_t<decltype(read(first))>;
    std::conditional_t<(sizeof(Value) > 4), uint64_t, uint32_t> misfits = 0;
    for (int64_t k = 0; k < length; k++) {
        if constexpr (!std::is_arithmetic_v<Element>) {
            ::new (static_cast<void *>(values + k)) Element(read(first + k));
        } else if constexpr (std::is_integral_v<Value> && sizeof(Value) <= 8 &&
                             std::is_integral_v<Element> && !std::is_same_v<Element, bool>) {
            const Value value = read(first + k);
            values[k] = static_cast<Element>(value);
            misfits |= excess_bits<Element>(value);
        } else {
            const Value value = read(first + k);
            const bool does_fit = fits<Element>(value);
            values[k] = does_fit ? static_cast<Element>(value) : Element();
            misfits |= !does_fit;
        }
    }
    if (misfits != 0)
        throw Error(TDW_ERROR_ARGUMENT, "an element has a fraction, a sign or a size that the "
                                        "result's integer type cannot hold");
}

/* Hand `consume` the input whose elements `read(index)` gives, and throw what goes wrong. */
template <class Element, class Count, class Read, class Consume>
void with_transform(int64_t count, const Read &read, const Consume &consume)
{
    Call<Read> call(read);
    tdw_input input{};
    input.count = count;
    input.context = &call;
    input.transform = [](void *context, const tdw_span *span, const void *, const void *,
                         void *values) {
        return Call<Read>::enter(context, [span, values](const auto &held) {
            convert_span(
                *span, static_cast<Element *>(values),
                [&](int64_t index) -> decltype(auto) { return std::invoke(held, Count(index)); });
        });
    };
    call.finish(consume(input));
}

/* The same for any source. Output is the array that gets an element for each, if there is one. */
template <class Reducer, class Output = void, class Count, class Source, class Consume>
void with_input(Scope where, Count count, const Source &source, const Consume &consume)
{
    using Element = typename Reducer::ElementType;
    if constexpr (std::is_invocable_v<const Source &, Count>) {
        const int64_t length = checked_count<IntegerParameter<const Source>, Output>(where, count);
        with_transform<Element, Count>(length, source, consume);
    } else {
        const auto *x = source;
        using T = std::remove_const_t<std::remove_pointer_t<decltype(x)>>;
        const int64_t length = checked_count<void, Source, Output>(where, count);
        if constexpr (is_read_directly<Reducer, T>())
            check(consume(array_input<Element>(length, x)));
        else if (!x && length > 0) /* which C refuses */
            check(consume(array_input<Element, Element>(length, nullptr)));
        else
            with_transform<Element, int64_t>(
                length, [x](int64_t index) -> const T & { return x[index]; }, consume);
    }
}

template <class Count, class Source, class Prefixes, class Reducer>
void scan(decltype(tdw_inclusive_scan) &kind, Scope where, Count count, const Source &source,
          Prefixes &prefixes, const Reducer &total)
{
    static_assert(std::is_same_v<std::decay_t<Prefixes>, typename Reducer::ResultType *>,
                  "the prefixes and the total must have one type");
    const tdw_monoid monoid = total.monoid();
    with_input<Reducer, Prefixes>(where, count, source, [&](const tdw_input &input) {
        tdw_output output{};
        output.data = prefixes;
        output.count = input.count;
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
    using Index = typename Indices::IndexType;
    using Parameter =
        detail::IntegerParameter<const Body, detail::List<>, detail::List<Accumulator &>>;
    const Indices range = detail::as_range(extent);
    detail::check_accumulator<Body, Index, Accumulator>();
    detail::check_indices<Parameter>(where, range);
    const tdw_monoid monoid = reducer.monoid();
    detail::Call<Body> call(body);
    call.finish(tdw_loop_reduce(where.runtime, where.scope, range.indices, fold_span, &call,
                                &monoid, reducer.initial(), &reducer.result));
}

/** Combine the elements of a source: tdw_reduce(). */
template <class Count, class Source, class Target>
void reduce(Scope where, Count count, const Source &source, Target &&target)
{
    const auto reducer = detail::as_reducer(std::forward<Target>(target));
    const tdw_monoid monoid = reducer.monoid();
    detail::with_input<decltype(reducer)>(where, count, source, [&](const tdw_input &input) {
        return tdw_reduce(where.runtime, where.scope, &input, &monoid, reducer.initial(),
                          &reducer.result);
    });
}

/** Combine the products `x[i] * y[i]`, with neither conjugated: tdw_reduce(). */
template <class Count, class X, class Y, class Target>
void dot(Scope where, Count count, const X &x, const Y &y, Target &&target)
{
    const auto reducer = detail::as_reducer(std::forward<Target>(target));
    const tdw_monoid monoid = reducer.monoid();
    using Element = typename decltype(reducer)::ElementType;
    const auto *first = x;
    const decltype(first) second = y;
    using T = std::remove_const_t<std::remove_pointer_t<decltype(first)>>;
    static_assert(decltype(reducer)::is_built_in &&
                      detail::is_read_directly<decltype(reducer), T>(),
                  "dot takes a built-in reducer of the arrays' type, or of a wider one");
    tdw_input input =
        detail::array_input<Element>(detail::checked_count<void, X, Y>(where, count), first);
    input.y = second;
    if (!second && input.count > 0) /* C would sum x alone */
        detail::refuse(where, TDW_ERROR_ARGUMENT, "dot has elements, but y is null");
    check(tdw_reduce(where.runtime, where.scope, &input, &monoid, reducer.initial(),
                     &reducer.result));
}

/** Write the @p prefixes of a source, and its @p total: tdw_inclusive_scan(). */
template <class Count, class Source, class Prefixes, class Target>
void inclusive_scan(Scope where, Count count, const Source &source, Prefixes &&prefixes,
                    Target &&total)
{
    detail::scan(tdw_inclusive_scan, where, count, source, prefixes,
                 detail::as_reducer(std::forward<Target>(total)));
}

/** Like inclusive_scan(), without each element itself: tdw_exclusive_scan(). */
template <class Count, class Source, class Prefixes, class Target>
void exclusive_scan(Scope where, Count count, const Source &source, Prefixes &&prefixes,
                    Target &&total)
{
    detail::scan(tdw_exclusive_scan, where, count, source, prefixes,
                 detail::as_reducer(std::forward<Target>(total)));
}

} // namespace tideway

#endif
