/** @file
 * C++: reductions and scans. Each is collective in a scope of all ranks, and otherwise local.
 *
 * A *source* of `count` elements is a pointer to them, or a function from an index to an element.
 * Elements are converted to the reducer's type. One that an integer type cannot hold is an Error.
 */
#ifndef TIDEWAY_NUMERIC_HPP
#define TIDEWAY_NUMERIC_HPP

#include <tideway/reduction.hpp>
#include <tideway/source.hpp>

namespace tideway {
namespace detail {

template <class Reduction>
tdw_status reduce_input(Scope where, const tdw_input &input, Reduction &reduction)
{
    const tdw_monoid monoid = reduction.monoid();
    return tdw_reduce(where.runtime, where.scope, &input, &monoid, reduction.initial(),
                      reduction.result());
}

template <class Reducer>
Pending reduce_checked(Scope where, const tdw_input &input, Reducer reducer)
{
    return run_reduction(
        where,
        [&](auto &reduction, tdw_status &status) {
            check(status = reduce_input(where, input, reduction));
        },
        std::move(reducer));
}

/* The arrays of one side of several dot products: each of a container's, or one for all. */
template <class Arrays>
decltype(auto) array_at(Scope where, const Arrays &arrays, size_t k, size_t count)
{
    if constexpr (std::is_pointer_v<std::decay_t<decltype(arrays[0])>>) {
        const bool fits = std::size(arrays) == count;
        if (!fits)
            refuse(where, TDW_ERROR_ARGUMENT, "dot needs as many arrays as it has results");
        return std::decay_t<decltype(arrays[0])>(fits ? arrays[k] : nullptr);
    } else {
        return arrays;
    }
}

template <class Count, class Source, class Prefixes, class Reducer>
void scan(decltype(tdw_inclusive_scan) &kind, Scope where, Count count, const Source &source,
          Prefixes &prefixes, const Reducer &total, const tdw_segments *segments = nullptr,
          bool has_total = true)
{
    static_assert(std::is_same_v<std::decay_t<Prefixes>, typename Reducer::ResultType *>,
                  "the prefixes and the total must have one type");
    static_assert(!is_array_reducer<Reducer>, "an array of totals is for a scan of Segments");
    const tdw_monoid monoid = total.monoid();
    with_input<Reducer, Prefixes>(where, count, source, [&](tdw_input input) {
        input.segments = segments;
        tdw_output output{};
        output.data = prefixes;
        output.count = input.count;
        return kind(where.runtime, where.scope, &input, &monoid, total.initial(), &output,
                    has_total ? &total.result : nullptr);
    });
}

} // namespace detail

/**
 * Call `body(index, accumulators...)` for each index of a count or a Range: tdw_loop_reduce().
 *
 * There is an accumulator for each of the @p targets.
 */
template <class Extent, class Body, class... Targets>
Pending parallel_reduce(Scope where, Extent extent, const Body &body, Targets &&...targets)
{
    using namespace detail;
    using Indices = decltype(as_range(extent));
    using Accumulating = Accumulation<Body, Reduction<ReducerOf<Targets>...>>;
    auto fold_span = [](void *context, const tdw_span *span, void *shared) {
        return Accumulating::enter(context, shared, [span](const auto &held, auto &...totals) {
            const Worker worker = worker_of(*span);
            for_each_index(Indices(0, 0), *span,
                           [&](auto index) { detail::invoke(held, worker, index, totals...); });
        });
    };
    const Indices range = as_range(extent);
    check_accumulators<Body>(List<typename Indices::IndexType>(), List<ReducerOf<Targets>...>(),
                             std::index_sequence_for<Targets...>());
    check_indices<IntegerParameter<const Body, List<>, List<Argument<ReducerOf<Targets>> &...>>>(
        where, range);
    auto run = [&](auto &reduction, tdw_status &status) {
        const tdw_monoid monoid = reduction.monoid();
        Accumulating call(body, reduction);
        status = tdw_loop_reduce(where.runtime, where.scope, range.indices, fold_span,
                                 call.context(), &monoid, reduction.initial(), reduction.result());
        call.finish(status);
    };
    return run_reduction(where, run, as_reducer(std::forward<Targets>(targets))...);
}

/** The same for the points of @p box, as `body(i, j, accumulators...)`: tdw_loop_reduce_tiles(). */
template <int Axes, class Body, class... Targets>
Pending parallel_reduce(Scope where, Box<Axes> box, const Body &body, Targets &&...targets)
{
    using namespace detail;
    using Accumulating = Accumulation<Body, Reduction<ReducerOf<Targets>...>>;
    auto fold_tile = [](void *context, const tdw_tile *tile, void *shared) {
        return Accumulating::enter(context, shared, [tile](const auto &held, auto &...totals) {
            const Worker worker = worker_of(tile->axis[0]);
            for_each_point<Axes>(*tile, [&](auto... indices) {
                detail::invoke(held, worker, indices..., totals...);
            });
        });
    };
    check_accumulators<Body>(detail::Indices<Axes - 1, int64_t &>(), List<ReducerOf<Targets>...>(),
                             std::index_sequence_for<Targets...>());
    check_axes<Body>(where, box, List<Argument<ReducerOf<Targets>> &...>());
    auto run = [&](auto &reduction, tdw_status &status) {
        const tdw_monoid monoid = reduction.monoid();
        Accumulating call(body, reduction);
        status =
            tdw_loop_reduce_tiles(where.runtime, where.scope, Axes, box.ranges, fold_tile,
                                  call.context(), &monoid, reduction.initial(), reduction.result());
        call.finish(status);
    };
    return run_reduction(where, run, as_reducer(std::forward<Targets>(targets))...);
}

/** Combine the elements of a source, under each of the @p targets: tdw_reduce(). */
template <class Count, class Source, class... Targets>
Pending reduce(Scope where, Count count, const Source &source, Targets &&...targets)
{
    using namespace detail;
    static_assert(!(is_array_reducer<ReducerOf<Targets>> || ...),
                  "a source has one value for each index: use reduce_rows, or Segments");
    auto run = [&](auto &reduction, tdw_status &status) {
        tdw_input parts[sizeof...(Targets)];
        with_inputs<0, ReducerOf<Targets>...>(where, count, source, parts, [&] {
            tdw_input whole{};
            whole.count = parts[0].count;
            whole.parts = parts;
            return status =
                       reduce_input(where, sizeof...(Targets) > 1 ? whole : parts[0], reduction);
        });
    };
    return run_reduction(where, run, as_reducer(std::forward<Targets>(targets))...);
}

/** Combine @p rows of a dense matrix, each as long as the @p results, element by element. */
template <class Count, class Matrix, class Single>
Pending reduce_rows(Scope where, Count rows, const Matrix &matrix, ArrayReducer<Single> results)
{
    const auto *x = matrix;
    static_assert(
        detail::is_read_directly<Single, std::remove_const_t<std::remove_pointer_t<decltype(x)>>>(),
        "reduce_rows takes a reducer of the matrix's type, or of a wider one");
    const int64_t count = detail::checked_count<void, void>(where, rows);
    if (results.length > 0 && count > detail::length_of<Matrix> / results.length)
        detail::refuse(where, TDW_ERROR_ARGUMENT, "the matrix is shorter than its rows together");
    const tdw_input input =
        detail::array_input<typename Single::ElementType>(results.length > 0 ? count : 0, x);
    return detail::reduce_checked(where, input, std::move(results));
}

/**
 * Combine the products `x[i] * y[i]`, with neither conjugated: tdw_reduce().
 *
 * Under Each(), either side may be a container with a pointer for each result.
 */
template <class Count, class X, class Y, class Target>
Pending dot(Scope where, Count count, const X &x, const Y &y, Target &&target)
{
    using namespace detail;
    using Reducer = ReducerOf<Target>;
    Reducer reducer = as_reducer(std::forward<Target>(target));
    if constexpr (is_array_reducer<Reducer>) {
        std::vector<tdw_input> parts(size_t(reducer.length), tdw_input{});
        for (size_t k = 0; k < parts.size(); k++)
            parts[k] = products<Reducer>(where, count, array_at(where, x, k, parts.size()),
                                         array_at(where, y, k, parts.size()));
        tdw_input whole{};
        whole.count = parts.empty() ? 0 : parts[0].count;
        whole.parts = parts.empty() ? nullptr : parts.data();
        return reduce_checked(where, whole, std::move(reducer));
    } else {
        return reduce_checked(where, products<Reducer>(where, count, x, y), std::move(reducer));
    }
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
