/* Laying out a payload, and the checking callbacks. */
#include "support/checked_run.h"

#include "support/trial.h"

#include "base/common.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_VALUE = 3, NO_BUFFER = -1 };

#define EXPECT(run, condition) ((condition) ? (void)0 : (void)((run)->fault = #condition))

static int32_t add(_Atomic int32_t *count, int32_t change)
{
    return atomic_fetch_add_explicit(count, change, memory_order_relaxed);
}

static int32_t peek(const _Atomic int32_t *count)
{
    return atomic_load_explicit(count, memory_order_relaxed);
}

struct payload_form payload_form_random(uint64_t *seed)
{
    static const int64_t sizes[] = {0, 1, 8, 8, 20, 136, 1001};
    uint64_t bits = random_next(seed);
    int64_t size = sizes[random_below(seed, TDW_COUNT(sizes))];
    if (size == 0)
        return (struct payload_form){0};
    return (struct payload_form){size,      bits & 1, bits & 2, bits & 4, (bits & 24) == 0,
                                 bits & 32, bits & 64};
}

/* One value, and where it is. Its port counts from 0. */
struct value {
    int64_t id;
    int32_t port;
    unsigned char *bytes;
};

static int64_t elements_of(const struct checked_run *run, int64_t id, int32_t port)
{
    return run->form.ragged
               ? (int64_t)(tdw_mix(tdw_mix((uint64_t)id) + (uint64_t)port) % (LONGEST_VALUE + 1))
               : 1;
}

static int64_t bytes_of(const struct checked_run *run, struct value value)
{
    return elements_of(run, value.id, value.port) * run->form.size;
}

static bool stamp(const struct checked_run *run, struct value value, uint64_t start, bool write)
{
    uint64_t seed = tdw_mix(tdw_mix((uint64_t)value.id) + run->salt) + (uint64_t)value.port;
    return stamp_bytes(value.bytes, bytes_of(run, value), tdw_mix(seed) + start, write);
}

static struct value own_value(const struct checked_run *run, int32_t buffer, int32_t row,
                              int32_t port)
{
    int64_t element = run->offsets[row * run->sample->ports + port] - run->offsets[0] +
                      (run->form.buffered ? buffer * run->own_elements : 0);
    return (struct value){sample_id(run->sample, row), port,
                          run->values + element * run->form.size};
}

static struct value imported_value(const struct checked_run *run, int32_t import)
{
    const struct sample *sample = run->sample;
    const int64_t *offsets = &run->offsets[(ptrdiff_t)sample->info.nodes * sample->ports];
    return (struct value){sample->described[import].id,
                          sample->described[import].port - sample->spec.base,
                          run->ghosts + (offsets[import] - offsets[0]) * run->form.size};
}

/* Write or check what lagged edges read, wherever the form keeps it. Return the elements apart. */
static int64_t stamp_lagged(struct checked_run *run, bool write)
{
    const struct sample *sample = run->sample;
    int32_t imports = sample->info.ghosts + sample->info.lagged_slots;
    int64_t element = 0;
    for (int32_t k = sample->info.ghosts; k < imports && !run->form.lagged_apart; k++)
        EXPECT(run, stamp(run, imported_value(run, k), run->last_success, write));
    for (int64_t k = 0; k < sample->info.lagged_values && run->form.lagged_apart; k++) {
        const tdw_port *port = &sample->described[imports + k];
        struct value value = {port->id, port->port - sample->spec.base,
                              (unsigned char *)run->payload.lagged + element * run->payload.size};
        EXPECT(run, stamp(run, value, run->last_success, write));
        element += run->form.packed ? 1 : elements_of(run, value.id, value.port);
    }
    return element;
}

static bool has_finished(const struct checked_set *set, int32_t number)
{
    const struct checked_run *run = number > 0 ? set->runs[number - 1] : NULL;
    return !run || (peek(&run->nodes_run) == run->sample->info.nodes &&
                    peek(&run->finisher_calls) == run->finishes);
}

static void expect_followed_runs_finished(struct checked_run *run)
{
    for (int k = 0; k < MOST_FOLLOWED; k++)
        EXPECT(run, has_finished(run->set, run->follows[k]));
}

/* Only a finisher tells when a buffer is given back. */
static void expect_own_buffer(struct checked_run *run, int32_t buffer)
{
    int32_t before = atomic_exchange_explicit(&run->buffer, buffer, memory_order_relaxed);
    EXPECT(run, buffer >= 0 && buffer < run->set->most_open);
    EXPECT(run, before == NO_BUFFER || before == buffer);
    const struct checked_run *holder = atomic_exchange_explicit(
        &run->set->holder[buffer], run->finishes ? run : NULL, memory_order_relaxed);
    EXPECT(run, !holder || holder == run);
}

