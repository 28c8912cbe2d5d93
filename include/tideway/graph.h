/** @file
 * Dependency graphs across ranks and threads.
 *
 * A *node* has a 64-bit global id, and on its own rank a 32-bit index: the number of its row.
 * A *slot* indexes the data that a rank sees: first its own nodes, then one *ghost* for each value
 * that it reads from another rank, then one for each value that it reads through a lagged edge.
 */
#ifndef TIDEWAY_GRAPH_H
#define TIDEWAY_GRAPH_H

#include <tideway/payload.h>
#include <tideway/runtime.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The most slots, and the most edges, that a rank can have. */
#define TDW_MAX_GRAPH_SIZE 2000000000

/** This rank's part of a graph. */
typedef struct tdw_graph tdw_graph;

/** Which ready node goes first. Ties go to the lower index. */
typedef enum tdw_priority {
    TDW_PRIORITY_WAITING = 0,       /**< The one with the most direct successors. */
    TDW_PRIORITY_CRITICAL_PATH = 1, /**< The one with the longest path after it (b-level). */
    TDW_PRIORITY_SEEK_RANKS = 2     /**< The one that leads soonest to deep work on other ranks. */
} tdw_priority;

/** How nodes are grouped into batches. */
typedef enum tdw_clustering {
    TDW_CLUSTERING_AUTO = 0, /**< Plan clusters once that pays for itself. */
    TDW_CLUSTERING_NONE = 1  /**< One node per batch, taken in order of priority. */
} tdw_clustering;

/** What a cycle means. */
typedef enum tdw_cycles {
    TDW_CYCLES_REJECT = 0, /**< Creation fails with TDW_ERROR_CYCLE. */
    TDW_CYCLES_LAG = 1     /**< A few edges that lie on cycles are lagged. */
} tdw_cycles;

/** Which entries of the rows are edges. */
typedef enum tdw_triangle {
    TDW_TRIANGLE_BOTH = 0,  /**< All of them. */
    TDW_TRIANGLE_LOWER = 1, /**< Those below the row's own id. */
    TDW_TRIANGLE_UPPER = 2  /**< Those above it. */
} tdw_triangle;

/** What a graph does with its rows. */
typedef enum tdw_row_storage {
    TDW_ROWS_COPY = 0, /**< It copies what it needs. */
    /** It may use the rows and ids in place. They must not change until it is destroyed. */
    TDW_ROWS_LEND = 1,
    /** It plans once and keeps only the plan. It then has no slots array and cannot be reversed. */
    TDW_ROWS_DISCARD = 2
} tdw_row_storage;

/** This rank's rows, in 64-bit or 32-bit arrays. */
typedef struct tdw_graph_spec {
    int64_t nodes;             /**< The number of rows, which may be zero. */
    const int64_t *row_start;  /**< nodes + 1 offsets into after, starting from 0. */
    const int64_t *after;      /**< Each row's predecessors by id, in any order, repeats allowed. */
    const int64_t *ids;        /**< Each row's id. Default: consecutive, in rank order. */
    const double *priorities;  /**< Each row's priority, highest first, in place of a rule. */
    const uint8_t *lagged;     /**< Per entry of after: non-zero to lag that edge. */
    tdw_priority priority;     /**< The rule, the same on every rank. */
    tdw_clustering clustering; /**< How nodes are grouped. */
    tdw_cycles cycles;         /**< What a cycle means, the same on every rank. */
    int32_t base; /**< 1 to count offsets, default ids, nodes, slots and ports from 1. */
    const int32_t *row_start_32; /**< In place of row_start. */
    const int32_t *after_32;     /**< In place of after. */
    /** Per entry of after: the port that it reads, from the base. A lower number means no edge. */
    const int32_t *ports;
    const double *weights;      /**< Each row's cost, in any unit. Default: as runs measure it. */
    const double *edge_weights; /**< Per entry of after: cycles are cut at weak edges. */
    tdw_triangle triangle;      /**< Which entries are edges. */
    tdw_row_storage rows;       /**< Whether the rows are copied, lent or discarded. */
    int64_t expected_runs;      /**< How often it will run, which decides what planning pays. */
    int64_t reserved[1];        /**< Zero. */
} tdw_graph_spec;

