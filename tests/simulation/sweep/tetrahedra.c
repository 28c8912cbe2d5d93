/* Partitioning a mesh, and finding each direction's edges and priorities. */
#include "simulation/sweep/tetrahedra.h"

#include "apps/box_mesh.h"
#include "common/program.h"
#include "sweep/gmsh.h"
#include "sweep/partition.h"

#include <math.h>
#include <stdlib.h>

/* What only the making needs, per cell. */
struct draft {
    struct mesh source;
    int32_t *element, *cell_of_element, *stack;
    double (*normal)[CELL_FACES][3];
};

static bool read_source(const char *path, int32_t side, struct mesh *source)
{
    if (!path)
        return mesh_make_box(source, side);
    struct scanner scanner;
    bool fine = scanner_open(&scanner, path) && gmsh_read(&scanner, source);
    scanner_close(&scanner);
    return fine;
}

static bool partition(struct draft *draft, struct tetrahedra *mesh)
{
    const int32_t cells = mesh->cells = (int32_t)draft->source.elements.count;
    CHECK(ALLOCATE(draft->element, cells) && ALLOCATE(draft->cell_of_element, cells) &&
          ALLOCATE(draft->stack, cells) && ALLOCATE(draft->normal, cells) &&
          ALLOCATE(mesh->first, program_ranks() + 1) && ALLOCATE(mesh->part, cells) &&
          ALLOCATE(mesh->neighbour, cells));
    CHECK(partition_mesh(&draft->source, program_ranks(), draft->element, mesh->first + 1));
    for (int32_t part = 0, cell = 0; part < program_ranks(); part++)
        for (mesh->first[part + 1] += cell; cell < mesh->first[part + 1]; cell++) {
            mesh->part[cell] = part;
            draft->cell_of_element[draft->element[cell]] = cell;
        }
    for (int32_t cell = 0; cell < cells; cell++) {
        struct tetrahedron shape = mesh_shape(&draft->source, draft->element[cell]);
        for (int face = 0; face < CELL_FACES; face++) {
            int32_t across = mesh_element(&draft->source, draft->element[cell])->neighbour[face];
            mesh->neighbour[cell][face] = across < 0 ? -1 : draft->cell_of_element[across];
            face_normal(&shape, face, draft->normal[cell][face]);
        }
    }
    return true;
}

/* Pautz's rules, given those of the successors. A node that feeds another part gets its successor's
 * b-level plus more than any b-level, and those before it one less for each step. */
static void set_priorities(const struct tetrahedra *mesh, struct tetrahedron_node *nodes,
                           int32_t cell)
{
    int64_t b_level = 0, seeking = 0;
    for (int face = 0; face < CELL_FACES; face++) {
        int32_t next = mesh->neighbour[cell][face];
        if (!(nodes[cell].outflow >> face & 1))
            continue;
        int64_t theirs = nodes[next].priority[B_LEVEL];
        int64_t sought = mesh->part[next] != mesh->part[cell]
                             ? theirs + mesh->cells
                             : (int64_t)nodes[next].priority[DFDS] - 1;
        b_level = theirs > b_level ? theirs : b_level;
        seeking = sought > seeking ? sought : seeking;
    }
    nodes[cell].priority[B_LEVEL] = (uint32_t)b_level + 1;
    nodes[cell].priority[DFDS] = (uint32_t)seeking;
}

/* Search depth first. An edge back into the search's path would close a cycle, and is left out. */
static void orient(const struct draft *draft, const struct tetrahedra *mesh, const double omega[3],
                   struct tetrahedron_node *nodes)
{
    const uint32_t on_path = UINT32_MAX;
    for (int32_t root = 0; root < mesh->cells; root++) {
        int32_t depth = nodes[root].priority[B_LEVEL] == 0;
        for (draft->stack[0] = root; depth > 0;) {
            int32_t cell = draft->stack[depth - 1], unseen = -1;
            nodes[cell].priority[B_LEVEL] = on_path;
            for (int face = 0; face < CELL_FACES; face++) {
                int32_t next = mesh->neighbour[cell][face];
                if (next < 0 || dot(draft->normal[cell][face], omega) <= 0 ||
                    nodes[next].priority[B_LEVEL] == on_path)
                    continue;
                nodes[cell].outflow |= (uint8_t)(1 << face);
                unseen = nodes[next].priority[B_LEVEL] == 0 ? next : unseen;
            }
            if (unseen >= 0)
                draft->stack[depth++] = unseen;
            else
                set_priorities(mesh, nodes, draft->stack[--depth]);
        }
    }
}

/* Directions lie on a Fibonacci spiral, which spreads any number of them evenly. */
static bool orient_all(const struct draft *draft, struct tetrahedra *mesh, int32_t directions)
{
    CHECK(ALLOCATE(mesh->nodes, (int64_t)directions * mesh->cells));
    for (int32_t k = 0; k < directions; k++) {
        double z = 1 - (2.0 * k + 1) / directions, azimuth = (k + 0.5) * M_PI * (3 - sqrt(5));
        double omega[3] = {sqrt(1 - z * z) * cos(azimuth), sqrt(1 - z * z) * sin(azimuth), z};
        orient(draft, mesh, omega, mesh->nodes + (int64_t)k * mesh->cells);
    }
    return true;
}

static bool make_whole(const char *path, int32_t side, int32_t directions, struct tetrahedra *mesh)
{
    struct draft draft = {0};
    bool fine = read_source(path, side, &draft.source) && partition(&draft, mesh) &&
                orient_all(&draft, mesh, directions);
    mesh_free(&draft.source);
    free(draft.element);
    free(draft.cell_of_element);
    free(draft.stack);
    free(draft.normal);
    return fine;
}

static bool feeds(const struct tetrahedra *mesh, const struct tetrahedron_node *nodes, int32_t from,
                  int32_t to)
{
    bool found = false;
    for (int face = 0; from >= 0 && face < CELL_FACES; face++)
        found |= mesh->neighbour[from][face] == to && nodes[from].outflow >> face & 1;
    return found;
}

bool tetrahedra_make_rows(const char *path, int32_t side, struct tetrahedra *mesh,
                          struct sweep *sweep)
{
    CHECK(agree(program_rank() > 0 || make_whole(path, side, sweep->directions, mesh)));
    MPI_Bcast(mesh, sizeof *mesh, MPI_BYTE, 0, MPI_COMM_WORLD);
    const int32_t first = mesh->first[program_rank()];
    sweep->cells = mesh->first[program_rank() + 1] - first;
    CHECK(sweep_allocate(sweep, sweep->directions, CELL_FACES));
    for (int32_t k = 0; k < sweep->directions; k++) {
        struct pattern *pattern = &sweep->patterns[k];
        int64_t edges = 0;
        for (int32_t row = 0; row < sweep->cells; pattern->row_start[++row] = edges)
            for (int face = 0; face < CELL_FACES; face++) {
                int32_t before = mesh->neighbour[first + row][face];
                if (feeds(mesh, mesh->nodes + (int64_t)k * mesh->cells, before, first + row))
                    pattern->after[edges++] = before;
            }
    }
    return true;
}

void tetrahedra_free(struct tetrahedra *mesh)
{
    free(mesh->first);
    free(mesh->part);
    free(mesh->neighbour);
    free(mesh->nodes);
}
