/** @file
 * C++: dependency graphs.
 */
#ifndef TIDEWAY_GRAPH_HPP
#define TIDEWAY_GRAPH_HPP

#include <tideway/body.hpp>
#include <tideway/loop.hpp>
#include <tideway/rows.hpp>

namespace tideway {

/**
 * The owner of a tdw_graph. It can be moved.
 *
 * Creating and destroying it are collective. If it is destroyed while an exception unwinds, on
 * another thread or in a forked child, that is tdw_graph_abandon() instead. If it has runs in
 * flight, its destruction is left to their wait.
 */
class Graph {
public:
    /** tdw_graph_create(). */
    Graph(const Runtime &runtime, const tdw_graph_spec &spec) : Graph(runtime)
    {
        check(tdw_graph_create(runtime.get(), &spec, &state_->handle));
    }

    /** tdw_graph_create(), from arrays whose lengths are checked. */
    Graph(const Runtime &runtime, const Rows &rows) : Graph(runtime)
    {
        if (const std::optional<Error> fault = rows.fault())
            refuse(fault->status(), fault->what());
        keep_if_lent(rows);
        check(tdw_graph_create(runtime.get(), &rows.spec_, &state_->handle));
    }

    /** The same from contiguous containers of any integers. @p spec gives the rest. */
    template <class Offsets, class Ids>
    Graph(const Runtime &runtime, Offsets &&row_start, Ids &&after, const tdw_graph_spec &spec = {})
        : Graph(runtime, Rows(std::forward<Offsets>(row_start), std::forward<Ids>(after), spec))
    {
    }

    /// @cond
    Graph(Graph &&) = default;
    Graph &operator=(Graph &&) = default;
    ~Graph() = default;
    /// @endcond

    /**
     * tdw_graph_create_many(). @p nodes is their number on this rank, or a container of their ids.
     *
     * `source(index, Rows &rows)` calls `rows.assign(row_start, after)` and gives any other arrays.
     * They may be its local variables, as they are copied unless they are moved in or lent.
     */
    template <class Nodes, class Source>
    static std::vector<Graph> create_many(const Runtime &runtime, int32_t count, Nodes &&nodes,
                                          Source source, const tdw_graph_spec &spec = {})
    {
        Rows shared(spec);
        if constexpr (std::is_integral_v<std::remove_reference_t<Nodes>>) {
            shared.spec_.nodes = int64_t(nodes);
        } else {
            shared.spec_.nodes = int64_t(std::size(nodes));
            shared.ids(std::forward<Nodes>(nodes));
        }
        std::vector<Graph> graphs;
        for (int32_t index = 0; index < count; index++) {
            graphs.push_back(Graph(runtime));
            graphs.back().keep_if_lent(shared);
        }
        std::optional<Rows> rows;
        auto describe = [&](int32_t index, tdw_graph_spec &described) {
            rows.emplace(Rows(described)).must_own_ = spec.rows != TDW_ROWS_LEND;
            source(index, *rows);
            described = rows->spec_;
            graphs[size_t(index)].keep_if_lent(*rows);
            return !defer(runtime, rows->fault());
        };
        using Describe = decltype(describe);
        auto call_source = [](void *context, int32_t index, tdw_graph_spec *described) {
            auto &call = *static_cast<detail::Call<Describe> *>(context);
            bool fine = false;
            call.attempt([&] { fine = call.body(index, *described); });
            return int(!fine);
        };
        detail::Call<Describe> call(describe);
        std::vector<tdw_graph *> handles(graphs.size());
        defer(runtime, shared.fault_);
        call.finish(tdw_graph_create_many(runtime.get(), &shared.spec_, count, call_source, &call,
                                          handles.data()));
        for (size_t index = 0; index < graphs.size(); index++)
            graphs[index].state_->handle = handles[index];
        return graphs;
    }

