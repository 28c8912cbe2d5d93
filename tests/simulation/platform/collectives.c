/* A collective is a list of steps, each with a send, a receive or both. Operands keep the order of
 * the ranks. */
#include "simulation/platform/collectives.h"

#include "simulation/platform/network.h"

#include <stdlib.h>
#include <string.h>

enum { NOBODY = -1, MOST_STEPS = 34 };

struct step {
    int to, from;
    bool replaces; /* the values, rather than joining them */
};

struct collective {
    struct collective_spec spec;
    size_t bytes;
    struct step step[MOST_STEPS];
    int steps, taken;
    struct transfer send, receive;
    struct collective *next;
    _Alignas(16) char received[];
};

static struct collective *in_flight;
static long started;

static void add_step(struct collective *collective, int to, int from, bool replaces)
{
    collective->step[collective->steps++] = (struct step){to, from, replaces};
}

/* Recursive doubling. The first ranks pair up to leave a power of two. */
static void plan_allreduce(struct collective *collective, int rank, int ranks)
{
    int power = 1 << (31 - __builtin_clz((unsigned)ranks)), pairs = ranks - power;
    bool is_paired = rank < 2 * pairs;
    if (is_paired && rank % 2 == 0) {
        add_step(collective, rank + 1, rank + 1, true);
        return;
    }
    if (is_paired)
        add_step(collective, NOBODY, rank - 1, false);
    for (int bit = 1; bit < power; bit *= 2) {
        int place = (is_paired ? rank / 2 : rank - pairs) ^ bit;
        int partner = place < pairs ? 2 * place + 1 : place + pairs;
        add_step(collective, partner, partner, false);
    }
    if (is_paired)
        add_step(collective, rank - 1, NOBODY, false);
}

/* A shift, and then an inclusive scan from rank 1 on. */
static void plan_exscan(struct collective *collective, int rank, int ranks)
{
    add_step(collective, rank + 1 < ranks ? rank + 1 : NOBODY, rank > 0 ? rank - 1 : NOBODY, true);
    for (int reach = 1; rank > 0 && reach < ranks; reach *= 2)
        add_step(collective, rank + reach < ranks ? rank + reach : NOBODY,
                 rank > reach ? rank - reach : NOBODY, false);
}

/* A binomial tree. */
static void plan_broadcast(struct collective *collective, int rank, int ranks)
{
    int place = (rank - collective->spec.root + ranks) % ranks;
    for (int bit = 1; bit < ranks; bit *= 2)
        if (place < bit && place + bit < ranks)
            add_step(collective, (rank + bit) % ranks, NOBODY, false);
        else if (place >= bit && place < 2 * bit)
            add_step(collective, NOBODY, (rank - bit + ranks) % ranks, true);
}

static void begin_step(struct collective *collective)
{
    const struct collective_spec *spec = &collective->spec;
    struct step step = collective->step[collective->taken];
    collective->send = (struct transfer){
        true, {spec->context, step.to, spec->tag}, spec->values, collective->bytes, NULL};
    collective->receive = (struct transfer){
        true, {spec->context, step.from, spec->tag}, collective->received, collective->bytes, NULL};
    if (step.to != NOBODY)
        network_send(&collective->send, false);
    if (step.from != NOBODY)
        network_receive(&collective->receive);
}

static void end_step(struct collective *collective)
{
    const struct collective_spec *spec = &collective->spec;
    struct step step = collective->step[collective->taken++];
    if (step.from == NOBODY || collective->bytes == 0)
        return;
    if (!step.replaces && step.from < spec->rank) {
        MPI_Reduce_local(collective->received, spec->values, spec->count, spec->type, spec->op);
        return;
    }
    if (!step.replaces)
        MPI_Reduce_local(spec->values, collective->received, spec->count, spec->type, spec->op);
    memcpy(spec->values, collective->received, collective->bytes);
}

void collective_start(const struct collective_spec *spec)
{
    static void (*const plan[])(struct collective *, int, int) = {plan_allreduce, plan_exscan,
                                                                  plan_broadcast};
    int size;
    if ((*spec->done = spec->ranks == 1))
        return;
    started++;
    MPI_Type_size(spec->type, &size);
    size_t bytes = (size_t)size * (size_t)spec->count;
    struct collective *collective = malloc(sizeof *collective + bytes);
    if (!collective)
        simulation_fail("out of memory");
    *collective = (struct collective){.spec = *spec, .bytes = bytes, .next = in_flight};
    in_flight = collective;
    plan[spec->kind](collective, spec->rank, spec->ranks);
    begin_step(collective);
}

void collectives_advance(void)
{
    for (struct collective **link = &in_flight, *collective; (collective = *link);) {
        if (!collective->send.done || !collective->receive.done) {
            link = &collective->next;
            continue;
        }
        end_step(collective);
        if (collective->taken < collective->steps) {
            begin_step(collective);
            continue;
        }
        *collective->spec.done = true;
        *link = collective->next;
        free(collective);
    }
}

long collectives_started(void)
{
    return started;
}
