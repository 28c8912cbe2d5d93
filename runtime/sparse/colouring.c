/* Colouring the interface rows greedily, by one run of a graph in which each comes after its
 * neighbours on higher ranks. Any colours give a correct ordering, and good ones keep its chains
 * short. */
#include "sparse/colouring.h"

#include "sparse/agreement.h"

#include <tideway/graph.h>

/* The nodes are the interface rows, and a last one that reads every ghost. */
struct interface {
    LIST_OF(int32_t) rows;
    LIST_OF(int64_t) start, after, ids;
    tdw_graph *graph;
    int8_t *colour; /* per slot of the graph */
};

/* ILU loses most at a row that is eliminated before its neighbours on both sides. So a rank whose
 * only neighbour is a lower one works towards it, backwards if that is at its start. On two slabs
 * this is the twisted factorisation, which converges as the serial one does. */
static bool ends_a_chain(int32_t rank, const struct numbering *numbering,
                         const struct coupling *coupling)
{
    int32_t lowest = rank, highest = -1;
    for (int64_t k = -numbering->ghosts; k < coupling->exports.count; k++) {
        int32_t other = k < 0 ? coupling->owner[-1 - k] : coupling->exports.at[k].rank;
        lowest = TDW_MIN(lowest, other);
        highest = TDW_MAX(highest, other);
    }
    return lowest == highest;
}

static bool is_better_reversed(const struct numbering *numbering)
{
    double cut = 0, all = 0;
    for (int64_t k = 0; k < numbering->cut.count; k++)
        cut += (double)id_of(numbering, numbering->cut.at[k].row);
    for (int32_t row = 0; row < numbering->rows; row++)
        all += (double)id_of(numbering, row);
    return cut * numbering->rows < all * (double)numbering->cut.count;
}

/* Until its neighbours' colours are known, a row that has one on a higher rank comes last. */
static void mark_row(int8_t *colour, bool faces_higher_rank)
{
    *colour = faces_higher_rank || *colour == LAST_COLOUR ? LAST_COLOUR : FIRST_COLOUR;
}

static void mark_interface(int32_t rank, const struct numbering *numbering,
                           const struct coupling *coupling, int8_t *of_row)
{
    memset(of_row, INTERIOR, (size_t)numbering->rows);
    for (int64_t k = 0; k < numbering->cut.count; k++)
        mark_row(&of_row[numbering->cut.at[k].row],
                 coupling->owner[numbering->cut.at[k].ghost] > rank);
    for (int64_t k = 0; k < coupling->exports.count; k++)
        mark_row(&of_row[coupling->exports.at[k].row], coupling->exports.at[k].rank > rank);
}

/* The rows wait for those of the ranks after `rank`. */
static tdw_status list_nodes(int32_t rank, int64_t last_id, const struct numbering *numbering,
                             const struct coupling *coupling, const int8_t *marks,
                             struct interface *interface)
{
    const struct cut_entry *cut = numbering->cut.at;
    int64_t k = 0;
    TRY(LIST_ADD(interface->start, 0));
    for (int32_t row = 0; row < numbering->rows; row++) {
        if (is_interior(marks[row]))
            continue;
        for (; k < numbering->cut.count && cut[k].row == row; k++)
            if (coupling->owner[cut[k].ghost] > rank)
                TRY(LIST_ADD(interface->after, numbering->ghost_ids[cut[k].ghost]));
        TRY(LIST_ADD(interface->rows, row));
        TRY(LIST_ADD(interface->ids, id_of(numbering, row)));
        TRY(LIST_ADD(interface->start, interface->after.count));
    }
    for (int32_t ghost = 0; ghost < numbering->ghosts; ghost++)
        TRY(LIST_ADD(interface->after, numbering->ghost_ids[ghost]));
    TRY(LIST_ADD(interface->ids, last_id));
    return LIST_ADD(interface->start, interface->after.count);
}

static tdw_status create_graph(tdw_runtime *runtime, const struct numbering *numbering,
                               const struct coupling *coupling, bool keeps_colours,
                               struct colouring *colouring, struct interface *interface)
{
    int32_t rank = tdw_runtime_rank(runtime);
    tdw_status status = TDW_NEW(colouring->of_row, numbering->rows);
    if (status == TDW_OK) {
        mark_interface(rank, numbering, coupling, colouring->of_row);
        status = list_nodes(keeps_colours ? INT32_MAX : rank, numbering->global_rows + rank,
                            numbering, coupling, colouring->of_row, interface);
    }
    tdw_sparse_defer(runtime, status);
    tdw_graph_spec spec = {.nodes = interface->ids.count,
                           .row_start = interface->start.at,
                           .after = interface->after.at,
                           .ids = interface->ids.at,
                           .expected_runs = 1};
    tdw_status created = tdw_graph_create(runtime, &spec, &interface->graph);
    return created == TDW_OK ? status : created;
}

