/* Putting runs into a set, and taking them out again. */
#include "run/engine.h"

#include "base/memory.h"

#include <string.h>

tdw_status tdw_set_create(tdw_engine *engine, int32_t most_open, tdw_run_set **set)
{
    TRY(TDW_NEW(*set, 1));
    (*set)->engine = engine;
    (*set)->most_open = most_open;
    return TDW_OK;
}

void tdw_set_free(tdw_run_set *set)
{
    if (!set)
        return;
    for (int32_t k = 0; k < set->allocated; k++) {
        tdw_free(set->runs[k]->halo.outbox);
        tdw_free(set->runs[k]);
    }
    tdw_free(set->runs);
    tdw_free(set->links);
    tdw_free(set);
}

static tdw_status check_earlier(const tdw_run_set *set, int32_t number, const char *field)
{
    if (number >= 0 && number <= set->count)
        return TDW_OK;
    return tdw_fail(TDW_ERROR_ARGUMENT,
                    "run %d has %d in its %s: give an earlier run's number, from 1", set->count + 1,
                    number, field);
}

static tdw_status check_spec(const tdw_run_set *set, const tdw_start *start)
{
    const tdw_run_spec *spec = start->spec;
    if (!start->driven && !spec->body == !spec->fold)
        return tdw_fail(TDW_ERROR_ARGUMENT, spec->body
                                                ? "the run has both a body and a fold: give one"
                                                : "the run's body is NULL");
    if (spec->body && (spec->monoid || spec->initial || spec->result))
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "a run with a monoid or a result needs a fold, not a body");
    if (spec->follows_count < 0 || (spec->follows_count > 0 && !spec->follows))
        return tdw_fail(TDW_ERROR_ARGUMENT, "follows_count is %d, and follows is %s",
                        spec->follows_count, spec->follows ? "given" : "NULL");
    for (int32_t k = 0; k < spec->follows_count; k++)
        TRY(check_earlier(set, spec->follows[k], "follows"));
    TRY(check_earlier(set, spec->finishes_after, "finishes_after"));
    return tdw_check_reserved(spec->reserved, TDW_COUNT(spec->reserved), "tdw_run_spec");
}

static tdw_status check_lagged_storage(const tdw_run *run)
{
    const void *storage = tdw_binding_lagged_storage(&run->halo.binding);
    for (const tdw_run *other = run->graph->latest_run; storage && other;
         other = other->earlier_of_graph)
        if (tdw_binding_lagged_storage(&other->halo.binding) == storage)
            return tdw_fail(
                TDW_ERROR_ARGUMENT,
                "runs %d and %d are in flight with the same lagged values. Give each its "
                "own, or wait between them",
                other->number, run->number);
    return TDW_OK;
}

/* Under the lock, as workers read these lists. */
static tdw_status make_room(tdw_run_set *set, const tdw_run_spec *spec)
{
    TRY(TDW_GROW(set->links, set->link_capacity,
                 (int64_t)set->link_count + spec->follows_count + 1));
    if (set->count < set->allocated)
        return TDW_OK;
    if (set->allocated >= set->capacity)
        TRY(tdw_grow(&set->runs, &set->capacity, set->allocated + 1, sizeof(tdw_run *)));
    TRY(TDW_NEW(set->runs[set->allocated], 1));
    set->allocated++;
    return TDW_OK;
}

static void describe(tdw_run *run, tdw_run_set *set, const tdw_start *start, uint64_t number)
{
    const tdw_run_spec *spec = start->spec;
    tdw_executable *graph = start->graph;
    tdw_outbox *outbox = run->halo.outbox;
    int64_t outbox_capacity = run->halo.outbox_capacity;
    memset(run, 0, sizeof *run);
    run->halo.number = number;
    run->halo.signature =
        (uint32_t)tdw_mix(2 * graph->serial + !!start->carried->payload.lagged_apart);
    run->halo.channel = graph->channel;
    run->halo.outbox = outbox;
    run->halo.outbox_capacity = outbox_capacity;
    run->set = set;
    run->graph = graph;
    run->body = spec->body;
    run->fold = spec->fold;
    run->finish = spec->finish;
    run->context = spec->context;
    run->number = set->count + 1;
    run->key = tdw_run_key(graph->topology.run_order, set->engine->starts++);
    run->driven = start->driven;
    run->slot = -1;
    run->first_link = TDW_NO_LINK;
}

static bool link_after(tdw_run *run, int32_t number, bool to_start)
{
    tdw_run_set *set = run->set;
    tdw_run *earlier = number > 0 ? set->runs[number - 1] : NULL;
    if (!earlier || tdw_run_state_of(earlier) >= TDW_RUN_FINISHED)
        return false;
    set->links[set->link_count] = (tdw_link){run, earlier->first_link, to_start};
    earlier->first_link = set->link_count++;
    return true;
}

