/* Non-blocking collectives that take a logarithmic number of steps, where SMPI's take a linear one.
 * They move only while the rank polls, as those of most MPIs do. */
#ifndef SIMULATION_COLLECTIVES_H
#define SIMULATION_COLLECTIVES_H

#include <mpi.h>
#include <stdbool.h>

enum collective_kind { ALLREDUCE, EXSCAN, BROADCAST };

struct collective_spec {
    enum collective_kind kind;
    int context, tag;
    int rank, ranks, root;
    void *values; /* this rank's, and then the result */
    int count;
    MPI_Datatype type; /* contiguous */
    MPI_Op op;
    bool *done;
};

void collective_start(const struct collective_spec *spec);

/* Take the steps whose messages have come. */
void collectives_advance(void);

/* How many this rank has started with other ranks. */
long collectives_started(void);

#endif
