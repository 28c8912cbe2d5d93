/* Whole transport problems whose answers are known. test_sweep.sh covers several ranks. */
#include "apps/box_mesh.h"
#include "apps/input.h"
#include "sweep/boundary.h"
#include "sweep/gmres.h"
#include "sweep/results.h"

#define WAVE (M_PI / BOX_WIDTH)

enum { ALL_PLANES = (1 << PLANES) - 1, MOST_SWEEPS = 3000 };

static tdw_runtime *runtime;

/* A thin medium, so that streaming matters as much as collisions. */
static const struct material medium = {"all", 0.04, 0.02, 3};

struct answer {
    struct mesh mesh;
    double *flux;
    struct balance balance;
    int64_t lagged_edges;
    int32_t sweeps, graphs;
    bool by_gmres;
};

/* Turning each layer of the box about z makes cycles. */
static void twist(struct mesh *mesh, double radians)
{
    for (int64_t k = 0; k < mesh->points.count; k++) {
        double *place = mesh_point(mesh, k)->place, angle = radians * place[2] / BOX_WIDTH;
        double x = place[0] - BOX_WIDTH / 2, y = place[1] - BOX_WIDTH / 2;
        place[0] = x * cos(angle) - y * sin(angle);
        place[1] = x * sin(angle) + y * cos(angle);
    }
}

/* Solve on the answer's mesh. A tolerance of 0 stands for as many sweeps as there may be. */
static void solve(struct answer *answer, struct problem problem, double tolerance)
{
    struct domain domain;
    struct solver solver;
    struct convergence convergence = {.tolerance = tolerance, .most_iterations = MOST_SWEEPS};
    for (int plane = 0; plane < PLANES; plane++)
        assert_works(!(problem.reflecting >> plane & 1) ||
                     boundary_reflect(&answer->mesh, plane, MESHERS_TOLERANCE));
    assert_works(domain_create(&answer->mesh, problem.materials, problem.material_count, &domain));
    assert_works(solver_create(runtime, &problem, &domain, &solver));
    assert_works((answer->by_gmres ? iterate_gmres : iterate_sources)(&solver, &convergence));
    assert_true(convergence.converged || tolerance == 0);
    assert_works(measure_balance(&solver, &answer->balance) &&
                 ALLOCATE(answer->flux, 4 * (int64_t)domain.count));
    for (int32_t k = 0; k < 4 * domain.count; k++)
        answer->flux[4 * domain.element_of[k / 4] + k % 4] = vertex_flux(&solver, k / 4, k % 4);
    answer->lagged_edges = solver.sweeper.lagged_edges;
    answer->graphs = solver.sweeper.patterns.count;
    answer->sweeps = convergence.iterations;
    solver_destroy(&solver);
    domain_free(&domain);
}

static struct answer solve_box(int32_t side, double radians, struct problem problem)
{
    struct answer answer = {0};
    problem.materials = &medium;
    problem.material_count = 1;
    assert_works(mesh_make_box(&answer.mesh, side));
    if (radians != 0)
        twist(&answer.mesh, radians);
    solve(&answer, problem, 1e-12);
    return answer;
}

static void free_answer(struct answer *answer)
{
    mesh_free(&answer->mesh);
    free(answer->flux);
}

static void mirrors_all_round_give_the_infinite_medium(void **state)
{
    (void)state;
    struct answer answer =
        solve_box(3, 0, (struct problem){.order = 4, .groups = 9, .reflecting = ALL_PLANES});
    double expected = medium.source / (medium.total - medium.scattering);
    for (int64_t k = 0; k < 4 * answer.mesh.elements.count; k++)
        assert_near(answer.flux[k], expected, 1e-10 * expected);
    assert_near(answer.balance.leakage, 0, 0);
    free_answer(&answer);
}

static void particles_balance_and_one_mirror_per_axis_lags_nothing(void **state)
{
    (void)state;
    static const unsigned planes[] = {0, 025, 052, 046};
    for (size_t k = 0; k < COUNT_OF(planes); k++) {
        struct answer answer =
            solve_box(3, 0, (struct problem){.order = 6, .groups = 1, .reflecting = planes[k]});
        double source = medium.source * pow(BOX_WIDTH, 3);
        assert_near(answer.balance.source, source, 1e-12 * source);
        assert_near(answer.balance.absorption + answer.balance.leakage, source, 1e-10 * source);
        assert_true(answer.balance.leakage > 0.1 * source && answer.lagged_edges == 0);
        free_answer(&answer);
    }
}

static void a_twisted_mesh_lags_edges_and_still_balances(void **state)
{
    (void)state;
    struct answer answer = solve_box(6, 1.5, (struct problem){.order = 8, .groups = 1});
    assert_true(answer.lagged_edges > 0);
    assert_near(answer.balance.imbalance, 0, 1e-10);
    free_answer(&answer);
}

