/** @file
 * C++: what a body's parameters can hold, which values convert, and which are too large for a
 * stack.
 */
#ifndef TIDEWAY_TYPES_HPP
#define TIDEWAY_TYPES_HPP

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <tideway/runtime.hpp>
#include <utility>

namespace tideway::detail {

template <class... Types> struct List {
};

/* Whether a body takes a Probe between the other arguments. The braces forbid narrowing, and do not
 * match an `auto` parameter. */
template <class Body, class Probe, class... Before, class... After>
auto takes(List<Before...>, List<After...>)
    -> decltype(void(std::declval<Body &>()(std::declval<Before>()..., {std::declval<Probe>()},
                                            std::declval<After>()...)),
                std::true_type());
template <class Body, class Probe, class Before, class After> std::false_type takes(Before, After);

template <class T> struct Found {
    using Type = T;
};

template <class Body, class Before, class After, class Probes> struct FirstTaken : Found<void> {
};
template <class Body, class Before, class... After, class Probe, class... Others>
struct FirstTaken<Body, Before, List<After...>, List<Probe, Others...>>
    : std::conditional_t<decltype(takes<Body, Probe>(Before(), List<After...>()))::value ||
                             decltype(takes<Body, Probe>(Before(),
                                                         List<After..., Worker &>()))::value,
                         Found<Probe>, FirstTaken<Body, Before, List<After...>, List<Others...>>> {
};

/* The integer type of a body's parameter between the others, or void if it has no such type. */
template <class Body, class Before = List<>, class After = List<>>
using IntegerParameter = typename FirstTaken<
    Body, Before, After,
    List<int64_t, uint64_t, int32_t, uint32_t, int16_t, uint16_t, int8_t, uint8_t>>::Type;

/* Whether that parameter would cut off a T's fraction or high bits. */
template <class T, class Body, class Before, class After = List<>> constexpr bool truncates()
{
    if constexpr (std::is_arithmetic_v<T>) {
        using Parameter = IntegerParameter<Body, Before, After>;
        if constexpr (std::is_integral_v<Parameter>)
            return std::is_floating_point_v<T> || sizeof(Parameter) < sizeof(T);
    }
    return false;
}

/* Zero if one integer fits another type. With no comparison, a loop over these vectorises. */
template <class To, class From> auto excess_bits(From value)
{
    using Bits = std::make_unsigned_t<decltype(+value)>;
    constexpr bool both_signed = std::is_signed_v<To> && std::is_signed_v<From>;
    constexpr int digits =
        std::min(std::numeric_limits<To>::digits, std::numeric_limits<From>::digits);
    if constexpr (digits + both_signed >= std::numeric_limits<Bits>::digits)
        return Bits();
    else
        return Bits((Bits(value) + (Bits(both_signed) << digits)) >> (digits + both_signed));
}

/* Whether a To keeps the value. Rounding to a floating-point type counts as keeping it. */
template <class To, class From> bool fits(const From &value)
{
    if constexpr (!std::is_integral_v<To> || std::is_same_v<To, bool> ||
                  !std::is_arithmetic_v<From>) {
        return true;
    } else if constexpr (std::is_floating_point_v<From>) {
        using Limits = std::numeric_limits<To>;
        return value >= From(Limits::min()) && value < std::ldexp(From(1), Limits::digits) &&
               From(To(value)) == value;
    } else {
        return excess_bits<To>(value) == 0;
    }
}

/* The elements of a C array. A pointer may have any number. */
template <class Array>
constexpr int64_t length_of = std::is_array_v<Array> &&std::extent_v<Array> != 0
                                  ? int64_t(std::extent_v<Array>)
                                  : INT64_MAX;

template <class Result, class Class, class Index, class Accumulator, class... Rest>
std::is_rvalue_reference<Accumulator> second_is_forwarded(Result (Class::*)(Index, Accumulator,
                                                                            Rest...) const);

/* Whether the accumulator is `auto &&`, in a generic lambda whose `auto`s are the Arguments. */
template <class Body, class Arguments, class = void> struct Forwards : std::false_type {
};
template <class Body, class... Arguments>
struct Forwards<Body, List<Arguments...>,
                std::enable_if_t<decltype(second_is_forwarded(
                    &Body::template operator()<Arguments...>))::value>> : std::true_type {
};

/* These forward anything, to a function that may then copy it. */
template <class Body> struct IsAdapter : std::is_bind_expression<Body> {
};
template <class Body> struct IsAdapter<std::reference_wrapper<Body>> : std::true_type {
};

/* A body that would accept a temporary accumulator updates a copy, or nothing. */
template <class Body, class Index, class Accumulator> constexpr bool updates_accumulator()
{
    using TakesTemporary =
        std::disjunction<std::is_invocable<const Body &, Index &, Accumulator>,
                         std::is_invocable<const Body &, Index &, Accumulator, Worker &>>;
    if constexpr (!TakesTemporary::value)
        return true;
    else if constexpr (IsAdapter<Body>::value)
        return false;
    else
        return std::disjunction_v<Forwards<Body, List<Index, Accumulator>>,
                                  Forwards<Body, List<Accumulator>>,
                                  Forwards<Body, List<Index, Accumulator, Worker>>>;
}

template <class T> constexpr bool is_large = sizeof(T) > 16384;

/* A copy of a value, or none. A large one is on the heap. */
template <class T>
using Kept = std::conditional_t<is_large<T>, std::shared_ptr<const T>, std::optional<T>>;

template <class T> Kept<T> keep(const T &value)
{
    if constexpr (is_large<T>)
        return std::make_shared<T>(value);
    else
        return value;
}

/* Room in which to construct a T. */
template <class T> struct Storage {
    alignas(T) unsigned char bytes[sizeof(T)];
};

/* Call `use(bytes)` with room for a T, which is on the heap if it is large. */
template <class T, class Use> void with_storage(const Use &use)
{
    if constexpr (is_large<T>) {
        const std::unique_ptr<Storage<T>> storage(new Storage<T>);
        use(static_cast<void *>(storage->bytes));
    } else {
        Storage<T> storage;
        use(static_cast<void *>(storage.bytes));
    }
}

} // namespace tideway::detail

#endif
