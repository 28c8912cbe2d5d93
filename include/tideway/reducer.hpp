/** @file
 * C++: reducers, each of which pairs a monoid with the variable that gets the result.
 *
 * Where a call takes a reducer, a plain variable stands for its Sum. The variable's old value is
 * not used: give an initial value with from().
 */
#ifndef TIDEWAY_REDUCER_HPP
#define TIDEWAY_REDUCER_HPP

#include <complex>
#include <iterator>
#include <mutex>
#include <new>
#include <tideway/types.hpp>

namespace tideway {

/** An extreme value and where it is: a typed tdw_located. */
template <class T> struct Located {
    T value;          /**< The least or the greatest. */
    int64_t location; /**< Its index. */
};

/** What a body adds to under ReproducibleSum. */
struct ExactSum : tdw_exact_sum {
    /** tdw_exact_sum_add(). */
    ExactSum &operator+=(double value)
    {
        tdw_exact_sum_add(this, value);
        return *this;
    }
};

namespace detail {

template <class T> constexpr tdw_type type_of()
{
    if constexpr (std::is_integral_v<T> && sizeof(T) == 4)
        return std::is_signed_v<T> ? TDW_TYPE_INT32 : TDW_TYPE_UINT32;
    else if constexpr (std::is_integral_v<T> && sizeof(T) == 8)
        return std::is_signed_v<T> ? TDW_TYPE_INT64 : TDW_TYPE_UINT64;
    else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>)
        return sizeof(T) == 4 ? TDW_TYPE_FLOAT : TDW_TYPE_DOUBLE;
    else if constexpr (std::is_same_v<T, std::complex<float>>)
        return TDW_TYPE_FLOAT_COMPLEX;
    else if constexpr (std::is_same_v<T, std::complex<double>>)
        return TDW_TYPE_DOUBLE_COMPLEX;
    else
        return TDW_TYPE_DEFAULT;
}

struct BuiltIn {
    tdw_operation operation;

    template <class T> tdw_monoid describe() const
    {
        static_assert(type_of<T>() != TDW_TYPE_DEFAULT,
                      "built-in reducers take 32-bit and 64-bit numbers: use tideway::Commutative");
        tdw_monoid monoid{};
        monoid.operation = operation;
        monoid.type = type_of<T>();
        return monoid;
    }
};

/* Where large values are combined if the heap is full, as a fold has no way to fail. */
template <class T> struct Reserve {
    std::mutex in_use;
    Storage<T> storage;
};

template <class T, class Combine> struct Custom {
    static_assert(std::is_trivially_copyable_v<T>, "a reducer's values are copied as bytes");
    static_assert(!truncates<T, const Combine, List<>, List<const T &>>() &&
                      !truncates<T, const Combine, List<T &>>(),
                  "combine(left, right) takes a narrower type than the result has");

    Kept<T> identity;
    Combine combine;
    bool commutes;
    std::conditional_t<is_large<T>, std::shared_ptr<Reserve<T>>, std::nullptr_t> reserve = nullptr;

    Custom(const T &given_identity, Combine given_combine, bool given_commutes)
        : identity(keep(given_identity)), combine(std::move(given_combine)),
          commutes(given_commutes)
    {
        if constexpr (is_large<T>)
            reserve.reset(new Reserve<T>);
    }

    void fold_small(T &accumulator, const T *values, int64_t count, T *prefixes) const
    {
        T running = accumulator;
        for (int64_t k = 0; k < count; k++) {
            running = combine(running, values[k]);
            if (prefixes)
                prefixes[k] = running;
        }
        accumulator = running;
    }

    /* What combine() returns is constructed on the heap, with no temporary on the stack. */
    void fold_large(T &accumulator, const T *values, int64_t count, T *prefixes) const
    {
        const std::unique_ptr<Storage<T>> own(new (std::nothrow) Storage<T>);
        std::unique_lock<std::mutex> lock(reserve->in_use, std::defer_lock);
        if (!own)
            lock.lock();
        void *room = own ? own->bytes : reserve->storage.bytes;
        for (int64_t k = 0; k < count; k++) {
            accumulator = *::new (room) T(combine(accumulator, values[k]));
            if (prefixes)
                prefixes[k] = accumulator;
        }
    }

    static void fold_prefixes(void *context, void *accumulator, const void *values, int64_t count,
                              void *prefixes) noexcept
    {
        const Custom &self = *static_cast<const Custom *>(context);
        T &total = *static_cast<T *>(accumulator);
        if constexpr (is_large<T>)
            self.fold_large(total, static_cast<const T *>(values), count,
                            static_cast<T *>(prefixes));
        else
            self.fold_small(total, static_cast<const T *>(values), count,
                            static_cast<T *>(prefixes));
    }

    template <class> tdw_monoid describe() const
    {
        tdw_monoid monoid{};
        monoid.size = sizeof(T);
        monoid.alignment = alignof(T);
        monoid.identity = &*identity;
        monoid.fold = [](void *context, void *accumulator, const void *values, int64_t count) {
            fold_prefixes(context, accumulator, values, count, nullptr);
        };
        monoid.fold_prefixes = fold_prefixes;
        monoid.context = const_cast<Custom *>(this);
        monoid.commutes = commutes;
        return monoid;
    }
};

/* Keeps an argument out of template deduction, so that 0 can be the identity of a double. */
template <class T> using Given = typename std::enable_if<true, T>::type;

} // namespace detail

