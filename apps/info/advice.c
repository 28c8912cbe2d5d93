/* The faults of a placement, and the launcher's flags that mend them. */
#include "info/advice.h"

#include <stdarg.h>
#include <stdio.h>

typedef bool fault(const struct rank_place *place);

static int32_t fair_share(const struct rank_place *place)
{
    return place->host_cores / place->host_ranks;
}

static bool has_too_many_ranks(const struct rank_place *place)
{
    return fair_share(place) == 0;
}

static bool is_held_by_quota(const struct rank_place *place)
{
    return place->quota_cores > 0 && place->quota_cores < place->cores;
}

static bool is_held_back(const struct rank_place *place)
{
    return is_held_by_quota(place) ||
           (place->workers == place->default_workers && place->workers < place->cores);
}

static bool has_too_many_threads(const struct rank_place *place)
{
    return place->oversubscribed && place->workers > place->default_workers;
}

static bool has_too_few_threads(const struct rank_place *place)
{
    return !place->oversubscribed && place->workers < place->default_workers;
}

static bool has_too_few_cores(const struct rank_place *place)
{
    return place->cores < fair_share(place);
}

static bool competes(const struct rank_place *place)
{
    return place->oversubscribed;
}

static bool may_be_throttled(const struct rank_place *place)
{
    return place->oversubscribed && place->quota_cores == 1;
}

static const struct rank_place *first_that(fault *has, const struct rank_place *places, int ranks)
{
    for (int rank = 0; rank < ranks; rank++)
        if (has(&places[rank]))
            return &places[rank];
    return NULL;
}

__attribute__((format(printf, 2, 3))) static void say(struct advice *advice, const char *format,
                                                      ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(advice->text[advice->count++], sizeof *advice->text, format, arguments);
    va_end(arguments);
}

static const char *plural(int32_t count)
{
    return count == 1 ? "" : "s";
}

static void advise_binding(struct advice *advice, const struct rank_place *place, int rank)
{
    int32_t share = fair_share(place);
    say(advice,
        "Rank %d is bound to %d%s core%s, but %s has %d for each of its ranks. Launch with:\n"
        "  Open MPI  mpirun --map-by slot:PE=%d --bind-to core   (or --bind-to none)\n"
        "  MPICH     mpiexec -bind-to core:%d\n"
        "  Slurm     srun --cpus-per-task=%d --hint=nomultithread",
        rank, place->cores, has_too_few_cores(place) ? "" : " shared", plural(place->cores),
        place->host, share, share, share, share);
}

static void advise_limit(struct advice *advice, const struct rank_place *place, int rank)
{
    if (is_held_by_quota(place))
        say(advice,
            "A CPU quota gives rank %d the time of %d of its %d cores. To use more, raise the "
            "quota\n(docker run --cpus, Kubernetes' limits.cpu or systemd's CPUQuota).",
            rank, place->quota_cores, place->cores);
    else
        say(advice,
            "Rank %d leaves %d of its %d cores to %s. If they are free, set TIDEWAY_THREADS.", rank,
            place->cores - place->default_workers, place->cores, place->workers_reason);
}

void advise(const struct rank_place *places, int ranks, struct advice *advice)
{
    const struct rank_place *packed = first_that(has_too_many_ranks, places, ranks),
                            *crowded = first_that(has_too_many_threads, places, ranks),
                            *idle = first_that(has_too_few_threads, places, ranks),
                            *confined = first_that(has_too_few_cores, places, ranks),
                            *held = first_that(is_held_back, places, ranks);
    /* With neither too many ranks nor too many threads, ranks compete because a quota is too
     * small for them, or because masks overlap. */
    const struct rank_place *throttled = NULL;
    if (!confined && !packed && !crowded &&
        !(throttled = first_that(may_be_throttled, places, ranks)))
        confined = first_that(competes, places, ranks);

    advice->count = 0;
    if (confined)
        advise_binding(advice, confined, (int)(confined - places));
    if (throttled)
        say(advice,
            "%s runs %d ranks, and its CPU quota has less than a core for each. Start fewer, or "
            "raise the quota.",
            throttled->host, throttled->host_ranks);
    else if (held)
        advise_limit(advice, held, (int)(held - places));
    if (packed)
        say(advice, "%s runs %d ranks on %d core%s. Start at most %d there.", packed->host,
            packed->host_ranks, packed->host_cores, plural(packed->host_cores), packed->host_cores);
    if (crowded)
        say(advice, "Rank %d runs %d threads on %d core%s. Lower or unset TIDEWAY_THREADS.",
            (int)(crowded - places), crowded->workers, crowded->default_workers,
            plural(crowded->default_workers));
    else if (idle)
        say(advice, "Rank %d runs %d thread%s on %d cores. Raise or unset TIDEWAY_THREADS.",
            (int)(idle - places), idle->workers, plural(idle->workers), idle->default_workers);
}
