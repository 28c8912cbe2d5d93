/* Giving each rank its rows, and collecting the solution. */
#include "trisolve/distribute.h"

#include "common/output.h"
#include "common/program.h"
#include "common/transfer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* What a grid point costs while its graph is built. */
enum { BYTES_PER_POINT = 200 };

struct share {
    int64_t rows, entries;
};

static size_t value_bytes(const struct triangle *triangle, int64_t count)
{
    return (size_t)(count * triangle->width) * sizeof(double);
}

static bool read_matrix(const char *path, struct triangle_options options, struct triangle *whole)
{
    struct scanner scanner;
    bool fine = scanner_open(&scanner, path) && triangle_read(&scanner, options, whole);
    scanner_close(&scanner);
    return fine;
}

static bool divide_rows(const struct triangle *whole, struct share **shares)
{
    int ranks = program_ranks();
    CHECK(ALLOCATE(*shares, ranks));
    double work = (double)(whole->rows + whole->row_start[whole->rows]);
    for (int64_t row = 0; row < whole->rows; row++) {
        double before = (double)(row + whole->row_start[row]);
        struct share *share = &(*shares)[(int)(before / work * ranks)];
        share->rows++;
        share->entries += whole->row_start[row + 1] - whole->row_start[row];
    }
    return true;
}

static bool scatter_rows(const struct triangle *whole, const struct share *shares,
                         struct triangle *part)
{
    struct share share;
    int64_t shape[2] = {whole->order, whole->width};
    broadcast_bytes(shape, sizeof shape);
    scatter_bytes(shares, &share, sizeof share);
    part->order = shape[0];
    part->width = (int32_t)shape[1];
    part->rows = share.rows;
    CHECK(agree(triangle_allocate(part, share.entries)));

    scatter_bytes(whole->row_start, part->row_start, (size_t)share.rows * sizeof(int64_t));
    scatter_bytes(whole->column, part->column, (size_t)share.entries * sizeof(int64_t));
    scatter_bytes(whole->value, part->value, value_bytes(part, share.entries));
    scatter_bytes(whole->diagonal, part->diagonal, value_bytes(part, share.rows));
    scatter_bytes(whole->rhs, part->rhs, value_bytes(part, share.rows));
    for (int64_t row = share.rows - 1; row >= 0; row--)
        part->row_start[row] -= part->row_start[0];
    part->row_start[share.rows] = share.entries;
    return true;
}

bool distribute_matrix(const char *path, struct triangle_options options, struct triangle *part)
{
    if (program_ranks() == 1)
        return read_matrix(path, options, part);
    struct triangle whole = {0};
    struct share *shares = NULL;
    *part = (struct triangle){.upper = options.upper};
    bool fine = agree(program_rank() != 0 ||
                      (read_matrix(path, options, &whole) && divide_rows(&whole, &shares))) &&
                scatter_rows(&whole, shares, part);
    free(shares);
    triangle_free(&whole);
    return fine;
}

static void add_grid_row(struct triangle *part, int64_t row, int64_t side, const int64_t point[3],
                         double diagonal)
{
    int64_t id = (point[0] * side + point[1]) * side + point[2], entry = part->row_start[row];
    int64_t stride = side * side;
    for (int axis = 0; axis < 3; axis++, stride /= side) {
        if (point[axis] > 0) {
            part->column[entry] = id - stride;
            part->value[entry++] = -1;
        }
    }
    part->row_start[row + 1] = entry;
    part->diagonal[row] = diagonal;
    part->rhs[row] = 1;
    if (part->ids)
        part->ids[row] = id;
}

/* Each rank has a column of the grid along the slowest axis. It finishes its piece of a plane and
 * passes the edge on, so all ranks work at once. The Laplacian is the same back to front. */
