/* Reading the variables that launchers set. They are only hints, so a malformed one is ignored. */
#include "pool/launcher.h"

#include "base/common.h"

#include <limits.h>
#include <stdlib.h>

/* Take a number off the front of *text, or give -1. */
static long take_number(const char **text)
{
    char *end;
    long number = strtol(*text, &end, 10);
    bool found = end != *text && number >= 0 && number <= INT_MAX;
    *text = end;
    return found ? number : -1;
}

static long number_in(const char *variable)
{
    const char *text = getenv(variable);
    return text ? take_number(&text) : -1;
}

/* The list has a count for each host of the step, and "2(x3),1" is short for "2,2,2,1". */
static long slurm_tasks_here(void)
{
    const char *list = getenv("SLURM_STEP_TASKS_PER_NODE");
    for (long host = number_in("SLURM_NODEID"); list && host >= 0; list++) {
        long tasks = take_number(&list), hosts = 1;
        if (list[0] == '(' && list[1] == 'x') {
            list += 2;
            hosts = take_number(&list);
            list += *list == ')';
        }
        if (host < hosts)
            return tasks;
        if (*list != ',' || hosts < 0)
            break;
        host -= hosts;
    }
    return -1;
}

int tdw_launcher_ranks_here(void)
{
    /* Open MPI's, MPICH's and Intel's, and Cray's. Slurm's comes last: where one of these runs in a
     * Slurm job, the step's tasks are its daemons. */
    static const char *const variables[] = {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS",
                                            "PALS_LOCAL_SIZE"};
    long ranks = -1;
    for (size_t k = 0; k < TDW_COUNT(variables) && ranks <= 0; k++)
        ranks = number_in(variables[k]);
    if (ranks <= 0)
        ranks = slurm_tasks_here();
    return (int)TDW_MAX(ranks, 0);
}
