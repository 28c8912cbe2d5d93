/** @file
 * C++: the user's arrays, with their lengths, in the types that C reads.
 */
#ifndef TIDEWAY_ARRAYS_HPP
#define TIDEWAY_ARRAYS_HPP

#include <iterator>
#include <tideway/types.hpp>
#include <vector>

namespace tideway {
namespace detail {

template <class Container>
using Pointee = std::remove_pointer_t<decltype(std::data(std::declval<Container &>()))>;

} // namespace detail

/** Elements that something else owns, such as a PETSc vector. It can stand for any container. */
template <class T> class ArrayView {
public:
    /** Of @p size elements from @p data on. */
    ArrayView(T *data, size_t size) noexcept : data_(data), size_(size) {}

    /** Of a contiguous container or a C array, but not a temporary one. */
    template <
        class Container,
        class = std::enable_if_t<std::is_convertible_v<detail::Pointee<Container> (*)[], T (*)[]>>>
    ArrayView(Container &all) noexcept : ArrayView(std::data(all), size_t(std::size(all)))
    {
    }

    /// @cond
    T *data() const noexcept { return data_; }
    size_t size() const noexcept { return size_; }
    T *begin() const noexcept { return data_; }
    T *end() const noexcept { return data_ + size_; }
    T &operator[](size_t index) const noexcept { return data_[index]; }
    /// @endcond

private:
    T *data_;
    size_t size_;
};

namespace detail {

template <class T> constexpr bool is_view = false;
template <class T> inline constexpr bool is_view<ArrayView<T>> = true;

/* Whether C can read Given elements as Wanted ones. A uint64_t past INT64_MAX is then negative, as
 * it would be once converted. */
template <class Wanted, class Given>
constexpr bool reads_as = std::is_same_v<Given, Wanted> ||
                          (std::is_same_v<Given, uint64_t> && std::is_same_v<Wanted, int64_t>) ||
                          (std::is_same_v<Given, bool> && std::is_same_v<Wanted, uint8_t>);

/* A uint8_t is a flag. */
template <class Wanted, class Given> Wanted convert_element(Given value)
{
    if constexpr (std::is_same_v<Wanted, uint8_t>)
        return value != 0;
    else if (!std::is_same_v<Wanted, int64_t> && !fits<Wanted>(value))
        throw Error(TDW_ERROR_ARGUMENT, std::to_string(value) + " does not fit in 32 bits");
    else
        return Wanted(value);
}

/* An array's elements as Wanted ones. They are in place, unless the array is a temporary, has
 * another type or `must_own`. Then `owner` has them. */
template <class Wanted, class Array>
const Wanted *elements_as(Array &&array, std::shared_ptr<const void> &owner, bool must_own = false)
{
    using Container = std::remove_cv_t<std::remove_reference_t<Array>>;
    using Given = std::remove_cv_t<Pointee<Array>>;
    static_assert(std::is_integral_v<Given> ||
                      (std::is_floating_point_v<Given> && std::is_floating_point_v<Wanted>),
                  "offsets, ids, ports and flags are integers, and weights are numbers");
    constexpr bool stays = std::is_lvalue_reference_v<Array> || is_view<Container>;
    if constexpr (reads_as<Wanted, Given> && stays) {
        if (!must_own)
            return reinterpret_cast<const Wanted *>(std::data(array));
    }
    if constexpr (reads_as<Wanted, Given> && std::is_same_v<Array, std::vector<Given>> &&
                  !std::is_same_v<Given, bool>) {
        auto moved = std::make_shared<Container>(std::forward<Array>(array));
        owner = moved;
        return reinterpret_cast<const Wanted *>(moved->data());
    } else {
        const size_t size = size_t(std::size(array));
        const std::shared_ptr<Wanted[]> copy(new Wanted[size]);
        if constexpr (std::is_same_v<Wanted, Given>)
            std::copy_n(std::data(array), size, copy.get());
        else
            std::transform(std::data(array), std::data(array) + size, copy.get(),
                           [](Given value) { return convert_element<Wanted>(value); });
        owner = std::shared_ptr<const void>(copy, copy.get());
        return copy.get();
    }
}

} // namespace detail
} // namespace tideway

#endif