bool distribute_grid(int32_t side, struct triangle_options options, struct triangle *part)
{
    int ranks[2] = {0, 0};
    tdw_range axis = {0, side, 1}, y = {0}, x = {0};
    MPI_Dims_create(program_ranks(), 2, ranks);
    tdw_range_block(axis, program_rank() / ranks[1], ranks[0], &y);
    tdw_range_block(axis, program_rank() % ranks[1], ranks[1], &x);
    *part = (struct triangle){.order = (int64_t)side * side * side,
                              .upper = options.upper,
                              .width = 1,
                              .rows = side * (y.stop - y.start) * (x.stop - x.start)};
    CHECK(agree(require_memory((double)part->rows * BYTES_PER_POINT, "a rank's part of --grid") &&
                triangle_allocate(part, 3 * part->rows) &&
                (program_ranks() == 1 || ALLOCATE(part->ids, part->rows))));
    int64_t row = 0, point[3];
    for (point[0] = 0; point[0] < side; point[0]++)
        for (point[1] = y.start; point[1] < y.stop; point[1]++)
            for (point[2] = x.start; point[2] < x.stop; point[2]++)
                add_grid_row(part, row++, side, point, options.unit_diagonal ? 1 : 6);
    return true;
}

/* A vector on rank 0, in the file's order and as the ranks' parts one after another. */
struct whole_vector {
    const struct triangle *part;
    double *in_file, *by_rank;
    int64_t *ids; /* The number of each row of by_rank, or NULL if they are in order. */
};

static bool start_vector(const struct triangle *part, struct whole_vector *vector)
{
    CHECK(agree(program_rank() != 0 || (ALLOCATE(vector->by_rank, part->order * part->width) &&
                                        (!part->ids || ALLOCATE(vector->ids, part->order)))));
    if (part->ids)
        gather_bytes(vector->ids, part->ids, (size_t)part->rows * sizeof *part->ids);
    return true;
}

static int64_t file_row(const struct whole_vector *vector, int64_t place)
{
    return triangle_flip(vector->part, vector->ids ? vector->ids[place] : place);
}

static void free_vector(struct whole_vector *vector)
{
    free(vector->in_file);
    free(vector->by_rank);
    free(vector->ids);
}

static bool scatter_rhs(const char *path, struct triangle *part, struct whole_vector *vector)
{
    struct scanner scanner = {0};
    bool is_complex = false;
    bool fine =
        program_rank() != 0 || (scanner_open(&scanner, path) &&
                                column_read(&scanner, part->order, &vector->in_file, &is_complex));
    scanner_close(&scanner);
    broadcast_bytes(&is_complex, sizeof is_complex);
    CHECK(agree(fine && (!is_complex || triangle_make_complex(part))));
    CHECK(start_vector(part, vector));
    for (int64_t k = 0; vector->in_file && vector->by_rank && k < part->order; k++)
        memcpy(&vector->by_rank[k * part->width], &vector->in_file[2 * file_row(vector, k)],
               value_bytes(part, 1));
    scatter_bytes(vector->by_rank, part->rhs, value_bytes(part, part->rows));
    return true;
}

bool distribute_rhs(const char *path, struct triangle *part)
{
    struct whole_vector vector = {.part = part};
    bool fine = scatter_rhs(path, part, &vector);
    free_vector(&vector);
    return fine;
}

static void print_vector(FILE *file, const void *context)
{
    const struct whole_vector *vector = context;
    const struct triangle *part = vector->part;
    fprintf(file, "%%%%MatrixMarket matrix array %s general\n%" PRId64 " 1\n",
            part->width == 2 ? "complex" : "real", part->order);
    for (int64_t k = 0; k < part->order * part->width; k++)
        fprintf(file, "%.16e%c", vector->in_file[k], (k + 1) % part->width ? ' ' : '\n');
}

static bool save_vector(const char *path, struct whole_vector *vector)
{
    const struct triangle *part = vector->part;
    CHECK(ALLOCATE(vector->in_file, part->order * part->width));
    for (int64_t k = 0; k < part->order; k++)
        memcpy(&vector->in_file[file_row(vector, k) * part->width],
               &vector->by_rank[k * part->width], value_bytes(part, 1));
    return output_write(path, print_vector, vector);
}

bool write_solution(const char *path, const struct triangle *part, const double *x)
{
    struct whole_vector vector = {.part = part};
    bool fine = start_vector(part, &vector);
    if (fine) {
        gather_bytes(vector.by_rank, x, value_bytes(part, part->rows));
        fine = agree(!vector.by_rank || save_vector(path, &vector));
    }
    free_vector(&vector);
    return fine;
}
