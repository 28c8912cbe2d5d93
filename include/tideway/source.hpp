/** @file
 * C++: the tdw_input for an array or a function of the index.
 */
#ifndef TIDEWAY_SOURCE_HPP
#define TIDEWAY_SOURCE_HPP

#include <algorithm>
#include <tideway/loop.hpp>
#include <tideway/reducer.hpp>

namespace tideway::detail {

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

/* Hand `consume` the inputs that one source gives each of the Reducers, from the Kth on. */
template <size_t K, class Reducer, class... Others, class Count, class Source, class Consume>
void with_inputs(Scope where, Count count, const Source &source, tdw_input *inputs,
                 const Consume &consume)
{
    with_input<Reducer>(where, count, source, [&](const tdw_input &input) {
        inputs[K] = input;
        if constexpr (sizeof...(Others) == 0) {
            return consume();
        } else {
            /* An exception of this input's own takes the place of the Error that it causes. */
            try {
                with_inputs<K + 1, Others...>(where, count, source, inputs, consume);
                return TDW_OK;
            } catch (const Error &error) {
                if (error.status() != TDW_CANCELLED)
                    throw;
                return TDW_CANCELLED;
            }
        }
    });
}

/* The input for `x[i] * y[i]`. */
template <class Reducer, class Count, class X, class Y>
tdw_input products(Scope where, Count count, const X &x, const Y &y)
{
    const auto *first = x;
    const decltype(first) second = y;
    using T = std::remove_const_t<std::remove_pointer_t<decltype(first)>>;
    static_assert(Reducer::is_built_in && is_read_directly<Reducer, T>(),
                  "dot takes a built-in reducer of the arrays' type, or of a wider one");
    tdw_input input =
        array_input<typename Reducer::ElementType>(checked_count<void, X, Y>(where, count), first);
    input.y = second;
    if (!second && input.count > 0) /* C would sum x alone */
        refuse(where, TDW_ERROR_ARGUMENT, "dot has elements, but y is null");
    return input;
}

} // namespace tideway::detail

#endif