/* Take the first colour that is free, or else the last, or else the lowest in between. */
static int choose_colours(void *context, const tdw_batch *batch)
{
    const struct interface *interface = context;
    const int32_t *slots = tdw_graph_slots(interface->graph);
    const uint64_t last = UINT64_C(1) << LAST_COLOUR / 2;
    TDW_FOR_EACH_NODE(node, batch) {
        uint64_t taken = 0;
        for (int64_t k = interface->start.at[node]; k < interface->start.at[node + 1]; k++) {
            int8_t colour = interface->colour[slots[k]];
            taken |= UINT64_C(1) << (is_interior(colour) ? FIRST_COLOUR : colour) / 2;
        }
        if (taken != 0)
            interface->colour[node] =
                (int8_t)(taken & 1 && !(taken & last) ? LAST_COLOUR
                                                      : 2 * __builtin_ctzll(~taken | last / 2));
    }
    return 0;
}

static tdw_status carry_colours(const struct numbering *numbering, struct colouring *colouring,
                                struct interface *interface)
{
    TRY(TDW_NEW(colouring->of_ghost, numbering->ghosts));
    TRY(TDW_NEW(interface->colour, tdw_graph_slot_count(interface->graph)));
    for (int64_t node = 0; node < interface->rows.count; node++)
        interface->colour[node] = colouring->of_row[interface->rows.at[node]];
    return tdw_graph_carry(interface->graph, interface->colour, sizeof *interface->colour);
}

static tdw_status colour_interface(tdw_runtime *runtime, const struct numbering *numbering,
                                   struct colouring *colouring, struct interface *interface)
{
    tdw_status status = carry_colours(numbering, colouring, interface);
    tdw_sparse_defer(runtime, status);
    TRY(tdw_graph_run(interface->graph, choose_colours, interface));
    TRY(status);
    const int32_t *slots = tdw_graph_slots(interface->graph);
    for (int32_t ghost = 0; ghost < numbering->ghosts; ghost++)
        colouring->of_ghost[ghost] =
            interface->colour[slots[interface->after.count - numbering->ghosts + ghost]];
    int32_t colours = 0;
    for (int64_t node = 0; node < interface->rows.count; node++) {
        int8_t colour = colouring->of_row[interface->rows.at[node]] = interface->colour[node];
        colours = TDW_MAX(colours, 2 + (colour == LAST_COLOUR ? 0 : colour / 2));
    }
    return tdw_max(runtime, TDW_SCOPE_RANKS, &colours, 1, &colouring->colours);
}

/* Give an equal range of ids to each gap between two colours of the interface. */
static void spread_interior(const struct numbering *numbering, struct colouring *colouring)
{
    int64_t lowest = INT64_MAX, highest = 0;
    for (int32_t row = 0; row < numbering->rows; row++) {
        lowest = TDW_MIN(lowest, id_of(numbering, row));
        highest = TDW_MAX(highest, id_of(numbering, row));
    }
    int64_t share = (highest - lowest) / (colouring->colours - 1) + 1;
    for (int32_t row = 0; row < numbering->rows; row++)
        if (colouring->of_row[row] == INTERIOR)
            colouring->of_row[row] =
                (int8_t)(INTERIOR + 2 * ((id_of(numbering, row) - lowest) / share));
}

tdw_status tdw_sparse_colour(tdw_runtime *runtime, const struct numbering *numbering,
                             const struct coupling *coupling, const struct colouring *given,
                             struct colouring *colouring)
{
    struct interface interface = {0};
    size_t rows = (size_t)numbering->rows;
    bool is_end = ends_a_chain(tdw_runtime_rank(runtime), numbering, coupling);
    tdw_status status = create_graph(runtime, numbering, coupling, given, colouring, &interface);
    if (status == TDW_OK) {
        if (given)
            memcpy(colouring->of_row, given->of_row, rows);
        else if (is_end)
            memset(colouring->of_row, is_better_reversed(numbering) ? REVERSED : INTERIOR, rows);
        status = colour_interface(runtime, numbering, colouring, &interface);
    }
    if (status == TDW_OK && !given && !is_end && colouring->colours > 2)
        spread_interior(numbering, colouring);
    tdw_graph_destroy(&interface.graph);
    tdw_free(interface.rows.at);
    tdw_free(interface.start.at);
    tdw_free(interface.after.at);
    tdw_free(interface.ids.at);
    tdw_free(interface.colour);
    return status;
}

void tdw_sparse_free_colouring(struct colouring *colouring)
{
    tdw_free(colouring->of_row);
    tdw_free(colouring->of_ghost);
}
