/** @file
 * Parallel loops on this rank's workers.
 */
#ifndef TIDEWAY_LOOP_H
#define TIDEWAY_LOOP_H

#include <tideway/runtime.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The indices start, start + stride, ... up to but not including stop. */
typedef struct tdw_range {
    int64_t start;  /**< The first index. */
    int64_t stop;   /**< The range is empty if the stride leads away from this. */
    int64_t stride; /**< Of either sign, but not zero. */
} tdw_range;

/** How a range is split when another worker wants work. */
typedef enum tdw_split {
    TDW_SPLIT_ADAPTIVE = 0, /**< Equal shares for the victim and the waiting thieves. */
    TDW_SPLIT_HALF = 1,     /**< Half of what is left. */
    TDW_SPLIT_GUIDED = 2,   /**< The loop's length over the workers, then halves. */
    TDW_SPLIT_DELEGATED = 3 /**< Adaptive, and idle workers are handed shares down a tree. */
} tdw_split;

/** Options of a loop. */
typedef struct tdw_loop_options {
    tdw_split split;     /**< The rule. */
    int64_t tile[3];     /**< For tdw_loop_tiles(): iterations per tile along each axis. */
    int64_t reserved[4]; /**< Zero. */
} tdw_loop_options;

/** Consecutive iterations. `first + k * stride` does not overflow for any k below count. */
typedef struct tdw_span {
    int64_t first;  /**< The first index. */
    int64_t stride; /**< The loop's stride. */
    int64_t count;  /**< At least 1. */
    int32_t worker; /**< With depth, selects scratch space that nothing else uses meanwhile. */
    int32_t depth;  /**< How many callbacks enclose this one. */
} tdw_span;

/** A box of iterations. Axis 0 is the outermost. An axis that the loop lacks holds only index 0. */
typedef struct tdw_tile {
    tdw_span axis[3]; /**< Each has the same worker and depth. */
} tdw_tile;

/** Run a span's iterations. Return non-zero to cancel the loop. */
typedef int tdw_loop_body(void *context, const tdw_span *span);

/** Run a tile's iterations. Return non-zero to cancel the loop. */
typedef int tdw_tile_body(void *context, const tdw_tile *tile);

/** Run the statement that follows for each `int64_t index` of a `const tdw_span *`. */
/* NOLINTBEGIN(bugprone-macro-parentheses): index is a declarator. */
#define TDW_FOR_EACH(index, span)                                                                  \
    for (int64_t index = 0, index##_step_ = 0, index##_count_ = (span)->count,                     \
                 index##_first_ = (span)->first, index##_stride_ = (span)->stride;                 \
         index##_step_ < index##_count_ &&                                                         \
         ((void)(index = index##_first_ + index##_step_ * index##_stride_), (void)index, 1);       \
         index##_step_++)
/* NOLINTEND(bugprone-macro-parentheses) */

/**
 * Run every iteration of @p range once, on this rank's workers.
 *
 * Local, on the creating thread or in a callback of the same runtime. @p options may be NULL.
 *
 * @retval TDW_CANCELLED if @p body returned non-zero. Spans that had started are finished.
 */
TDW_API tdw_status tdw_loop_run(tdw_runtime *runtime, tdw_range range,
                                const tdw_loop_options *options, tdw_loop_body *body,
                                void *context);

/**
 * Run every point of the product of @p axes ranges (1 to 3) once, in tiles.
 *
 * Local, like tdw_loop_run(). Put the index that is contiguous in memory last.
 */
TDW_API tdw_status tdw_loop_tiles(tdw_runtime *runtime, int32_t axes, const tdw_range *ranges,
                                  const tdw_loop_options *options, tdw_tile_body *body,
                                  void *context);

/**
 * Cut @p range into @p parts blocks whose lengths differ by at most one, and give block @p part.
 *
 * Local, on any thread. Pass a rank and the number of ranks to share a loop among them.
 */
TDW_API tdw_status tdw_range_block(tdw_range range, int32_t part, int32_t parts, tdw_range *block);

#ifdef __cplusplus
}
#endif

#endif
