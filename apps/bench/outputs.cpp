// F5 and D6: tasks with outputs of a given size, which cross between ranks.
#include "draws.h"
#include "granularity.h"
#include "level_exchange.h"
#include "shapes.h"
#include "step_exchange.h"
#include "two_step_graph.h"

#include <numeric>

namespace bench {
namespace {

// The tiny body on about one word in each page of an output, so that a task's time is its own work
// whatever the output's size. The other words keep their numbers.
struct OutputBody : BusyBody {
    static constexpr int32_t stride = 520;

    using BusyBody::BusyBody;

    void operator()(int32_t node) const
    {
        for (int32_t word = 0; word < width; word += stride) {
            auto sum = Value(seed);
            for (int32_t edge = row_start[node]; edge < row_start[node + 1]; edge++)
                sum += value[int64_t(slot[edge]) * width + word];
            value[int64_t(node) * width + word] = sum;
        }
        burn(steps);
    }
};

// A body's outputs, and the check of every word of them.
class Outputs {
public:
    /// @p slot_of places each node of @p partition in one of so many @p slots, where it may replace
    /// an earlier one.
    template <class SlotOf>
    Outputs(const Dag &dag, const Partition &partition, int32_t words, int32_t slots,
            SlotOf slot_of)
        : holder_(slots, unused), values_(int64_t(slots) * words)
    {
        SumBody serial;
        serial.use(dag);
        for (int run = 0; run < 2; run++) {
            Array<uint64_t> sums(dag.nodes());
            serial.value = sums.data();
            run_serial(serial, dag.nodes());
            sums_[serial.seed - 1] = sums;
        }
        body.value = values_.data();
        body.width = words;
        int32_t index = 0;
        for (int32_t node : partition.own)
            holder_[slot_of(index++, node)] = node;
        for (int32_t node : partition.ghosts)
            holder_[slot_of(index++, node)] = ghost;
        for (int32_t slot = 0; slot < slots; slot++)
            std::iota(output(slot), output(slot + 1), 0);
    }

    /// A slot for each node and each ghost. Contenders share these, as they may take a gigabyte.
    Outputs(const Dag &dag, const Partition &partition, int32_t words)
        : Outputs(dag, partition, words, partition.slots(),
                  [](int32_t index, int32_t) { return index; })
    {
    }

    void spoil()
    {
        for (int32_t slot = 0; slot < holder_.count(); slot++)
            for (int32_t word = 0; word < body.width;
                 word += holder_[slot] == ghost ? 1 : OutputBody::stride)
                output(slot)[word] = ~uint64_t(0) / 3;
    }

    // Contenders order their ghosts differently, so a ghost's sums show only in its readers'.
    bool correct()
    {
        uint64_t wrong = 0;
        for (int32_t slot = 0; slot < holder_.count() && !wrong; slot++) {
            const uint64_t *words = output(slot);
            for (int32_t first = 0; first < body.width; first += OutputBody::stride) {
                if (holder_[slot] >= 0)
                    wrong |= words[first] ^ sums_[body.seed - 1][holder_[slot]];
                for (int32_t k = first + 1; k < std::min(first + OutputBody::stride, body.width);
                     k++)
                    wrong |= words[k] ^ uint64_t(k);
            }
        }
        return wrong == 0;
    }

    OutputBody body{0};

private:
    static constexpr int32_t ghost = -1, unused = -2;

    uint64_t *output(int32_t slot) { return values_.data() + int64_t(slot) * body.width; }

