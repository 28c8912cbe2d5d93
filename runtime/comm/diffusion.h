/* A computation in which ranks send each other work until none has any. Its end is found with one
 * collective, however often the work changes rank.
 *
 * All ranks start with work, and must have been in a collective since the last such computation. */
#ifndef TDW_COMM_DIFFUSION_H
#define TDW_COMM_DIFFUSION_H

#include "comm/comm.h"

typedef struct tdw_diffusion {
    tdw_comm *comm;
    int64_t unanswered; /* messages that this rank has sent */
    int parent;         /* the rank that waits for this one's work to end */
    bool is_engaged, has_ended;
    MPI_Request barrier;
    tdw_wait wait;
} tdw_diffusion;

tdw_diffusion tdw_diffusion_start(tdw_comm *comm);

/* Start to send at least one byte. */
tdw_status tdw_diffusion_send(tdw_diffusion *diffusion, const void *data, int bytes, int to,
                              MPI_Request *request);

/* Take the next message if it has come and fits in `room`. Otherwise `bytes` is zero. */
tdw_status tdw_diffusion_receive(tdw_diffusion *diffusion, void *data, size_t room, int *bytes,
                                 int *from);

/* Call this whenever all that has come is dealt with, until `has_ended`. */
tdw_status tdw_diffusion_pause(tdw_diffusion *diffusion, bool has_more_to_send);

#endif
