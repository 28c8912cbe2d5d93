/* Finding who owns an id, without any rank knowing about all the others.
 *
 * Each id has a keeper that any rank can compute. Owners register with the keepers, and readers ask
 * there. Default ids are registered as ranges. The user's ids, and all questions and answers, are a
 * bit for each in a block of 64. */
#include "topology/draft.h"

#include "base/memory.h"
#include "base/sort.h"

#include <inttypes.h>
#include <string.h>

/* So that ids which lie near each other go to few keepers. */
enum { IDS_PER_KEEPER_BLOCK = 64 * TDW_BLOCK_IDS };

enum { ENTRY_FIRST_ID, ENTRY_MEMBERS, ENTRY_WORDS }; /* members: a length, or bits */
enum { ANSWER_OWNER = ENTRY_WORDS, ANSWER_WORDS };

static uint64_t default_ids_per_keeper(const tdw_builder *builder)
{
    return tdw_round_up((size_t)(builder->global_nodes / builder->comm->ranks + 1), TDW_BLOCK_IDS);
}

static int32_t keeper(const tdw_builder *builder, uint64_t id)
{
    uint64_t block = builder->own_ids ? tdw_mix(id / IDS_PER_KEEPER_BLOCK)
                                      : id / default_ids_per_keeper(builder);
    return (int32_t)(block % (uint64_t)builder->comm->ranks);
}

static int64_t *add_entry(tdw_records *entries, int32_t rank, uint64_t first_id, uint64_t members)
{
    int64_t *entry = tdw_records_add(entries, rank);
    entry[ENTRY_FIRST_ID] = (int64_t)first_id;
    entry[ENTRY_MEMBERS] = (int64_t)members;
    return entry;
}

static tdw_status list_blocks(const tdw_builder *builder, const tdw_id_map *map,
                              tdw_records *entries)
{
    TRY(tdw_records_create(entries, map->blocks, ENTRY_WORDS));
    for (const tdw_id_block *cell = map->cells; entries->count < map->blocks; cell++) {
        uint64_t first_id = cell->number * TDW_BLOCK_IDS;
        if (cell->present)
            add_entry(entries, keeper(builder, first_id), first_id, cell->present);
    }
    return TDW_OK;
}

static tdw_status list_entries(const tdw_builder *builder, tdw_records *entries)
{
    if (builder->own_ids)
        return list_blocks(builder, &builder->id_map, entries);
    uint64_t each = default_ids_per_keeper(builder), nodes = (uint64_t)builder->nodes;
    TRY(tdw_records_create(entries, (int64_t)(nodes / each + 2), ENTRY_WORDS));
    for (uint64_t id = (uint64_t)builder->ids->first, end = id + nodes, length; id < end;
         id += length)
        add_entry(entries, keeper(builder, id), id, length = TDW_MIN(each - id % each, end - id));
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
        while (!((uint64_t)entry_at(directory, other)[ENTRY_MEMBERS] >> __builtin_ctzll(twice) & 1))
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
    TRY(tdw_exchange(builder->comm,
                     status == TDW_OK ? list_entries(builder, &directory->entries) : status,
                     &directory->entries));
    status = tdw_records_sort(&directory->entries, ENTRY_FIRST_ID, &directory->sorted);
    return tdw_comm_agree(builder->comm, status == TDW_OK ? check_entries(builder) : status);
}

void tdw_directory_close(tdw_directory *directory)
{
    tdw_records_free(&directory->entries);
    tdw_free(directory->sorted);
}

/* The bits of an entry's ids in the block that starts at `first_id`, which it does not lie past. */
static uint64_t members_in(const tdw_builder *builder, const int64_t *entry, int64_t first_id)
{
    if (builder->own_ids)
        return entry[ENTRY_FIRST_ID] == first_id ? (uint64_t)entry[ENTRY_MEMBERS] : 0;
    int64_t from = TDW_MAX(entry[ENTRY_FIRST_ID] - first_id, 0);
    int64_t to = TDW_MIN(entry[ENTRY_FIRST_ID] + entry[ENTRY_MEMBERS] - first_id, TDW_BLOCK_IDS);
    return from < to ? UINT64_MAX >> (TDW_BLOCK_IDS - (to - from)) << from : 0;
}