/** What Sum() and the others return. It combines Elements, and a body updates an Accumulator. */
template <class Result, class Operation = detail::BuiltIn, class Element = Result,
          class Accumulator = Result>
struct Reducer {
    /// @cond
    using ResultType = Result;
    using ElementType = Element;
    using AccumulatorType = Accumulator;
    static constexpr bool is_built_in = std::is_same_v<Operation, detail::BuiltIn>;

    Result &result;
    Operation operation;
    detail::Kept<Result> start = {};
    int32_t blocks = 0;

    tdw_monoid monoid() const
    {
        tdw_monoid described = operation.template describe<Element>();
        described.blocks = blocks;
        return described;
    }

    const Result *initial() const { return start ? &*start : nullptr; }
    /// @endcond

    /** The same with an initial value, which is applied once, to the left of all elements. */
    Reducer from(const Result &value) const
    {
        return {result, operation, detail::keep(value), blocks};
    }

    /** The same with tdw_monoid::blocks, for a loop. */
    Reducer in_blocks(int32_t count) const { return {result, operation, start, count}; }
};

/** TDW_OP_SUM. */
template <class T> Reducer<T> Sum(T &result)
{
    return {result, {TDW_OP_SUM}};
}

/** TDW_OP_PRODUCT. */
template <class T> Reducer<T> Product(T &result)
{
    return {result, {TDW_OP_PRODUCT}};
}

/** TDW_OP_MIN. */
template <class T> Reducer<T> Min(T &result)
{
    return {result, {TDW_OP_MIN}};
}

/** TDW_OP_MAX. */
template <class T> Reducer<T> Max(T &result)
{
    return {result, {TDW_OP_MAX}};
}

/** TDW_OP_MIN_LOCATION. */
template <class T> Reducer<Located<T>, detail::BuiltIn, T> MinLocation(Located<T> &result)
{
    return {result, {TDW_OP_MIN_LOCATION}};
}

/** TDW_OP_MAX_LOCATION. */
template <class T> Reducer<Located<T>, detail::BuiltIn, T> MaxLocation(Located<T> &result)
{
    return {result, {TDW_OP_MAX_LOCATION}};
}

/** TDW_OP_BIT_AND. */
template <class T> Reducer<T> BitAnd(T &result)
{
    return {result, {TDW_OP_BIT_AND}};
}

/** TDW_OP_BIT_OR. */
template <class T> Reducer<T> BitOr(T &result)
{
    return {result, {TDW_OP_BIT_OR}};
}

