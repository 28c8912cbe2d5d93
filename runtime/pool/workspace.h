/* Memory that a worker keeps between calls, as fresh pages cost more than most reductions. */
#ifndef TDW_POOL_WORKSPACE_H
#define TDW_POOL_WORKSPACE_H

#include "base/memory.h"

enum { TDW_MOST_KEPT_BYTES = 64 << 20 };

typedef struct tdw_workspace {
    char *memory;
    size_t bytes;
} tdw_workspace;

/* Take what is `kept`, if that is there and large enough, or else allocate. It holds rubbish. */
static inline tdw_status tdw_workspace_take(tdw_workspace *kept, size_t bytes, tdw_workspace *taken)
{
    if (kept && kept->bytes >= bytes) {
        *taken = *kept;
        *kept = (tdw_workspace){0};
        return TDW_OK;
    }
    taken->bytes = bytes;
    return TDW_NEW(taken->memory, bytes);
}

/* Keep the larger of the two, and free the other. */
static inline void tdw_workspace_return(tdw_workspace *kept, tdw_workspace taken)
{
    if (kept && taken.bytes > kept->bytes && taken.bytes <= TDW_MOST_KEPT_BYTES) {
        tdw_free(kept->memory);
        *kept = taken;
    } else {
        tdw_free(taken.memory);
    }
}

#endif
