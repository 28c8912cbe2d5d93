/* One block of a scan: checking where its prefixes go, tallying it, and writing them. */
#ifndef TDW_NUMERIC_PREFIXES_H
#define TDW_NUMERIC_PREFIXES_H

#include "numeric/job.h"

typedef struct tdw_scan {
    tdw_feed feed;
    tdw_blocks blocks;
    tdw_strided output;
    int64_t offset; /* the location of this rank's first element */
    bool exclusive;
    bool stream; /* the output is too large for any cache */
} tdw_scan;

/* Check an output against the scan's feed. */
tdw_status tdw_scan_use_output(tdw_scan *scan, const tdw_output *output);

/* Set the partial `total` to the combination of a block's elements. */
tdw_status tdw_scan_tally(const tdw_scan *scan, const tdw_scratch *scratch, int64_t block,
                          char *total);

/* Write a block's prefixes, given the partial of all that is before it. Unless `total` is NULL,
 * also tally into it the block `tallied`: this one, or a later one, which keeps memory reading
 * while it is being written. This uses the scratch's first partial. */
tdw_status tdw_scan_write(const tdw_scan *scan, const tdw_scratch *scratch, int64_t block,
                          const char *base, int64_t tallied, char *total);

#endif
