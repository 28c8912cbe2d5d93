/* Scanning each of an input's segments. */
#ifndef TDW_NUMERIC_SEGMENTED_SCAN_H
#define TDW_NUMERIC_SEGMENTED_SCAN_H

#include "numeric/prefixes.h"

/* The whole of a job whose view and output are checked. `totals` may be NULL. */
tdw_status tdw_segmented_scan(tdw_job *job, tdw_scan *scan, void *totals);

#endif
