/* Memory for what the kernel reads. */
#ifndef SWEEP_ALIGNED_H
#define SWEEP_ALIGNED_H

#include <tideway.h>

/* Like ALLOCATE(), but aligned, and if large then on huge pages and spread over the workers' memory
 * controllers. */
#define ALLOCATE_ALIGNED(runtime, array, count)                                                    \
    (((array) = allocate_aligned((runtime), (count), sizeof *(array))) != NULL)

void *allocate_aligned(tdw_runtime *runtime, int64_t count, size_t element_size);

#endif
