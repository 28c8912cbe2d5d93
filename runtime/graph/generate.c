/* Building a graph from callbacks: count the rows in a loop, scan the counts, and fill the rows. */
#include "base/memory.h"
#include "core/runtime.h"

#include <inttypes.h>
#include <tideway/graph_numeric.h>

typedef struct generator {
    tdw_runtime *runtime;
    const tdw_graph_spec *spec;
    tdw_row_counter *count;
    tdw_row_filler *fill;
    void *context;
    int64_t *row_start; /* holds the counts first */
    int64_t *after;
} generator;

static tdw_status check_arguments(const generator *rows, tdw_graph *const *graph)
{
    const tdw_graph_spec *spec = rows->spec;
    if (!spec || !rows->count || !rows->fill || !graph)
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "tdw_graph_generate: the spec, a callback or the handle is NULL");
    if (spec->row_start || spec->after || spec->row_start_32 || spec->after_32)
        return tdw_fail(TDW_ERROR_ARGUMENT, "tdw_graph_generate: the callbacks give the rows, so "
                                            "leave the spec's row_start and after NULL");
    if (spec->rows == TDW_ROWS_LEND)
        return tdw_fail(TDW_ERROR_ARGUMENT, "tdw_graph_generate has no rows to lend");
    return TDW_OK;
}

static int count_span(void *context, const tdw_span *span)
{
    const generator *rows = context;
    return rows->count(rows->context, span, rows->row_start);
}

static int fill_span(void *context, const tdw_span *span)
{
    const generator *rows = context;
    return rows->fill(rows->context, span, rows->row_start, rows->after);
}

static tdw_status for_all_rows(generator *rows, tdw_loop_body *body)
{
    const tdw_range all = {rows->spec->base, rows->spec->base + rows->spec->nodes, 1};
    return tdw_loop_run(rows->runtime, all, NULL, body, rows);
}

/* Seen as unsigned, the greatest count is the one to refuse. The others cannot overflow a sum. */
static tdw_status check_counts(const generator *rows)
{
    const uint64_t *counts = (const uint64_t *)rows->row_start;
    tdw_located greatest;
    TRY(tdw_reduce(rows->runtime, TDW_SCOPE_THREADS, TDW_ARRAY(counts, rows->spec->nodes),
                   TDW_MONOID(TDW_OP_MAX_LOCATION, *counts), NULL, &greatest));
    if (greatest.value.as_uint64 <= TDW_MAX_GRAPH_SIZE)
        return TDW_OK;
    return tdw_fail(greatest.value.as_int64 < 0 ? TDW_ERROR_ARGUMENT : TDW_ERROR_LIMIT,
                    "row %" PRId64 " has a count of %" PRId64 ", which must be from 0 to %d",
                    greatest.location + rows->spec->base, greatest.value.as_int64,
                    TDW_MAX_GRAPH_SIZE);
}

/* This stops short at a spec that tdw_graph_create() refuses, and leaves the message to that. */
static tdw_status generate_rows(generator *rows)
{
    const int64_t nodes = rows->spec->nodes, base = rows->spec->base;
    if (nodes < 0 || nodes > TDW_MAX_GRAPH_SIZE || base < 0 || base > 1)
        return TDW_OK;
    TRY(TDW_NEW(rows->row_start, nodes + 1));
    TRY(for_all_rows(rows, count_span));
    TRY(check_counts(rows));
    TRY(tdw_exclusive_scan(rows->runtime, TDW_SCOPE_THREADS, TDW_ARRAY(rows->row_start, nodes),
                           TDW_MONOID(TDW_OP_SUM, base), &base,
                           &(tdw_output){.data = rows->row_start, .count = nodes},
                           &rows->row_start[nodes]));
    if (rows->row_start[nodes] - base > TDW_MAX_GRAPH_SIZE)
        return TDW_OK;
    TRY(TDW_NEW(rows->after, rows->row_start[nodes] - base));
    return for_all_rows(rows, fill_span);
}

tdw_status tdw_graph_generate(tdw_runtime *runtime, const tdw_graph_spec *spec,
                              tdw_row_counter *count, tdw_row_filler *fill, void *context,
                              tdw_graph **graph)
{
    if (graph)
        *graph = NULL;
    TRY(tdw_runtime_check_collective(runtime, __func__));
    generator rows = {runtime, spec, count, fill, context, NULL, NULL};
    tdw_status status = check_arguments(&rows, graph);
    if (status == TDW_OK)
        status = generate_rows(&rows);
    if (status == TDW_OK) {
        tdw_graph_spec filled = *spec;
        filled.row_start = rows.row_start;
        filled.after = rows.after;
        status = tdw_graph_create(runtime, &filled, graph);
    } else { /* this meets the other ranks at the start of tdw_graph_create() */
        status = tdw_comm_agree_on(&runtime->comm, status, TDW_CALL_GRAPH_CREATE, 0, "");
    }
    tdw_free(rows.row_start);
    tdw_free(rows.after);
    return status;
}
