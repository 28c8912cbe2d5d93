/** @file
 * C++: parallel loops.
 */
#ifndef TIDEWAY_LOOP_HPP
#define TIDEWAY_LOOP_HPP

#include <tideway/types.hpp>

namespace tideway {
namespace detail {

constexpr const char *invalid_bound = "a count or a bound of a range does not fit int64_t. Did an "
                                      "unsigned subtraction go below zero?";

/* A signed bound may be negative, so an unsigned one must not decide the type. */
template <class Start, class Stop, class Common = std::common_type_t<Start, Stop>>
using IndexBetween = std::conditional_t<std::is_unsigned_v<Common> &&
                                            (std::is_signed_v<Start> || std::is_signed_v<Stop>),
                                        int64_t, Common>;

} // namespace detail

/** A tdw_range whose indices reach the body as an Index. A count n stands for Range(0, n). */
template <class Index> struct Range {
    static_assert(std::is_integral_v<Index>, "a loop takes a count, a Range or a Box");

    using IndexType = Index; /**< What the body gets. */

    tdw_range indices; /**< For C calls. */
    bool valid;        /**< Whether the bounds are 64-bit signed integers. */

    /** From @p start up to but not including @p stop. A loop refuses a bound past INT64_MAX. */
    template <class Start, class Stop>
    Range(Start start, Stop stop, int64_t stride = 1)
        : indices{0, 0, 0}, valid(detail::fits<int64_t>(start) && detail::fits<int64_t>(stop))
    {
        if (valid)
            indices = {int64_t(start), int64_t(stop), stride};
    }

    /** tdw_range_block(). */
    Range block(int32_t part, int32_t parts) const
    {
        if (!valid)
            throw Error(TDW_ERROR_LIMIT, detail::invalid_bound);
        Range block = *this;
        check(tdw_range_block(indices, part, parts, &block.indices));
        return block;
    }
};

/// @cond
template <class Start, class Stop>
Range(Start, Stop, int64_t = 1) -> Range<detail::IndexBetween<Start, Stop>>;
/// @endcond

namespace detail {

template <class Count> Range<Count> as_range(Count count)
{
    return {0, count};
}

template <class Index> Range<Index> as_range(Range<Index> range)
{
    return range;
}

/* The last index of a range that has any. Unsigned, as the distance may be past INT64_MAX. */
inline int64_t last_index(tdw_range range)
{
    const auto start = uint64_t(range.start), stop = uint64_t(range.stop);
    const auto stride = uint64_t(range.stride);
    const uint64_t steps =
        range.stride > 0 ? (stop - start - 1) / stride : (start - stop - 1) / (0 - stride);
    return int64_t(start + steps * stride);
}

/* Refuse indices that would change on their way through an Index and into a body's Parameter. */
template <class Parameter, class Index> void check_indices(Scope where, const Range<Index> &range)
{
    const tdw_range &indices = range.indices;
    auto survives = [](int64_t index) { return fits<Index>(index) && fits<Parameter>(index); };
    if (!range.valid)
        return refuse(where, TDW_ERROR_LIMIT, invalid_bound);
    if (survives(indices.start) && survives(indices.stop))
        return;
    const bool has_indices = (indices.stride > 0 && indices.start < indices.stop) ||
                             (indices.stride < 0 && indices.start > indices.stop);
    if (has_indices && !(survives(indices.start) && survives(last_index(indices))))
        refuse(where, TDW_ERROR_ARGUMENT,
               "the indices from " + std::to_string(indices.start) + " to " +
                   std::to_string(last_index(indices)) +
                   " do not fit the type of the range, or of the body's parameter: use int64_t");
}

/* A stride of 1 has a loop of its own, which the compiler can vectorise. */
template <class Index, class Visit>
void for_each_index(Range<Index> /*type*/, const tdw_span &span, const Visit &visit)
{
    const int64_t first = span.first, count = span.count, stride = span.stride;
    if (stride == 1 && fits<Index>(first + count))
        for (auto index = Index(first), stop = Index(first + count); index < stop; index++)
            visit(index);
    else
        for (int64_t step = 0; step < count; step++)
            visit(Index(first + step * stride));
}

inline Worker worker_of(const tdw_span &span)
{
    return {span.worker, span.depth};
}

} // namespace detail

/** The product of two or three counts or ranges. The last is the innermost. */
template <int Axes> struct Box {
    static_assert(Axes == 2 || Axes == 3, "a Box has two or three axes");

    tdw_range ranges[size_t(Axes)]; /**< For C calls. */

    /** Take a count or a Range for each axis. */
    template <class... Extents>
    explicit Box(Extents... extents) : ranges{detail::as_range(extents).indices...}
    {
        (detail::check_indices<void>({}, detail::as_range(extents)), ...);
    }
};

/// @cond
template <class... Extents> Box(Extents...) -> Box<int(sizeof...(Extents))>;
/// @endcond

namespace detail {

template <int Count, class... Others>
using Indices = std::conditional_t<Count == 0, List<Others...>,
                                   std::conditional_t<Count == 1, List<int64_t &, Others...>,
                                                      List<int64_t &, int64_t &, Others...>>>;

/* The body takes Others after the indices. */
template <class Body, int Axis = 0, int Axes, class... Others>
void check_axes(Scope where, const Box<Axes> &box, List<Others...> others = {})
{
    if constexpr (Axis < Axes) {
        const tdw_range &axis = box.ranges[Axis];
        check_indices<
            IntegerParameter<const Body, Indices<Axis>, Indices<Axes - 1 - Axis, Others...>>>(
            where, Range<int64_t>(axis.start, axis.stop, axis.stride));
        check_axes<Body, Axis + 1>(where, box, others);
    }
}

/* Call `visit(i, j)` or `visit(i, j, k)`. */
template <int Axes, class Visit> void for_each_point(const tdw_tile &tile, const Visit &visit)
{
    auto along = [&tile](int axis, const auto &inner) {
        for_each_index(Range<int64_t>(0, 0), tile.axis[axis], inner);
    };
    along(0, [&](auto i) {
        along(1, [&](auto j) {
            if constexpr (Axes == 2)
                visit(i, j);
            else
                along(2, [&](auto k) { visit(i, j, k); });
        });
    });
}

} // namespace detail

/** Call `body(index)` for each index of a count or a Range: tdw_loop_run(). Local. */
template <class Extent, class Body>
void parallel_for(const Runtime &runtime, Extent extent, const Body &body,
                  const tdw_loop_options &options = {})
{
    using Indices = decltype(detail::as_range(extent));
    auto run_span = [](void *context, const tdw_span *span) {
        return detail::Call<Body>::enter(context, [span](const auto &held) {
            const Worker worker = detail::worker_of(*span);
            detail::for_each_index(Indices(0, 0), *span,
                                   [&](auto index) { detail::invoke(held, worker, index); });
        });
    };
    const Indices range = detail::as_range(extent);
    detail::check_indices<detail::IntegerParameter<const Body>>(runtime, range);
    detail::Call<Body> call(body);
    call.finish(tdw_loop_run(runtime.get(), range.indices, &options, run_span, &call));
}

/** Call `body(i, j)` or `body(i, j, k)` for each point of @p box: tdw_loop_tiles(). Local. */
template <int Axes, class Body>
void parallel_for(const Runtime &runtime, const Box<Axes> &box, const Body &body,
                  const tdw_loop_options &options = {})
{
    auto run_tile = [](void *context, const tdw_tile *tile) {
        return detail::Call<Body>::enter(context, [tile](const auto &held) {
            const Worker worker = detail::worker_of(tile->axis[0]);
            detail::for_each_point<Axes>(
                *tile, [&](auto... indices) { detail::invoke(held, worker, indices...); });
        });
    };
    detail::check_axes<Body>(runtime, box);
    detail::Call<Body> call(body);
    call.finish(tdw_loop_tiles(runtime.get(), Axes, box.ranges, &options, run_tile, &call));
}

} // namespace tideway

#endif
