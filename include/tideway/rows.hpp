/** @file
 * C++: the arrays that describe a graph.
 */
#ifndef TIDEWAY_ROWS_HPP
#define TIDEWAY_ROWS_HPP

#include <array>
#include <tideway/arrays.hpp>

namespace tideway {

/**
 * A tdw_graph_spec whose arrays are contiguous containers, and so have their lengths checked.
 *
 * It refers to a named container of a type that C reads. It keeps a temporary one, or a converted
 * copy, as does a Graph that it is lent to. A fault is thrown on every rank by the graph's
 * creation.
 */
class Rows {
public:
    /** Rows of any integers. @p spec gives the choices. */
    template <class Offsets, class Ids>
    Rows(Offsets &&row_start, Ids &&after, const tdw_graph_spec &spec = {}) : spec_(spec)
    {
        assign(std::forward<Offsets>(row_start), std::forward<Ids>(after));
    }

    /// @cond
    Rows(const Rows &) = default;
    Rows &operator=(const Rows &) = delete; /* it could hand create_many() a local array */
    ~Rows() = default;
    /// @endcond

    /** Give the rows themselves, as the source of Graph::create_many() must. */
    template <class Offsets, class Ids> Rows &assign(Offsets &&row_start, Ids &&after)
    {
        spec_.nodes = std::max<int64_t>(int64_t(std::size(row_start)) - 1, 0);
        set_indices(ROW_START, spec_.row_start, spec_.row_start_32,
                    std::forward<Offsets>(row_start));
        return set_indices(AFTER, spec_.after, spec_.after_32, std::forward<Ids>(after));
    }

    /** Each row's id. */
    template <class Array> Rows &ids(Array &&array)
    {
        return set(IDS, spec_.ids, std::forward<Array>(array));
    }

    /** Each row's priority. */
    template <class Array> Rows &priorities(Array &&array)
    {
        return set(PRIORITIES, spec_.priorities, std::forward<Array>(array));
    }

    /** Each row's cost. */
    template <class Array> Rows &weights(Array &&array)
    {
        return set(WEIGHTS, spec_.weights, std::forward<Array>(array));
    }

    /** The port that each entry reads. */
    template <class Array> Rows &ports(Array &&array)
    {
        return set(PORTS, spec_.ports, std::forward<Array>(array));
    }

    /** Whether each entry is lagged. */
    template <class Array> Rows &lagged(Array &&array)
    {
        return set(LAGGED, spec_.lagged, std::forward<Array>(array));
    }

    /** Each entry's strength, for cutting cycles. */
    template <class Array> Rows &edge_weights(Array &&array)
    {
        return set(EDGE_WEIGHTS, spec_.edge_weights, std::forward<Array>(array));
    }

private:
    friend class Graph;

    /* Those from AFTER on have an element per entry. */
    enum Field { ROW_START, IDS, PRIORITIES, WEIGHTS, AFTER, PORTS, LAGGED, EDGE_WEIGHTS, FIELDS };

    struct Column {
        int64_t length = INT64_MAX;
        std::shared_ptr<const void> owner;
    };

    explicit Rows(const tdw_graph_spec &spec) : spec_(spec) {}

    static std::string name_of(int field)
    {
        return std::array{"row_start", "ids",   "priorities", "weights",
                          "after",     "ports", "lagged",     "edge_weights"}[size_t(field)];
    }

    template <class T, class Array> Rows &set(Field field, const T *&elements, Array &&array)
    {
        Column &column = columns_[field];
        column.length = int64_t(std::size(array));
        try {
            elements = detail::elements_as<T>(std::forward<Array>(array), column.owner, must_own_);
        } catch (const Error &error) {
            fault_.emplace(error.status(), name_of(field) + ": " + error.what());
        } catch (const std::bad_alloc &) {
            fault_.emplace(TDW_ERROR_MEMORY, "there is no memory to convert " + name_of(field));
        }
        return *this;
    }

    template <class Array>
    Rows &set_indices(Field field, const int64_t *&wide, const int32_t *&narrow, Array &&array)
    {
        wide = nullptr;
        narrow = nullptr;
        if constexpr (std::is_same_v<std::remove_cv_t<detail::Pointee<Array>>, int32_t>)
            return set(field, narrow, std::forward<Array>(array));
        else
            return set(field, wide, std::forward<Array>(array));
    }

    /* What C cannot find out for itself. */
    std::optional<Error> fault() const
    {
        if (fault_ || spec_.nodes <= 0 || (!spec_.row_start && !spec_.row_start_32))
            return fault_;
        const int64_t end =
            spec_.row_start ? spec_.row_start[spec_.nodes] : spec_.row_start_32[spec_.nodes];
        for (int field = IDS; field < FIELDS; field++) {
            const int64_t length = columns_[size_t(field)].length;
            if (field < AFTER && length < spec_.nodes)
                return Error(TDW_ERROR_ARGUMENT, name_of(field) + " has " + std::to_string(length) +
                                                     " elements, too few for " +
                                                     std::to_string(spec_.nodes) + " rows");
            if (field >= AFTER && end > length && end - length > spec_.base)
                return Error(TDW_ERROR_ARGUMENT, "row_start ends past the " +
                                                     std::to_string(length) + " entries of " +
                                                     name_of(field));
        }
        return std::nullopt;
    }

    tdw_graph_spec spec_;
    bool must_own_ = false;
    std::array<Column, FIELDS> columns_;
    std::optional<Error> fault_;
};

} // namespace tideway

#endif
