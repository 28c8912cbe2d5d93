/* Whole transport problems whose answers are known. test_sweep.sh covers several ranks. */
#include "apps/input.h"
#include "sweep/iteration.h"

#define WAVE (M_PI / BOX_WIDTH)

enum { ALL_PLANES = (1 << PLANES) - 1 };

static tdw_runtime *runtime;

/* A thin medium, so that streaming matters as much as collisions. */
static const struct material medium = {"all", 0.04, 0.02, 3};

struct answer {
    struct mesh mesh;
    double *flux;
    struct balance balance;
    int64_t lagged_edges;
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

static struct answer solve_box(int32_t side, double radians, struct problem problem)
{
    struct answer answer = {0};
    struct domain domain;
    struct solver solver;
    struct convergence convergence;
    problem.materials = &medium;
    problem.material_count = 1;
    assert_works(mesh_make_box(&answer.mesh, side));
    if (radians != 0)
        twist(&answer.mesh, radians);
    for (int plane = 0; plane < PLANES; plane++)
        assert_works(!(problem.reflecting >> plane & 1) || mesh_reflect(&answer.mesh, plane));
    assert_works(domain_create(&answer.mesh, &medium, 1, &domain));
    assert_works(solver_create(runtime, &problem, &domain, &solver));
    assert_works(iterate(&solver, 1e-12, 200, NULL, &convergence));
    assert_true(convergence.converged);
    assert_works(measure_balance(&solver, &answer.balance) && gather_flux(&solver, &answer.flux));
    answer.lagged_edges = solver.graph_info.global_lagged_edges;
    solver_destroy(&solver);
    domain_free(&domain);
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
        cmocka_unit_test(a_manufactured_solution_converges_at_second_order),
    };
    start_mpi();
    runtime = new_runtime(2, TDW_TRANSPORT_DEFAULT);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    tdw_runtime_destroy(&runtime);
    return stop_mpi(failures);
}
