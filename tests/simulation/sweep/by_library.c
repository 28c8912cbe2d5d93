/* The calls to Tideway. */
#include "simulation/sweep/by_library.h"

#include "common/program.h"

#include <string.h>

static int give_rows(void *context, int32_t index, tdw_graph_spec *spec)
{
    const struct sweep *sweep = context;
    spec->row_start = sweep->patterns[index].row_start;
    spec->after = sweep->patterns[index].after;
    return 0;
}

bool library_set_up(void *context)
{
    struct library_sweep *library = context;
    struct sweep *sweep = library->sweep;
    library->choices.nodes = sweep->cells;
    CHECK(succeeded(tdw_graph_create_many(library->runtime, &library->choices, sweep->pattern_count,
                                          give_rows, sweep, library->graphs)));
    for (int32_t k = 0; k < sweep->pattern_count && library->plans; k++)
        CHECK(agree(succeeded(tdw_graph_plan(library->graphs[k], 1e-9 * sweep->node_ns))));
    return succeeded(tdw_run_set_create(library->runtime, NULL, &library->set));
}

static int compute(void *context, const tdw_batch *batch)
{
    const struct direction_run *run = context;
    sweep_compute(run->sweep, run->direction, batch->nodes, batch->count);
    return 0;
}

/* The host has no room for all ranks' long values, so only their tokens are stored. */
static int pack(void *context, const tdw_port *port, void *payload, int64_t *bytes)
{
    (void)bytes;
    memcpy(payload, ((struct direction_run *)context)->values + port->slot, sizeof(uint64_t));
    return 0;
}

static int unpack(void *context, const tdw_port *port, const void *payload, int64_t bytes)
{
    (void)bytes;
    memcpy(((struct direction_run *)context)->values + port->slot, payload, sizeof(uint64_t));
    return 0;
}

static void start(struct library_sweep *library, int32_t direction)
{
    struct sweep *sweep = library->sweep;
    struct direction_run *run = &library->runs[direction];
    *run = (struct direction_run){sweep, direction, sweep_values(sweep, direction)};
    tdw_payload payload = sweep->bytes == sizeof *run->values
                              ? (tdw_payload){.size = sweep->bytes,
                                              .values = run->values,
                                              .length = sweep->most_slots}
                              : (tdw_payload){.size = sweep->bytes, .pack = pack, .unpack = unpack};
    tdw_graph_start(library->graphs[direction % sweep->pattern_count], library->set,
                    &(tdw_run_spec){.body = compute, .context = run, .payload = &payload}, NULL);
}

bool library_run(void *context)
{
    struct library_sweep *library = context;
    const struct sweep *sweep = library->sweep;
    for (int32_t k = 0; k < sweep->pattern_count; k++)
        for (int32_t direction = k; direction < sweep->directions;
             direction += sweep->pattern_count)
            start(library, direction);
    return succeeded(tdw_run_set_wait(library->set));
}

void library_free(struct library_sweep *library)
{
    tdw_run_set_destroy(&library->set);
    for (int32_t k = 0; k < library->sweep->pattern_count; k++)
        tdw_graph_destroy(&library->graphs[k]);
}
