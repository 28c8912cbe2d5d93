/* One block of a scan: checking where its prefixes go, its upsweep to a total, and writing them. */
#ifndef TDW_NUMERIC_PREFIXES_H
#define TDW_NUMERIC_PREFIXES_H

#include "numeric/job.h"

typedef struct tdw_scan {
    tdw_input_view view;
    tdw_blocks blocks;
    tdw_strided output;
    int64_t offset; /* the location of this rank's first element */
    bool exclusive;
    bool stream; /* the output is too large for any cache */
} tdw_scan;

/* Check an output against the scan's view. */
tdw_status tdw_scan_use_output(tdw_scan *scan, const tdw_output *output);

/* Set the partial `total` to the combination of a block's elements. */
tdw_status tdw_scan_upsweep(const tdw_scan *scan, const tdw_scratch *scratch, int64_t block,
                            char *total);

/* Write a block's prefixes, given the partial of all that is before it. Unless `total` is NULL,
 * also set it to that of the block `swept`: this one, or a later one, which keeps memory reading
 * while it is being written. This uses the scratch's first partial. */
tdw_status tdw_scan_write(const tdw_scan *scan, const tdw_scratch *scratch, int64_t block,
                          const char *base, int64_t swept, char *total);

/* The steps of those, on one tile. */

/* Read it as accumulators: with their locations, if the monoid has those. */
tdw_status tdw_scan_read(const tdw_scan *scan, const tdw_scratch *scratch, tdw_values *values);

/* Fold it, or some of it, into a partial, in the order that tdw_scan_values() takes. */
void tdw_scan_upsweep_values(const tdw_scan *scan, const tdw_values *values, char *total);

/* Where its prefixes are to be written: the output, or else a buffer. */
char *tdw_scan_place_prefixes(const tdw_scan *scan, const tdw_scratch *scratch,
                              const tdw_values *tile);

/* Write the prefixes of at least one of its values, and advance the partial `running`. For plain
 * numbers a prefix is `base op running`. For others, `running` must include the base. */
void tdw_scan_values(const tdw_scan *scan, const tdw_values *values, const char *base,
                     char *running, char *prefixes, const char *ahead);

/* Move the prefixes from that place to the output. */
void tdw_scan_deliver_prefixes(const tdw_scan *scan, const tdw_values *tile, char *prefixes,
                               bool may_be_uncanonical);

#endif