/** Fill in the rows of graph @p index, counted from 0. Return non-zero to cancel the creation. */
typedef int tdw_row_source(void *context, int32_t index, tdw_graph_spec *spec);

/** Nodes to run in the order given: later ones may depend on earlier ones. */
typedef struct tdw_batch {
    const int32_t *nodes; /**< Indices of this rank's nodes. */
    int32_t count;        /**< At least 1. */
    int32_t worker;       /**< Selects scratch space that nothing else uses meanwhile. */
    int32_t consecutive;  /**< Non-zero if the nodes count up from first: a faster loop. */
    int32_t first;        /**< If so, nodes[0]. */
    int32_t buffer;       /**< The run's buffer, from 0: see tdw_run_set_options. */
} tdw_batch;

/** Run a batch's nodes. Return non-zero to cancel the run. */
typedef int tdw_graph_body(void *context, const tdw_batch *batch);

/** Copy a finished node's payload to @p payload. Return non-zero to cancel the run. */
typedef int tdw_packer(void *context, int32_t node, void *payload);

/** Store a payload for a ghost or lagged slot. Return non-zero to cancel the run. */
typedef int tdw_unpacker(void *context, int32_t slot, const void *payload);

/**
 * Run the statement that follows for each `int32_t node` of a `const tdw_batch *`.
 *
 * GCC makes two copies of it, and the one for consecutive nodes is a plain counted loop.
 */
