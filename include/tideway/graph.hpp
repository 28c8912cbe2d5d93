/** @file
 * C++: dependency graphs.
 */
#ifndef TIDEWAY_GRAPH_HPP
#define TIDEWAY_GRAPH_HPP

#include <cstring>
#include <iterator>
#include <tideway/loop.hpp>
#include <tideway/reducer.hpp>
#include <vector>

namespace tideway {
namespace detail {

/* A container's integers as int64_t, copied only if they have another type. */
template <class Container> const int64_t *widen(const Container &given, std::vector<int64_t> &copy)
{
    static_assert(std::is_integral_v<std::decay_t<decltype(*std::data(given))>>,
                  "a graph's offsets and ids are integers");
    if constexpr (std::is_same_v<decltype(std::data(given)), const int64_t *>) {
        return std::data(given);
    } else {
        copy.assign(std::data(given), std::data(given) + std::size(given));
        return copy.data();
    }
}

template <class Body, class... After> void check_node_parameter()
{
    static_assert(!truncates<int32_t, Body, List<>, List<After...>>(),
                  "a node, a row or a slot needs a parameter of at least 32 bits");
}

template <class Visit> void for_each_node(const tdw_batch &batch, const Visit &visit)
{
    if (batch.consecutive)
        for (int32_t node = batch.first, stop = node + batch.count; node < stop; node++)
            visit(node);
    else
        for (const int32_t *node = batch.nodes, *stop = node + batch.count; node < stop; node++)
            visit(*node);
}

template <class Pack, class Unpack> struct Packing {
    using Payload = std::decay_t<std::invoke_result_t<Pack &, int32_t>>;
    static_assert(std::is_trivially_copyable_v<Payload>, "a payload is copied as bytes");
    static_assert(!std::is_pointer_v<Payload>,
                  "an address means nothing on another rank: return the values, as a std::array");
    static_assert(!truncates<Payload, Unpack, List<int32_t &>>(),
                  "unpack takes a narrower type than pack returns");

    Pack pack;
    Unpack unpack;
    Catcher &catcher;

    static int pack_node(void *context, int32_t node, void *bytes)
    {
        Packing &self = *static_cast<Packing *>(context);
        check_node_parameter<Pack>();
        return self.catcher.attempt([&] {
            with_storage<Payload>([&](void *room) {
                std::memcpy(bytes, ::new (room) Payload(std::invoke(self.pack, node)),
                            sizeof(Payload));
            });
        });
    }

    static int unpack_slot(void *context, int32_t slot, const void *bytes)
    {
        Packing &self = *static_cast<Packing *>(context);
        check_node_parameter<Unpack, Payload &>();
        return self.catcher.attempt([&] {
            with_storage<Payload>([&](void *room) {
                std::memcpy(room, bytes, sizeof(Payload));
                std::invoke(self.unpack, slot, *static_cast<Payload *>(room));
            });
        });
    }
};

} // namespace detail

/**
 * The owner of a tdw_graph. It can be moved.
 *
 * Creating and destroying it are collective. If it is destroyed while an exception unwinds, on
 * another thread or in a forked child, that is tdw_graph_abandon() instead.
 */
class Graph {
public:
    /** tdw_graph_create(). */
    Graph(const Runtime &runtime, const tdw_graph_spec &spec) : Graph(runtime)
    {
        check(tdw_graph_create(runtime.get(), &spec, &state_->handle));
    }

    /** tdw_graph_create() from contiguous containers of any integers. @p spec gives the rest. */
    template <class Offsets, class Ids>
    Graph(const Runtime &runtime, const Offsets &row_start, const Ids &after,
          tdw_graph_spec spec = {})
        : Graph(runtime)
    {
        std::vector<int64_t> wide_row_start, wide_after;
        spec.nodes = std::size(row_start) > 0 ? int64_t(std::size(row_start)) - 1 : 0;
        try {
            spec.row_start = detail::widen(row_start, wide_row_start);
            spec.after = detail::widen(after, wide_after);
            if (spec.nodes > 0 &&
                spec.row_start[spec.nodes] > spec.base + int64_t(std::size(after)))
                refuse(TDW_ERROR_ARGUMENT, "row_start ends past the " +
                                               std::to_string(std::size(after)) +
                                               " entries of after");
        } catch (const std::bad_alloc &) {
            refuse(TDW_ERROR_MEMORY, "there is no memory to widen the rows to 64 bits");
        }
        check(tdw_graph_create(runtime.get(), &spec, &state_->handle));
    }

