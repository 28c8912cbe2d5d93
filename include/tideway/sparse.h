/** @file
 * Triangular solves, Gauss-Seidel, SSOR and ILU(0) for a sparse matrix whose rows are spread over
 * the ranks.
 *
 * A solver makes a matrix M from the square matrix A = L + D + U, and solves M x = b. Every method
 * keeps all coupling between ranks. Each rank's vectors have one element for each of its rows, in
 * the order of those rows.
 */
#ifndef TIDEWAY_SPARSE_H
#define TIDEWAY_SPARSE_H

#include <tideway/numeric.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The most right-hand sides in one solve. */
#define TDW_MAX_VECTORS 65536

/** This rank's part of a solver. */
typedef struct tdw_sparse tdw_sparse;

/** What M is. Here w is the relaxation factor. */
typedef enum tdw_sparse_method {
    TDW_SPARSE_ILU = 0,      /**< The incomplete LU factorisation with no fill, ILU(0). */
    TDW_SPARSE_SSOR = 1,     /**< (D/w + L) (D/w)^-1 (D/w + U) / (2 - w). */
    TDW_SPARSE_FORWARD = 2,  /**< D/w + L: a forward Gauss-Seidel sweep from zero. */
    TDW_SPARSE_BACKWARD = 3, /**< D/w + U: a backward one. */
    TDW_SPARSE_LOWER = 4,    /**< D + L, always in natural order: a triangular solve. */
    TDW_SPARSE_UPPER = 5     /**< D + U, likewise. */
} tdw_sparse_method;

/** The order of elimination, which decides what is in L and what is in U. */
typedef enum tdw_ordering {
    TDW_ORDERING_AUTO = 0,     /**< One of the others, chosen from the matrix and its partition. */
    TDW_ORDERING_NATURAL = 1,  /**< By id. Results have the same bits on any ranks and threads. */
    TDW_ORDERING_INTERFACE = 2 /**< Interfaces by colour, with interior rows in between. */
} tdw_ordering;

/** Compressed rows. A row's entries may come in any order, and repeated ones add up. */
typedef struct tdw_crs {
    const void *row_start; /**< An offset for each row, and the last row's end. */
    const void *columns;   /**< Each entry's column. */
    const void *values;    /**< Each entry's value. */
    tdw_type offset_type;  /**< Of row_start: a 32-bit or 64-bit integer. */
    tdw_type column_type;  /**< Of columns: likewise. */
    tdw_type value_type;   /**< Of values and vectors: real or complex, the same on every rank. */
} tdw_crs;

/** This rank's rows of a matrix. Calls copy what they need. */
typedef struct tdw_sparse_matrix {
    int64_t rows;          /**< The number of rows, which may be zero. */
    tdw_crs entries;       /**< Columns are ids or, if the rows are split, this rank's rows. */
    tdw_crs off_diagonal;  /**< If they are split, the other entries. Zero if there are none. */
    const void *ghost_ids; /**< The id of each column of off_diagonal. Default: those are ids. */
    int64_t ghosts;        /**< The length of ghost_ids. */
    const void *ids;       /**< Each row's id: its global number. Default: in rank order. */
    tdw_type id_type;      /**< Of ids and ghost_ids. Default: the type of entries.columns. */
    int32_t split;         /**< Non-zero if entries holds only the diagonal block. */
    int32_t base;          /**< 1 to count offsets, columns and ids from 1. */
    int64_t reserved[6];   /**< Zero. */
} tdw_sparse_matrix;

/** Options of a solver, the same on every rank. */
typedef struct tdw_sparse_options {
    tdw_sparse_method method; /**< What M is. */
    tdw_ordering ordering;    /**< The order of elimination. */
    double relaxation;        /**< For Gauss-Seidel and SSOR: between 0 and 2. Default: 1. */
    int32_t unit_diagonal;    /**< For triangular solves: non-zero to take D as the identity. */
    int64_t reserved[6];      /**< Zero. */
} tdw_sparse_options;

/** Options of one solve. */
typedef struct tdw_solve_options {
    int32_t vectors;     /**< Right-hand sides, the same number on every rank. Default: 1. */
    int32_t transposed;  /**< Non-zero, on every rank, to solve with M's plain transpose. */
    int64_t stride;      /**< Elements from one vector's start to the next. Default: the rows. */
    int64_t reserved[4]; /**< Zero. */
} tdw_solve_options;

/** A solver's size and ordering. Its string lasts as long as the solver. */
typedef struct tdw_sparse_info {
    int64_t global_rows;         /**< Over all ranks. */
    int64_t global_entries;      /**< In the factors and their diagonal, over all ranks. */
    int64_t entries;             /**< Those of this rank's rows. */
    int64_t bytes;               /**< Memory held on this rank. */
    int32_t rows;                /**< This rank's rows. */
    int32_t ghosts;              /**< Other ranks' rows that they have entries for. */
    tdw_ordering ordering;       /**< The one in use: natural or interface. */
    int32_t colours;             /**< Of the rows on interfaces between ranks. */
    const char *ordering_reason; /**< Why that ordering is in use. */
    int64_t reserved[6];         /**< Zero. */
} tdw_sparse_info;

/**
 * Analyse a matrix's pattern and make M from its values.
 *
 * Collective. @p options may be NULL.
 *
 * @retval TDW_ERROR_PIVOT for a missing diagonal entry, or a pivot that is zero or not finite. The
 * message names the lowest such row.
 * @retval TDW_ERROR_ARGUMENT for malformed offsets, a column outside the matrix or a repeated id.
 */
TDW_API tdw_status tdw_sparse_create(tdw_runtime *runtime, const tdw_sparse_matrix *matrix,
                                     const tdw_sparse_options *options, tdw_sparse **solver);

/**
 * Make M again from new values, with the ordering and all the analysis kept.
 *
 * Collective. @p matrix has the same rows and type of value as at creation. An entry that it lacks
 * is zero. If the call fails once it has begun on the values, solves fail until an update succeeds.
 *
 * @retval TDW_ERROR_PIVOT as for tdw_sparse_create().
 * @retval TDW_ERROR_ARGUMENT for an entry that the matrix did not have at creation.
 */
TDW_API tdw_status tdw_sparse_update(tdw_sparse *solver, const tdw_sparse_matrix *matrix);

/**
 * Solve M x = b.
 *
 * Collective. @p b and @p x have at least @p length elements each, and are one array or do not
 * overlap. @p options may be NULL. The first transposed solve after creation or an update makes a
 * transposed copy of the factors.
 *
 * @retval TDW_ERROR_ARGUMENT if @p length is too small on any rank. Other ranks may have written x.
 */
TDW_API tdw_status tdw_sparse_solve(tdw_sparse *solver, const void *b, void *x, int64_t length,
                                    const tdw_solve_options *options);

/** Report sizes and the ordering. Local, on the creating thread. */
TDW_API tdw_status tdw_sparse_describe(const tdw_sparse *solver, tdw_sparse_info *info);

/** Free a solver and set the handle to NULL, which it may already be. Collective. */
TDW_API tdw_status tdw_sparse_destroy(tdw_sparse **solver);

#ifdef __cplusplus
}
#endif

#ifdef TDW_TYPE_OF
/** An initialiser for the tdw_crs of three arrays, with their types. */
#define TDW_CRS(row_start, columns, values)                                                        \
    {                                                                                              \
        (row_start), (columns), (values), TDW_TYPE_OF(*(row_start)), TDW_TYPE_OF(*(columns)),      \
            TDW_TYPE_OF(*(values))                                                                 \
    }
#endif

#endif
