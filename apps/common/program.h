/* A program's start and end on MPI_COMM_WORLD. A failure on any rank becomes one message on
 * standard error and exit status 1 on every rank. */
#ifndef APPS_PROGRAM_H
#define APPS_PROGRAM_H

#include "common/failure.h"

#include <tideway.h>

/* Collective. It returns the same on every rank, with the message set if that is false. */
typedef bool program_body(tdw_runtime *runtime, void *context);

/* Start MPI and a runtime, run `body` if the command line was `usable`, and give the exit status.
 * Zero threads means the default. */
int program_run(const char *name, bool usable, int32_t threads, program_body *body, void *context);

int program_rank(void);
int program_ranks(void);

/* Collective: whether every rank is `fine`. If not, all get the lowest failing rank's message. */
bool all_ranks_are(bool fine);

/* The same, in a form that tells analysers that a rank's own failure is never lost. */
static inline bool agree(bool fine)
{
    return all_ranks_are(fine) && fine;
}

/* Whether a call to the library succeeded. If not, its message becomes the program's. */
static inline bool succeeded(tdw_status status)
{
    return status == TDW_OK || failure("%s", tdw_last_error());
}

#endif
