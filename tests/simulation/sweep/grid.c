/* A cell runs after its three upwind neighbours. */
#include "simulation/sweep/grid.h"

#include "common/program.h"
#include "topology/boundary_order.h"

static void make_pattern(const struct workload *grid, int32_t octant, struct pattern *pattern)
{
    const int32_t rank = program_rank();
    const int64_t cells = volume(grid->cells);
    int64_t edges = 0;
    for (int32_t cell = 0; cell < cells; pattern->row_start[++cell] = edges)
        for (int32_t axis = 0; axis < AXES; axis++) {
            int32_t face = inflow_face(octant, axis);
            int32_t opposite =
                cell + (grid->cells[axis] - 1) * (step_to(grid->cells, cell, face ^ 1) - cell);
            if (distance_to(grid->cells, cell, face) > 0)
                pattern->after[edges++] = rank * cells + step_to(grid->cells, cell, face);
            else if (distance_to(grid->ranks, rank, face) > 0)
                pattern->after[edges++] = step_to(grid->ranks, rank, face) * cells + opposite;
        }
}

bool grid_make_rows(const struct workload *grid, struct sweep *sweep)
{
    sweep->cells = volume(grid->cells);
    sweep->break_ns = tdw_break_ns(&(tdw_dag){.nodes = sweep->cells * grid->directions});
    CHECK(sweep_allocate(sweep, TDW_MIN(grid->directions, OCTANTS), AXES));
    for (int32_t octant = 0; octant < sweep->pattern_count; octant++)
        make_pattern(grid, octant, &sweep->patterns[octant]);
    return true;
}
