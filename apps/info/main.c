/* tideway-info: gather what each rank was given, and report it with advice. */
#include "common/options.h"
#include "common/program.h"
#include "common/report.h"
#include "common/transfer.h"
#include "info/advice.h"

#include <stdlib.h>
#include <string.h>

#define NAME "tideway-info"

struct job {
    tdw_runtime_info info; /* Rank 0's. All ranks have the same hosts and transports. */
    char mpi[MPI_MAX_LIBRARY_VERSION_STRING];
    int ranks;
    struct rank_place *places;
    struct advice advice;
};

static void describe_own_place(const tdw_runtime *runtime, const tdw_runtime_info *info,
                               struct rank_place *place)
{
    char host[MPI_MAX_PROCESSOR_NAME];
    int length = 0;
    MPI_Get_processor_name(host, &length);
    snprintf(place->host, sizeof place->host, "%.255s", host);
    snprintf(place->processors, sizeof place->processors, "%s", info->processors);
    snprintf(place->workers_reason, sizeof place->workers_reason, "%s", info->workers_reason);
    place->host_ranks = info->host_ranks;
    place->host_cores = info->host_cores;
    place->cores = info->cores;
    place->workers = tdw_runtime_workers(runtime);
    place->default_workers = info->default_workers;
    place->quota_cores = info->quota_cores;
    place->stack_bytes = info->stack_bytes;
    place->pinned = info->pinned;
    place->oversubscribed = info->oversubscribed;
}

/* Libraries give a page of text. Its first clause has the name and the version. */
static void name_mpi(char *text)
{
    int length = 0;
    MPI_Get_library_version(text, &length);
    char *end = text;
    for (const char *c = text; *c && *c != ',' && *c != '\n'; c++)
        if (!strchr(" \t", *c) || (end > text && end[-1] != ' '))
            *end++ = (char)(*c == '\t' ? ' ' : *c);
    *end = '\0';
}

static void widen(int *width, const char *text)
{
    if (*width < (int)strlen(text))
        *width = (int)strlen(text);
}

static bool print_text(const struct job *job)
{
    const tdw_runtime_info *info = &job->info;
    report_line("Tideway", "%s, with %s kernels", tdw_version(), tdw_instruction_set());
    report_line("MPI", "%s", job->mpi);
    report_line("job", "%d rank%s on %d host%s", job->ranks, job->ranks == 1 ? "" : "s",
                info->hosts, info->hosts == 1 ? "" : "s");
    report_line("transports", "%s on a host, %s between hosts (%s)",
                tdw_transport_name(info->transport_on_host),
                tdw_transport_name(info->transport_between), info->transport_reason);
    report_line("worker stack", "%g MiB", (double)info->stack_bytes / (1 << 20));

    int width = (int)strlen("host"), reason_width = (int)strlen("limited by");
    for (int rank = 0; rank < job->ranks; rank++) {
        widen(&width, job->places[rank].host);
        widen(&reason_width, job->places[rank].workers_reason);
    }
    printf("\n rank  %-*s  %10s  workers  %-*s  pinned  processors\n", width, "host", "cores",
           reason_width, "limited by");
    for (int rank = 0; rank < job->ranks; rank++) {
        const struct rank_place *place = &job->places[rank];
        char cores[32];
        snprintf(cores, sizeof cores, "%d of %d", place->cores, place->host_cores);
        printf("%5d  %-*s  %10s  %7d  %-*s  %-6s  %s\n", rank, width, place->host, cores,
               place->workers, reason_width, place->workers_reason, place->pinned ? "yes" : "no",
               place->processors);
    }

    for (int k = 0; k < job->advice.count; k++)
        printf("\n%s\n", job->advice.text[k]);
    if (job->advice.count == 0)
        puts("\nThe placement is good: each rank has its share of the cores, and uses it.");
    return true;
}

static bool print_json(const struct job *job)
{
    json_t *ranks = json_array(), *advice = json_array();
    bool fine = true;
    for (int rank = 0; rank < job->ranks; rank++) {
        const struct rank_place *place = &job->places[rank];
        json_t *row =
            json_pack("{si so si si si si ss si sI sb sb ss}", "rank", rank, "host",
                      json_from_name(place->host), "host_ranks", place->host_ranks, "host_cores",
                      place->host_cores, "cores", place->cores, "workers", place->workers,
                      "limited_by", place->workers_reason, "quota_cores", place->quota_cores,
                      "stack_bytes", (json_int_t)place->stack_bytes, "pinned", place->pinned,
                      "oversubscribed", place->oversubscribed, "processors", place->processors);
        fine &= json_array_append_new(ranks, row) == 0;
    }
    for (int k = 0; k < job->advice.count; k++)
        fine &= json_array_append_new(advice, json_from_name(job->advice.text[k])) == 0;
    const tdw_runtime_info *info = &job->info;
    CHECK(json_print(json_pack(
        "{ss ss so si ss ss so so so}", "version", tdw_version(), "instruction_set",
        tdw_instruction_set(), "mpi", json_from_name(job->mpi), "hosts", info->hosts,
        "transport_on_host", tdw_transport_name(info->transport_on_host), "transport_between",
        tdw_transport_name(info->transport_between), "transport_reason",
        json_from_name(info->transport_reason), "ranks", ranks, "advice", advice)));
    return fine || failure("out of memory for the report");
}

static bool gather_and_report(const tdw_runtime *runtime, bool json, struct job *job)
{
    bool reports = program_rank() == 0;
    CHECK(agree(succeeded(tdw_runtime_describe(runtime, &job->info)) &&
                ALLOCATE(job->places, reports ? job->ranks : 1)));
    struct rank_place own = {0};
    describe_own_place(runtime, &job->info, &own);
    gather_bytes(job->places, &own, sizeof own);
    if (reports) {
        name_mpi(job->mpi);
        advise(job->places, job->ranks, &job->advice);
    }
    return agree(!reports || (json ? print_json : print_text)(job));
}

static bool run(tdw_runtime *runtime, void *json)
{
    struct job job = {.ranks = program_ranks()};
    bool fine = gather_and_report(runtime, *(bool *)json, &job);
    free(job.places);
    return fine;
}

int main(int argc, char **argv)
{
    int32_t threads = 0;
    bool json = false;
    const struct option_spec options[] = {threads_option(&threads), json_option(&json), {0}};
    const struct command_spec command = {
        .name = NAME,
        .summary = "Show each rank's host, cores, workers and transports.\n\n"
                   "Launch it just as you launch your own program. If cores are left idle or\n"
                   "shared, it gives the flags that mend that.",
        .epilogue = "Examples:\n"
                    "  mpirun -np 2 " NAME "\n"
                    "  srun --ntasks-per-node=4 --cpus-per-task=16 " NAME " --json",
        .options = options};
    bool usable = parse_command_line(&command, argc, argv);
    return program_run(NAME, usable, threads, run, &json);
}