    /** tdw_graph_generate(). `count(row)` gives a length, and `fill(row, ids)` writes the ids. */
    template <class Count, class Fill>
    static Graph generate(const Runtime &runtime, int64_t nodes, const Count &count,
                          const Fill &fill, tdw_graph_spec spec = {})
    {
        struct Rows {
            const Count &count;
            const Fill &fill;
            int32_t base;
        };
        auto count_rows = [](void *context, const tdw_span *span, int64_t *counts) {
            return detail::Call<Rows>::enter(context, [&](const Rows &rows) {
                TDW_FOR_EACH(row, span)
                    counts[row - rows.base] = int64_t(std::invoke(rows.count, int32_t(row)));
            });
        };
        auto fill_rows = [](void *context, const tdw_span *span, const int64_t *start,
                            int64_t *after) {
            return detail::Call<Rows>::enter(context, [&](const Rows &rows) {
                TDW_FOR_EACH(row, span)
                    std::invoke(rows.fill, int32_t(row),
                                after + (start[row - rows.base] - rows.base));
            });
        };
        detail::check_node_parameter<const Count>();
        detail::check_node_parameter<const Fill, int64_t *>();
        const Rows rows{count, fill, spec.base};
        detail::Call<Rows> call(rows);
        Graph graph(runtime);
        spec.nodes = nodes;
        call.finish(tdw_graph_generate(runtime.get(), &spec, count_rows, fill_rows, &call,
                                       &graph.state_->handle));
        return graph;
    }

    /** tdw_graph_reverse(). */
    Graph reverse() const
    {
        Graph reversed(state().runtime);
        check(tdw_graph_reverse(get(), &reversed.state_->handle));
        return reversed;
    }

    /** The handle, for C calls. */
    tdw_graph *get() const noexcept { return state_ ? state_->handle : nullptr; }

    /** tdw_graph_slots(). */
    const int32_t *slots() const noexcept { return tdw_graph_slots(get()); }

    /** tdw_graph_row_start(). */
    const int32_t *row_start() const noexcept { return tdw_graph_row_start(get()); }

    /** tdw_graph_slot_count(). */
    size_t slot_count() const noexcept { return size_t(tdw_graph_slot_count(get())); }

    /** tdw_graph_ids(). */
    std::vector<int64_t> ids() const
    {
        std::vector<int64_t> ids(slot_count());
        check(tdw_graph_ids(get(), ids.data()));
        return ids;
    }

    /** tdw_graph_describe(). */
    tdw_graph_info describe() const
    {
        tdw_graph_info info{};
        check(tdw_graph_describe(get(), &info));
        return info;
    }

    /** tdw_graph_write_dot(). */
    void write_dot(tdw_view view, const std::string &path) const
    {
        check(tdw_graph_write_dot(get(), view, path.c_str()));
    }

    /**
     * tdw_graph_carry(), of @p width elements per slot, from a pointer, an array or a container.
     *
     * The elements must then stay in place. If there are too few, or the call fails in another way,
     * the next collective call throws on every rank. With one rank, this call throws.
     */
    template <class Array> void carry(Array &&array, int64_t width = 1)
    {
        using Given = std::remove_reference_t<Array>;
        if constexpr (std::is_pointer_v<std::decay_t<Array>>) {
            carry_elements(+array, detail::length_of<Given>, width);
        } else {
            static_assert(std::is_lvalue_reference_v<Array>, "a temporary cannot be carried");
            carry_elements(array.data(), int64_t(array.size()), width);
        }
    }

    /** tdw_graph_carry_packed(). `pack(node)` returns what `unpack(slot, payload)` then gets. */
    template <class Pack, class Unpack> void carry_packed(Pack pack, Unpack unpack)
    {
        using Packing = detail::Packing<Pack, Unpack>;
        auto packing =
            std::make_shared<Packing>(Packing{std::move(pack), std::move(unpack), state().catcher});
        const tdw_status status =
            tdw_graph_carry_packed(get(), sizeof(typename Packing::Payload), Packing::pack_node,
                                   Packing::unpack_slot, packing.get());
        if (status == TDW_OK)
            state_->packing = std::move(packing);
        check_together(status);
    }

    /** tdw_graph_plan(). */
    void plan(double seconds_per_node = 0)
    {
        check_together(tdw_graph_plan(get(), seconds_per_node));
    }

    /** tdw_graph_order(). */
    std::vector<int32_t> order() const
    {
        std::vector<int32_t> nodes(size_t(describe().nodes));
        check(tdw_graph_order(get(), nodes.data()));
        return nodes;
    }

    /** tdw_graph_begin(). If the graph is destroyed before end_run(), the run is cancelled. */
    void begin_run()
    {
        check(tdw_graph_begin(get()));
        state_->driven = true;
    }

    /** tdw_graph_pop_ready(). */
    tdw_pop pop_ready(int32_t &node) noexcept { return tdw_graph_pop_ready(get(), &node); }

    /** tdw_graph_complete(). */
    void complete(int32_t node) { check(tdw_graph_complete(get(), node)); }

    /** tdw_graph_cancel(). */
    void cancel() { check(tdw_graph_cancel(get())); }

