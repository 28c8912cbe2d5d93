/* Reducing each of an input's segments. */
#ifndef TDW_NUMERIC_SEGMENTED_REDUCE_H
#define TDW_NUMERIC_SEGMENTED_REDUCE_H

#include "numeric/segments.h"

/* This rank's share of the job, as a tdw_local_reduction. */
tdw_status tdw_segmented_reduce(tdw_job *job, tdw_input_view *view);

/* For prepared segments: put their totals in `job->segment_totals`, which gets room for that many
 * `arrays` of them. */
tdw_status tdw_find_segment_totals(tdw_job *job, const tdw_input_view *view,
                                   tdw_segmentation *segments, size_t arrays);

#endif
