/* A transport sweep of a mesh that is given by each cell's neighbours. A node is a cell, and its
 * ports are its faces. The program keeps its own arrays, so it packs and unpacks each face that
 * crosses to another rank, and the graphs keep no rows.
 *
 *     mpirun -np 2 face_sweep
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tideway.h>

enum { SIDE = 40, FACES = 4, GROUPS = 3, QUADRANTS = 4, DIRECTIONS = 2 * QUADRANTS, BUFFERS = 3 };

typedef double face_flux[GROUPS];

/* Faces are west, east, south and north, so the cell across face f knows it as f ^ 1. */
struct cell {
    int32_t neighbour[FACES]; /* its id, or -1 */
    int32_t shared[FACES];    /* its number among the faces that other ranks share, or -1 */
    double leaving[BUFFERS][FACES][GROUPS], psi[BUFFERS][GROUPS];
    double phi;
};

static struct cell *cells;
static int32_t first_cell, cell_count, shared_faces; /* this rank's */

struct rows {
    int32_t *start, *after, *ports;
};

struct direction {
    int quadrant;
    double cosine[2];
    face_flux *received; /* by shared face */
};

static void check(tdw_status status)
{
    if (status != TDW_OK) {
        fprintf(stderr, "face_sweep: %s\n", tdw_last_error());
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

static void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    if (!memory)
        abort();
    return memory;
}

static void make_mesh(int rank, int ranks)
{
    first_cell = SIDE * SIDE * rank / ranks;
    cell_count = SIDE * SIDE * (rank + 1) / ranks - first_cell;
    cells = allocate((size_t)cell_count, sizeof *cells);
    for (int32_t side = 0; side < FACES * cell_count; side++) {
        int id = first_cell + side / FACES, face = side % FACES;
        int stride = face < 2 ? 1 : SIDE, step = face % 2 ? 1 : -1,
            place = id / stride % SIDE + step;
        int across = place >= 0 && place < SIDE ? id + step * stride : -1;
        int remote = across >= 0 && (across < first_cell || across >= first_cell + cell_count);
        cells[side / FACES].neighbour[face] = across;
        cells[side / FACES].shared[face] = remote ? shared_faces++ : -1;
    }
}

static int inflow_face(int quadrant, int axis)
{
    return 2 * axis + (quadrant >> axis & 1);
}

/* Every face has an entry, so that an entry's number is its face's. A port of -1 is no edge. */
static int list_upwind_cells(void *context, int32_t quadrant, tdw_graph_spec *spec)
{
    const struct rows *rows = context;
    for (int32_t entry = 0; entry < FACES * cell_count; entry++) {
        int face = entry % FACES, across = cells[entry / FACES].neighbour[face];
        rows->after[entry] = across;
        rows->ports[entry] = across >= 0 && face == inflow_face(quadrant, face / 2) ? face ^ 1 : -1;
        rows->start[entry / FACES + 1] = entry + 1;
    }
    spec->row_start_32 = rows->start;
    spec->after_32 = rows->after;
    spec->ports = rows->ports;
    return 0;
}

static int pack_face(void *context, const tdw_port *port, void *payload, int64_t *bytes)
{
    (void)context;
    memcpy(payload, cells[port->slot].leaving[port->buffer][port->port], sizeof(face_flux));
    *bytes = sizeof(face_flux);
    return 0;
}

static int unpack_face(void *context, const tdw_port *port, const void *payload, int64_t bytes)
{
    const struct direction *direction = context;
    memcpy(direction->received[cells[port->reader].shared[port->entry]], payload, (size_t)bytes);
    return 0;
}

static const double *entering(const struct direction *direction, int buffer, int32_t cell, int face)
{
    static const face_flux vacuum;
    int32_t across = cells[cell].neighbour[face], shared = cells[cell].shared[face];
    return across < 0    ? vacuum
           : shared >= 0 ? direction->received[shared]
                         : cells[across - first_cell].leaving[buffer][face ^ 1];
}

/* Your kernel goes here. This is the diamond difference. */
static int sweep_cells(void *context, const tdw_batch *batch)
{
    const struct direction *direction = context;
    int buffer = batch->buffer;
    int x = inflow_face(direction->quadrant, 0), y = inflow_face(direction->quadrant, 1);
    double a = 2 * direction->cosine[0], b = 2 * direction->cosine[1];
    TDW_FOR_EACH_NODE(node, batch) {
        const double *from_x = entering(direction, buffer, node, x);
        const double *from_y = entering(direction, buffer, node, y);
        for (int group = 0; group < GROUPS; group++) {
            double source = 1 + (first_cell + node) % 7, total = 0.1 * (group + 1);
            double psi = (source + a * from_x[group] + b * from_y[group]) / (total + a + b);
            cells[node].psi[buffer][group] = psi;
            cells[node].leaving[buffer][x ^ 1][group] = 2 * psi - from_x[group];
            cells[node].leaving[buffer][y ^ 1][group] = 2 * psi - from_y[group];
        }
    }
    return 0;
}

static int add_to_phi(void *context, int32_t buffer)
{
    (void)context;
    for (int32_t cell = 0; cell < cell_count; cell++)
        for (int group = 0; group < GROUPS; group++)
            cells[cell].phi += cells[cell].psi[buffer][group] / DIRECTIONS;
    return 0;
}

static void sweep(tdw_run_set *set, tdw_graph *const *graphs, struct direction *directions)
{
    tdw_payload payload = {.size = sizeof(face_flux), .pack = pack_face, .unpack = unpack_face};
    int32_t previous = 0;
    for (int k = 0; k < DIRECTIONS; k++) {
        tdw_run_spec run = {.body = sweep_cells,
                            .context = &directions[k],
                            .payload = &payload,
                            .finish = add_to_phi,
                            .finishes_after = previous};
        check(tdw_graph_start(graphs[directions[k].quadrant], set, &run, &previous));
    }
    check(tdw_run_set_wait(set));
}

static void create_graphs(tdw_runtime *runtime, tdw_graph **graphs)
{
    int32_t *memory = allocate((1 + 2 * FACES) * (size_t)cell_count, sizeof *memory);
    struct rows rows = {memory, &memory[cell_count + 1], &memory[(1 + FACES) * cell_count + 1]};
    tdw_graph_spec shared = {.nodes = cell_count, .rows = TDW_ROWS_DISCARD};
    check(tdw_graph_create_many(runtime, &shared, QUADRANTS, list_upwind_cells, &rows, graphs));
    free(memory);
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    tdw_runtime *runtime;
    check(tdw_runtime_create(MPI_COMM_WORLD, NULL, &runtime));
    make_mesh(tdw_runtime_rank(runtime), tdw_runtime_ranks(runtime));

    tdw_graph *graphs[QUADRANTS];
    create_graphs(runtime, graphs);
    struct direction directions[DIRECTIONS];
    for (int k = 0; k < DIRECTIONS; k++) {
        directions[k] = (struct direction){
            k / 2, {0.35, 0.35}, allocate((size_t)shared_faces, sizeof(face_flux))};
        directions[k].cosine[k % 2] = 0.869;
    }
    tdw_run_set *set;
    check(tdw_run_set_create(runtime, &(tdw_run_set_options){.most_open = BUFFERS}, &set));
    sweep(set, graphs, directions);

    double sum;
    check(TDW_REDUCE(runtime, TDW_SCOPE_RANKS, TDW_FIELD(cells, phi, cell_count),
                     TDW_OP_REPRODUCIBLE_SUM, &sum));
    if (tdw_runtime_rank(runtime) == 0)
        printf("total flux %.17g\n", sum);

    tdw_run_set_destroy(&set);
    for (int k = 0; k < QUADRANTS; k++)
        tdw_graph_destroy(&graphs[k]);
    for (int k = 0; k < DIRECTIONS; k++)
        free(directions[k].received);
    free(cells);
    tdw_runtime_destroy(&runtime);
    MPI_Finalize();
    return 0;
}
