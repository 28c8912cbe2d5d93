/* tideway-sweep: the steps of a run. */
#include "common/program.h"
#include "sweep/boundary.h"
#include "sweep/gmsh.h"
#include "sweep/results.h"
#include "sweep/summary.h"

#include <stdlib.h>

struct run {
    struct settings *settings;
    struct mesh mesh; /* On rank 0, like the flux. */
    double *flux;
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

static bool read_probes(const struct run *run)
{
    struct probe *probes = run->settings->probes.items;
    for (int64_t k = 0; k < run->settings->probes.count; k++)
        CHECK(probe_field(&(struct field){&run->mesh, run->flux}, &probes[k]));
    return true;
}

/* This also finds what would otherwise fail only after the solve. */
static bool load_mesh(struct run *run)
{
    const struct settings *settings = run->settings;
    CHECK(!settings->output || output_check(settings->output, settings->mesh));
    CHECK(settings->mesh ? read_mesh(settings->mesh, &run->mesh)
                         : mesh_make_box(&run->mesh, settings->box));
    for (int plane = 0; plane < PLANES; plane++)
        if (settings->problem.reflecting >> plane & 1)
            CHECK(boundary_reflect(&run->mesh, plane, settings->reflect_tolerance));
    return read_probes(run);
}

static bool present_results(const struct run *run, struct summary *summary)
{
    const struct settings *settings = run->settings;
    const struct convergence *convergence = &summary->convergence;
    struct field field = {&run->mesh, run->flux};
    summary->negative = find_negative_cells(&field);
    CHECK(read_probes(run));
    if (settings->output && convergence->converged)
        CHECK(output_write(settings->output, field_writer(settings->output), &field));
    CHECK(summary_print(summary));
    return convergence->converged ||
           failure("not converged after %d iterations: the residual is %.3e and --tolerance is %g; "
                   "raise --max-iterations",
                   convergence->iterations, convergence->residual, settings->tolerance);
}

static bool solve(tdw_runtime *runtime, struct run *run)
{
    const struct settings *settings = run->settings;
    const struct problem *problem = &settings->problem;
    struct summary summary = {.settings = settings, .solver = &run->solver};
    bool first = program_rank() == 0;
    double start = MPI_Wtime();
    CHECK(agree(!first || load_mesh(run)));
    CHECK(domain_create(&run->mesh, problem->materials, problem->material_count, &run->domain));
    CHECK(solver_create(runtime, problem, &run->domain, &run->solver));
    summary.setup_seconds = MPI_Wtime() - start;
    CHECK(iterate(&run->solver, settings->tolerance, settings->most_iterations,
                  first ? stderr : NULL, &summary.convergence));
    CHECK(measure_balance(&run->solver, &summary.balance));
    CHECK(gather_flux(&run->solver, &run->flux));
    return agree(!first || present_results(run, &summary));
}

static bool solve_and_clean_up(tdw_runtime *runtime, void *settings)
{
    struct run run = {.settings = settings};
    bool fine = solve(runtime, &run);
    solver_destroy(&run.solver);
    domain_free(&run.domain);
    mesh_free(&run.mesh);
    free(run.flux);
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