static void *locate(void *context, const tdw_port *port, int64_t *length)
{
    struct checked_run *run = context;
    const struct sample *sample = run->sample;
    int32_t base = sample->spec.base, import = port->slot - base - sample->info.nodes;
    struct value value = import < 0
                             ? own_value(run, port->buffer, port->slot - base, port->port - base)
                             : imported_value(run, import);
    EXPECT(run, *length == 1 && port->id == value.id && (port->reader < base) == (import < 0));
    *length = elements_of(run, value.id, value.port);
    return *length > 0 ? value.bytes : NULL;
}

static int pack(void *context, const tdw_port *port, void *payload, int64_t *bytes)
{
    struct checked_run *run = context;
    int32_t base = run->sample->spec.base;
    struct value value = own_value(run, port->buffer, port->slot - base, port->port - base);
    EXPECT(run, add(&run->packers, 1) == 0 || run->form.concurrent);
    EXPECT(run, (uintptr_t)payload % 8 == 0 && *bytes == run->payload.size);
    EXPECT(run, port->id == value.id && port->buffer == peek(&run->buffer));
    *bytes = bytes_of(run, value);
    memcpy(payload, value.bytes, (size_t)*bytes);
    add(&run->packers, -1);
    return 0;
}

static int unpack(void *context, const tdw_port *port, const void *payload, int64_t bytes)
{
    struct checked_run *run = context;
    const struct sample *sample = run->sample;
    int32_t import = port->slot - sample->spec.base - sample->info.nodes;
    struct value value = imported_value(run, import);
    bool was_apart = run->form.lagged_apart && import >= sample->info.ghosts;
    EXPECT(run, add(&run->packers, 1) == 0 || run->form.concurrent);
    EXPECT(run, (uintptr_t)payload % 8 == 0);
    EXPECT(run, memcmp(port, &sample->described[import], offsetof(tdw_port, buffer)) == 0);
    EXPECT(run, bytes == (was_apart ? run->payload.size : bytes_of(run, value)));
    expect_followed_runs_finished(run);
    memcpy(value.bytes, payload, (size_t)bytes_of(run, value));
    add(&run->packers, -1);
    return 0;
}

static void run_node(struct checked_run *run, int32_t buffer, int32_t row)
{
    const struct sample *sample = run->sample;
    int32_t nodes = sample->info.nodes;
    for (int64_t entry = sample_row_start(sample, row); entry < sample_row_start(sample, row + 1);
         entry++) {
        int32_t slot = sample->slot[entry];
        if (slot >= nodes)
            EXPECT(run, stamp(run, imported_value(run, slot - nodes),
                              sample->lagged[entry] ? run->last_success : run->starts, false));
        else if (slot >= 0)
            EXPECT(run, run->ran_in[slot] == run->starts);
    }
    EXPECT(run, run->ran_in[row] != run->starts);
    run->ran_in[row] = run->starts;
    for (int32_t port = 0; port < sample->ports; port++)
        stamp(run, own_value(run, buffer, row, port), run->starts, true);
}

static int fold(void *context, const tdw_batch *batch, void *sum)
{
    struct checked_run *run = context;
    expect_followed_runs_finished(run);
    expect_own_buffer(run, batch->buffer);
    TDW_FOR_EACH_NODE(node, batch) {
        int32_t row = node - run->sample->spec.base;
        if (row == run->cancel_at) {
            run->cancelled = true;
            return tdw_cancel(node, "it was told to");
        }
        run_node(run, batch->buffer, row);
        *(int64_t *)sum += (int64_t)sample_term(sample_id(run->sample, row));
    }
    add(&run->nodes_run, batch->count);
    return 0;
}

static int body(void *context, const tdw_batch *batch)
{
    return fold(context, batch, &(int64_t){0});
}

/* It spoils the buffer, as the next run would. */
static int finish(void *context, int32_t buffer)
{
    struct checked_run *run = context;
    EXPECT(run, add(&run->set->finishers, 1) == 0 || run->set->concurrent_finishers);
    EXPECT(run, peek(&run->nodes_run) == run->sample->info.nodes);
    EXPECT(run, has_finished(run->set, run->finishes_after));
    expect_followed_runs_finished(run);
    expect_own_buffer(run, buffer);
    int64_t bytes = run->own_elements * run->form.size;
    if (run->form.buffered)
        memset(run->values + buffer * bytes, 0xee, (size_t)bytes);
    atomic_store_explicit(&run->set->holder[buffer], NULL, memory_order_relaxed);
    add(&run->finisher_calls, 1);
    add(&run->set->finishers, -1);
    return 0;
}

/* Return the number of values. */
static int64_t list_offsets(struct checked_run *run)
{
    const struct sample *sample = run->sample;
    int32_t imports = sample->info.ghosts + sample->info.lagged_slots, base = sample->spec.base;
    int64_t own = (int64_t)sample->info.nodes * sample->ports;
    int64_t *offsets = run->offsets = zeroed(own + imports + 1, sizeof *offsets);
    offsets[0] = base;
    for (int64_t k = 0; k < own; k++)
        offsets[k + 1] =
            offsets[k] + elements_of(run, sample_id(sample, (int32_t)(k / sample->ports)),
                                     (int32_t)(k % sample->ports));
    for (int32_t k = 0; k < imports; k++)
        offsets[own + k + 1] = offsets[own + k] + elements_of(run, sample->described[k].id,
                                                              sample->described[k].port - base);
    run->own_elements = offsets[own] - base;
    return own + imports;
}

