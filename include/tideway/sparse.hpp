/** @file
 * C++: triangular solves, Gauss-Seidel, SSOR and ILU(0).
 */
#ifndef TIDEWAY_SPARSE_HPP
#define TIDEWAY_SPARSE_HPP

#include <algorithm>
#include <iterator>
#include <tideway/reducer.hpp>

namespace tideway {
namespace detail {

template <class Container>
using ElementOf = std::decay_t<decltype(*std::data(std::declval<const Container &>()))>;

} // namespace detail

/** The tdw_crs of three contiguous containers, which it points into. */
template <class Offsets, class Columns, class Values>
tdw_crs crs(const Offsets &row_start, const Columns &columns, const Values &values)
{
    constexpr tdw_type offset = detail::type_of<detail::ElementOf<Offsets>>(),
                       column = detail::type_of<detail::ElementOf<Columns>>(),
                       value = detail::type_of<detail::ElementOf<Values>>();
    static_assert(std::min(offset, column) >= TDW_TYPE_INT32 &&
                      std::max(offset, column) <= TDW_TYPE_UINT64,
                  "a matrix's offsets and columns are 32-bit or 64-bit integers");
    static_assert(value >= TDW_TYPE_FLOAT,
                  "a matrix's values are float or double, real or complex");
    return {std::data(row_start), std::data(columns), std::data(values), offset, column, value};
}

/** The owner of a tdw_sparse with values of type T. It can be moved. All but describe() is
 * collective. */
template <class T> class SparseSolver {
    static_assert(detail::type_of<T>() >= TDW_TYPE_FLOAT,
                  "a matrix's values are float or double, real or complex");

public:
    /** tdw_sparse_create(). */
    SparseSolver(const Runtime &runtime, const tdw_sparse_matrix &matrix,
                 const tdw_sparse_options &options = {})
        : solver_(nullptr, Destroy{runtime})
    {
        tdw_sparse *handle = nullptr;
        check(tdw_sparse_create(runtime.get(), typed(matrix), &options, &handle));
        solver_.reset(handle);
    }

    /** tdw_sparse_create() from contiguous containers. @p matrix gives the rest. */
    template <class Offsets, class Columns, class Values>
    SparseSolver(const Runtime &runtime, const Offsets &row_start, const Columns &columns,
                 const Values &values, const tdw_sparse_options &options = {},
                 const tdw_sparse_matrix &matrix = {})
        : SparseSolver(runtime, with_rows(runtime, row_start, columns, values, matrix), options)
    {
    }

    /** tdw_sparse_update(). */
    void update(const tdw_sparse_matrix &matrix)
    {
        check(tdw_sparse_update(held(), typed(matrix)));
    }

    /** tdw_sparse_update() from contiguous containers. @p matrix gives the rest. */
    template <class Offsets, class Columns, class Values>
    void update(const Offsets &row_start, const Columns &columns, const Values &values,
                const tdw_sparse_matrix &matrix = {})
    {
        held();
        update(with_rows(runtime(), row_start, columns, values, matrix));
    }

    /** tdw_sparse_solve(). */
    void solve(const T *b, T *x, int64_t length, const tdw_solve_options &options = {})
    {
        check(tdw_sparse_solve(held(), b, x, length, &options));
    }

    /** tdw_sparse_solve() with contiguous containers, which may be one. */
    template <class B, class X> void solve(const B &b, X &&x, const tdw_solve_options &options = {})
    {
        solve(std::data(b), std::data(x), std::min(int64_t(std::size(b)), int64_t(std::size(x))),
              options);
    }

    /** tdw_sparse_describe(). */
    tdw_sparse_info describe() const
    {
        tdw_sparse_info info{};
        check(tdw_sparse_describe(held(), &info));
        return info;
    }

    /** The handle, for C calls. */
    tdw_sparse *get() const noexcept { return solver_.get(); }

private:
    struct Destroy {
        Runtime runtime;

        void operator()(tdw_sparse *handle) const { tdw_sparse_destroy(&handle); }
    };

    const Runtime &runtime() const { return solver_.get_deleter().runtime; }

    tdw_sparse *held() const
    {
        if (!solver_)
            throw Error(TDW_ERROR_ARGUMENT, "the SparseSolver has been moved from");
        return get();
    }

    const tdw_sparse_matrix *typed(const tdw_sparse_matrix &matrix) const
    {
        if (matrix.entries.value_type != detail::type_of<T>())
            detail::refuse(runtime().all_ranks(), TDW_ERROR_ARGUMENT,
                           "the matrix's value_type is not that of the SparseSolver");
        return &matrix;
    }

    template <class Offsets, class Columns, class Values>
    static tdw_sparse_matrix with_rows(const Runtime &runtime, const Offsets &row_start,
                                       const Columns &columns, const Values &values,
                                       tdw_sparse_matrix matrix)
    {
        static_assert(std::is_same_v<detail::ElementOf<Values>, T>,
                      "the matrix's values must have the solver's type");
        const int64_t entries = std::min(int64_t(std::size(columns)), int64_t(std::size(values)));
        matrix.rows = std::max<int64_t>(int64_t(std::size(row_start)) - 1, 0);
        matrix.entries = crs(row_start, columns, values);
        if (matrix.rows > 0 && int64_t(std::data(row_start)[matrix.rows]) > matrix.base + entries)
            detail::refuse(runtime.all_ranks(), TDW_ERROR_ARGUMENT,
                           "row_start ends past the " + std::to_string(entries) +
                               " columns and values");
        return matrix;
    }

    std::unique_ptr<tdw_sparse, Destroy> solver_;
};

/** The solver's type is that of the values. */
template <class Offsets, class Columns, class Values>
SparseSolver(const Runtime &, const Offsets &, const Columns &, const Values &,
             const tdw_sparse_options & = {}, const tdw_sparse_matrix & = {})
    -> SparseSolver<detail::ElementOf<Values>>;

} // namespace tideway

#endif