static void a_floor_that_is_flat_only_to_a_meshers_tolerance_reflects_everywhere(void **state)
{
    (void)state;
    static const double scales[] = {1e-4, 0.1, 1e3};
    for (size_t k = 0; k < COUNT_OF(scales); k++) {
        struct answer answer = {0};
        struct material scaled = {"all", 0.04 / scales[k], 0.02 / scales[k], 0.2 / scales[k]};
        assert_works(mesh_make_box(&answer.mesh, 4));
        for (int64_t index = 0; index < answer.mesh.points.count; index++) {
            double *place = mesh_point(&answer.mesh, index)->place;
            double lift = place[2] == 0 && place[0] > BOX_WIDTH / 3 ? 9e-8 : 0;
            for (int axis = 0; axis < 3; axis++)
                place[axis] = place[axis] * scales[k] + (axis == 2) * lift;
        }
        solve(&answer,
              (struct problem){.order = 2,
                               .groups = 1,
                               .reflecting = ALL_PLANES,
                               .materials = &scaled,
                               .material_count = 1},
              1e-10);
        for (int64_t value = 0; value < 4 * answer.mesh.elements.count; value++)
            assert_near(answer.flux[value], 10, 1e-7);
        assert_near(answer.balance.leakage, 0, 0);
        free_answer(&answer);
    }
}

/* A source in one corner of a box that is 40 mean free paths wide. */
static struct answer solve_shield(double tolerance, bool by_gmres)
{
    static const struct material materials[] = {{"2", 0.4, 0.2, 1}, {"1", 0.4, 0.24, 0}};
    struct answer answer = {.by_gmres = by_gmres};
    assert_works(mesh_make_box(&answer.mesh, 6) && mesh_add_membership(&answer.mesh, 2, 2));
    mesh_element(&answer.mesh, 0)->region = 2;
    solve(&answer,
          (struct problem){.order = 2, .groups = 1, .materials = materials, .material_count = 2},
          tolerance);
    return answer;
}

static double largest_in_cell(const double *flux)
{
    return fmax(fmax(fabs(flux[0]), fabs(flux[1])), fmax(fabs(flux[2]), fabs(flux[3])));
}

static void assert_near_in_every_cell(const struct answer *answer, const struct answer *limit,
                                      double share)
{
    for (int64_t k = 0; k < 4 * answer->mesh.elements.count; k++)
        assert_near(answer->flux[k], limit->flux[k],
                    share * largest_in_cell(&limit->flux[k - k % 4]));
}

static void every_cell_of_a_shield_is_as_accurate_as_the_peak(void **state)
{
    (void)state;
    struct answer limit = solve_shield(0, false);
    int64_t values = 4 * limit.mesh.elements.count;
    assert_true(largest_in_cell(&limit.flux[values - 4]) < 1e-10 * largest_in_cell(limit.flux));
    for (int by_gmres = 0; by_gmres < 2; by_gmres++) {
        struct answer answer = solve_shield(1e-8, by_gmres);
        assert_near_in_every_cell(&answer, &limit, 1e-7);
        free_answer(&answer);
    }
    free_answer(&limit);
}

/* With nothing lagged, with opposite mirrors, and with cycles. */
static void gmres_needs_a_fifth_of_the_sweeps_where_nearly_all_scatters(void **state)
{
    (void)state;
    static const struct material scatterer = {"all", 0.3, 0.297, 1};
    for (int kind = 0; kind < 3; kind++) {
        struct answer answers[2] = {{.by_gmres = false}, {.by_gmres = true}};
        for (struct answer *answer = answers; answer < answers + 2; answer++) {
            assert_works(mesh_make_box(&answer->mesh, kind == 2 ? 6 : 4));
            if (kind == 2)
                twist(&answer->mesh, 1.5);
            solve(answer,
                  (struct problem){.order = kind == 2 ? 8 : 4,
                                   .groups = 1 + (kind == 1),
                                   .reflecting = kind == 1 ? 017 : 0,
                                   .materials = &scatterer,
                                   .material_count = 1},
                  1e-7);
            assert_true((answer->lagged_edges > 0) == (kind > 0));
        }
        assert_in_range(5 * answers[1].sweeps, 10, answers[0].sweeps);
        assert_near_in_every_cell(&answers[1], &answers[0], 3e-5);
        free_answer(&answers[0]);
        free_answer(&answers[1]);
    }
}

/* The box's faces lie in the planes x, y, z, x - y, y - z and x - z, which cut the sphere in 24. */
static void directions_with_the_same_edges_share_a_graph(void **state)
{
    (void)state;
    struct answer answer = solve_box(2, 0, (struct problem){.order = 20, .groups = 1});
    assert_int_equal(answer.graphs, 24);
    free_answer(&answer);
}

