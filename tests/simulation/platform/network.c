/* The eager and rendezvous protocols. All ranks share an address space, so a message is delivered
 * by linking it into its receiver's list once SimGrid has carried as many bytes. */
#include "simulation/platform/network.h"

#include "simulation/platform/clock.h"

#include <math.h>
#include <mpi.h>
#include <simgrid/actor.h>
#include <simgrid/host.h>
#include <simgrid/semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SEND_NS = 500, RECEIVE_NS = 500, POLL_NS = 50, EAGER_BYTES = 1 << 16, HEADER_BYTES = 16 };

/* Of any route in `launch`. Nothing that is not yet on its way can arrive sooner. */
enum { LATENCY_NS = 2000 };

enum { SHORTEST_IDLE_NS = 5000, IDLE_GROWTH = 4 };

struct endpoint {
    sg_host_t host;
    struct message *arrived, **arrived_end, **unseen; /* the last is the first not polled */
    struct transfer *posted, **posted_end;
    int expected; /* deliveries that are on their way */
    bool has_news, is_idle;
    sg_sem_t wake;
};

struct message {
    struct envelope envelope; /* with the source */
    size_t bytes;
    struct endpoint *from, *to;
    struct transfer *send, *receive; /* while they wait for it */
    struct message *next;

    /* It is delivered after its own journey, and after the one before it to the same rank. */
    int awaited;
    struct message *follower, **latest;

    char data[]; /* if it is eager */
};

/* An actor that takes one message at a time through the network. */
struct carrier {
    sg_sem_t start;
    struct message *message;
    struct carrier *next;
};

static struct endpoint *self;
static int own_rank;
static struct message **latest_to; /* per rank, until it is delivered */
static struct carrier *free_carriers;
static double news_ns;
static long sent;

void simulation_fail(const char *reason)
{
    (void)fprintf(stderr, "simulate: %s\n", reason);
    _Exit(EXIT_FAILURE);
}

static void *checked(void *memory)
{
    if (!memory)
        simulation_fail("out of memory");
    return memory;
}

static struct endpoint *endpoint_of(int rank)
{
    char name[32];
    (void)snprintf(name, sizeof name, "host%d", rank);
    sg_host_t host = sg_host_by_name(name);
    struct endpoint *endpoint = sg_host_get_data(host);
    if (endpoint)
        return endpoint;
    endpoint = checked(malloc(sizeof *endpoint));
    *endpoint = (struct endpoint){.host = host,
                                  .arrived_end = &endpoint->arrived,
                                  .unseen = &endpoint->arrived,
                                  .posted_end = &endpoint->posted};
    sg_host_set_data(host, endpoint);
    return endpoint;
}

