/* The analysis of a pattern, step by step, and freeing what it made. */
#include "sparse/agreement.h"
#include "sparse/choice.h"
#include "sparse/factors.h"
#include "sparse/layout.h"

/* The records that tell of each sweep's messages have its side as their kind. */
enum { GHOST_ROW_RECORD = SIDES };

static const struct kernels *kernels_for(tdw_type type)
{
    return type == TDW_TYPE_FLOAT           ? &tdw_sparse_float_kernels
           : type == TDW_TYPE_DOUBLE        ? &tdw_sparse_double_kernels
           : type == TDW_TYPE_FLOAT_COMPLEX ? &tdw_sparse_float_complex_kernels
                                            : &tdw_sparse_double_complex_kernels;
}

static void choose_sweeps(struct factors *factors)
{
    tdw_sparse_method method = factors->options.method;
    bool *keeps = factors->structure.pattern.keeps;
    keeps[LOWER] = method != TDW_SPARSE_BACKWARD && method != TDW_SPARSE_UPPER;
    keeps[UPPER] = method != TDW_SPARSE_FORWARD && method != TDW_SPARSE_LOWER;
    for (enum side side = LOWER; side < SIDES; side++)
        if (keeps[side])
            factors->sweep[factors->sweeps++].triangle.side = side;
    factors->sweep[factors->sweeps - 1].triangle.is_scaled = !factors->options.unit_diagonal;
}

static tdw_status find_coupling(const struct matrix *matrix, struct structure *structure)
{
    int64_t rows = matrix->rows;
    TRY(tdw_exclusive_scan(
        structure->runtime, TDW_SCOPE_RANKS, TDW_ARRAY(&rows, 1), TDW_MONOID(TDW_OP_SUM, rows),
        NULL, &(tdw_output){.data = &structure->numbering.first_id, .count = 1}, NULL));
    return tdw_sparse_couple(structure->runtime, tdw_sparse_number(matrix, &structure->numbering),
                             &structure->numbering, &structure->coupling);
}

static tdw_status find_colours(const struct matrix *matrix, const struct colouring *colours,
                               struct factors *factors)
{
    struct structure *structure = &factors->structure;
    tdw_ordering *ordering = &factors->options.ordering;
    factors->ordering_reason = factors->options.method >= TDW_SPARSE_LOWER
                                   ? "a triangular solve has no other"
                                   : "it was asked for";
    if (*ordering == TDW_ORDERING_AUTO)
        TRY(tdw_sparse_choose_ordering(matrix, structure, ordering, &factors->ordering_reason));
    if (*ordering == TDW_ORDERING_NATURAL)
        return TDW_OK;
    return tdw_sparse_colour(structure->runtime, &structure->numbering, &structure->coupling,
                             colours, &structure->colouring);
}

static tdw_status lay_out(const struct matrix *matrix, struct factors *factors,
                          struct tiling *tiling, record_list *records)
{
    struct structure *structure = &factors->structure;
    TRY(tdw_sparse_find_pattern(structure->runtime, matrix, &structure->numbering,
                                &structure->ordering, &structure->pattern));
    for (int32_t k = 0; k < factors->sweeps; k++) {
        struct sweep *sweep = &factors->sweep[k];
        TRY(tdw_sparse_tile(structure, sweep->triangle.side, &tiling[k]));
        TRY(tdw_sparse_lay_out(structure, &tiling[k], scalar_size(factors->type),
                               &sweep->triangle));
        TRY(tdw_sparse_list_sends(structure, &tiling[k], sweep->triangle.side, &sweep->sends,
                                  records));
    }
    if (factors->options.method == TDW_SPARSE_ILU)
        TRY(tdw_sparse_send_ghost_rows(structure, GHOST_ROW_RECORD, records));
    return TDW_OK;
}

static tdw_status link_ranks(struct factors *factors, const struct tiling *tiling,
                             const record_list *records)
{
    const struct structure *structure = &factors->structure;
    tdw_status status = tdw_sparse_receive_ghost_rows(&structure->numbering, GHOST_ROW_RECORD,
                                                      records, &factors->ghost_rows);
    for (int32_t k = 0; k < factors->sweeps; k++) {
        if (status == TDW_OK)
            status =
                tdw_sparse_list_receives(records, factors->sweep[k].triangle.side,
                                         structure->numbering.ghosts, &factors->sweep[k].receives);
        TRY(tdw_sparse_build_graph(structure, status, &tiling[k], &factors->sweep[k]));
        status =
            tdw_sparse_place_payloads(&factors->sweep[k], NULL, NULL, &factors->sweep[k].unknowns);
    }
    tdw_sparse_defer(structure->runtime, status);
    return tdw_run_set_create(structure->runtime, &(tdw_run_set_options){.never_cancels = 1},
                              &factors->runs);
}

