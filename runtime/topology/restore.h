/* Giving back lagged edges that close no cycle, in components that are small enough to gather. */
#ifndef TDW_TOPOLOGY_RESTORE_H
#define TDW_TOPOLOGY_RESTORE_H

#include "topology/propagation.h"

/* Collective. Clear needless flags in `lagged`, the strongest edges' first. The network has the
 * colours that it had with all its edges. `weights` is per entry, or NULL. */
tdw_status tdw_restore_needless_edges(const tdw_network *network, const float *weights,
                                      uint8_t *lagged);

#endif