    /** tdw_graph_end(). */
    void end_run()
    {
        if (state_)
            state_->driven = false;
        finish_packing(tdw_graph_end(get()));
    }

private:
    /* On the heap, as the library keeps pointers into it while a Graph moves. */
    struct State {
        Runtime runtime;
        tdw_graph *handle = nullptr;
        std::shared_ptr<void> packing;
        detail::Catcher catcher; /* for pack and unpack */
        bool driven = false;

        explicit State(Runtime owner) : runtime(std::move(owner)) {}
        ~State()
        {
            if (driven) {
                tdw_graph_cancel(handle);
                tdw_graph_end(handle);
            }
            if (std::uncaught_exceptions() == 0)
                tdw_graph_destroy(&handle);
            tdw_graph_abandon(&handle);
        }
    };

    explicit Graph(const Runtime &runtime) : state_(std::make_unique<State>(runtime)) {}

    State &state() const
    {
        if (!state_)
            throw Error(TDW_ERROR_ARGUMENT, "the Graph has been moved from");
        return *state_;
    }

    void refuse(tdw_status status, const std::string &message) const
    {
        detail::refuse(state().runtime.all_ranks(), status, message);
    }

    /* For a local call that may fail on only some ranks. Misuse is thrown at once. */
    void check_together(tdw_status status) const
    {
        if (status == TDW_OK || status == TDW_ERROR_USAGE)
            check(status);
        else
            refuse(status, tdw_last_error());
    }

    template <class T> void carry_elements(T *array, int64_t length, int64_t width)
    {
        static_assert(std::is_trivially_copyable_v<T>, "a payload is copied as bytes");
        if (width < 0 || width > TDW_MAX_PAYLOAD / int64_t(sizeof(T)))
            refuse(width < 0 ? TDW_ERROR_ARGUMENT : TDW_ERROR_LIMIT,
                   "the width is " + std::to_string(width) +
                       ", but a payload has from 0 to TDW_MAX_PAYLOAD bytes");
        else if (length < width * int64_t(slot_count()))
            refuse(TDW_ERROR_ARGUMENT, "the array to carry has " + std::to_string(length) +
                                           " elements, too few for " +
                                           std::to_string(slot_count()) + " slots");
        else
            check_together(tdw_graph_carry(get(), array, width * int64_t(sizeof(T))));
    }

    void finish_packing(tdw_status status) const
    {
        state_ ? state_->catcher.finish(status) : check(status);
    }

    /* Both catchers are emptied, and a body's exception goes first. */
    void finish(detail::Catcher &bodies, tdw_status status) const
    {
        bodies.attempt([&] { finish_packing(status); });
        bodies.finish(status);
    }

    template <class Body> friend void parallel_for(const Graph &graph, const Body &body);
    template <class Body, class Target>
    friend void parallel_reduce(const Graph &graph, const Body &body, Target &&target);

    std::unique_ptr<State> state_;
};

/** Call `body(node)` for each node, after its predecessors: tdw_graph_run(). Collective. */
template <class Body> void parallel_for(const Graph &graph, const Body &body)
{
    auto run_batch = [](void *context, const tdw_batch *batch) {
        return detail::Call<Body>::enter(context, [batch](const auto &held) {
            const Worker worker{batch->worker, 0};
            detail::for_each_node(*batch,
                                  [&](int32_t node) { detail::invoke(held, worker, node); });
        });
    };
    detail::check_node_parameter<const Body>();
    detail::Call<Body> call(body);
    graph.finish(call, tdw_graph_run(graph.get(), run_batch, &call));
}

/** Likewise with `body(node, accumulator)`, over all ranks: tdw_graph_reduce(). Collective. */
template <class Body, class Target>
void parallel_reduce(const Graph &graph, const Body &body, Target &&target)
{
    const auto reducer = detail::as_reducer(std::forward<Target>(target));
    using Accumulator = typename decltype(reducer)::AccumulatorType;
    auto fold_batch = [](void *context, const tdw_batch *batch, void *shared) {
        return detail::Call<Body>::enter(context, [batch, shared](const auto &held) {
            const Worker worker{batch->worker, 0};
            detail::accumulate<Accumulator>(shared, [&](Accumulator &accumulator) {
                detail::for_each_node(
                    *batch, [&](int32_t node) { detail::invoke(held, worker, node, accumulator); });
            });
        });
    };
    detail::check_node_parameter<const Body, Accumulator &>();
    detail::check_accumulator<Body, int32_t, Accumulator>();
    const tdw_monoid monoid = reducer.monoid();
    detail::Call<Body> call(body);
    graph.finish(call, tdw_graph_reduce(graph.get(), fold_batch, &call, &monoid, reducer.initial(),
                                        &reducer.result));
}

} // namespace tideway

#endif
