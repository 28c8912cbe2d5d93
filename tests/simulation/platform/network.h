/* Messages between simulated ranks, matched as MPI matches them, and carried by SimGrid's network.
 *
 * SMPI's own messages would not do. Its probe finds a message that has not arrived, and a rank that
 * polls for one costs the host an event for each poll. */
#ifndef SIMULATION_NETWORK_H
#define SIMULATION_NETWORK_H

#include <stdbool.h>
#include <stddef.h>

enum { ANY = -1 };

/* `peer` is the destination of a send, and the source of a receive. */
struct envelope {
    int context, peer, tag;
};

/* A send or a receive. It must stay in place until it is done. */
struct transfer {
    bool done;
    struct envelope envelope;
    void *data;
    size_t bytes;
    struct transfer *next;
};

struct message;

/* A short message leaves at once. A long one waits for its receive, and a `synchronous` one is done
 * only when it has met that. */
void network_send(struct transfer *send, bool synchronous);

void network_receive(struct transfer *receive);

/* Give the messages that have arrived to the receives that wait for them. */
void network_poll(void);

/* The first message that a receive would get, with its source, tag and size, or NULL. */
struct message *network_probe(struct envelope *envelope, size_t *bytes);

/* Hide a message that was probed from all receives but the one that names it. */
void network_claim(struct message *message);
void network_receive_claimed(struct transfer *receive, struct message *message);

/* Stand in for many fruitless polls. Return when there is news, or the wait has grown by a part. */
void network_idle(void);

/* The messages that this rank has sent. */
long network_sent(void);

/* End the simulation. */
_Noreturn void simulation_fail(const char *reason);

#endif