static void start(void)
{
    int ranks;
    if (self)
        return;
    MPI_Comm_rank(MPI_COMM_WORLD, &own_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    latest_to = checked(calloc((size_t)ranks, sizeof *latest_to));
    self = endpoint_of(own_rank);
    self->wake = sg_sem_init(0);
}

static void tell(struct endpoint *endpoint)
{
    endpoint->expected--;
    endpoint->has_news = true;
    if (endpoint->is_idle) {
        endpoint->is_idle = false;
        sg_sem_release(endpoint->wake);
    }
}

static bool is_eager(size_t bytes)
{
    return bytes <= EAGER_BYTES;
}

static void carry_message(struct message *message)
{
    struct endpoint *to = message->to;
    sg_host_sendto(message->from->host, to->host,
                   HEADER_BYTES + (is_eager(message->bytes) ? (double)message->bytes : 0));
    to->expected++;
    for (; message && --message->awaited == 0; message = message->follower) {
        if (*message->latest == message)
            *message->latest = NULL;
        *to->arrived_end = message;
        to->arrived_end = &message->next;
        to->expected--;
    }
    tell(to);
}

/* Tell the sender that the receive has come, and then fetch the data unless it came already. */
static void carry_answer(struct message *message)
{
    sg_host_sendto(message->to->host, message->from->host, HEADER_BYTES);
    if (message->receive) {
        sg_host_sendto(message->from->host, message->to->host, (double)message->bytes);
        memcpy(message->receive->data, message->send->data, message->bytes);
        message->receive->done = true;
        tell(message->to);
    }
    message->send->done = true;
    tell(message->from);
    free(message);
}

static void serve_as_carrier(int argc, char **argv)
{
    (void)argc, (void)argv;
    for (;;) {
        struct carrier *carrier = sg_actor_self_get_data();
        struct message *message = carrier->message;
        (message->awaited ? carry_message : carry_answer)(message);
        carrier->next = free_carriers;
        free_carriers = carrier;
        sg_sem_acquire(carrier->start);
    }
}

static void dispatch(struct message *message)
{
    struct carrier *carrier = free_carriers;
    if (carrier) {
        free_carriers = carrier->next;
        carrier->message = message;
        sg_sem_release(carrier->start);
        return;
    }
    carrier = checked(malloc(sizeof *carrier));
    *carrier = (struct carrier){sg_sem_init(0), message, NULL};
    sg_actor_t actor = sg_actor_init("carrier", self->host);
    sg_actor_set_data(actor, carrier);
    sg_actor_set_stacksize(actor, 32);
    sg_actor_start_(actor, serve_as_carrier, 0, NULL);
    sg_actor_daemonize(actor);
}

void network_send(struct transfer *send, bool synchronous)
{
    start();
    size_t copied = is_eager(send->bytes) ? send->bytes : 0;
    clock_charge(SEND_NS);
    clock_synchronise();
    struct message *message = checked(malloc(sizeof *message + copied));
    struct message **latest = &latest_to[send->envelope.peer];
    send->done = is_eager(send->bytes) && !synchronous;
    *message = (struct message){.envelope = {send->envelope.context, own_rank, send->envelope.tag},
                                .bytes = send->bytes,
                                .from = self,
                                .to = endpoint_of(send->envelope.peer),
                                .send = send->done ? NULL : send,
                                .awaited = *latest ? 2 : 1,
                                .latest = latest};
    if (copied > 0)
        memcpy(message->data, send->data, copied);
    if (*latest)
        (*latest)->follower = message;
    *latest = message;
    message->to->expected++;
    self->has_news = true;
    sent++;
    dispatch(message);
}

static bool matches(struct envelope wanted, const struct message *message)
{
    return wanted.context == message->envelope.context &&
           (wanted.peer == ANY || wanted.peer == message->envelope.peer) &&
           (wanted.tag == ANY || wanted.tag == message->envelope.tag);
}

void network_receive_claimed(struct transfer *receive, struct message *message)
{
    if (message->bytes > receive->bytes)
        simulation_fail("a message is longer than its receive");
    receive->envelope = message->envelope;
    receive->bytes = message->bytes;
    receive->done = is_eager(message->bytes);
    if (receive->done && message->bytes > 0)
        memcpy(receive->data, message->data, message->bytes);
    clock_charge(RECEIVE_NS);
    self->has_news = true;
    if (!message->send) {
        free(message);
        return;
    }
    clock_synchronise();
    message->receive = receive->done ? NULL : receive;
    message->from->expected++;
    self->expected += !receive->done;
    dispatch(message);
}

static struct message *unlink_message(struct message **link)
{
    struct message *message = *link;
    if (self->unseen == &message->next)
        self->unseen = link;
    if (!(*link = message->next))
        self->arrived_end = link;
    return message;
}

/* Among the messages that a poll has seen. */
static struct message **find(struct envelope wanted)
{
    for (struct message **link = &self->arrived; link != self->unseen; link = &(*link)->next)
        if (matches(wanted, *link))
            return link;
    return NULL;
}

void network_receive(struct transfer *receive)
{
    start();
    struct message **link = find(receive->envelope);
    if (link) {
        network_receive_claimed(receive, unlink_message(link));
        return;
    }
    receive->done = false;
    receive->next = NULL;
    *self->posted_end = receive;
    self->posted_end = &receive->next;
    self->has_news = true;
}

void network_poll(void)
{
    start();
    clock_charge(POLL_NS);
    if (self->expected > 0 || clock_lead_ns() >= LATENCY_NS)
        clock_synchronise();
    while (*self->unseen) {
        struct transfer **link = &self->posted, *receive;
        while ((receive = *link) && !matches(receive->envelope, *self->unseen))
            link = &receive->next;
        if (!receive) {
            self->unseen = &(*self->unseen)->next;
            continue;
        }
        if (!(*link = receive->next))
            self->posted_end = link;
        network_receive_claimed(receive, unlink_message(self->unseen));
    }
}

struct message *network_probe(struct envelope *envelope, size_t *bytes)
{
    struct message **link = find(*envelope);
    if (!link)
        return NULL;
    *envelope = (*link)->envelope;
    *bytes = (*link)->bytes;
    return *link;
}

void network_claim(struct message *message)
{
    unlink_message(find(message->envelope));
}

/* News may take a caller more than one round of polling to act on, so it gets another at once. */
void network_idle(void)
{
    start();
    if (!self->has_news)
        clock_synchronise();
    if (self->has_news) {
        self->has_news = false;
        news_ns = clock_now_ns();
        return;
    }
    self->is_idle = true;
    sg_sem_acquire_timeout(self->wake,
                           1e-9 * fmax(SHORTEST_IDLE_NS, (clock_now_ns() - news_ns) / IDLE_GROWTH));
    self->is_idle = false;
}

long network_sent(void)
{
    return sent;
}
