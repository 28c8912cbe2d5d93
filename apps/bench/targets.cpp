// The table of targets.
#include "targets.h"

namespace bench {

const std::vector<Target> targets = {
    {"G1", "Graph re-run, tiny body, against general runtimes (ns per node)", 10, 40,
     Layout::one_rank, measure_against_runtimes},
    {"G2", "Graph re-run, tiny body, against hand-written schedulers (ns per node)", 0.95, 2,
     Layout::one_rank, measure_against_hand_written},
    {"G3", "Graph re-run, tiny body, against the serial loop (ns per node)", 0.9, 1.3,
     Layout::one_rank, measure_against_serial},
    {"G4", "Graph re-run, 50 ns and 1 us bodies, against the serial loop (ns per node)", 1.6, 1.85,
     Layout::one_rank, measure_heavier_bodies},
    {"G5", "Building a graph and its first runs, against general runtimes (ns per node)", 2, 6,
     Layout::one_rank, measure_first_runs},
    {"M", "A graph's memory, against its bound (bytes per node)", 1, 0, Layout::one_rank,
     measure_memory, "bytes"},
    {"D1", "A chain that changes rank at every node (ns per node)", 2, 2, Layout::several_ranks,
     measure_hops},
    {"D2", "Triangular solves across ranks (ns per row)", 1, 2, Layout::several_ranks,
     measure_solves},
    {"D3", "The smallest task that keeps 50% efficiency on a 1-D stencil (ns per task)", 2, 2,
     Layout::several_ranks, measure_granularity},
    {"D4", "Triangular solves across hosts (ns per row)", 0.9, 1.2, Layout::several_hosts,
     measure_solves},
    {"P1", "One triangular solve, against MKL, PETSc and the serial loop (ns per row)", 1.3, 2,
     Layout::one_rank, measure_triangular_solves},
#ifdef HAVE_PETSC
    {"P2", "A PETSc solve with its set-up, against block Jacobi with ILU(0) (ns per row)", 0.95,
     1.25, Layout::several_ranks, measure_against_block_jacobi},
    {"P3", "A PETSc solve with its set-up, against hypre's Euclid (ns per row)", 1.4, 2.2,
     Layout::several_ranks, measure_against_euclid},
#endif
    {"L1", "Fork and join of a loop in which every thread takes part (ns per loop)", 3, 3,
     Layout::one_rank, measure_fork_join},
    {"L2", "Untuned loops against each peer's best schedule (ns per iteration)", 0.95, 1.1,
     Layout::one_rank, measure_loops},
    {"R1", "Sum, dot, min and scans of 1,000 elements (ns per call)", 1.2, 2.5, Layout::one_rank,
     measure_small_inputs},
    {"R2", "Scans of 1e5 and 1e8 elements (ns per call)", 1.5, 2, Layout::one_rank, measure_scans},
    {"R3", "Sum, dot and min of 1e5 and 1e8 elements (ns per call)", 0.95, 1, Layout::one_rank,
     measure_reductions},
    {"R4", "Reproducible sum and dot, against the plain ones (ns per call)", 0.7, 0.8,
     Layout::one_rank, measure_reproducible},
    {"R5", "Sum and scan over ranks, against MPI with a vector loop (ns per call)", 0.9, 1.2,
     Layout::several_ranks, measure_over_ranks},
    {"B", "The C++ and Fortran bindings, against the same work in C (ns per row)", 0.95, 0,
     Layout::one_rank, measure_languages},
    {"W", "Wide: other inputs, against the code that Tideway replaces (ns per node or iteration)",
     0.9, 0, Layout::any, measure_wide, "ns", 1000},
};

} // namespace bench
