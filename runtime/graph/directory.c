/* Finding who owns an id, without any rank knowing about all the others.
 *
 * Ids fall into blocks, and each block has a keeper that any rank can compute. Owners register
 * their runs of consecutive ids with the keepers, and readers ask there. */
#include "graph/create.h"

#include "base/memory.h"
#include "base/sort.h"

#include <inttypes.h>

enum { OWN_IDS_BLOCK = 256 };
enum { RUN_FIRST_ID, RUN_LENGTH, RUN_FIRST_NODE, RUN_WORDS };
enum { ASK_TICKET, ASK_ID, ASK_NODE, ASK_WORDS, ASK_OWNER = ASK_ID };

struct directory {
    tdw_graph *graph;
    bool own_ids;
    tdw_records runs; /* that this rank keeps */
    int32_t *sorted;  /* by first id */
};

/* Default ids are dense, so each rank keeps one even block. The user's are dealt by a hash. */
static uint64_t block_length(const struct directory *directory)
{
    const tdw_graph *graph = directory->graph;
    return directory->own_ids ? OWN_IDS_BLOCK
                              : (uint64_t)(graph->global_nodes / graph->runtime->comm.ranks + 1);
}

static int32_t keeper(const struct directory *directory, int64_t id)
{
    uint64_t block = (uint64_t)id / block_length(directory);
    return (int32_t)((directory->own_ids ? tdw_mix(block) : block) %
                     (uint64_t)directory->graph->runtime->comm.ranks);
}

/* How many nodes from `node` on have consecutive ids in one block. */
static int32_t run_length(const struct directory *directory, int32_t node)
{
    const tdw_graph *graph = directory->graph;
    uint64_t id = (uint64_t)tdw_graph_id_of(graph, node), block = block_length(directory);
    int32_t most = (int32_t)TDW_MIN(block - id % block, (uint64_t)(graph->dag.nodes - node));
    int32_t length = graph->ids ? 1 : most;
    while (length < most && (uint64_t)graph->ids[node + length] == id + (uint64_t)length)
        length++;
    return length;
}

static tdw_status list_runs(struct directory *directory)
{
    const tdw_graph *graph = directory->graph;
    int32_t runs = 0;
    for (int32_t node = 0; node < graph->dag.nodes; node += run_length(directory, node))
        runs++;
    TRY(tdw_records_create(&directory->runs, runs, RUN_WORDS));
    for (int32_t node = 0, length; node < graph->dag.nodes; node += length) {
        int64_t id = tdw_graph_id_of(graph, node);
        int64_t *run = tdw_records_add(&directory->runs, keeper(directory, id));
        run[RUN_FIRST_ID] = id;
        run[RUN_LENGTH] = length = run_length(directory, node);
        run[RUN_FIRST_NODE] = node;
    }
    return TDW_OK;
}

static const int64_t *sorted_run(const struct directory *directory, int32_t k)
{
    return tdw_record_at(&directory->runs, directory->sorted[k]);
}

static bool holds(const int64_t *run, int64_t id)
{
    return (uint64_t)id - (uint64_t)run[RUN_FIRST_ID] < (uint64_t)run[RUN_LENGTH];
}

static tdw_status sort_runs(struct directory *directory)
{
    const tdw_records *runs = &directory->runs;
    TRY(tdw_records_sort(runs, RUN_FIRST_ID, &directory->sorted));
    for (int32_t k = 1; k < runs->count; k++) {
        int64_t id = sorted_run(directory, k)[RUN_FIRST_ID];
        if (holds(sorted_run(directory, k - 1), id))
            return tdw_fail(TDW_ERROR_ARGUMENT, "id %" PRId64 " is owned twice: by ranks %d and %d",
                            id, runs->rank[directory->sorted[k - 1]],
                            runs->rank[directory->sorted[k]]);
    }
    return TDW_OK;
}

static tdw_status list_questions(const struct directory *directory, const tdw_origin *origins,
                                 int32_t count, tdw_records *questions)
{
    TRY(tdw_records_create(questions, count, ASK_WORDS));
    for (int32_t k = 0; k < count; k++) {
        int64_t *question = tdw_records_add(questions, keeper(directory, origins[k].id));
        question[ASK_TICKET] = k;
        question[ASK_ID] = origins[k].id;
    }
    return TDW_OK;
}

/* Turn a question into its answer, in place. */
static void answer(const struct directory *directory, int64_t *question)
{
    int64_t id = question[ASK_ID];
    int32_t k = 0;
    for (int32_t span = directory->runs.count; span > 1; span -= span / 2)
        k += sorted_run(directory, k + span / 2)[RUN_FIRST_ID] <= id ? span / 2 : 0;
    question[ASK_OWNER] = -1;
    if (directory->runs.count == 0 || !holds(sorted_run(directory, k), id))
        return;
    const int64_t *run = sorted_run(directory, k);
    question[ASK_OWNER] = directory->runs.rank[directory->sorted[k]];
    question[ASK_NODE] = run[RUN_FIRST_NODE] + (id - run[RUN_FIRST_ID]);
}

static tdw_status consult(struct directory *directory, tdw_origin *origins, int32_t count,
                          tdw_records *questions)
{
    tdw_comm *comm = &directory->graph->runtime->comm;
    TRY(tdw_exchange(comm, list_runs(directory), &directory->runs));
    tdw_status status = sort_runs(directory);
    TRY(tdw_exchange(
        comm, status == TDW_OK ? list_questions(directory, origins, count, questions) : status,
        questions));
    for (int32_t k = 0; k < questions->count; k++)
        answer(directory, tdw_record_at(questions, k));
    TRY(tdw_exchange(comm, TDW_OK, questions));
    for (int32_t k = 0; k < questions->count; k++) {
        const int64_t *reply = tdw_record_at(questions, k);
        origins[reply[ASK_TICKET]].rank = (int32_t)reply[ASK_OWNER];
        origins[reply[ASK_TICKET]].node = (int32_t)reply[ASK_NODE];
    }
    return TDW_OK;
}

tdw_status tdw_graph_locate(tdw_graph *graph, bool own_ids, tdw_origin *origins, int32_t count)
{
    if (graph->runtime->comm.ranks == 1 && count == 0)
        return TDW_OK;
    struct directory directory = {.graph = graph, .own_ids = own_ids};
    tdw_records questions = {0};
    tdw_status status = consult(&directory, origins, count, &questions);
    tdw_records_free(&directory.runs);
    tdw_free(directory.sorted);
    tdw_records_free(&questions);
    return status;
}
