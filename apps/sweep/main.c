/* tideway-sweep: the steps of a run. */
#include "common/program.h"
#include "sweep/boundary.h"
#include "sweep/box.h"
#include "sweep/gmres.h"
#include "sweep/gmsh.h"
#include "sweep/memory.h"
#include "sweep/summary.h"
#include "sweep/writers.h"

#include <stdlib.h>

struct run {
    struct settings *settings;
    struct mesh mesh;  /* On rank 0, if it comes from a file. */
    double *mean_flux; /* On rank 0, if it is written. */
    struct domain domain;
    struct solver solver;
};

static bool read_mesh(const char *path, struct mesh *mesh)
{
    struct scanner scanner;
    bool fine = scanner_open(&scanner, path) && gmsh_read(&scanner, mesh);
    scanner_close(&scanner);
    int32_t pieces = 0;
    CHECK(fine && boundary_check_joined(mesh) && mesh_count_pieces(mesh, &pieces));
    if (pieces > 1)
        fprintf(stderr,
                "warning: %s is in %d pieces that lie apart, and no particle crosses between "
                "them: if any should, mesh the gap as a void\n",
                path, pieces);
    return true;
}

static bool load_mesh(struct run *run)
{
    const struct settings *settings = run->settings;
    CHECK(read_mesh(settings->mesh, &run->mesh));
    for (int plane = 0; plane < PLANES; plane++)
        if (settings->problem.reflecting >> plane & 1)
            CHECK(boundary_reflect(&run->mesh, plane, settings->reflect_tolerance));
    return true;
}

static bool make_box(const tdw_runtime *runtime, struct run *run)
{
    const struct problem *problem = &run->settings->problem;
    struct box_spec box = {run->settings->box, problem->reflecting, problem->materials,
                           problem->material_count};
    double cells = (double)box_elements(box.side) / program_ranks();
    return require_on_each_rank(runtime, cells * BYTES_PER_CELL, "--box") &&
           box_make_domain(&box, program_rank(), program_ranks(), &run->domain);
}

static bool make_domain(const tdw_runtime *runtime, struct run *run)
{
    const struct problem *problem = &run->settings->problem;
    if (run->settings->box)
        return agree(make_box(runtime, run));
    return agree(program_rank() != 0 || load_mesh(run)) &&
           domain_create(&run->mesh, problem->materials, problem->material_count, &run->domain);
}

static bool read_probes(struct run *run)
{
    const struct settings *settings = run->settings;
    struct probe *probes = settings->probes.items;
    for (int64_t k = 0; k < settings->probes.count; k++)
        CHECK(probe_flux(&run->solver, settings->box ? BOX_NAME : settings->mesh, &probes[k]));
    return true;
}

/* This also finds what would otherwise fail only after the solve. */
static bool set_up(tdw_runtime *runtime, struct run *run)
{
    const struct settings *settings = run->settings;
    CHECK(agree(program_rank() != 0 || !settings->output ||
                output_check(settings->output, settings->mesh)));
    return make_domain(runtime, run) &&
           solver_create(runtime, &settings->problem, &run->domain, &run->solver) &&
           read_probes(run);
}

static bool write_flux(struct run *run)
{
    const struct settings *settings = run->settings;
    CHECK(gather_mean_flux(&run->solver, &run->mean_flux));
    struct field field = {&run->mesh, settings->box, run->mean_flux};
    return agree(program_rank() != 0 ||
                 output_write(settings->output, field_writer(settings->output), &field));
}

static bool present_results(struct run *run, struct summary *summary)
{
    const struct convergence *convergence = &summary->convergence;
    CHECK(measure_balance(&run->solver, &summary->balance) &&
          find_negative_cells(&run->solver, &summary->negative) && read_probes(run));
    CHECK(!run->settings->output || !convergence->converged || write_flux(run));
    CHECK(agree(program_rank() != 0 || summary_print(summary)));
    return convergence->converged ||
           failure("not converged after %d iterations: the residual is %.3e and --tolerance is %g; "
                   "raise --max-iterations",
                   convergence->iterations, convergence->residual, convergence->tolerance);
}

static bool solve(tdw_runtime *runtime, struct run *run)
{
    const struct settings *settings = run->settings;
    struct summary summary = {.settings = settings,
                              .solver = &run->solver,
                              .convergence = {.tolerance = settings->tolerance,
                                              .most_iterations = settings->most_iterations,
                                              .progress = program_rank() == 0 ? stderr : NULL}};
    double start = MPI_Wtime();
    CHECK(set_up(runtime, run));
    summary.setup_seconds = MPI_Wtime() - start;
    CHECK((settings->gmres ? iterate_gmres : iterate_sources)(&run->solver, &summary.convergence));
    summary.solve_seconds = MPI_Wtime() - start - summary.setup_seconds;
    return present_results(run, &summary);
}

static bool solve_and_clean_up(tdw_runtime *runtime, void *settings)
{
    struct run run = {.settings = settings};
    bool fine = solve(runtime, &run);
    solver_destroy(&run.solver);
    domain_free(&run.domain);
    mesh_free(&run.mesh);
    free(run.mean_flux);
    return fine;
}

int main(int argc, char **argv)
{
    struct settings settings;
    bool usable = settings_parse(argc, argv, &settings);
    int status = program_run(PROGRAM_NAME, usable, settings.threads, solve_and_clean_up, &settings);
    settings_free(&settings);
    return status;
}
