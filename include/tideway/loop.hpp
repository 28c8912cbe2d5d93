/** @file
 * C++: parallel loops.
 */
#ifndef TIDEWAY_LOOP_HPP
#define TIDEWAY_LOOP_HPP

#include <tideway/runtime.hpp>

namespace tideway {

/** A tdw_range whose indices reach the body as an Index. A count n stands for Range(0, n). */
template <class Index> struct Range {
    static_assert(std::is_integral_v<Index>, "a loop takes a count, a Range or a Box");

    tdw_range indices; /**< For C calls. */

    /** From @p start up to but not including @p stop. */
    template <class Start, class Stop>
    Range(Start start, Stop stop, int64_t stride = 1)
        : indices{int64_t(start), int64_t(stop), stride}
    {
    }

    /** tdw_range_block(). */
    Range block(int32_t part, int32_t parts) const
    {
        Range block = *this;
        check(tdw_range_block(indices, part, parts, &block.indices));
        return block;
    }
};

/// @cond
template <class Start, class Stop>
Range(Start, Stop, int64_t = 1) -> Range<std::common_type_t<Start, Stop>>;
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

/* A stride of 1 has a loop of its own, which the compiler can vectorise. */
template <class Index, class Visit>
void for_each_index(Range<Index> /*type*/, const tdw_span &span, const Visit &visit)
{
    const int64_t first = span.first, count = span.count, stride = span.stride;
    if (stride == 1)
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
    }
};

/// @cond
template <class... Extents> Box(Extents...) -> Box<int(sizeof...(Extents))>;
/// @endcond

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
    detail::Call<Body> call(body);
    call.finish(
        tdw_loop_run(runtime.get(), detail::as_range(extent).indices, &options, run_span, &call));
}

/** Call `body(i, j)` or `body(i, j, k)` for each point of @p box: tdw_loop_tiles(). Local. */
template <int Axes, class Body>
void parallel_for(const Runtime &runtime, const Box<Axes> &box, const Body &body,
                  const tdw_loop_options &options = {})
{
    auto run_tile = [](void *context, const tdw_tile *tile) {
        return detail::Call<Body>::enter(context, [tile](const auto &held) {
            const Worker worker = detail::worker_of(tile->axis[0]);
            auto along = [tile](int axis, const auto &visit) {
                detail::for_each_index(Range<int64_t>(0, 0), tile->axis[axis], visit);
            };
            along(0, [&](auto i) {
                along(1, [&](auto j) {
                    if constexpr (Axes == 2)
                        detail::invoke(held, worker, i, j);
                    else
                        along(2, [&](auto k) { detail::invoke(held, worker, i, j, k); });
                });
            });
        });
    };
    detail::Call<Body> call(body);
    call.finish(tdw_loop_tiles(runtime.get(), Axes, box.ranges, &options, run_tile, &call));
}

} // namespace tideway

#endif
