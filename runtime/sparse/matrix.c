/* Checking the caller's matrix. */
#include "sparse/matrix.h"

#include <inttypes.h>
#include <tideway/graph.h>

static bool is_index_type(tdw_type type)
{
    return type >= TDW_TYPE_INT32 && type <= TDW_TYPE_UINT64;
}

static tdw_status check_block(const struct matrix *matrix, int32_t block, const char *function,
                              int64_t *longest_row)
{
    const tdw_crs *crs = &matrix->block[block];
    const char *name = block == DIAGONAL_BLOCK ? "entries" : "off_diagonal";
    if (!crs->row_start)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: %s.row_start is NULL", function, name);
    if (!is_index_type(crs->offset_type) || !is_index_type(crs->column_type))
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "%s: %s needs an offset_type and a column_type that are integers", function,
                        name);
    if (crs->value_type != matrix->value_type)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: the two blocks differ in their value_type",
                        function);
    int64_t start = row_start(matrix, block, 0);
    if (start != 0)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: %s.row_start must begin with the base, %d",
                        function, name, matrix->base);
    for (int32_t row = 0; row < matrix->rows; row++) {
        int64_t end = row_start(matrix, block, row + 1);
        if (end < start)
            return tdw_fail(TDW_ERROR_ARGUMENT, "%s: %s.row_start decreases after its row %d",
                            function, name, row + matrix->base);
        *longest_row = TDW_MAX(*longest_row, end - start);
        start = end;
    }
    if (start > 0 && (!crs->columns || !crs->values))
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: %s.%s is NULL", function, name,
                        crs->columns ? "values" : "columns");
    return TDW_OK;
}

static tdw_status check_fields(const tdw_sparse_matrix *given, const char *function)
{
    if (!given)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: the matrix is NULL", function);
    TRY(tdw_check_reserved(given->reserved, TDW_COUNT(given->reserved), "tdw_sparse_matrix"));
    if (given->rows < 0 || given->ghosts < 0)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: the number of %s is negative", function,
                        given->rows < 0 ? "rows" : "ghosts");
    if (given->rows > TDW_MAX_GRAPH_SIZE)
        return tdw_fail(TDW_ERROR_LIMIT, "%s: a rank has more than %d rows. Use more ranks",
                        function, TDW_MAX_GRAPH_SIZE);
    if (given->base != 0 && given->base != 1)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: the base is %d, not 0 or 1", function,
                        given->base);
    if (given->entries.value_type < TDW_TYPE_FLOAT ||
        given->entries.value_type > TDW_TYPE_DOUBLE_COMPLEX)
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "%s: entries needs a real or complex value_type, even with no rows",
                        function);
    if (given->id_type != TDW_TYPE_DEFAULT && !is_index_type(given->id_type))
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: the id_type is not an integer", function);
    if (!given->split && (given->off_diagonal.row_start || given->ghost_ids))
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: off_diagonal and ghost_ids need split to be set",
                        function);
    if (given->ghosts > 0 && !given->ghost_ids)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: there are %" PRId64 " ghosts, but no ghost_ids",
                        function, given->ghosts);
    return TDW_OK;
}

tdw_status tdw_sparse_check_matrix(const tdw_sparse_matrix *given, const char *function,
                                   struct matrix *matrix)
{
    TRY(check_fields(given, function));
    const tdw_crs *off = &given->off_diagonal;
    *matrix = (struct matrix){
        .rows = (int32_t)given->rows,
        .base = given->base,
        .blocks = off->row_start || off->columns || off->values ? 2 : 1,
        .split = given->split,
        .block = {given->entries, *off},
        .ids = given->ids,
        .ghost_ids = given->ghost_ids,
        .ghosts = given->ghosts,
        .id_type = given->id_type ? given->id_type : given->entries.column_type,
        .value_type = given->entries.value_type,
    };
    for (int32_t block = 0; block < matrix->blocks && matrix->rows > 0; block++) {
        int64_t longest = 0;
        TRY(check_block(matrix, block, function, &longest));
        if (longest > TDW_MAX_GRAPH_SIZE - matrix->longest_row)
            return tdw_fail(TDW_ERROR_LIMIT, "%s: a row has more than %d entries", function,
                            TDW_MAX_GRAPH_SIZE);
        matrix->longest_row += (int32_t)longest;
    }
    return TDW_OK;
}

double _Complex tdw_sparse_load(const void *values, tdw_type type, int64_t k)
{
    switch (type) {
    case TDW_TYPE_FLOAT:
        return (double)((const float *)values)[k];
    case TDW_TYPE_DOUBLE:
        return ((const double *)values)[k];
    case TDW_TYPE_FLOAT_COMPLEX:
        return (double _Complex)((const float _Complex *)values)[k];
    default:
        return ((const double _Complex *)values)[k];
    }
}

void tdw_sparse_store(void *values, tdw_type type, int64_t k, double _Complex value)
{
    if (type == TDW_TYPE_FLOAT)
        ((float *)values)[k] = (float)value;
    else if (type == TDW_TYPE_DOUBLE)
        ((double *)values)[k] = (double)value;
    else if (type == TDW_TYPE_FLOAT_COMPLEX)
        ((float _Complex *)values)[k] = (float _Complex)value;
    else
        ((double _Complex *)values)[k] = value;
}