    Nodes holder_; // The node of this rank that a slot holds at the end of a run.
    Array<uint64_t> values_, sums_[2];
};

// Both are wiped before a turn, so only the one that the contender used can be correct.
template <class Other> void check_either(Comparison &comparison, Outputs &outputs, Other &other)
{
    comparison.check(
        [&] {
            outputs.spoil();
            other.spoil();
        },
        [&] { return other.correct() || outputs.correct(); });
}

void compare_single_runs(Harness &harness, const std::string &name, const Dag &dag, int32_t width,
                         int32_t words)
{
    auto by_column = [&](int64_t node) { return node % width * harness.ranks / width; };
    const Partition partition(dag, owners_by(dag, by_column), harness.rank);
    const GraphInput input = partition.input(dag);
    const Dag rows = input.narrowed();
    const tdw_graph_spec spec = lent_rows(rows, input.ids);
    LevelExchange by_levels(dag, partition, words);
    StepExchange by_nodes(dag, partition, width);
    const TwoStepGraph reusing(dag, partition, width);
    Outputs outputs(dag, partition, words);
    Outputs two_steps(dag, partition, words, by_nodes.slots(),
                      [&](int32_t, int32_t node) { return by_nodes.slot_of(node); });
    report_granularity(harness, [&](int32_t steps, const Searching &searching) {
        outputs.body.steps = two_steps.body.steps = steps;
        Comparison comparison(harness, name, dag.nodes());
        check_either(comparison, outputs, two_steps);
        // As the manual advises: an array for small outputs, and a locator for large ones.
        if (searching("tideway") && words > OutputBody::stride)
            comparison.ours([&] { reusing.run_fresh(harness, two_steps.body); });
        else if (searching("tideway"))
            comparison.ours([&] { run_fresh(harness, spec, outputs.body, 1); });
        if (searching("mpi/non-blocking"))
            comparison.peer("mpi/non-blocking", caller_team, [&] { by_nodes.run(two_steps.body); });
        if (searching("mpi/levels"))
            comparison.peer("mpi/levels", caller_team, [&] {
                outputs.body.use(partition.rows);
                by_levels.run(outputs.body);
            });
        return comparison.time();
    });
}

// Waiting for each send is faster where a large message moves only while its sender is in MPI.
void pass_blocks_on(OutputBody &body, const Harness &harness, const Partition &partition,
                    bool waits_for_each_send)
{
    body.next_run();
    body.use(partition.rows);
    const int32_t blocks = partition.own.count();
    const int next = harness.rank + 1 < harness.ranks ? harness.rank + 1 : MPI_PROC_NULL;
    Array<MPI_Request> receives(blocks, MPI_REQUEST_NULL), sends(blocks);
    for (int64_t block = 0; block < partition.ghosts.count(); block++)
        MPI_Irecv(body.value + (blocks + block) * body.width, body.width, MPI_UINT64_T,
                  harness.rank - 1, 0, MPI_COMM_WORLD, &receives[block]);
    for (int32_t block = 0; block < blocks; block++) {
        MPI_Wait(&receives[block], MPI_STATUS_IGNORE);
        body(block);
        MPI_Isend(body.value + int64_t(block) * body.width, body.width, MPI_UINT64_T, next, 0,
                  MPI_COMM_WORLD, &sends[block]);
        if (waits_for_each_send)
            MPI_Wait(&sends[block], MPI_STATUS_IGNORE);
    }
    MPI_Waitall(blocks, sends.data(), MPI_STATUSES_IGNORE);
}

// Each rank has a row of blocks, which follow each other and those of the rank before.
void compare_pipelines(Harness &harness, const std::string &name, int32_t bytes)
{
    Draws draws(bytes);
    const int32_t blocks = harness.options.smoke ? 2 : draws.count(32, 0.5, 1.25);
    const BusyBody block(harness.options.smoke ? 1000 : 3e6 * draws.factor(0.25, 2));
    const Dag dag = Grid({harness.ranks, blocks}).dag();
    const Partition partition(dag, in_blocks(dag, harness.ranks), harness.rank);
    Outputs outputs(dag, partition, draws.count(bytes / 8, 0.5, 1));
    outputs.body.steps = block.steps;

    // The serial loop has no planes to pass on.
    BusyBody serial = block;
    Answers serial_answers(serial, dag);
    Comparison comparison(harness, name, blocks);
    check_either(comparison, outputs, serial_answers);
    comparison.baseline([&] { run_serial(serial, dag.nodes()); });
    for (bool waits : {false, true})
        comparison.peer(waits ? "mpi/isend-wait" : "mpi/isend", caller_team,
                        [&, waits] { pass_blocks_on(outputs.body, harness, partition, waits); });
    const OurGraph graph(harness.runtime(), partition.input(dag));
    comparison.ours([&] {
        graph.connect(outputs.body, outputs.body.width);
        graph.run(outputs.body);
    });
    comparison.measure();
}

} // namespace

void measure_single_run_granularity(Harness &harness)
{
    const int32_t wide = std::max(Draws(0).count(64, 0.25, 2), harness.ranks);
    const struct {
        std::string name;
        int32_t width;
        Dag (*make)(int32_t width, int32_t steps);
    } patterns[] = {
        {"stencil-2", harness.ranks,
         [](int32_t width, int32_t steps) { return stencil(width, steps); }},
        {"stencil-64", wide, [](int32_t width, int32_t steps) { return stencil(width, steps); }},
        {"nearest", wide, [](int32_t width, int32_t steps) { return stencil(width, steps, 2); }},
        {"spread", wide, spread},
        {"fft", wide, repeated_fft}};
    const std::pair<const char *, int32_t> outputs[] = {{"/16B", 16}, {"/64KiB", 1 << 16}};
    for (const auto &[name, width, make] : patterns) {
        for (const auto &[part, bytes] : outputs) {
            // Every task has an output of its own, and together they must fit in memory.
            const int64_t most_steps = harness.options.smoke ? 3 : (1 << 28) / bytes / width - 3;
            const auto steps =
                int32_t(std::max<int64_t>(std::min(harness.size(997), most_steps), 3));
            if (harness.wants_case(name + part))
                compare_single_runs(harness, name + part, make(width, steps), width, bytes / 8);
        }
    }
}

void measure_large_payloads(Harness &harness)
{
    const std::pair<const char *, int32_t> payloads[] = {{"64KiB", 1 << 16},
                                                         {"256KiB", 1 << 18},
                                                         {"1MiB", 1 << 20},
                                                         {"4MiB", 1 << 22},
                                                         {"16MiB", 1 << 24}};
    for (const auto &[name, bytes] : payloads)
        if (harness.wants_case(name))
            compare_pipelines(harness, name, bytes);
}

} // namespace bench