/** TDW_OP_BIT_XOR. */
template <class T> Reducer<T> BitXor(T &result)
{
    return {result, {TDW_OP_BIT_XOR}};
}

/** TDW_OP_REPRODUCIBLE_SUM. A body gets an ExactSum. */
inline Reducer<double, detail::BuiltIn, double, ExactSum> ReproducibleSum(double &result)
{
    return {result, {TDW_OP_REPRODUCIBLE_SUM}};
}

/** The operation `combine(left, right)`, which keeps the order of operands. It must not throw. */
template <class T, class Combine>
Reducer<T, detail::Custom<T, Combine>> Associative(T &result, const detail::Given<T> &identity,
                                                   Combine combine)
{
    return {result, {identity, std::move(combine), false}};
}

/** Like Associative(), where the order does not matter. A reduction over a graph needs that. */
template <class T, class Combine>
Reducer<T, detail::Custom<T, Combine>> Commutative(T &result, const detail::Given<T> &identity,
                                                   Combine combine)
{
    return {result, {identity, std::move(combine), true}};
}

/** What Each() returns. A body gets a pointer to as many accumulators as there are results. */
template <class Single> struct ArrayReducer {
    /// @cond
    using ResultType = typename Single::ResultType;
    using ElementType = typename Single::ElementType;
    using AccumulatorType = typename Single::AccumulatorType;
    static constexpr bool is_built_in = Single::is_built_in;

    Single each; /* of the first result */
    int64_t length;
    /// @endcond

    /** The same with an initial value for each element. */
    ArrayReducer from(const ResultType &value) const { return {each.from(value), length}; }

    /** The same with tdw_monoid::blocks, for a loop. */
    ArrayReducer in_blocks(int32_t count) const { return {each.in_blocks(count), length}; }
};

/** The reducer that @p make gives, such as `Max<double>`, for each of @p length results. */
template <class T, class Make> auto Each(T *results, int64_t length, const Make &make)
{
    static detail::Storage<T> none; /* never read or written */
    if (length < 0)
        throw Error(TDW_ERROR_ARGUMENT, "an array of results has a negative length");
    auto each = make(length > 0 ? *results : *reinterpret_cast<T *>(none.bytes));
    return ArrayReducer<decltype(each)>{std::move(each), length};
}

/** The same for the elements of a contiguous container. */
template <class Container, class Make>
auto Each(Container &results, const Make &make)
    -> decltype(Each(std::data(results), int64_t(), make))
{
    return Each(std::data(results), int64_t(std::size(results)), make);
}

/** A Sum for each element of a contiguous container. */
template <class Container> auto Each(Container &results)
{
    return Each(results, Sum<std::remove_pointer_t<decltype(std::data(results))>>);
}

namespace detail {

template <class T> constexpr bool is_array_reducer = false;
template <class Single> inline constexpr bool is_array_reducer<ArrayReducer<Single>> = true;

template <class T> constexpr bool is_reducer = is_array_reducer<T>;
template <class... Parts> inline constexpr bool is_reducer<Reducer<Parts...>> = true;

template <class Target> auto as_reducer(Target &&target)
{
    if constexpr (is_reducer<std::decay_t<Target>>)
        return target;
    else
        return Sum(std::forward<Target>(target));
}

template <class Target> using ReducerOf = decltype(as_reducer(std::declval<Target>()));

template <class Body, class Index, class Accumulator> void check_accumulator()
{
    static_assert(updates_accumulator<Body, Index, Accumulator>(),
                  "the body must take its accumulator by reference, and add to it");
}

/* Run `loop(accumulator)`, on a copy if that can stay in registers. */
template <class Accumulator, class Loop> void accumulate(void *shared, const Loop &loop)
{
    Accumulator &accumulator = *static_cast<Accumulator *>(shared);
    if constexpr (is_small<Accumulator>) {
        Accumulator copy = accumulator;
        loop(copy);
        accumulator = copy;
    } else {
        loop(accumulator);
    }
}

} // namespace detail
} // namespace tideway

#endif