/* There is an answer for each owner of some of the ids. */
static void answer(const tdw_builder *builder, const int64_t *question, int32_t asker,
                   tdw_records *answers)
{
    const tdw_directory *directory = &builder->directory;
    int64_t first_id = question[ENTRY_FIRST_ID], last_id = first_id + (TDW_BLOCK_IDS - 1);
    int32_t last = -1;
    for (int32_t span = directory->entries.count + 1; span > 1; span -= span / 2)
        last += entry_at(directory, last + span / 2)[ENTRY_FIRST_ID] <= last_id ? span / 2 : 0;
    for (uint64_t members; last >= 0; last--) {
        if (!(members = members_in(builder, entry_at(directory, last), first_id)))
            break;
        if ((members &= (uint64_t)question[ENTRY_MEMBERS]))
            add_entry(answers, asker, (uint64_t)first_id, members)[ANSWER_OWNER] =
                owner_at(directory, last);
    }
}

static tdw_status answer_all(const tdw_builder *builder, const tdw_records *questions,
                             tdw_records *answers)
{
    int64_t ids = 0;
    for (int32_t k = 0; k < questions->count; k++)
        ids += tdw_count_bits((uint64_t)tdw_record_at(questions, k)[ENTRY_MEMBERS]);
    TRY(tdw_records_create(answers, ids, ANSWER_WORDS));
    for (int32_t k = 0; k < questions->count; k++)
        answer(builder, tdw_record_at(questions, k), questions->rank[k], answers);
    return TDW_OK;
}

/* An id that several graphs or ports read is asked about once. */
struct inquiry {
    tdw_id_map wanted;
    int32_t *owner; /* per place in that */
    tdw_records questions, answers;
};

static tdw_status list_questions(const tdw_builder *builder, const tdw_draft *drafts, int32_t count,
                                 struct inquiry *inquiry)
{
    int64_t imports = 0;
    for (int32_t k = 0; k < count; k++)
        imports += tdw_topology_imports(drafts[k].topology);
    TRY(tdw_check_graph_size(imports, "values to receive"));
    for (const tdw_draft *draft = drafts; draft < drafts + count; draft++)
        for (int32_t k = 0; k < tdw_topology_imports(draft->topology); k++)
            TRY(tdw_id_map_add(&inquiry->wanted, draft->topology->imports[k].id));
    int32_t ids = tdw_id_map_number(&inquiry->wanted);
    TRY(TDW_NEW_RAW(inquiry->owner, ids));
    memset(inquiry->owner, -1, (size_t)ids * sizeof *inquiry->owner);
    return list_blocks(builder, &inquiry->wanted, &inquiry->questions);
}

static tdw_status inquire(const tdw_builder *builder, tdw_status status, struct inquiry *inquiry)
{
    TRY(tdw_exchange(builder->comm, status, &inquiry->questions));
    TRY(tdw_exchange(builder->comm, answer_all(builder, &inquiry->questions, &inquiry->answers),
                     &inquiry->answers));
    for (int32_t k = 0; k < inquiry->answers.count; k++) {
        const int64_t *entry = tdw_record_at(&inquiry->answers, k);
        for (uint64_t rest = (uint64_t)entry[ENTRY_MEMBERS]; rest != 0; rest &= rest - 1)
            inquiry->owner[tdw_id_map_place(&inquiry->wanted,
                                            entry[ENTRY_FIRST_ID] + __builtin_ctzll(rest))] =
                (int32_t)entry[ANSWER_OWNER];
    }
    return TDW_OK;
}

tdw_status tdw_directory_locate(const tdw_builder *builder, tdw_status status, tdw_draft *drafts,
                                int32_t count)
{
    struct inquiry inquiry = {0};
    bool alone = builder->comm->ranks == 1;
    if (!alone && status == TDW_OK)
        status = list_questions(builder, drafts, count, &inquiry);
    if (!alone)
        status = inquire(builder, status, &inquiry);
    for (const tdw_draft *draft = drafts; draft < drafts + count && status == TDW_OK; draft++)
        for (int32_t k = 0; k < tdw_topology_imports(draft->topology); k++) {
            tdw_import *import = &draft->topology->imports[k];
            import->owner = alone ? TDW_MIN(tdw_builder_find(builder, import->id), 0)
                                  : inquiry.owner[tdw_id_map_place(&inquiry.wanted, import->id)];
        }
    tdw_id_map_free(&inquiry.wanted);
    tdw_free(inquiry.owner);
    tdw_records_free(&inquiry.questions);
    tdw_records_free(&inquiry.answers);
    return status;
}
