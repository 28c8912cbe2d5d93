/** @file
 * C++: a graph's body as the C callback that runs a batch.
 */
#ifndef TIDEWAY_BODY_HPP
#define TIDEWAY_BODY_HPP

#include <tideway/payload.hpp>
#include <tideway/reduction.hpp>

namespace tideway::detail {

/* In a handler: tell the other ranks which node threw, and what. */
inline void name_thrower(int32_t node) noexcept
{
    try {
        throw;
    } catch (const std::exception &thrown) {
        tdw_cancel(node, thrown.what());
    } catch (...) {
        tdw_cancel(node, nullptr);
    }
}

template <class Body, class... Accumulators>
void run_nodes(const tdw_batch &batch, const Body &body, Accumulators &...accumulators)
{
    const Worker worker{batch.worker, 0, batch.buffer};
    auto visit = [&](int32_t node) {
        try {
            detail::invoke(body, worker, int32_t(node), accumulators...);
        } catch (...) {
            name_thrower(node);
            throw;
        }
    };
    if (batch.consecutive)
        for (int32_t node = batch.first, stop = node + batch.count; node < stop; node++)
            visit(node);
    else
        for (const int32_t *node = batch.nodes, *stop = node + batch.count; node < stop; node++)
            visit(*node);
}

/* A tdw_graph_body, whose context is a Call. */
template <class Body> int run_batch(void *context, const tdw_batch *batch) noexcept
{
    check_node_parameter<const Body>();
    return Call<Body>::enter(context, [batch](const auto &held) { run_nodes(*batch, held); });
}

/* A tdw_graph_fold, whose context is an Accumulation's. */
template <class Body, class... Reducers>
int fold_batch(void *context, const tdw_batch *batch, void *shared) noexcept
{
    check_node_parameter<const Body, Argument<Reducers> &...>();
    check_accumulators<Body>(List<int32_t>(), List<Reducers...>(),
                             std::index_sequence_for<Reducers...>());
    return Accumulation<Body, Reduction<Reducers...>>::enter(
        context, shared,
        [batch](const auto &held, auto &...totals) { run_nodes(*batch, held, totals...); });
}

} // namespace tideway::detail

#endif