static struct source pure_current(const double point[3], const struct material *material)
{
    (void)point;
    return (struct source){
        .gradient = {material->total, material->total / 3, -material->total / 7}};
}

/* Away from the boundary the directions cancel, and the scalar flux is their rounding error. */
static void cells_of_rounding_noise_let_the_iteration_end(void **state)
{
    (void)state;
    static const struct material thick = {"all", 3000, 1500, 0};
    for (int by_gmres = 0; by_gmres < 2; by_gmres++) {
        struct answer answer = {.by_gmres = by_gmres};
        assert_works(mesh_make_box(&answer.mesh, 7));
        solve(&answer,
              (struct problem){.order = 4,
                               .groups = 1,
                               .source = pure_current,
                               .materials = &thick,
                               .material_count = 1},
              1e-8);
        int64_t middle = 4 * (answer.mesh.elements.count / 2);
        assert_true(largest_in_cell(&answer.flux[middle]) < 1e-13);
        assert_true(largest_in_cell(answer.flux) > 1e-6);
        free_answer(&answer);
    }
}

static double residual_of(struct cell_history *history, double size, double change)
{
    return cell_residual(history,
                         &(struct cell_step){{size - change, change, -size}, {size, 0, -size}}, 1);
}

static void only_small_changes_that_go_back_and_forth_are_noise(void **state)
{
    (void)state;
    struct cell_history growing = {0}, flickering = {0}, swinging = {0};
    for (int k = 0; k < 100; k++) {
        double sign = k % 2 ? 1 : -1;
        assert_near(residual_of(&growing, 1e-39, k < 50 ? 1e-40 : -1e-40), 0.1, 1e-12);
        assert_near(residual_of(&swinging, 1e-8, sign * 1e-9), 0.1, 1e-12);
        assert_true(residual_of(&flickering, 1e-16, sign * 1e-17) == 0 || k < 20);
    }
    assert_true(residual_of(&(struct cell_history){0}, 0, 0) == 0);
}

/* An angular flux that is smooth, the same in all directions, and zero on the box's boundary. */
static double bump(const double point[3])
{
    return sin(WAVE * point[0]) * sin(WAVE * point[1]) * sin(WAVE * point[2]);
}

static struct source bump_source(const double point[3], const struct material *material)
{
    struct source source = {.isotropic = (material->total - material->scattering) * bump(point)};
    for (int axis = 0; axis < 3; axis++) {
        double shifted[3] = {point[0], point[1], point[2]};
        shifted[axis] += BOX_WIDTH / 2;
        source.gradient[axis] = WAVE * bump(shifted);
    }
    return source;
}

/* The root mean square over all cells' vertices. */
static double bump_error(int32_t side)
{
    struct answer answer =
        solve_box(side, 0, (struct problem){.order = 2, .groups = 1, .source = bump_source});
    int64_t count = 4 * answer.mesh.elements.count;
    double sum = 0;
    for (int64_t k = 0; k < count; k++) {
        struct tetrahedron shape = mesh_shape(&answer.mesh, k / 4);
        sum += pow(answer.flux[k] / (4 * M_PI) - bump(shape.vertex[k % 4]), 2);
    }
    free_answer(&answer);
    return sqrt(sum / (double)count);
}

static void a_manufactured_solution_converges_at_second_order(void **state)
{
    (void)state;
    double coarse = bump_error(6), fine = bump_error(12);
    assert_near(log2(coarse / fine), 2, 0.15);
    assert_true(fine < 0.01);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mirrors_all_round_give_the_infinite_medium),
        cmocka_unit_test(particles_balance_and_one_mirror_per_axis_lags_nothing),
        cmocka_unit_test(a_twisted_mesh_lags_edges_and_still_balances),
        cmocka_unit_test(a_floor_that_is_flat_only_to_a_meshers_tolerance_reflects_everywhere),
        cmocka_unit_test(every_cell_of_a_shield_is_as_accurate_as_the_peak),
        cmocka_unit_test(gmres_needs_a_fifth_of_the_sweeps_where_nearly_all_scatters),
        cmocka_unit_test(directions_with_the_same_edges_share_a_graph),
        cmocka_unit_test(cells_of_rounding_noise_let_the_iteration_end),
        cmocka_unit_test(only_small_changes_that_go_back_and_forth_are_noise),
        cmocka_unit_test(a_manufactured_solution_converges_at_second_order),
    };
    start_mpi();
    runtime = new_runtime(2, TDW_TRANSPORT_DEFAULT);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    tdw_runtime_destroy(&runtime);
    return stop_mpi(failures);
}
