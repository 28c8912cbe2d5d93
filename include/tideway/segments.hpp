/** @file
 * C++: reducing and scanning each segment of a source.
 */
#ifndef TIDEWAY_SEGMENTS_HPP
#define TIDEWAY_SEGMENTS_HPP

#include <tideway/numeric.hpp>

namespace tideway {

/** A tdw_segments. It takes the place of a source's count, and does not copy its offsets. */
struct Segments {
    tdw_segments segments{}; /**< For C calls. */
    int64_t elements = 0;    /**< In all segments. */

    /** From the @p count + 1 offsets of @p count segments. They start at 0. */
    template <class Offset> Segments(const Offset *offsets, int64_t count)
    {
        static_assert(std::is_integral_v<Offset> && (sizeof(Offset) == 4 || sizeof(Offset) == 8),
                      "offsets are 32-bit or 64-bit integers");
        segments.count = count;
        segments.offsets = offsets;
        segments.type = sizeof(Offset) == 4 ? TDW_TYPE_INT32 : TDW_TYPE_INT64;
        if (offsets && count >= 0) /* or C refuses them, as it does any that wrap round here */
            elements = int64_t(offsets[count]);
    }

    /** From a contiguous container of offsets. */
    template <class Container, class = decltype(std::data(std::declval<const Container &>()))>
    explicit Segments(const Container &offsets)
        : Segments(std::data(offsets), int64_t(std::size(offsets)) - 1)
    {
    }
};

namespace detail {

template <class Single>
const Single &for_segments(Scope where, const Segments &cut, const ArrayReducer<Single> &results)
{
    if (results.length < cut.segments.count)
        refuse(where, TDW_ERROR_ARGUMENT,
               "there are " + std::to_string(cut.segments.count) + " segments, but only " +
                   std::to_string(results.length) + " results");
    return results.each;
}

template <class Source, class Prefixes, class Totals>
void scan_segments(decltype(tdw_inclusive_scan) &kind, Scope where, const Segments &cut,
                   const Source &source, Prefixes &prefixes, const Totals &totals)
{
    if constexpr (is_array_reducer<Totals>) {
        scan(kind, where, cut.elements, source, prefixes, for_segments(where, cut, totals),
             &cut.segments);
    } else {
        const auto none = Each(std::decay_t<Prefixes>(), 0, totals);
        scan(kind, where, cut.elements, source, prefixes, none.each, &cut.segments, false);
    }
}

} // namespace detail

/** Give each segment of a source its result. */
template <class Source, class Single>
Pending reduce(Scope where, Segments cut, const Source &source, ArrayReducer<Single> results)
{
    auto run = [&](auto &reduction, tdw_status &status) {
        detail::with_input<Single>(where, cut.elements, source, [&](tdw_input input) {
            input.segments = &cut.segments;
            return status = detail::reduce_input(where, input, reduction);
        });
    };
    return detail::run_reduction(where, run, detail::for_segments(where, cut, results));
}

/** Scan each segment. @p totals is from Each(), or if none are wanted is such as `Sum<double>`. */
template <class Source, class Prefixes, class Totals>
void inclusive_scan(Scope where, Segments cut, const Source &source, Prefixes &&prefixes,
                    Totals &&totals)
{
    detail::scan_segments(tdw_inclusive_scan, where, cut, source, prefixes, totals);
}

/** Like that, without each element itself. */
template <class Source, class Prefixes, class Totals>
void exclusive_scan(Scope where, Segments cut, const Source &source, Prefixes &&prefixes,
                    Totals &&totals)
{
    detail::scan_segments(tdw_exclusive_scan, where, cut, source, prefixes, totals);
}

} // namespace tideway

#endif