    /** tdw_graph_generate(). `count(row)` gives a length, and `fill(row, ids)` writes the ids. */
    template <class Count, class Fill>
    static Graph generate(const Runtime &runtime, int64_t nodes, const Count &count,
                          const Fill &fill, tdw_graph_spec spec = {})
    {
        struct Callbacks {
            const Count &count;
            const Fill &fill;
            int32_t base;
        };
        auto count_rows = [](void *context, const tdw_span *span, int64_t *counts) {
            return detail::Call<Callbacks>::enter(context, [&](const Callbacks &rows) {
                TDW_FOR_EACH(row, span)
                    counts[row - rows.base] = int64_t(std::invoke(rows.count, int32_t(row)));
            });
        };
        auto fill_rows = [](void *context, const tdw_span *span, const int64_t *start,
                            int64_t *after) {
            return detail::Call<Callbacks>::enter(context, [&](const Callbacks &rows) {
                TDW_FOR_EACH(row, span)
                    std::invoke(rows.fill, int32_t(row),
                                after + (start[row - rows.base] - rows.base));
            });
        };
        detail::check_node_parameter<const Count>();
        detail::check_node_parameter<const Fill, int64_t *>();
        const Callbacks rows{count, fill, spec.base};
        detail::Call<Callbacks> call(rows);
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
        reversed.state_->lent = state_->lent;
        check(tdw_graph_reverse(get(), &reversed.state_->handle));
        return reversed;
    }

    /** The handle, for C calls. */
    tdw_graph *get() const noexcept { return state_ ? state_->handle : nullptr; }

    /** tdw_graph_slots(). */
    const int32_t *slots() const noexcept { return tdw_graph_slots(get()); }

    /** tdw_graph_row_start(). */
    const int32_t *row_start() const noexcept { return tdw_graph_row_start(get()); }

    /** tdw_graph_reversed_entries(). */
    const int32_t *reversed_entries() const noexcept { return tdw_graph_reversed_entries(get()); }

    /** tdw_graph_slot_count(). */
    size_t slot_count() const noexcept { return size_t(tdw_graph_slot_count(get())); }

    /** tdw_graph_ids(). */
    std::vector<int64_t> ids() const
    {
        std::vector<int64_t> ids(slot_count());
        check(tdw_graph_ids(get(), ids.data()));
        return ids;
    }