static void free_intermediates(struct structure *structure)
{
    tdw_free(structure->ordering.rows);
    tdw_free(structure->numbering.cut.at);
    tdw_free(structure->coupling.exports.at);
    structure->ordering.rows = NULL;
    memset(&structure->numbering.cut, 0, sizeof structure->numbering.cut);
    memset(&structure->coupling.exports, 0, sizeof structure->coupling.exports);
}

tdw_status tdw_sparse_analyse(const struct matrix *matrix, int64_t global_rows,
                              const struct colouring *colours, struct factors *factors)
{
    struct structure *structure = &factors->structure;
    structure->numbering.global_rows = global_rows;
    factors->type = matrix->value_type;
    factors->kernels = kernels_for(factors->type);
    choose_sweeps(factors);
    TRY(find_coupling(matrix, structure));
    TRY(find_colours(matrix, colours, factors));
    TRY(tdw_sparse_subscribe(
        structure,
        tdw_sparse_order(&structure->numbering, &structure->colouring, &structure->ordering)));

    struct tiling tiling[SIDES] = {0};
    record_list records = {0};
    tdw_status status = tdw_sparse_exchange(structure->runtime,
                                            lay_out(matrix, factors, tiling, &records), &records);
    if (status == TDW_OK)
        status = link_ranks(factors, tiling, &records);
    for (int32_t k = 0; k < SIDES; k++)
        tdw_sparse_free_tiling(&tiling[k]);
    tdw_free(records.at);
    free_intermediates(structure);
    return status;
}

tdw_status tdw_sparse_free_factors(struct factors *factors)
{
    struct structure *structure = &factors->structure;
    tdw_status status = TDW_OK;
    for (int32_t k = 0; k < SIDES; k++) {
        tdw_status destroyed = tdw_graph_destroy(&factors->sweep[k].graph);
        if (factors->sweep[k].graph)
            return destroyed;
        status = status == TDW_OK ? destroyed : status;
    }
    (void)tdw_run_set_destroy(&factors->runs);
    for (int32_t k = 0; k < SIDES; k++) {
        tdw_sparse_free_triangle(&factors->sweep[k].triangle);
        tdw_sparse_free_messages(&factors->sweep[k].sends);
        tdw_sparse_free_messages(&factors->sweep[k].receives);
        tdw_free(factors->sweep[k].tasks.at);
        tdw_sparse_free_payloads(&factors->sweep[k].unknowns);
    }
    tdw_free(factors->ghost_values);
    tdw_sparse_free_ghost_rows(&factors->ghost_rows);
    tdw_sparse_free_pattern(&structure->pattern);
    tdw_sparse_free_ordering(&structure->ordering);
    tdw_sparse_free_colouring(&structure->colouring);
    tdw_sparse_free_coupling(&structure->coupling);
    tdw_sparse_free_numbering(&structure->numbering);
    *factors = (struct factors){0};
    return status;
}

int64_t tdw_sparse_factors_bytes(const struct factors *factors)
{
    const struct structure *structure = &factors->structure;
    const struct ghost_rows *ghost_rows = &factors->ghost_rows;
    int64_t bytes =
        tdw_sparse_numbering_bytes(&structure->numbering) +
        tdw_sparse_pattern_bytes(&structure->pattern) + tdw_allocated(structure->ordering.storage) +
        tdw_allocated(structure->coupling.owner) + tdw_allocated(structure->colouring.of_row) +
        tdw_allocated(structure->colouring.of_ghost) + tdw_allocated(ghost_rows->row) +
        tdw_allocated(ghost_rows->slots.at) + tdw_allocated(ghost_rows->entries.at) +
        tdw_allocated(factors->ghost_values);
    for (int32_t k = 0; k < factors->sweeps; k++) {
        const struct sweep *sweep = &factors->sweep[k];
        tdw_graph_info graph = {0};
        (void)tdw_graph_describe(sweep->graph, &graph);
        bytes += graph.bytes + tdw_sparse_triangle_bytes(&sweep->triangle) +
                 tdw_allocated(sweep->sends.slots.at) + tdw_allocated(sweep->receives.slots.at) +
                 tdw_allocated(sweep->tasks.at) + tdw_allocated(factors->sweep[k].unknowns.buffer);
    }
    return bytes;
}
