/* Choosing a runtime's transports. */
#ifndef TDW_COMM_TRANSPORT_H
#define TDW_COMM_TRANSPORT_H

#include "comm/comm.h"

/* Collective. Try the transports, open the channels, and set `on_host`, `between` and `reason`. */
tdw_status tdw_transport_choose(tdw_comm *comm);

/* Collective, whatever that returned. */
void tdw_transport_close(tdw_comm *comm);

#endif
