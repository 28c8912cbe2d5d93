/* Finding who owns an id, without any rank knowing about all the others.
 *
 * Each id has a keeper that any rank can compute. Owners register with the keepers, and readers ask
 * there. Default ids are registered as ranges, and the user's as a bit for each in a block of 64.
 */
#include "topology/draft.h"

#include "base/memory.h"
#include "base/sort.h"

#include <inttypes.h>

/* So that ids which lie near each other go to few keepers. */
enum { IDS_PER_KEEPER_BLOCK = 64 * TDW_BLOCK_IDS };

enum { ENTRY_FIRST_ID, ENTRY_MEMBERS, ENTRY_WORDS }; /* members: a length, or bits */
enum { QUESTION_ID, QUESTION_TICKET, QUESTION_WORDS, QUESTION_OWNER = QUESTION_ID };

static uint64_t default_ids_per_keeper(const tdw_builder *builder)
{
    return (uint64_t)(builder->global_nodes / builder->comm->ranks + 1);
}

static int32_t keeper(const tdw_builder *builder, int64_t id)
{
    uint64_t block = builder->own_ids ? tdw_mix((uint64_t)id / IDS_PER_KEEPER_BLOCK)
                                      : (uint64_t)id / default_ids_per_keeper(builder);
    return (int32_t)(block % (uint64_t)builder->comm->ranks);
}

static void add_entry(tdw_builder *builder, uint64_t first_id, uint64_t members)
{
    int64_t *entry =
        tdw_records_add(&builder->directory.entries, keeper(builder, (int64_t)first_id));
    entry[ENTRY_FIRST_ID] = (int64_t)first_id;
    entry[ENTRY_MEMBERS] = (int64_t)members;
}

static tdw_status list_entries(tdw_builder *builder)
{
    const tdw_id_map *map = &builder->id_map;
    uint64_t each = default_ids_per_keeper(builder), nodes = (uint64_t)builder->nodes;
    TRY(tdw_records_create(&builder->directory.entries,
                           builder->own_ids ? map->blocks : (int64_t)(nodes / each + 2),
                           ENTRY_WORDS));
    for (uint64_t at = 0; builder->own_ids && at <= map->mask; at++)
        if (map->cells[at].present)
            add_entry(builder, map->cells[at].number * TDW_BLOCK_IDS, map->cells[at].present);
    for (uint64_t id = (uint64_t)builder->ids->first, end = id + nodes, length;
         !builder->own_ids && id < end; id += length)
        add_entry(builder, id, length = TDW_MIN(each - id % each, end - id));
    return TDW_OK;
}

static const int64_t *entry_at(const tdw_directory *directory, int32_t k)
{
    return tdw_record_at(&directory->entries, directory->sorted[k]);
}

static int32_t owner_at(const tdw_directory *directory, int32_t k)
{
    return directory->entries.rank[directory->sorted[k]];
}

static bool holds(const tdw_builder *builder, const int64_t *entry, int64_t id)
{
    uint64_t offset = (uint64_t)id - (uint64_t)entry[ENTRY_FIRST_ID];
    uint64_t members = (uint64_t)entry[ENTRY_MEMBERS];
    return builder->own_ids ? offset < TDW_BLOCK_IDS && (members >> offset & 1) : offset < members;
}

static tdw_status check_entries(const tdw_builder *builder)
{
    const tdw_directory *directory = &builder->directory;
    uint64_t seen = 0;
    for (int32_t k = 0; builder->own_ids && k < directory->entries.count; k++) {
        const int64_t *entry = entry_at(directory, k);
        if (k > 0 && entry_at(directory, k - 1)[ENTRY_FIRST_ID] != entry[ENTRY_FIRST_ID])
            seen = 0;
        uint64_t twice = seen & (uint64_t)entry[ENTRY_MEMBERS];
        seen |= (uint64_t)entry[ENTRY_MEMBERS];
        if (twice == 0)
            continue;
        int64_t id = entry[ENTRY_FIRST_ID] + __builtin_ctzll(twice);
        int32_t other = k - 1;
        while (!holds(builder, entry_at(directory, other), id))
            other--;
        return tdw_fail(TDW_ERROR_ARGUMENT, "id %" PRId64 " is owned twice: by ranks %d and %d", id,
                        owner_at(directory, other), owner_at(directory, k));
    }
    return TDW_OK;
}

