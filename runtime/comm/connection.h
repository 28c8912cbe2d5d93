/* Opening a runtime's pools of rings, and connecting channels to new neighbours. */
#ifndef TDW_COMM_CONNECTION_H
#define TDW_COMM_CONNECTION_H

#include "comm/channel.h"

/* Collective. Make a set with no channels, which would serve every neighbour by messages. Close it
 * whatever this returns. */
tdw_status tdw_channels_open(tdw_comm *comm, tdw_channels **set);

/* Collective. Serve neighbours on this host, or on others, by `transport` from now on.
 * TDW_ERROR_UNSUPPORTED, which changes nothing, if its window cannot be had. */
tdw_status tdw_channels_use(tdw_channels *set, tdw_transport transport, bool on_host, bool between);

/* Collective, unless MPI has been finalised. */
void tdw_channels_close(tdw_channels *set);

/* Channels that have been made, but that their set does not serve yet. */
typedef struct tdw_connections {
    tdw_channel **by_rank; /* the set's next list: its own channels, and room for the new ones */
    tdw_channel **made;
    int32_t count;
} tdw_connections;

/* Collective. Agree on `status`, and make a channel to each of `ranks` that has none. They ascend,
 * and each lists this rank in turn. Other threads may use the set meanwhile. On failure nothing is
 * made. */
tdw_status tdw_channels_connect(tdw_channels *set, tdw_status status, const int32_t *ranks,
                                int32_t count, tdw_connections *connections);

/* Serve those channels, while no other thread uses the set. */
void tdw_channels_adopt(tdw_channels *set, tdw_connections *connections);

#endif
