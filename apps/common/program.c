/* A program's start and end. */
#include "common/program.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

int program_rank(void)
{
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

int program_ranks(void)
{
    int ranks = 1;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    return ranks;
}

bool all_ranks_are(bool fine)
{
    int ranks = program_ranks(), first = fine ? ranks : program_rank();
    MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (first == ranks)
        return true;
    char message[FAILURE_BYTES];
    memcpy(message, failure_message(), sizeof message);
    MPI_Bcast(message, sizeof message, MPI_CHAR, first, MPI_COMM_WORLD);
    return failure("%s", message);
}

static bool flush_results(void)
{
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           failure("cannot write to standard output: %s", strerror(errno));
}

int program_run(const char *name, bool usable, int32_t threads, program_body *body, void *context)
{
    /* A limit on file size then fails the write, which cleans up, rather than killing the rank.
     * MPI's own files come under the limit too, so this goes first. */
    signal(SIGXFSZ, SIG_IGN);
    int level = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level);

    tdw_runtime *runtime = NULL;
    bool fine = agree(usable) &&
                succeeded(tdw_runtime_create(
                    MPI_COMM_WORLD, &(tdw_runtime_options){.threads = threads}, &runtime)) &&
                body(runtime, context) && agree(flush_results());
    if (!fine && program_rank() == 0) {
        fflush(stdout);
        fprintf(stderr, "%s: %s\n", name, failure_message());
    }
    tdw_runtime_destroy(&runtime);
    MPI_Finalize();
    return fine ? 0 : 1;
}
