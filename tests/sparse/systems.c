/* Making systems, sharing them out, and solving them the plain way. */
#include "sparse/systems.h"

#include "sparse/matrix.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_ROW = 300, LONGEST_MEAN = 64 };

static double complex random_value(tdw_type type, uint64_t *seed)
{
    double real = (double)random_below(seed, 255) / 64 - 1.9921875;
    double imaginary = (double)random_below(seed, 256) / 64 - 2;
    return __builtin_complex(real, type >= TDW_TYPE_FLOAT_COMPLEX ? imaginary : 0);
}

static int ascending(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

/* They may be repeated, or outside the matrix. */
static int64_t list_columns(enum family family, int64_t rows, int64_t side, int64_t row,
                            uint64_t *seed, int64_t *column)
{
    int64_t count = 0;
    column[count++] = row;
    for (int64_t k = family == SCATTERED ? random_below(seed, 7) : 0; k > 0; k--)
        column[count++] = random_below(seed, rows);
    for (int64_t k = 0; k < 27 && (family == SEVEN_POINT || family == FULL_STENCIL); k++) {
        int64_t i = k % 3 - 1, j = k / 3 % 3 - 1, l = k / 9 - 1;
        int64_t x = row % side + i, y = row / side % side + j;
        if (x >= 0 && x < side && y >= 0 && y < side &&
            (family == FULL_STENCIL || i * i + j * j + l * l == 1))
            column[count++] = row + i + side * (j + side * l);
    }
    for (int64_t k = -21; k <= 23 && (family == BANDED || family == RAGGED_BAND); k++)
        if (family == BANDED || random_below(seed, 4) > 0)
            column[count++] = row + k;
    for (int64_t k = 0; family == RAGGED_BAND && row % 500 == 7 && k < 220; k++)
        column[count++] = row - 110 + k;
    if (family == RAGGED_BAND)
        column[count++] = rows - 1 - row;
    for (int64_t k = 0; family == ARROW && k < rows; k += row % TDW_MAX(rows - 1, 1) ? rows - 1 : 1)
        column[count++] = k;
    for (int64_t k = row % (rows / 4 + 1); family == CLIQUES && k < rows; k += rows / 4 + 1)
        column[count++] = k;
    for (int64_t k = 0, size = 2 + (rows + side) % 6; family == POINTS && k < 5 * size; k++) {
        const int64_t steps[] = {-side, -1, 0, 1, side};
        if (row % 97 != k)
            column[count++] = (row / size + steps[k / size]) * size + k % size;
    }
    return count;
}

struct system make_system(enum family family, int64_t rows, tdw_type type, uint64_t *seed)
{
    struct system system = {.rows = rows, .type = type};
    int64_t side = (int64_t)cbrt((double)rows) + 1 + random_below(seed, 3), entries = 0;
    int64_t *column = zeroed(rows + LONGEST_ROW, sizeof *column);
    system.start = zeroed(rows + 1, sizeof *system.start);
    system.column = zeroed(LONGEST_ROW + rows * LONGEST_MEAN, sizeof *system.column);
    for (int64_t row = 0; row < rows; row++) {
        int64_t count = list_columns(family, rows, side, row, seed, column);
        qsort(column, (size_t)count, sizeof *column, ascending);
        for (int64_t k = 0; k < count; k++)
            if (column[k] >= 0 && column[k] < rows && (k == 0 || column[k] != column[k - 1]))
                system.column[entries++] = column[k];
        system.start[row + 1] = entries;
    }
    free(column);
    system.value = zeroed(entries, sizeof *system.value);
    renew_values(&system, seed);
    return system;
}

void renew_values(struct system *system, uint64_t *seed)
{
    for (int64_t row = 0; row < system->rows; row++)
        for (int64_t k = system->start[row]; k < system->start[row + 1]; k++) {
            system->value[k] = random_value(system->type, seed);
            if (system->column[k] == row)
                system->value[k] += 3 * (double)(system->start[row + 1] - system->start[row]);
        }
}

void free_system(struct system *system)
{
    free(system->start);
    free(system->column);
    free(system->value);
}

static int64_t find_entry(const struct system *system, int64_t row, int64_t column)
{
    const int64_t *found =
        bsearch(&column, &system->column[system->start[row]],
                (size_t)(system->start[row + 1] - system->start[row]), sizeof column, ascending);
    return found ? found - system->column : -1;
}

/* Afterwards M = (D + L) D^-1 (D + U), as for SSOR. */
static void factor_serially(const struct system *system, double complex *value)
{
    for (int64_t row = 0; row < system->rows; row++)
        for (int64_t k = system->start[row]; system->column[k] < row; k++) {
            int64_t pivot = system->column[k], diagonal = find_entry(system, pivot, pivot);
            bool is_short = system->start[pivot + 1] - diagonal < system->start[row + 1] - k;
            int64_t end = system->start[(is_short ? pivot : row) + 1];
            for (int64_t j = (is_short ? diagonal : k) + 1; j < end; j++) {
                int64_t other = find_entry(system, is_short ? row : pivot, system->column[j]);
                if (other >= 0)
                    value[is_short ? other : j] -=
                        value[k] / value[diagonal] * value[is_short ? j : other];
            }
        }
}

/* Solve with D and the lower or upper entries, or with the transpose of that. */
static void substitute(const struct system *system, const double complex *value,
                       const double complex *diagonal, bool lower, bool transposed,
                       double complex *x)
{
    for (int64_t step = 0; step < system->rows; step++) {
        int64_t row = lower != transposed ? step : system->rows - 1 - step;
        x[row] /= transposed ? diagonal[row] : 1;
        for (int64_t k = system->start[row]; k < system->start[row + 1]; k++) {
            int64_t column = system->column[k];
            if (column != row && (column < row) == lower)
                x[transposed ? column : row] -= value[k] * x[transposed ? row : column];
        }
        x[row] /= transposed ? 1 : diagonal[row];
    }
}

void solve_serially(const struct system *system, tdw_sparse_options options, bool transposed,
                    const double complex *b, double complex *x)
{
    double relaxation = options.relaxation > 0 ? options.relaxation : 1;
    double complex *value = zeroed(system->start[system->rows], sizeof *value);
    double complex *diagonal = zeroed(system->rows, sizeof *diagonal);
    memcpy(value, system->value, (size_t)system->start[system->rows] * sizeof *value);
    memcpy(x, b, (size_t)system->rows * sizeof *x);
    if (options.method == TDW_SPARSE_ILU)
        factor_serially(system, value);
    for (int64_t row = 0; row < system->rows; row++)
        diagonal[row] =
            options.unit_diagonal ? 1 : value[find_entry(system, row, row)] / relaxation;
    if (options.method <= TDW_SPARSE_SSOR) {
        substitute(system, value, diagonal, !transposed, transposed, x);
        for (int64_t row = 0; row < system->rows; row++)
            x[row] *= diagonal[row] * (2 - relaxation);
        substitute(system, value, diagonal, transposed, transposed, x);
    } else {
        substitute(system, value, diagonal,
                   options.method == TDW_SPARSE_FORWARD || options.method == TDW_SPARSE_LOWER,
                   transposed, x);
    }
    free(value);
    free(diagonal);
}

static void shuffle(int64_t *items, int64_t count, uint64_t *seed)
{
    for (int64_t k = count - 1; k > 0; k--) {
        int64_t other = random_below(seed, k + 1), item = items[k];
        items[k] = items[other];
        items[other] = item;
    }
}

struct share make_share(const struct system *system, enum partition partition, int rank, int ranks,
                        uint64_t *seed)
{
    struct share share = {.id = zeroed(system->rows, sizeof *share.id),
                          .ranks = ranks,
                          .gives_ids = partition != BLOCKS};
    int64_t stripe = 1 + random_below(seed, system->rows / 8 + 1);
    int64_t *ends = zeroed(ranks, sizeof *ends), owner = 0;
    for (int k = 0; k < ranks; k++)
        ends[k] = k > 0 && random_below(seed, 5) == 0 ? ends[k - 1]
                                                      : random_below(seed, system->rows + 1);
    ends[0] = system->rows;
    qsort(ends, (size_t)ranks, sizeof *ends, ascending);
    for (int64_t row = 0; row < system->rows; row++) {
        while (partition == BLOCKS && row >= ends[owner])
            owner++;
        if (partition != BLOCKS)
            owner = partition == STRIPES ? row / stripe % ranks : random_below(seed, ranks);
        if (owner == rank)
            share.id[share.rows++] = row;
    }
    uint64_t own_seed = random_next(seed) + (uint64_t)rank;
    if (partition == SHUFFLED)
        shuffle(share.id, share.rows, &own_seed);
    free(ends);
    return share;
}

static void store_index(const void *array, tdw_type type, int64_t k, int64_t index)
{
    if (type == TDW_TYPE_INT32 || type == TDW_TYPE_UINT32)
        ((int32_t *)array)[k] = (int32_t)index;
    else
        ((int64_t *)array)[k] = index;
}

static tdw_type random_index_type(uint64_t *seed)
{
    return (tdw_type)(TDW_TYPE_INT32 + random_below(seed, 4));
}

static void free_matrix(const tdw_sparse_matrix *matrix)
{
    const void *arrays[] = {matrix->entries.row_start,
                            matrix->entries.columns,
                            matrix->entries.values,
                            matrix->off_diagonal.row_start,
                            matrix->off_diagonal.columns,
                            matrix->off_diagonal.values,
                            matrix->ghost_ids,
                            matrix->ids};
    for (size_t k = 0; k < TDW_COUNT(arrays); k++)
        free((void *)arrays[k]);
}

/* `column` has what to write for each id, or -1 to leave its entries out. */
static tdw_crs write_block(const struct share *share, const struct system *system,
                           const int64_t *column, bool is_untidy, uint64_t *seed)
{
    int64_t room = 2 * system->start[system->rows], count = 0, base = share->matrix.base;
    int64_t *order = zeroed(2 * system->rows, sizeof *order);
    tdw_crs crs = {.row_start = zeroed(share->rows + 1, 8),
                   .columns = zeroed(room, 8),
                   .values = zeroed(room, 16)};
    crs.offset_type = random_index_type(seed);
    crs.column_type = random_index_type(seed);
    crs.value_type = system->type;
    store_index(crs.row_start, crs.offset_type, 0, base);
    for (int64_t row = 0; row < share->rows; row++) {
        int64_t length = 0;
        /* An odd number stands for half of an entry. */
        for (int64_t k = system->start[share->id[row]]; k < system->start[share->id[row] + 1];
             k++) {
            int64_t is_halved = is_untidy && random_below(seed, 4) == 0;
            for (int64_t part = 0; part <= is_halved && column[system->column[k]] >= 0; part++)
                order[length++] = 2 * k + is_halved;
        }
        if (is_untidy)
            shuffle(order, length, seed);
        for (int64_t k = 0; k < length; k++, count++) {
            store_index(crs.columns, crs.column_type, count,
                        column[system->column[order[k] / 2]] + base);
            tdw_sparse_store((void *)crs.values, system->type, count,
                             system->value[order[k] / 2] / (double)(1 + order[k] % 2));
        }
        store_index(crs.row_start, crs.offset_type, row + 1, count + base);
    }
    free(order);
    return crs;
}

void write_matrix(struct share *share, const struct system *system, uint64_t seed)
{
    tdw_sparse_matrix *matrix = &share->matrix;
    free_matrix(matrix);
    *matrix = (tdw_sparse_matrix){.rows = share->rows, .id_type = random_index_type(&seed)};
    matrix->base = (int32_t)random_below(&seed, 2);
    matrix->split = (int32_t)random_below(&seed, 2);
    bool is_untidy = random_below(&seed, 2);
    if (matrix->split && random_below(&seed, 3) > 0)
        matrix->ghost_ids = zeroed(system->rows, 8);
    if (share->gives_ids)
        matrix->ids = zeroed(share->rows, 8);

    int64_t *column = zeroed(system->rows, sizeof *column);
    for (int64_t id = 0; id < system->rows; id++)
        column[id] = matrix->split ? -1 : id;
    for (int64_t row = 0; row < share->rows; row++) {
        column[share->id[row]] = matrix->split ? row : share->id[row];
        if (matrix->ids)
            store_index(matrix->ids, matrix->id_type, row, share->id[row] + matrix->base);
    }
    matrix->entries = write_block(share, system, column, is_untidy, &seed);
    for (int64_t id = system->rows - 1; id >= 0 && matrix->split; id--) {
        column[id] = column[id] >= 0 ? -1 : matrix->ghost_ids ? matrix->ghosts++ : id;
        if (column[id] >= 0 && matrix->ghost_ids)
            store_index(matrix->ghost_ids, matrix->id_type, column[id], id + matrix->base);
    }
    if (matrix->split)
        matrix->off_diagonal = write_block(share, system, column, is_untidy, &seed);
    free(column);
}

void free_share(struct share *share)
{
    free_matrix(&share->matrix);
    free(share->id);
}

void solve_whole(tdw_sparse *solver, const struct system *system, const struct share *share,
                 tdw_solve_options options, const double complex *b, double complex *x,
                 uint64_t seed)
{
    int64_t vectors = TDW_MAX(options.vectors, 1), stride = share->rows + random_below(&seed, 3);
    int64_t length = (vectors - 1) * stride + share->rows;
    size_t size = scalar_size(system->type);
    void *from = zeroed(length, size), *to = random_below(&seed, 2) ? from : zeroed(length, size);
    for (int64_t k = 0; k < vectors * share->rows; k++)
        tdw_sparse_store(from, system->type, k / share->rows * stride + k % share->rows,
                         b[k / share->rows * system->rows + share->id[k % share->rows]]);
    options.stride = stride > share->rows ? stride : 0;
    assert_ok(tdw_sparse_solve(solver, from, to, length, &options));

    memset(x, 0, (size_t)(vectors * system->rows) * sizeof *x);
    for (int64_t k = 0; k < vectors * share->rows; k++)
        x[k / share->rows * system->rows + share->id[k % share->rows]] =
            tdw_sparse_load(to, system->type, k / share->rows * stride + k % share->rows);
    MPI_Request request = MPI_REQUEST_NULL;
    if (share->ranks > 1)
        MPI_Iallreduce(MPI_IN_PLACE, x, (int)(2 * vectors * system->rows), MPI_UINT64_T, MPI_BOR,
                       MPI_COMM_WORLD, &request);
    wait_for(&request);
    if (to != from)
        free(to);
    free(from);
}

double complex *random_vector(const struct system *system, int64_t count, uint64_t *seed)
{
    double complex *vector = zeroed(count, sizeof *vector);
    for (int64_t k = 0; k < count; k++)
        vector[k] = random_value(system->type, seed);
    return vector;
}

void assert_close(const struct system *system, const double complex *got,
                  const double complex *expected, int64_t count)
{
    bool is_single = system->type == TDW_TYPE_FLOAT || system->type == TDW_TYPE_FLOAT_COMPLEX;
    double largest = 0;
    for (int64_t k = 0; k < count; k++)
        largest = fmax(largest, cabs(expected[k]));
    for (int64_t k = 0; k < count; k++)
        if (!(cabs(got[k] - expected[k]) <= (is_single ? 2e-5 : 1e-12) * largest))
            fail_msg("element %lld is %.17g, not %.17g", (long long)k, creal(got[k]),
                     creal(expected[k]));
}
