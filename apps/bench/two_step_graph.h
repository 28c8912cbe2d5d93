// Tideway's side of a graph of equal steps, each of which reads only the last, for large outputs.
#ifndef BENCH_TWO_STEP_GRAPH_H
#define BENCH_TWO_STEP_GRAPH_H

#include "partition.h"

namespace bench {

/// Keeps only two steps' outputs, in the slots that StepExchange gives them. So a node also runs
/// after the readers of the output that it overwrites, through a port that carries nothing.
class TwoStepGraph {
public:
    TwoStepGraph(const Dag &dag, const Partition &partition, int32_t width)
        : dag_(dag), own_(partition.own), slot_count_(2 * width), slots_(dag.after),
          ids_(partition.input(dag).ids)
    {
        for (int32_t &slot : slots_)
            slot %= slot_count_;
        const Dag readers = transposed(dag);
        for (int32_t node : own_) {
            const Row inputs = dag.row(node);
            rows_.after.insert(rows_.after.end(), inputs.begin(), inputs.end());
            ports_.resize(rows_.after.size(), output_port);
            for (int32_t reader : node >= slot_count_ ? readers.row(node - slot_count_) : Row{})
                if (std::find(inputs.begin(), inputs.end(), reader) == inputs.end())
                    rows_.after.push_back(reader);
            ports_.resize(rows_.after.size(), empty_port);
            rows_.end_row();
        }
    }

    /// Create the graph, run it once and destroy it.
    template <class Body> void run_fresh(const Harness &harness, Body &body) const
    {
        tdw_graph_spec spec = lent_rows(rows_, ids_);
        spec.ports = ports_.data();
        const OurGraph graph(harness.runtime(), spec);
        InTwoSteps<Body> task{body, this};
        tdw_payload payload{};
        payload.size = body.width * int64_t(sizeof *body.value);
        payload.locate = InTwoSteps<Body>::locate;
        require(tdw_graph_carry_payload(graph.get(), &payload));
        graph.run(task);
    }

private:
    static constexpr int32_t output_port = 0, empty_port = 1;

    template <class Body> struct InTwoSteps {
        Body &body;
        const TwoStepGraph *graph;

        void next_run() { body.next_run(); }

        void operator()(int32_t row) const
        {
            const int32_t node = graph->own_[row], slot = node % graph->slot_count_;
            Body shifted = body;
            shifted.slot = graph->slots_.data();
            shifted.row_start = graph->dag_.row_start.data() + node - slot;
            shifted(slot);
        }

        static void *locate(void *context, const tdw_port *port, int64_t *length)
        {
            const InTwoSteps &task = *static_cast<const InTwoSteps *>(context);
            *length = port->port == output_port;
            return task.body.value + port->id % task.graph->slot_count_ * task.body.width;
        }
    };

    const Dag &dag_;
    const Nodes &own_;
    int32_t slot_count_;
    Nodes slots_, ports_;
    Array<int64_t> ids_;
    Dag rows_;
};

} // namespace bench

#endif