/* Every array is given with the least length that will do. */
static void lay_out(struct checked_run *run)
{
    struct payload_form form = run->form;
    int64_t count = list_offsets(run);
    int64_t imported = run->offsets[count] - run->offsets[0] - run->own_elements;
    int64_t own = run->own_elements * (form.buffered ? run->set->most_open : 1);
    bool apart = form.ghosts_apart;
    run->values = zeroed((own + imported) * form.size, 1);
    run->ghosts = run->values + own * form.size + apart;
    if (form.packed)
        run->payload = (tdw_payload){
            .size = form.size * (form.ragged ? LONGEST_VALUE : 1), .pack = pack, .unpack = unpack};
    else if (form.ragged || form.buffered)
        run->payload = (tdw_payload){.size = form.size, .locate = locate};
    else if (form.size > 0)
        run->payload = (tdw_payload){.size = form.size,
                                     .values = run->values,
                                     .length = apart ? own : own + imported,
                                     .ghosts = apart ? run->ghosts : NULL,
                                     .ghosts_length = apart ? imported : 0,
                                     .ports = run->sample->ports};
    run->payload.lagged_apart = form.lagged_apart;
    run->payload.concurrent = form.concurrent;
    if (form.lagged_apart)
        run->payload.lagged =
            zeroed(run->sample->info.lagged_values * LONGEST_VALUE * form.size, 1);
    run->payload.lagged_length = stamp_lagged(run, true);
}

void checked_run_create(struct checked_run *run, const struct sample *sample,
                        struct checked_set *set, struct payload_form form, uint64_t salt)
{
    *run = (struct checked_run){.sample = sample,
                                .form = form,
                                .cancel_at = NO_ROW,
                                .set = set,
                                .salt = salt,
                                .ran_in = zeroed(sample->info.nodes, sizeof(uint64_t))};
    lay_out(run);
}

void checked_run_free(struct checked_run *run)
{
    free(run->offsets);
    free(run->values);
    free(run->payload.lagged);
    free(run->ran_in);
}

enum { UNWRITTEN_SUM = -1 };

tdw_run_spec checked_run_prepare(struct checked_run *run)
{
    static const tdw_monoid sum = {.operation = TDW_OP_SUM, .type = TDW_TYPE_INT64};
    count_checked_run();
    run->starts++;
    run->nodes_run = run->finisher_calls = 0;
    run->buffer = NO_BUFFER;
    run->cancelled = false;
    run->sum = UNWRITTEN_SUM;
    run->set->runs[run->set->count++] = run;
    return (tdw_run_spec){.body = run->folds ? NULL : body,
                          .context = run,
                          .payload = &run->payload,
                          .follows = run->follows,
                          .follows_count = MOST_FOLLOWED,
                          .finishes_after = run->finishes_after,
                          .finish = run->finishes ? finish : NULL,
                          .fold = run->folds ? fold : NULL,
                          .monoid = run->folds ? &sum : NULL,
                          .result = run->folds ? &run->sum : NULL};
}

void checked_run_start(struct checked_run *run)
{
    int32_t number;
    tdw_run_spec spec = checked_run_prepare(run);
    assert_ok(tdw_graph_start(run->sample->graph, run->set->set, &spec, &number));
    assert_int_equal(number, run->set->count);
}

void checked_set_create(struct checked_set *set, tdw_runtime *runtime, int32_t most_open,
                        int32_t most_runs)
{
    *set = (struct checked_set){.most_open = most_open ? most_open : TDW_MAX_OPEN_RUNS,
                                .concurrent_finishers = most_open % 2,
                                .runs = zeroed(most_runs, sizeof(struct checked_run *))};
    assert_ok(tdw_run_set_create(
        runtime,
        &(tdw_run_set_options){.most_open = most_open,
                               .concurrent_finishers = set->concurrent_finishers},
        &set->set));
}

void checked_set_free(struct checked_set *set)
{
    assert_ok(tdw_run_set_destroy(&set->set));
    free((void *)set->runs);
}

tdw_status checked_set_wait(struct checked_set *set)
{
    tdw_status status = tdw_run_set_wait(set->set);
    for (int32_t k = 0; k < set->count; k++) {
        struct checked_run *run = set->runs[k];
        bool succeeded = status == TDW_OK;
        run->last_success = succeeded ? run->starts : run->last_success;
        stamp_lagged(run, false);
        EXPECT(run, !succeeded || has_finished(set, k + 1));
        EXPECT(run, run->sum ==
                        (succeeded && run->folds ? (int64_t)run->sample->id_sum : UNWRITTEN_SUM));
        if (run->fault)
            fail_msg("rank %d, run %d: %s", world_rank(), k + 1, run->fault);
    }
    for (int32_t buffer = 0; buffer < set->most_open; buffer++)
        set->holder[buffer] = NULL;
    set->count = 0;
    return status;
}
