/* The sweep's kernel against the equations written out in full, and the directions. */
#include "apps/input.h"
#include "sweep/geometry.h"
#include "sweep/kernel.h"

/* Two blocks and three groups left over. Slot 0 is the cell's, and slot 1 + f is across face f: a
 * cell for even faces, and an incoming record for odd ones. */
enum { GROUPS = 2 * GROUP_BLOCK + 3, RECORD = 4 * GROUPS, SLOTS = 5 };

struct example {
    struct kernel_cell cell;
    struct kernel_gradient gradient;
    struct direction direction;
    double volume, total[GROUPS], source[RECORD], psi[SLOTS * RECORD], flux[RECORD];
};

static void fill_randomly(double *values, int count, uint64_t *seed)
{
    for (int k = 0; k < count; k++)
        values[k] = random_signed(seed);
}

static struct example random_example(uint64_t *seed)
{
    struct example example = {.direction.weight = 0.5};
    struct tetrahedron shape;
    for (int vertex = 0; vertex < 4; vertex++)
        fill_randomly(shape.vertex[vertex], 3, seed);
    example.volume = fabs(signed_volume(&shape));
    example.cell.mass = MASS_PER_VOLUME * example.volume;
    for (int face = 0; face < 4; face++) {
        double normal[3];
        face_normal(&shape, face, normal);
        for (int axis = 0; axis < 3; axis++) {
            example.cell.normal[axis][face] = normal[axis];
            example.gradient.value[axis][face] = random_signed(seed);
        }
        example.cell.neighbour[face] = 1 + face;
        example.cell.far_faces |= (uint32_t)random_below(seed, 4) << 8 * face;
    }
    /* Group 0 is a void, and the others go from thin to thick. */
    for (int group = 1; group < GROUPS; group++)
        example.total[group] = pow(10, 6 * random_signed(seed));
    fill_randomly(example.direction.omega, 3, seed);
    fill_randomly(example.source, RECORD, seed);
    fill_randomly(example.psi, SLOTS * RECORD, seed);
    return example;
}

static void run(const struct kernel *kernel, struct example *example, int32_t groups)
{
    size_t record = 4 * (size_t)groups;
    double incoming[2 * RECORD];
    memcpy(incoming, example->psi + 2 * record, record * sizeof(double));
    memcpy(incoming + record, example->psi + 4 * record, record * sizeof(double));
    uint32_t inflow = FROM_CELL | FROM_INCOMING << 1 | FROM_CELL << 2 | FROM_INCOMING << 3;
    struct kernel_data data = {.groups = groups,
                               .cell_count = 1,
                               .cells = &example->cell,
                               .gradients = &example->gradient,
                               .total = example->total,
                               .source = example->source};
    struct kernel_sweep sweep = {example->direction, &inflow, incoming, example->psi,
                                 example->flux};
    kernel->run(&data, &sweep, &(int32_t){0}, 1);
}

static double psi_at(const struct example *example, int slot, int group, int vertex)
{
    return example->psi[(int64_t)slot * RECORD + record_place(GROUPS, group, vertex)];
}

/* Streaming, collision, source and upwind jumps, tested against vertex i's basis function. */
static void check_equation(const struct example *example, int group, int i)
{
    const double *omega = example->direction.omega;
    double sum = example->source[record_place(GROUPS, group, i)], size = 1;
    for (int axis = 0; axis < 3; axis++)
        sum += omega[axis] * example->gradient.value[axis][i];
    sum /= -12;
    for (int j = 0; j < 4; j++) {
        double flow = face_flow(&example->cell, j, omega);
        double collision = example->total[group] * example->volume * (1 + (i == j)) / 20;
        sum += (collision - flow / 12) * psi_at(example, 0, group, j);
        size += fabs(psi_at(example, 0, group, j));
        for (int k = 0; k < 3 && flow < 0 && j != i; k++) {
            int mine = face_vertex(j, k), theirs = face_vertex(far_face(&example->cell, j), k);
            sum -= flow * (1 + (mine == i)) / 12 *
                   (psi_at(example, 0, group, mine) - psi_at(example, 1 + j, group, theirs));
        }
    }
    assert_near(sum, 0, 1e-14 * size);
}

static void each_group_solves_its_own_galerkin_equations(void **state)
{
    (void)state;
    struct kernel kernels[MOST_KERNELS];
    kernels_available(kernels);
    for (uint64_t seed = 0, round = 0; round < 500; round++) {
        struct example example = random_example(&seed);
        run(&kernels[0], &example, GROUPS);
        for (int k = 0; k < RECORD; k++) {
            check_equation(&example, k / 4, k % 4);
            assert_near(example.flux[k], 0.5 * example.psi[k], 0);
        }
    }
}

static struct example one_group_of(const struct example *example, int group)
{
    struct example single = *example;
    single.total[0] = example->total[group];
    for (int vertex = 0; vertex < 4; vertex++) {
        single.source[vertex] = example->source[record_place(GROUPS, group, vertex)];
        for (int slot = 1; slot < SLOTS; slot++)
            single.psi[4 * slot + vertex] = psi_at(example, slot, group, vertex);
    }
    return single;
}

static void bits_depend_on_neither_instruction_set_nor_groups(void **state)
{
    (void)state;
    struct kernel kernels[MOST_KERNELS];
    int count = kernels_available(kernels);
    for (uint64_t seed = 1, round = 0; round < 300; round++) {
        struct example example = random_example(&seed);
        run(&kernels[random_below(&seed, count)], &example, GROUPS);
        for (int group = 0; group < GROUPS; group++) {
            struct example single = one_group_of(&example, group);
            run(&kernels[random_below(&seed, count)], &single, 1);
            for (int vertex = 0; vertex < 4; vertex++)
                assert_near(single.psi[vertex], psi_at(&example, 0, group, vertex), 0);
        }
    }
}

static void directions_integrate_moments_and_mirror_exactly(void **state)
{
    (void)state;
    static const int32_t orders[] = {2, 6, 8, 30, HIGHEST_ORDER};
    for (size_t k = 0; k < 3 * COUNT_OF(orders); k++) {
        struct quadrature quadrature;
        int axis = (int)(k % 3);
        assert_works(quadrature_create(orders[k / 3], (unsigned)k, &quadrature));
        double weights = 0, squares = 0;
        for (int32_t d = 0; d < quadrature.count; d++) {
            const struct direction *direction = &quadrature.directions[d];
            const double *omega = direction->omega;
            weights += direction->weight;
            squares += direction->weight * omega[axis] * omega[axis];
            assert_near(dot(omega, omega), 1, 1e-15);
            assert_near(quadrature.directions[mirror_direction(&quadrature, d, axis)].omega[axis],
                        -omega[axis], 0);
        }
        assert_near(weights, 4 * M_PI, 1e-10);
        assert_near(squares, 4 * M_PI / 3, 1e-10);
        free(quadrature.directions);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_group_solves_its_own_galerkin_equations),
        cmocka_unit_test(bits_depend_on_neither_instruction_set_nor_groups),
        cmocka_unit_test(directions_integrate_moments_and_mirror_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