tdw_status tdw_directory_open(tdw_builder *builder, tdw_status status)
{
    tdw_directory *directory = &builder->directory;
    if (builder->comm->ranks == 1)
        return status;
    TRY(tdw_exchange(builder->comm, status == TDW_OK ? list_entries(builder) : status,
                     &directory->entries));
    status = tdw_records_sort(&directory->entries, ENTRY_FIRST_ID, &directory->sorted);
    return tdw_comm_agree(builder->comm, status == TDW_OK ? check_entries(builder) : status);
}

void tdw_directory_close(tdw_directory *directory)
{
    tdw_records_free(&directory->entries);
    tdw_free(directory->sorted);
}

/* At most 64 entries share a first id. */
static int32_t look_up(const tdw_builder *builder, int64_t id)
{
    const tdw_directory *directory = &builder->directory;
    int32_t last = 0;
    if (builder->comm->ranks == 1)
        return tdw_builder_find(builder, id) >= 0 ? 0 : -1;
    if (directory->entries.count == 0)
        return -1;
    for (int32_t span = directory->entries.count; span > 1; span -= span / 2)
        last += entry_at(directory, last + span / 2)[ENTRY_FIRST_ID] <= id ? span / 2 : 0;
    for (int32_t k = last; k >= 0 && entry_at(directory, k)[ENTRY_FIRST_ID] ==
                                         entry_at(directory, last)[ENTRY_FIRST_ID];
         k--)
        if (holds(builder, entry_at(directory, k), id))
            return owner_at(directory, k);
    return -1;
}

/* An id that several graphs or ports read is asked about once. Meanwhile each import's owner holds
 * the ticket of its question. */
static tdw_status list_questions(const tdw_builder *builder, tdw_draft *drafts, int32_t count,
                                 tdw_records *questions, int32_t **owners)
{
    int64_t imports = 0;
    uint64_t mask = 1;
    for (int32_t k = 0; k < count; k++)
        imports += tdw_topology_imports(drafts[k].topology);
    while (mask < 2 * (uint64_t)imports)
        mask = 2 * mask + 1;
    TRY(tdw_records_create(questions, imports, QUESTION_WORDS));
    TRY(TDW_NEW(*owners, mask + 1));
    int32_t *cell = *owners; /* a ticket plus one, by open addressing */
    for (const tdw_draft *draft = drafts; draft < drafts + count; draft++)
        for (int32_t k = 0; k < tdw_topology_imports(draft->topology); k++) {
            tdw_import *import = &draft->topology->imports[k];
            uint64_t at = tdw_mix((uint64_t)import->id) & mask;
            while (cell[at] && tdw_record_at(questions, cell[at] - 1)[QUESTION_ID] != import->id)
                at = (at + 1) & mask;
            if (!cell[at]) {
                int64_t *question = tdw_records_add(questions, keeper(builder, import->id));
                question[QUESTION_ID] = import->id;
                question[QUESTION_TICKET] = (cell[at] = questions->count) - 1;
            }
            import->owner = cell[at] - 1;
        }
    return TDW_OK;
}

tdw_status tdw_directory_locate(const tdw_builder *builder, tdw_status status, tdw_draft *drafts,
                                int32_t count)
{
    tdw_records questions = {0};
    int32_t *owners = NULL;
    if (status == TDW_OK)
        status = list_questions(builder, drafts, count, &questions, &owners);
    status = tdw_exchange(builder->comm, status, &questions);
    for (int32_t k = 0; k < questions.count && status == TDW_OK; k++) {
        int64_t *question = tdw_record_at(&questions, k);
        question[QUESTION_OWNER] = look_up(builder, question[QUESTION_ID]);
    }
    if (status == TDW_OK)
        status = tdw_exchange(builder->comm, TDW_OK, &questions);
    for (int32_t k = 0; k < questions.count && status == TDW_OK; k++) {
        const int64_t *answer = tdw_record_at(&questions, k);
        owners[answer[QUESTION_TICKET]] = (int32_t)answer[QUESTION_OWNER];
    }
    for (const tdw_draft *draft = drafts; draft < drafts + count && status == TDW_OK; draft++)
        for (int32_t k = 0; k < tdw_topology_imports(draft->topology); k++)
            draft->topology->imports[k].owner = owners[draft->topology->imports[k].owner];
    tdw_records_free(&questions);
    tdw_free(owners);
    return status;
}