    /** tdw_graph_ports(): the ghosts, then the lagged slots, then the lagged values. */
    std::vector<tdw_port> ports() const
    {
        const tdw_graph_info info = describe();
        std::vector<tdw_port> ports(size_t(info.lagged_values + info.ghosts + info.lagged_slots));
        check(tdw_graph_ports(get(), ports.data(), int64_t(ports.size())));
        return ports;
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

    /** tdw_graph_carry_payload(). */
    template <class T> void carry(Payload<T> payload)
    {
        check(tdw_graph_carry_payload(get(), &payload.fields));
        state_->carried = std::move(static_cast<detail::Carried &>(payload));
    }

    /**
     * The same, of @p width elements per slot, from a pointer, an array or a container.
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
            static_assert(std::is_lvalue_reference_v<Array> || detail::is_view<Given>,
                          "a temporary cannot be carried");
            carry_elements(array.data(), int64_t(array.size()), width);
        }
    }

    /** tdw_graph_carry_packed(). `pack(node)` returns what `unpack(slot, payload)` then gets. */
    template <class Pack, class Unpack> void carry_packed(Pack pack, Unpack unpack)
    {
        using Packing = detail::NodePacking<Pack, Unpack>;
        auto packing = std::make_shared<Packing>(std::move(pack), std::move(unpack));
        const tdw_status status =
            tdw_graph_carry_packed(get(), sizeof(typename Packing::Value), Packing::pack_node,
                                   Packing::unpack_slot, packing.get());
        if (status == TDW_OK)
            state_->carried = {{}, std::move(packing)};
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

    /** tdw_graph_begin(). Destroying the graph before end_run() cancels or abandons the run. */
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

    /** The same, naming a node and a reason as tdw_cancel() does. */
    void cancel(int32_t node, const std::string &reason)
    {
        tdw_cancel(node, reason.c_str());
        cancel();
    }

    /** tdw_graph_end(). */
    void end_run()
    {
        if (state_)
            state_->driven = false;
        finish_packing(tdw_graph_end(get()));
    }

private:
    /* Runs in flight share it. */
    struct State {
        Runtime runtime;
        tdw_graph *handle = nullptr;
        std::vector<std::shared_ptr<const void>> lent;
        detail::Carried carried;
        bool driven = false;

        explicit State(Runtime owner) : runtime(std::move(owner)) {}
        ~State()
        {
            if (std::uncaught_exceptions() == 0) {
                if (driven) {
                    tdw_graph_cancel(handle);
                    tdw_graph_end(handle);
                }
                tdw_graph_destroy(&handle);
            }
            tdw_graph_abandon(&handle);
        }
    };

    explicit Graph(const Runtime &runtime) : state_(std::make_shared<State>(runtime)) {}

    void keep_if_lent(const Rows &rows)
    {
        for (const Rows::Column &column : rows.columns_)
            if (column.owner && rows.spec_.rows == TDW_ROWS_LEND)
                state_->lent.push_back(column.owner);
    }

    /* Whether there is a fault, which the creation then reports on every rank. */
    static bool defer(const Runtime &runtime, const std::optional<Error> &fault)
    {
        if (fault)
            runtime.defer_error(fault->status(), fault->what());
        return fault.has_value();
    }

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
        if (width < 0 || width > TDW_MAX_PAYLOAD / int64_t(sizeof(T)))
            refuse(width < 0 ? TDW_ERROR_ARGUMENT : TDW_ERROR_LIMIT,
                   "the width is " + std::to_string(width) +
                       ", but a payload has from 0 to TDW_MAX_PAYLOAD bytes");
        else if (length < width * int64_t(slot_count()))
            refuse(TDW_ERROR_ARGUMENT, "the array to carry has " + std::to_string(length) +
                                           " elements, too few for " +
                                           std::to_string(slot_count()) + " slots");
        else
            carry(Payload<T>({array, size_t(length)}, width));
    }

    void finish_packing(tdw_status status) const
    {
        if (status != TDW_OK && state_ && state_->carried.packing)
            state_->carried.packing->finish(status);
        check(status);
    }

    /* Both catchers are emptied, and a body's exception goes first. */
    void finish(detail::Catcher &bodies, tdw_status status) const
    {
        bodies.attempt([&] { finish_packing(status); });
        bodies.finish(status);
    }

    template <class Body> friend void parallel_for(const Graph &graph, const Body &body);
    template <class Body, class... Targets>
    friend void parallel_reduce(const Graph &graph, const Body &body, Targets &&...targets);
    friend class RunSet;

    std::shared_ptr<State> state_;
};

/** tdw_match_faces(), for containers of one length. Collective. */
inline void match_faces(const Runtime &runtime, ArrayView<const int64_t> faces,
                        ArrayView<int64_t> nodes, ArrayView<int32_t> ports)
{
    if (nodes.size() != faces.size() || ports.size() != faces.size())
        detail::refuse(runtime.all_ranks(), TDW_ERROR_ARGUMENT,
                       "faces, nodes and ports differ in length");
    const size_t count = std::min({faces.size(), nodes.size(), ports.size()});
    check(tdw_match_faces(runtime.get(), int64_t(count), faces.data(), nodes.data(), ports.data()));
}

/** Call `body(node)` for each node, after its predecessors: tdw_graph_run(). Collective. */
template <class Body> void parallel_for(const Graph &graph, const Body &body)
{
    detail::Call<Body> call(body);
    graph.finish(call, tdw_graph_run(graph.get(), detail::run_batch<Body>, &call));
}

/** Likewise with `body(node, accumulators...)`, over all ranks: tdw_graph_reduce(). Collective. */
template <class Body, class... Targets>
void parallel_reduce(const Graph &graph, const Body &body, Targets &&...targets)
{
    using namespace detail;
    Reduction<ReducerOf<Targets>...> reduction(as_reducer(std::forward<Targets>(targets))...);
    const tdw_monoid monoid = reduction.monoid();
    Accumulation<Body, decltype(reduction)> call(body, reduction);
    graph.finish(call, tdw_graph_reduce(graph.get(), fold_batch<Body, ReducerOf<Targets>...>,
                                        call.context(), &monoid, reduction.initial(),
                                        reduction.result()));
    reduction.deliver();
}

} // namespace tideway

#endif