static void free_parts(tdw_run *run)
{
    if (run->graph->topology.neighbours > 0) {
        tdw_binding_free(&run->halo.binding);
        tdw_free(run->halo.arrived);
    }
    if (run->done || run->choice.profile) {
        tdw_free(run->done);
        tdw_free(run->choice.profile);
    }
}

static tdw_status bind(tdw_run *run, const tdw_start *start)
{
    const tdw_run_spec *spec = start->spec;
    tdw_run_set *set = run->set;
    tdw_worker *creator = set->engine->lane[0].worker;
    creator->depth++; /* locators are callbacks */
    tdw_status status = tdw_binding_create(&run->halo.binding, &run->graph->topology,
                                           start->carried, spec->context);
    creator->depth--;
    TRY(status);
    if (set->engine->pool->workers > 1 && !run->driven)
        TRY(tdw_binding_make_concurrent(&run->halo.binding));
    TRY(check_lagged_storage(run));
    if (spec->fold)
        TRY(tdw_run_reduction_create(set->engine->runtime, spec->monoid, spec->initial,
                                     spec->result, &set->reductions, &run->reduction));
    return set->engine->router.channels || run->graph->topology.neighbours > 0
               ? tdw_router_add(&set->engine->router, &run->halo)
               : TDW_OK;
}

static tdw_status add_run(tdw_run_set *set, const tdw_start *start, uint64_t number)
{
    const tdw_run_spec *spec = start->spec;
    tdw_executable *graph = start->graph;
    TRY(check_spec(set, start));
    TRY(make_room(set, spec));
    tdw_run *run = set->runs[set->count];
    describe(run, set, start, number);
    tdw_status status = bind(run, start);
    if (status != TDW_OK) {
        free_parts(run);
        return status;
    }
    set->count++;
    for (int32_t k = 0; k < spec->follows_count; k++)
        run->follows_left += link_after(run, spec->follows[k], true);
    run->finishes_later = link_after(run, spec->finishes_after, false);
    run->earlier_of_graph = graph->latest_run;
    graph->latest_run = run;
    graph->withheld = false;
    if (graph->planning)
        atomic_store(&set->engine->has_planner, true);
    set->engine->connected += graph->topology.neighbours > (run->halo.self != NULL);
    atomic_fetch_add_explicit(&set->incomplete, 1, memory_order_relaxed);
    tdw_run_review(run);
    return TDW_OK;
}

static tdw_status take_number(tdw_engine *engine, uint64_t *number)
{
    uint64_t agreements = engine->runtime->comm.agreements;
    if (agreements != engine->numbered_agreements)
        engine->ordinal = 0;
    engine->numbered_agreements = agreements;
    if (engine->ordinal == (1U << TDW_ORDINAL_BITS) - 1)
        return tdw_fail(TDW_ERROR_LIMIT, "%u runs have started with no wait between",
                        engine->ordinal);
    *number = agreements << TDW_ORDINAL_BITS | engine->ordinal++;
    return TDW_OK;
}

static void hash_start(tdw_run_set *set, const tdw_start *start, uint64_t number)
{
    const tdw_payload *payload = &start->carried->payload;
    const uint64_t words[] = {number, start->graph->serial,
                              2 * (uint64_t)payload->size + !!payload->lagged_apart};
    for (size_t k = 0; k < TDW_COUNT(words); k++)
        set->argument_hash = tdw_mix(set->argument_hash + words[k]);
    set->commits_lagged |= start->graph->topology.global_lagged_edges > 0 && payload->size > 0 &&
                           !payload->lagged_apart;
}

/* A stopped set takes no more runs. The ranks still compare their reductions, and some may not have
 * stopped yet. */
static tdw_status add_reduction_only(tdw_run_set *set, const tdw_run_spec *spec)
{
    tdw_run_reduction *unused;
    return spec->fold ? tdw_run_reduction_create(set->engine->runtime, spec->monoid, spec->initial,
                                                 spec->result, &set->reductions, &unused)
                      : TDW_OK;
}

