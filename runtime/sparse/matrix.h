/* Checking and reading the caller's matrix, in any of its forms. */
#ifndef TDW_SPARSE_MATRIX_H
#define TDW_SPARSE_MATRIX_H

#include "base/common.h"
#include "base/error.h"

#include <tideway/sparse.h>

enum { DIAGONAL_BLOCK, OFF_DIAGONAL_BLOCK, MOST_BLOCKS };

/* A checked matrix. Rows that are not split are in the first block. */
struct matrix {
    int32_t rows, base, blocks;
    int32_t longest_row; /* in entries, over both blocks */
    bool split;
    tdw_crs block[MOST_BLOCKS];
    const void *ids, *ghost_ids;
    int64_t ghosts;
    tdw_type id_type, value_type;
};

/* Check all but the columns and ids, whose range is not yet known. */
tdw_status tdw_sparse_check_matrix(const tdw_sparse_matrix *given, const char *function,
                                   struct matrix *matrix);

/* An offset, column or id, counted from 0. One that was below the base is negative. */
static inline int64_t index_at(const void *array, tdw_type type, int64_t k, int32_t base)
{
    int64_t index = type == TDW_TYPE_INT32 || type == TDW_TYPE_UINT32 ? ((const int32_t *)array)[k]
                                                                      : ((const int64_t *)array)[k];
    return (int64_t)((uint64_t)(type == TDW_TYPE_UINT32 ? (uint32_t)index : index) -
                     (uint64_t)base);
}

static inline int64_t row_start(const struct matrix *matrix, int32_t block, int64_t row)
{
    return index_at(matrix->block[block].row_start, matrix->block[block].offset_type, row,
                    matrix->base);
}

static inline int64_t column_at(const struct matrix *matrix, int32_t block, int64_t entry)
{
    return index_at(matrix->block[block].columns, matrix->block[block].column_type, entry,
                    matrix->base);
}

/* The id behind a column of an unsplit row or the off-diagonal block, or -1 if it has none. */
static inline int64_t column_id(const struct matrix *matrix, int64_t column)
{
    if (!matrix->ghost_ids)
        return column;
    return column >= 0 && column < matrix->ghosts
               ? index_at(matrix->ghost_ids, matrix->id_type, column, matrix->base)
               : -1;
}

static inline size_t scalar_size(tdw_type type)
{
    return type == TDW_TYPE_FLOAT ? 4 : type == TDW_TYPE_DOUBLE_COMPLEX ? 16 : 8;
}

/* A value of any type, for work that is not worth a kernel for each. */
double _Complex tdw_sparse_load(const void *values, tdw_type type, int64_t k);
void tdw_sparse_store(void *values, tdw_type type, int64_t k, double _Complex value);

#endif
