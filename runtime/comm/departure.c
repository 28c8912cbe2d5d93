/* The process's list of communicators, and what becomes of them when MPI ends. */
#include "comm/departure.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static tdw_comm *listed;

/* Post this rank's notice, once its earlier agreements have closed. Say whether the other ranks
 * have all seen a notice, or MPI has failed, so that there is no more to wait for. */
static bool depart(tdw_comm *comm)
{
    if (tdw_agreement_test(comm, NULL) != TDW_OK)
        return true;
    if (!comm->oldest_open && !comm->has_posted_notice && !comm->departure) {
        comm->has_posted_notice = true;
        if (tdw_agreement_depart(comm, comm->abandoned ? TDW_CALL_ABANDON : TDW_CALL_FINALIZE) !=
            TDW_OK)
            return true;
    }
    return !comm->oldest_open;
}

/* Ranks that share several communicators take them in the same order. */
static tdw_comm *next_to_report(void)
{
    tdw_comm *first = NULL;
    for (tdw_comm *comm = listed; comm; comm = comm->next_listed)
        if (comm->report && !comm->abandoned && !comm->departure &&
            (!first || comm->serial <= first->serial))
            first = comm;
    return first;
}

/* All at once, as another rank may be waiting on any of them. */
static int depart_at_finalize(MPI_Comm self, int key, void *value, void *context)
{
    (void)self, (void)key, (void)value, (void)context;
    pthread_mutex_lock(&lock);
    for (tdw_comm *comm = listed; comm; comm = comm->next_listed)
        if (comm->model == TDW_MPI_WORLD && comm->progress)
            comm->abandon_runs(comm->progress_context);
    tdw_wait wait = {0};
    for (bool done = false; !done; tdw_backoff_pause(&wait.backoff, true)) {
        done = true;
        for (tdw_comm *comm = listed; comm; comm = comm->next_listed) {
            if (comm->model != TDW_MPI_WORLD || depart(comm))
                continue;
            done = false;
            if (tdw_comm_stalled(comm, &wait))
                tdw_comm_report_stall(comm, &wait, "it waits for other ranks in MPI_Finalize");
        }
    }
    for (tdw_comm *comm; (comm = next_to_report()); comm->report = NULL)
        comm->report(comm);
    pthread_mutex_unlock(&lock);
    return MPI_SUCCESS;
}

/* MPI_Finalize starts by deleting the attributes of MPI_COMM_SELF. */
static void watch_finalize(void)
{
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, depart_at_finalize, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    MPI_Comm_free_keyval(&key);
}

static pid_t watched_process;

/* This does not wait, as the launcher must still be able to end a job in which one rank exits. */
static void depart_at_exit(void)
{
    if (getpid() != watched_process)
        return;
    pthread_mutex_lock(&lock);
    for (tdw_comm *comm = listed; comm; comm = comm->next_listed) {
        if (comm->model == TDW_MPI_SESSION) {
            depart(comm);
            tdw_comm_end_session(comm);
        }
    }
    pthread_mutex_unlock(&lock);
}

/* The end of a session calls nothing. */
static void watch_exit(void)
{
    watched_process = getpid();
    atexit(depart_at_exit);
}

void tdw_departure_list(tdw_comm *comm, tdw_agreement *notices)
{
    static pthread_once_t finalize_once = PTHREAD_ONCE_INIT, exit_once = PTHREAD_ONCE_INIT;
    if (comm->model == TDW_MPI_WORLD)
        pthread_once(&finalize_once, watch_finalize);
    else
        pthread_once(&exit_once, watch_exit);
    comm->notices = notices;
    pthread_mutex_lock(&lock);
    comm->next_listed = listed;
    listed = comm;
    pthread_mutex_unlock(&lock);
}

void tdw_departure_unlist(tdw_comm *comm)
{
    pthread_mutex_lock(&lock);
    tdw_comm **link = &listed;
    while (*link && *link != comm)
        link = &(*link)->next_listed;
    if (*link)
        *link = comm->next_listed;
    pthread_mutex_unlock(&lock);
}

void tdw_departure_abandon(tdw_comm *comm, bool on_creating_thread)
{
    pthread_mutex_lock(&lock);
    comm->abandoned = true;
    comm->progress = NULL;
    if (on_creating_thread || comm->shared_records || comm->thread_level == MPI_THREAD_MULTIPLE)
        depart(comm);
    pthread_mutex_unlock(&lock);
}

static bool has_same_ranks(const tdw_comm *comm, const tdw_comm *other)
{
    int relation = MPI_UNEQUAL;
    if (comm->model == other->model)
        MPI_Comm_compare(comm->all, other->all, &relation);
    return relation == MPI_CONGRUENT;
}

/* Take the first abandoned one from a serial number on. No other thread then finds it. */
static tdw_comm *take_abandoned(const tdw_comm *comm, int64_t least_serial)
{
    tdw_comm *first = NULL;
    pthread_mutex_lock(&lock);
    for (tdw_comm *other = listed; other; other = other->next_listed)
        if (other->abandoned && !other->reclaiming && other->serial >= least_serial &&
            (!first || other->serial < first->serial) && has_same_ranks(comm, other))
            first = other;
    if (first)
        first->reclaiming = true;
    pthread_mutex_unlock(&lock);
    return first;
}

static void put_back(tdw_comm *comm)
{
    pthread_mutex_lock(&lock);
    if (comm)
        comm->reclaiming = false;
    pthread_mutex_unlock(&lock);
}

tdw_status tdw_departure_reclaim(tdw_comm *comm, tdw_comm **abandoned)
{
    enum { GREATEST, NEGATED_LEAST, BOUNDS };
    *abandoned = NULL;
    for (int64_t least_serial = 0; least_serial < INT64_MAX;) {
        tdw_comm *mine = take_abandoned(comm, least_serial);
        int64_t serial = mine ? mine->serial : INT64_MAX, bound[BOUNDS] = {serial, -serial};
        tdw_status status = tdw_comm_combine(comm, bound, BOUNDS, MPI_MAX);
        if (status == TDW_OK && mine && bound[GREATEST] == -bound[NEGATED_LEAST]) {
            for (tdw_wait wait = {0}; !depart(mine);)
                tdw_comm_pause(comm, &wait);
            mine->departure = 0; /* every rank is back */
            *abandoned = mine;
            return TDW_OK;
        }
        put_back(mine);
        TRY(status);
        least_serial = bound[GREATEST];
    }
    return TDW_OK;
}
