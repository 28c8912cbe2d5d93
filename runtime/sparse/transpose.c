/* Transposing by way of a matrix. (I + L) D (I + U) is the SSOR of L D + D + D U, so its transpose
 * is the SSOR of that matrix's transpose, in the same ordering. A single triangle is its own
 * matrix. */
#include "sparse/transpose.h"

#include "sparse/agreement.h"

#include <complex.h>

/* A record is an entry. Its kind says whether it is yet to be multiplied by its new row's pivot. */
enum { RECORD_ROW, RECORD_COLUMN, RECORD_VALUE };

struct transposition {
    const struct factors *factors;
    double complex *pivot; /* per row */
    record_list remote;
    int64_t *start, *columns,
        *ids; /* until they are filled, start[row + 1] is the row's next place */
    void *values;
};

enum pass { FIND_PIVOTS, COUNT, FILL };

static void add_entry(struct transposition *job, enum pass pass, int32_t row, int64_t column,
                      double complex value, bool needs_pivot)
{
    if (pass == COUNT) {
        job->start[row + 2]++;
        return;
    }
    job->columns[job->start[row + 1]] = column;
    tdw_sparse_store(job->values, job->factors->type, job->start[row + 1]++,
                     needs_pivot ? value * job->pivot[row] : value);
}

static tdw_status visit_row(struct transposition *job, enum pass pass,
                            const struct triangle *triangle, int32_t row, int64_t first_value)
{
    const struct factors *factors = job->factors;
    const struct structure *structure = &factors->structure;
    const struct shape *shape = structure->pattern.shape[row];
    bool is_unit_lower = triangle != &factors->sweep[factors->sweeps - 1].triangle;
    int64_t id = id_of(&structure->numbering, row);
    if (pass == FIND_PIVOTS) {
        job->pivot[row] = triangle->is_scaled
                              ? 1 / tdw_sparse_load(triangle->values, factors->type, first_value)
                              : 1;
        return TDW_OK;
    }
    if (!is_unit_lower)
        add_entry(job, pass, row, id, 1, true);
    for (int32_t k = 0; k < shape->length[triangle->side]; k++) {
        int32_t slot = row + offsets_of(shape, triangle->side)[k];
        double complex value =
            tdw_sparse_load(triangle->values, factors->type, first_value + triangle->is_scaled + k);
        if (!is_unit_lower)
            value *= job->pivot[row];
        if (slot >= 0) {
            add_entry(job, pass, slot, id, value, is_unit_lower);
        } else if (pass == COUNT) {
            struct record record = {structure->coupling.owner[slot + structure->numbering.ghosts],
                                    is_unit_lower,
                                    {id_of(&structure->numbering, slot), id}};
            memcpy(&record.word[RECORD_VALUE], &value, sizeof value);
            TRY(LIST_ADD(job->remote, record));
        }
    }
    return TDW_OK;
}

static tdw_status visit_rows(struct transposition *job, enum pass pass)
{
    const struct factors *factors = job->factors;
    for (int32_t k = pass == FIND_PIVOTS ? factors->sweeps - 1 : 0; k < factors->sweeps; k++) {
        const struct triangle *triangle = &factors->sweep[k].triangle;
        int64_t value = 0;
        for (int32_t tile = 0; tile < triangle->tiles; tile++)
            FOR_EACH_SEGMENT(segment, &triangle->tile[tile])
                for (ptrdiff_t done = 0, at = 0; done < segment->rows; done++) {
                    int32_t row = next_row(segment, &at);
                    TRY(visit_row(job, pass, triangle, row, value));
                    value += triangle->is_scaled +
                             factors->structure.pattern.shape[row]->length[triangle->side];
                }
    }
    return TDW_OK;
}

static void visit_remote(struct transposition *job, enum pass pass)
{
    for (int64_t k = 0; k < job->remote.count; k++) {
        const struct record *record = &job->remote.at[k];
        double complex value;
        memcpy(&value, &record->word[RECORD_VALUE], sizeof value);
        add_entry(job, pass, slot_of(&job->factors->structure.numbering, record->word[RECORD_ROW]),
                  record->word[RECORD_COLUMN], value, record->kind);
    }
}

static tdw_status count_entries(struct transposition *job)
{
    int32_t rows = job->factors->structure.numbering.rows;
    TRY(TDW_NEW(job->pivot, rows));
    TRY(TDW_NEW(job->start, rows + 2));
    TRY(visit_rows(job, FIND_PIVOTS));
    return visit_rows(job, COUNT);
}

static tdw_status fill_entries(struct transposition *job, struct matrix *matrix)
{
    const struct numbering *numbering = &job->factors->structure.numbering;
    tdw_type type = job->factors->type;
    visit_remote(job, COUNT);
    for (int32_t row = 0; row < numbering->rows; row++)
        job->start[row + 2] += job->start[row + 1];
    int64_t entries = job->start[numbering->rows + 1];
    TRY(TDW_NEW(job->ids, numbering->rows));
    TRY(TDW_NEW(job->columns, entries));
    if (!(job->values = tdw_allocate((size_t)entries, scalar_size(type), alignof(max_align_t))))
        return TDW_ERROR_MEMORY;
    TRY(visit_rows(job, FILL));
    visit_remote(job, FILL);
    for (int32_t row = 0; row < numbering->rows; row++)
        job->ids[row] = id_of(numbering, row);
    tdw_sparse_matrix given = {
        .rows = numbering->rows,
        .entries = {job->start, job->columns, job->values, TDW_TYPE_INT64, TDW_TYPE_INT64, type},
        .ids = job->ids};
    return tdw_sparse_check_matrix(&given, "tdw_sparse_solve", matrix);
}

static tdw_sparse_options transposed_options(tdw_sparse_options options)
{
    static const tdw_sparse_method methods[] = {
        [TDW_SPARSE_ILU] = TDW_SPARSE_SSOR,         [TDW_SPARSE_SSOR] = TDW_SPARSE_SSOR,
        [TDW_SPARSE_FORWARD] = TDW_SPARSE_BACKWARD, [TDW_SPARSE_BACKWARD] = TDW_SPARSE_FORWARD,
        [TDW_SPARSE_LOWER] = TDW_SPARSE_UPPER,      [TDW_SPARSE_UPPER] = TDW_SPARSE_LOWER};
    options.method = methods[options.method];
    options.relaxation = 1;
    return options;
}

static tdw_status transpose(struct transposition *job, struct factors *transposed)
{
    const struct structure *structure = &job->factors->structure;
    struct matrix matrix = {0};
    TRY(tdw_sparse_exchange(structure->runtime, count_entries(job), &job->remote));
    TRY(tdw_sparse_agree(structure->runtime, fill_entries(job, &matrix), NULL));
    if (transposed->sweeps == 0) {
        transposed->structure.runtime = structure->runtime;
        transposed->options = transposed_options(job->factors->options);
        TRY(tdw_sparse_analyse(&matrix, structure->numbering.global_rows, &structure->colouring,
                               transposed));
    }
    return tdw_sparse_factor(&matrix, transposed);
}

tdw_status tdw_sparse_transpose(const struct factors *factors, struct factors *transposed)
{
    struct transposition job = {.factors = factors};
    tdw_status status = transpose(&job, transposed);
    if (status != TDW_OK)
        (void)tdw_sparse_free_factors(transposed);
    tdw_free(job.pivot);
    tdw_free(job.remote.at);
    tdw_free(job.start);
    tdw_free(job.columns);
    tdw_free(job.ids);
    tdw_free(job.values);
    return status;
}
