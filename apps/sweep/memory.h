/* Memory for the large arrays. */
#ifndef SWEEP_MEMORY_H
#define SWEEP_MEMORY_H

#include <stdbool.h>
#include <tideway.h>

/* Like require_memory(), for what each rank of this host needs about as much of. */
bool require_on_each_rank(const tdw_runtime *runtime, double bytes, const char *what);

/* Like ALLOCATE(), but aligned, and if large then on huge pages and spread over the workers' memory
 * controllers. */
#define ALLOCATE_ALIGNED(runtime, array, count)                                                    \
    (((array) = allocate_aligned((runtime), (count), sizeof *(array))) != NULL)

void *allocate_aligned(tdw_runtime *runtime, int64_t count, size_t element_size);

#endif
