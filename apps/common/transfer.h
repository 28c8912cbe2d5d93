/* Moving arrays between rank 0 and the others during set-up and output. MPI counts in int, so
 * these go in pieces. All are collective, and sizes are in bytes. */
#ifndef APPS_TRANSFER_H
#define APPS_TRANSFER_H

#include <stddef.h>

void broadcast_bytes(void *bytes, size_t size);

/* Rank 0's `whole` is the ranks' parts, one after another. */
void scatter_bytes(const void *whole, void *part, size_t part_size);
void gather_bytes(void *whole, const void *part, size_t part_size);

#endif