/* NOLINTBEGIN(bugprone-macro-parentheses): node is a declarator. */
/* clang-format off */
#if __GNUC__ >= 8 && !defined(__clang__) && !defined(__INTEL_COMPILER) && !defined(__NVCOMPILER)
#define TDW_FOR_EACH_NODE(node, batch)                                                             \
    _Pragma("GCC unroll 2")                                                                        \
    for (int node##_counted_ = 0; node##_counted_ < 2; node##_counted_++)                          \
        TDW_NODE_LOOP_(node, batch, node##_counted_, node##_counted_ == !!(batch)->consecutive)
#else
#define TDW_FOR_EACH_NODE(node, batch) TDW_NODE_LOOP_(node, batch, 0, 1)
#endif
/** @cond */
#define TDW_NODE_LOOP_(node, batch, counted, taken)                                                \
    for (int32_t node = 0, node##_at_ = (counted) ? (batch)->first : 0,                            \
                 node##_end_ = node##_at_ + ((taken) ? (batch)->count : 0);                        \
         node##_at_ < node##_end_ &&                                                               \
         ((void)(node = (counted) ? node##_at_ : (batch)->nodes[node##_at_]), (void)node, 1);      \
         node##_at_++)
/** @endcond */
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */

/** A graph's size and plan. */
typedef struct tdw_graph_info {
    int64_t global_nodes;        /**< Over all ranks. */
    int64_t global_edges;        /**< Over all ranks. */
    int64_t global_lagged_edges; /**< Those of them that are lagged. */
    int64_t levels;              /**< Nodes on the longest path, over all ranks. */
    int64_t bytes;               /**< Memory held on this rank, not counting rings. */
    int32_t nodes;               /**< This rank's nodes, which have the first slots. */
    int32_t ghosts;              /**< The slots that follow them. */
    int32_t lagged_slots;        /**< The last slots. An edge is lagged if it has one of these. */
    int32_t shared_neighbours;   /**< Neighbours reached through a shared window. */
    int32_t rma_neighbours;      /**< Neighbours reached by MPI_Put. */
    int32_t message_neighbours;  /**< Neighbours reached by messages. */
    int32_t clusters;            /**< Units of this rank's current plan. */
    int32_t settled;             /**< Whether the planner has finished choosing, for now. */
    double parallelism;          /**< Work over span of this rank's clusters, counting nodes. */
    int64_t lagged_values;       /**< Values of this rank's nodes that lagged edges read. */
    int64_t reserved[7];         /**< Zero. */
} tdw_graph_info;

/**
 * Build a graph from each rank's rows.
 *
 * Collective.
 *
 * @retval TDW_ERROR_CYCLE with a message that lists one cycle's nodes.
 * @retval TDW_ERROR_ARGUMENT for an unknown id, an id owned twice or malformed offsets.
 */
TDW_API tdw_status tdw_graph_create(tdw_runtime *runtime, const tdw_graph_spec *spec,
                                    tdw_graph **graph);

/**
 * Build @p count graphs over the same nodes, as for the directions of a sweep.
 *
 * Collective, with far less communication than building each alone. @p source is called for each
 * graph in turn, on this thread, with a copy of @p shared. It sets the arrays that describe the
 * rows, and may reuse their memory at its next call unless they are lent. It leaves `nodes`, `ids`
 * and the choices as they are. If any graph fails, none is made.
 *
 * Graphs that discard their rows are planned to run together, so start them in one set. With up to
 * eight workers, and at least four graphs for each, a run stays on one worker.
 */
TDW_API tdw_status tdw_graph_create_many(tdw_runtime *runtime, const tdw_graph_spec *shared,
                                         int32_t count, tdw_row_source *source, void *context,
                                         tdw_graph **graphs);

/**
 * Find what lies across each face of a mesh that knows its shared faces only by their ids.
 *
 * Collective. For each of @p count sides, give the id of its face, the id of its node, and which
 * port of that node it is. Each side's node and port are replaced by those of the face's other
 * side, on any rank, ready for a spec's `after` and `ports`. If there is no other, its port becomes
 * -1. A side whose face is negative is left as it is.
 *
 * @retval TDW_ERROR_ARGUMENT if a face has more than two sides. Nothing is then changed.
 */
TDW_API tdw_status tdw_match_faces(tdw_runtime *runtime, int64_t count, const int64_t *faces,
                                   int64_t *nodes, int32_t *ports);

/**
 * Build the graph that has the same nodes as @p graph and every edge reversed.
 *
 * Collective. Its rows list a node's successors in @p graph, once each and by increasing id, so its
 * ghosts are successors on other ranks. Lagged edges stay lagged. It keeps the priority rule, but
 * not given priorities, ports or what is carried. Either graph may be destroyed first.
 */
TDW_API tdw_status tdw_graph_reverse(const tdw_graph *graph, tdw_graph **reversed);

/**
 * For each entry of a reversed graph's slots: which entry of that successor's original row it
 * reverses, counted from the base within the row. It is NULL for other graphs.
 *
 * Local, on any thread.
 */
TDW_API const int32_t *tdw_graph_reversed_entries(const tdw_graph *graph);

/**
 * Free a graph and set the handle to NULL, which it may already be.
 *
 * Collective.
 *
 * @retval TDW_ERROR_USAGE if it has runs that were not waited for, in which case it is kept.
 */
TDW_API tdw_status tdw_graph_destroy(tdw_graph **graph);

/**
 * Like tdw_graph_destroy(), without the other ranks, none of which may then run the graph.
 *
 * Local, on any thread, while no call is using the graph. In a forked child, it only clears the
 * handle.
 */
TDW_API tdw_status tdw_graph_abandon(tdw_graph **graph);

/**
 * The slot of each entry of `after`, for the graph's lifetime. One that is no edge has base - 1.
 *
 * Local, on any thread. It is NULL under TDW_ROWS_DISCARD, as is tdw_graph_row_start().
 */
TDW_API const int32_t *tdw_graph_slots(const tdw_graph *graph);

/** Each row's offset into tdw_graph_slots(), and the last row's end. Local, on any thread. */
TDW_API const int32_t *tdw_graph_row_start(const tdw_graph *graph);

/** The number of slots. Local, on any thread. */
TDW_API int32_t tdw_graph_slot_count(const tdw_graph *graph);

/** Write the id of the node behind each slot. Local, on any thread. */
TDW_API tdw_status tdw_graph_ids(const tdw_graph *graph, int64_t *ids);

/**
 * Describe each ghost, then each lagged slot, and then each of the `lagged_values`.
 *
 * Local, on any thread. @p length is the room in @p ports.
 */
TDW_API tdw_status tdw_graph_ports(const tdw_graph *graph, tdw_port *ports, int64_t length);

/** Report sizes and the plan. Local, on the creating thread. */
TDW_API tdw_status tdw_graph_describe(const tdw_graph *graph, tdw_graph_info *info);

/**
 * Make later runs carry @p payload, unless they are given another. NULL carries nothing.
 *
 * Local, on the creating thread. The struct is copied. Runs check it, so that a fault in it is an
 * error on every rank.
 */
TDW_API tdw_status tdw_graph_carry_payload(tdw_graph *graph, const tdw_payload *payload);

/**
 * Make later runs carry @p size bytes per node, in an array that is trusted to have one per slot.
 *
 * Local, on the creating thread, between runs. Every rank must give the same size. A size of zero
 * carries nothing. A node's element must not change from the end of its body to the end of the run.
 * Lagged slots are the user's to initialise, and change only once every rank has run every node.
 */
TDW_API tdw_status tdw_graph_carry(tdw_graph *graph, void *array, int64_t size);

/**
 * Like tdw_graph_carry(), but through callbacks, for data with a layout of its own.
 *
 * Local, on the creating thread, between runs. The callbacks run one at a time, on any worker and
 * while bodies run. Their buffer is aligned to 8 bytes. @p pack runs some time after the node's
 * body, once per rank that needs the node.
 */
TDW_API tdw_status tdw_graph_carry_packed(tdw_graph *graph, int64_t size, tdw_packer *pack,
                                          tdw_unpacker *unpack, void *context);

/**
 * Run every node once, each after all of its predecessors.
 *
 * Collective. @p body runs on several threads at once, and sees all that a node's predecessors
 * wrote or carried to it.
 *
 * @retval TDW_CANCELLED on every rank if any callback returned non-zero. The graph can run again.
 */
TDW_API tdw_status tdw_graph_run(tdw_graph *graph, tdw_graph_body *body, void *context);

/**
 * Plan now, for nodes that take about @p seconds_per_node, and plan no more.
 *
 * Local, on the creating thread, between runs. Zero means the cost that earlier runs measured, or
 * 20 ns before any run. If the first runs show the serial loop to be faster, it is used instead,
 * unless tdw_graph_order() has been called.
 */
TDW_API tdw_status tdw_graph_plan(tdw_graph *graph, double seconds_per_node);

/**
 * Write this rank's nodes in the order of the current plan, which is a topological one.
 *
 * Local, on the creating thread, between runs. Data laid out in this order is read in long runs.
 * After tdw_graph_plan(), each batch of a run is one unbroken piece of this list.
 */
TDW_API tdw_status tdw_graph_order(const tdw_graph *graph, int32_t *nodes);

/** What tdw_graph_pop_ready() found. */
typedef enum tdw_pop {
    TDW_POP_NODE = 0,    /**< A node to run and then complete. */
    TDW_POP_NOT_YET = 1, /**< No node is ready now. Ask again. */
    TDW_POP_DONE = 2     /**< This rank's nodes are complete, or the run has stopped. */
} tdw_pop;

/**
 * Start a run that the caller's own threads drive.
 *
 * Collective, but it does not wait for other ranks: what goes wrong on one rank is returned by
 * tdw_graph_end(), which must follow. Make no other collective call on the runtime in between.
 */
TDW_API tdw_status tdw_graph_begin(tdw_graph *graph);

/**
 * Take the ready node of highest priority.
 *
 * Local, on any thread, and lock-free. If the graph spans ranks, the creating thread must keep
 * calling this until it gets TDW_POP_DONE, as those calls move the notices. It must then call
 * tdw_graph_end() before it waits for another rank in any other way.
 */
TDW_API tdw_pop tdw_graph_pop_ready(tdw_graph *graph, int32_t *node);

/**
 * Release the successors of a node that tdw_graph_pop_ready() gave.
 *
 * Local, on any thread, and lock-free.
 *
 * @retval TDW_ERROR_USAGE if the node was not taken, or is already complete. The run goes on.
 */
TDW_API tdw_status tdw_graph_complete(tdw_graph *graph, int32_t node);

/**
 * Cancel the run that tdw_graph_begin() started.
 *
 * Local, on any thread. A call that may find the run already done must return before
 * tdw_graph_end().
 */
TDW_API tdw_status tdw_graph_cancel(tdw_graph *graph);

/**
 * Finish the run that tdw_graph_begin() started, once no thread is popping or completing.
 *
 * Collective.
 *
 * @retval TDW_ERROR_USAGE if nodes were left incomplete and the run was not cancelled.
 */
TDW_API tdw_status tdw_graph_end(tdw_graph *graph);

#ifdef __cplusplus
}
#endif

#endif