void tdw_set_start(tdw_run_set *set, const tdw_start *start)
{
    tdw_engine *engine = set->engine;
    tdw_lane *lane = &engine->lane[0];
    uint64_t number = 0;
    tdw_status status = engine->router.channels ? take_number(engine, &number) : TDW_OK;
    if (!engine->router.channels)
        number = engine->starts;
    if (start->status != TDW_OK)
        status = start->status;
    else if (engine->router.channels || start->graph->topology.global_lagged_edges > 0)
        hash_start(set, start, number);
    set->starts++;
    if (!atomic_load_explicit(&engine->pool->has_runs, memory_order_relaxed))
        tdw_pool_prepare(engine->pool);

    tdw_engine_lock(engine, lane);
    engine->driving = start->driven;
    if (!set->active) {
        set->active = true;
        set->next = engine->sets;
        engine->sets = set;
    }
    bool adds = status == TDW_OK && !tdw_set_stopped(set);
    if (status == TDW_OK)
        status = adds ? add_run(set, start, number) : add_reduction_only(set, start->spec);
    if (!adds || status != TDW_OK)
        tdw_router_refuse(&engine->router, number);
    if (status != TDW_OK)
        tdw_set_stop(set, NULL, status);
    lane->worker->depth++; /* unpackers are callbacks */
    tdw_router_pass(&engine->router, number + 1);
    tdw_engine_advance(engine);
    if (start->waits && !tdw_set_stopped(set) && engine->sets == set && !set->next)
        tdw_engine_open(engine, lane);
    if (engine->worklist)
        tdw_engine_advance(engine);
    lane->worker->depth--;
    /* A lone task needs nobody else, who would only take its data to another core. */
    if (lane->kept < 0 || engine->router.channels)
        atomic_store(&engine->pool->has_runs, true);
    tdw_engine_unlock(engine);
    if (lane->kept < 0 && !start->driven)
        tdw_pool_wake(lane->worker, 2);
}

void tdw_set_quiesce(tdw_run_set *set)
{
    tdw_engine *engine = set->engine;
    if (tdw_set_stopped(set)) {
        tdw_engine_lock(engine, &engine->lane[0]);
        engine->lane[0].worker->depth++;
        atomic_store(&engine->has_stop, true);
        tdw_engine_advance(engine);
        engine->lane[0].worker->depth--;
        tdw_engine_unlock(engine);
    }
    for (int32_t k = 1; k < engine->pool->workers; k++)
        for (tdw_backoff backoff = {0};; tdw_backoff_pause(&backoff, engine->pool->crowded)) {
            const tdw_run *visited = atomic_load(&engine->lane[k].visiting);
            /* The visitor may hold a run that has since been freed, so it is only compared. */
            bool is_ours = false;
            for (int32_t each = 0; visited && each < set->count; each++)
                is_ours |= set->runs[each] == visited;
            if (!is_ours)
                break;
        }
}

static void clear_run(tdw_run *run)
{
    tdw_executable *graph = run->graph;
    tdw_engine *engine = graph->engine;
    if (tdw_run_state_of(run) < TDW_RUN_COMPLETE)
        engine->connected -= graph->topology.neighbours > (run->halo.self != NULL);
    if (tdw_run_state_of(run) < TDW_RUN_FINISHED) {
        tdw_schedule *schedule = tdw_run_schedule(run);
        tdw_schedule_destroy(&schedule);
        tdw_schedule_destroy(&run->serial_schedule);
    }
    if (run->halo.transfers > 0)
        tdw_binding_leave_buffers(&run->halo.binding);
    free_parts(run);
    tdw_run **link = &graph->latest_run;
    while (*link != run)
        link = &(*link)->earlier_of_graph;
    *link = run->earlier_of_graph;
    if (graph->latest_run)
        return;
    for (tdw_schedule *idle = graph->idle; idle; idle = idle->next)
        idle->last_run = NULL;
    tdw_executable_trim(graph, false);
}

void tdw_set_clear(tdw_run_set *set)
{
    tdw_engine *engine = set->engine;
    tdw_engine_lock(engine, engine->waiting.set ? &engine->lane[0] : NULL);
    /* A run may have been noted after it was last looked at. */
    engine->lane[0].worker->depth++;
    tdw_engine_advance(engine);
    engine->lane[0].worker->depth--;
    for (int32_t k = 0; k < set->count; k++)
        set->runs[k]->halo.ended = true;
    if (engine->router.count > 0)
        tdw_router_remove_ended(&engine->router);
    for (int32_t k = set->count - 1; k >= 0; k--)
        clear_run(set->runs[k]);
    for (tdw_run_set **link = &engine->sets; set->active; link = &(*link)->next)
        if (*link == set) {
            *link = set->next;
            break;
        }
    engine->driving = set->active = set->halted = set->commits_lagged = false;
    set->count = set->oldest = set->link_count = set->starts = 0;
    set->argument_hash = 0;
    set->idle_since = 0;
    set->status = TDW_OK;
    set->cancellation.named = 0;
    if (tdw_set_stopped(set)) {
        atomic_store(&set->stopped, false);
        atomic_store(&set->incomplete, 0);
    }
    if (!engine->sets && atomic_load_explicit(&engine->pool->has_runs, memory_order_relaxed))
        atomic_store_explicit(&engine->pool->has_runs, false, memory_order_relaxed);
    tdw_engine_unlock(engine);
    if (set->reductions)
        tdw_run_reductions_destroy(&set->reductions);
}
