/* A transport sweep of a structured grid. A node is a block of cells, and its ports are the three
 * planes that it passes downwind. Each octant has a graph, and each direction a run.
 *
 *     mpirun -np 2 block_sweep
 */
#include <stdio.h>
#include <stdlib.h>
#include <tideway.h>

enum { BLOCKS = 4, WIDTH = 6 }; /* per axis */
enum { PLANE = WIDTH * WIDTH, CELLS = PLANE * WIDTH };
enum { OCTANTS = 8, DIRECTIONS = 3 * OCTANTS, BUFFERS = 4 };

typedef double plane[PLANE];

static const int block_stride[3] = {1, BLOCKS, (BLOCKS * BLOCKS)};
static int32_t first_block, blocks; /* this rank's */
static plane *planes;               /* by buffer, block and axis */
static double *psi;                 /* by buffer, block and cell */
static double *phi;                 /* by block and cell */

struct rows {
    int32_t *start, *after, *ports;
};

struct direction {
    int octant;
    double cosine[3];
    const int32_t *slots;
    plane *ghosts;
};

static void check(tdw_status status)
{
    if (status != TDW_OK) {
        fprintf(stderr, "block_sweep: %s\n", tdw_last_error());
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

/* A block reads one plane along each axis. At the boundary, a port of -1 makes that no edge. */
static int list_upwind_blocks(void *context, int32_t octant, tdw_graph_spec *spec)
{
    const struct rows *rows = context;
    for (int32_t entry = 0; entry < 3 * blocks; entry++) {
        int block = first_block + entry / 3, axis = entry % 3, back = octant >> axis & 1 ? 1 : -1;
        int upwind = block / block_stride[axis] % BLOCKS + back;
        rows->after[entry] = block + back * block_stride[axis];
        rows->ports[entry] = upwind >= 0 && upwind < BLOCKS ? axis : -1;
        rows->start[entry / 3 + 1] = entry + 1;
    }
    spec->row_start_32 = rows->start;
    spec->after_32 = rows->after;
    spec->ports = rows->ports;
    return 0;
}

/* Your kernel goes here. It turns the three planes that enter into the three that leave. */
static void sweep_block(const struct direction *direction, int block, plane flux[3], double *cells)
{
    const double *cosine = direction->cosine, total = 0.1, source = 1 + block % 5;
    for (int step = 0; step < CELLS; step++) {
        int at[3] = {step % WIDTH, step / WIDTH % WIDTH, step / WIDTH / WIDTH};
        for (int axis = 0; axis < 3; axis++)
            at[axis] = direction->octant >> axis & 1 ? WIDTH - 1 - at[axis] : at[axis];
        double *x = &flux[0][at[1] + WIDTH * at[2]], *y = &flux[1][at[0] + WIDTH * at[2]];
        double *z = &flux[2][at[0] + WIDTH * at[1]];
        *x = *y = *z = cells[at[0] + WIDTH * (at[1] + WIDTH * at[2])] =
            (source + cosine[0] * *x + cosine[1] * *y + cosine[2] * *z) /
            (total + cosine[0] + cosine[1] + cosine[2]);
    }
}

/* A plane may arrive before its run has a buffer, so ghosts are stored by direction. */
static double *plane_of(const struct direction *direction, int buffer, int32_t slot, int axis)
{
    return slot < blocks ? planes[3 * (buffer * blocks + slot) + axis]
                         : direction->ghosts[slot - blocks];
}

static void *locate_plane(void *direction, const tdw_port *port, int64_t *length)
{
    *length = PLANE;
    return plane_of(direction, port->buffer, port->slot, port->port);
}

static int sweep_blocks(void *context, const tdw_batch *batch)
{
    const struct direction *direction = context;
    int64_t first = (int64_t)batch->buffer * blocks;
    TDW_FOR_EACH_NODE(node, batch) {
        plane *flux = &planes[3 * (first + node)];
        for (int axis = 0; axis < 3; axis++) {
            int32_t slot = direction->slots[3 * node + axis];
            for (int k = 0; k < PLANE; k++)
                flux[axis][k] = slot < 0 ? 0 : plane_of(direction, batch->buffer, slot, axis)[k];
        }
        sweep_block(direction, first_block + node, flux, &psi[(first + node) * CELLS]);
    }
    return 0;
}

static int add_to_phi(void *context, int32_t buffer)
{
    (void)context;
    for (int k = 0; k < blocks * CELLS; k++)
        phi[k] += psi[buffer * blocks * CELLS + k] / DIRECTIONS;
    return 0;
}

static void sweep(tdw_run_set *set, tdw_graph *const *graphs, struct direction *directions)
{
    tdw_payload payload = {.size = sizeof(double), .locate = locate_plane};
    int32_t previous = 0;
    for (int k = 0; k < DIRECTIONS; k++) {
        tdw_run_spec run = {.body = sweep_blocks,
                            .context = &directions[k],
                            .payload = &payload,
                            .finish = add_to_phi,
                            .finishes_after = previous};
        check(tdw_graph_start(graphs[directions[k].octant], set, &run, &previous));
    }
    check(tdw_run_set_wait(set));
}

static void create_graphs(tdw_runtime *runtime, tdw_graph **graphs)
{
    int32_t *memory = allocate(7 * (size_t)blocks, sizeof *memory);
    struct rows rows = {memory, &memory[blocks + 1], &memory[4 * blocks + 1]};
    check(tdw_graph_create_many(runtime, &(tdw_graph_spec){.nodes = blocks}, OCTANTS,
                                list_upwind_blocks, &rows, graphs));
    free(memory);
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    tdw_runtime *runtime;
    check(tdw_runtime_create(MPI_COMM_WORLD, NULL, &runtime));
    int rank = tdw_runtime_rank(runtime), ranks = tdw_runtime_ranks(runtime);
    first_block = BLOCKS * BLOCKS * BLOCKS * rank / ranks;
    blocks = BLOCKS * BLOCKS * BLOCKS * (rank + 1) / ranks - first_block;
    planes = allocate((size_t)blocks * BUFFERS * 3, sizeof *planes);
    psi = allocate((size_t)blocks * BUFFERS * CELLS, sizeof *psi);
    phi = allocate((size_t)blocks * CELLS, sizeof *phi);

    tdw_graph *graphs[OCTANTS];
    create_graphs(runtime, graphs);
    struct direction directions[DIRECTIONS];
    for (int k = 0; k < DIRECTIONS; k++) {
        const tdw_graph *graph = graphs[k / 3];
        directions[k] = (struct direction){
            k / 3,
            {0.35, 0.35, 0.35},
            tdw_graph_slots(graph),
            allocate((size_t)(tdw_graph_slot_count(graph) - blocks), sizeof(plane))};
        directions[k].cosine[k % 3] = 0.869;
    }
    tdw_run_set *set;
    check(tdw_run_set_create(runtime, &(tdw_run_set_options){.most_open = BUFFERS}, &set));
    sweep(set, graphs, directions);

    double squares;
    check(tdw_reproducible_dot(runtime, TDW_SCOPE_RANKS, phi, phi, (int64_t)blocks * CELLS,
                               &squares));
    if (rank == 0)
        printf("sum of squares %.17g\n", squares);

    tdw_run_set_destroy(&set);
    for (int k = 0; k < OCTANTS; k++)
        tdw_graph_destroy(&graphs[k]);
    for (int k = 0; k < DIRECTIONS; k++)
        free(directions[k].ghosts);
    free(planes);
    free(psi);
    free(phi);
    tdw_runtime_destroy(&runtime);
    MPI_Finalize();
    return 0;
}
