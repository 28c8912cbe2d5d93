/* The PETSc plug-in, linked into a program, beside PETSc's own serial preconditioners. */
#include "petsc/problems.h"
#include "support/support.h"

#include <dirent.h>
#include <petsc/private/petscimpl.h>
#include <petscksp.h>
#include <tideway_petsc.h>

#define assert_petsc(call) assert_int_equal((call), 0)

static Mat matrix;
static Vec b, x, y;

static void make_vectors(void)
{
    assert_petsc(MatCreateVecs(matrix, &x, &b));
    assert_petsc(VecDuplicate(x, &y));
    assert_petsc(VecSetRandom(b, NULL));
}

static int make_problem(void **state)
{
    (void)state;
    assert_petsc(PetscOptionsClear(NULL));
    assert_petsc(PetscOptionsInsertString(NULL, "-pc_type tideway -serial_pc_type redundant"));
    assert_petsc(grid_matrix("convection", 10, PETSC_FALSE, &matrix));
    make_vectors();
    return 0;
}

static int free_problem(void **state)
{
    (void)state;
    return MatDestroy(&matrix) || VecDestroy(&b) || VecDestroy(&x) || VecDestroy(&y);
}

static PC new_pc(const char *prefix, Mat entries, const char *options)
{
    PC pc = NULL;
    assert_petsc(PetscOptionsInsertString(NULL, options));
    assert_petsc(PCCreate(PETSC_COMM_WORLD, &pc));
    assert_petsc(PCSetOptionsPrefix(pc, prefix));
    assert_petsc(PCSetOperators(pc, entries, entries));
    assert_petsc(PCSetFromOptions(pc));
    return pc;
}

/* It overwrites `expected`. */
static void assert_same(Vec got, Vec expected)
{
    PetscReal size = 0, error = 0;
    assert_petsc(VecNorm(expected, NORM_2, &size));
    assert_petsc(VecAXPY(expected, -1, got));
    assert_petsc(VecNorm(expected, NORM_2, &error));
    assert_true(size > 0 && error < PETSC_SMALL * size);
}

static void assert_is_serial(PC pc, const char *options)
{
    PC serial = new_pc("serial_", matrix, options);
    assert_petsc(PCApply(pc, b, x));
    assert_petsc(PCApply(serial, b, y));
    assert_same(x, y);
    if (!strstr(options, "sor")) { /* PETSc's own has no transpose */
        assert_petsc(PCApplyTranspose(pc, b, x));
        assert_petsc(PCApplyTranspose(serial, b, y));
        assert_same(x, y);
    }
    assert_petsc(PCDestroy(&serial));
}

static void set_entry(PetscInt row, PetscInt column, PetscScalar value)
{
    assert_petsc(MatSetOption(matrix, MAT_NEW_NONZERO_LOCATION_ERR, PETSC_FALSE));
    assert_petsc(MatSetOption(matrix, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
    if (world_rank() == 0)
        assert_petsc(MatSetValue(matrix, row, column, value, INSERT_VALUES));
    assert_petsc(MatAssemblyBegin(matrix, MAT_FINAL_ASSEMBLY));
    assert_petsc(MatAssemblyEnd(matrix, MAT_FINAL_ASSEMBLY));
}

static void it_follows_changed_values_patterns_and_options(void **state)
{
    const char *ilu = "-serial_redundant_pc_type ilu";
    PC pc = new_pc(NULL, matrix, "-pc_tideway_ordering natural");
    (void)state;
    assert_is_serial(pc, ilu);
    assert_petsc(MatShift(matrix, 3));
    assert_is_serial(pc, ilu);
    set_entry(999, 1, -4);
    assert_is_serial(pc, ilu);
    assert_petsc(PetscOptionsInsertString(NULL, "-pc_tideway_type ssor -pc_tideway_omega 1.25"));
    assert_petsc(PCSetFromOptions(pc));
    assert_is_serial(pc, "-serial_redundant_pc_type sor -serial_redundant_pc_sor_omega 1.25");
    assert_petsc(PCDestroy(&pc));
}

/* Two of these have an ILU(0) with which solves fail, so iterations cannot show this. */
static void natural_order_is_serial_ilu_on_the_public_matrices(void **state)
{
    const char *names[] = {"494_bus", "bcsstk13", "cryg2500", "olm1000"};
    const char *folder = getenv("TIDEWAY_TEST_DATA");
    if (!folder)
        skip();
    for (size_t k = 0; k < sizeof names / sizeof *names; k++) {
        char path[PETSC_MAX_PATH_LEN];
        assert_petsc(PetscSNPrintf(path, sizeof path, "%s/matrices/%s.mtx", folder, names[k]));
        assert_petsc(free_problem(state));
        assert_petsc(file_matrix(path, &matrix));
        make_vectors();
        PC pc = new_pc(NULL, matrix, "-pc_tideway_ordering natural");
        assert_is_serial(pc, "-serial_redundant_pc_type ilu");
        assert_petsc(PCDestroy(&pc));
    }
}

/* A MatFDColoring points to a matrix's values, and would write to freed memory if they moved. */
static void other_formats_are_read_and_left_as_they_are(void **state)
{
    const MatType types[] = {MATBAIJ, MATSBAIJ, MATSELL, MATIS, MATNEST};
    (void)state;
    assert_petsc(MatDestroy(&matrix));
    assert_petsc(grid_matrix("laplacian", 10, PETSC_FALSE, &matrix));
    for (size_t k = 0; k < sizeof types / sizeof *types; k++) {
        Mat other = NULL;
        PetscObjectState before = 0, after = 0;
        if (strcmp(types[k], MATSELL) == 0 && world_size() > 1)
            continue; /* It gives no rows, and PETSc cannot convert a copy of it. */
        assert_petsc(strcmp(types[k], MATNEST) != 0
                         ? MatConvert(matrix, types[k], MAT_INITIAL_MATRIX, &other)
                         : MatCreateNest(PETSC_COMM_WORLD, 1, NULL, 1, NULL, &matrix, &other));
        assert_petsc(PetscObjectStateGet((PetscObject)other, &before));
        PC pc = new_pc(NULL, other, "-pc_tideway_ordering natural");
        assert_is_serial(pc, "-serial_redundant_pc_type ilu");
        assert_petsc(PetscObjectStateGet((PetscObject)other, &after));
        assert_true(before == after);
        assert_petsc(MatScale(other, 2));
        if (strcmp(types[k], MATNEST) != 0)
            assert_petsc(MatScale(matrix, 2));
        assert_is_serial(pc, "-serial_redundant_pc_type ilu");
        assert_petsc(MatDestroy(&other));
        assert_petsc(PCDestroy(&pc));
    }
}

static void a_shell_is_refused(void **state)
{
    Mat other = NULL;
    PetscInt rows = 0;
    PC pc = new_pc(NULL, matrix, "");
    (void)state;
    assert_petsc(VecGetLocalSize(b, &rows));
    assert_petsc(MatCreateShell(PETSC_COMM_WORLD, rows, rows, 1000, 1000, NULL, &other));
    assert_petsc(PCSetOperators(pc, other, other));
    assert_petsc(PetscPushErrorHandler(PetscReturnErrorHandler, NULL));
    assert_int_equal(PCSetUp(pc), PETSC_ERR_SUP);
    assert_petsc(PetscPopErrorHandler());
    assert_petsc(MatDestroy(&other));
    assert_petsc(PCDestroy(&pc));
}

static void it_is_symmetric_if_the_matrix_is(void **state)
{
    Mat symmetric = NULL;
    (void)state;
    assert_petsc(grid_matrix("27-point", 10, PETSC_FALSE, &symmetric));
    for (int k = 0; k < 2; k++) {
        PC pc =
            new_pc(NULL, symmetric, k ? "-pc_tideway_type ssor" : "-pc_tideway_ordering interface");
        assert_petsc(PCApply(pc, b, x));
        assert_petsc(PCApplyTranspose(pc, b, y));
        assert_same(x, y);
        assert_petsc(PCDestroy(&pc));
    }
    assert_petsc(MatDestroy(&symmetric));
}

static void columns_of_a_dense_matrix_are_solved_together(void **state)
{
    Mat from = NULL, to = NULL;
    PetscInt rows = 0;
    PC pc = new_pc(NULL, matrix, "");
    (void)state;
    assert_petsc(VecGetLocalSize(b, &rows));
    assert_petsc(MatCreateDense(PETSC_COMM_WORLD, rows, PETSC_DECIDE, 1000, 3, NULL, &from));
    assert_petsc(MatSetRandom(from, NULL));
    assert_petsc(MatDuplicate(from, MAT_DO_NOT_COPY_VALUES, &to));
    assert_petsc(PCMatApply(pc, from, to));
    for (PetscInt column = 0; column < 3; column++) {
        assert_petsc(MatGetColumnVector(from, b, column));
        assert_petsc(MatGetColumnVector(to, x, column));
        assert_petsc(PCApply(pc, b, y));
        assert_same(x, y);
    }
    assert_petsc(MatDestroy(&from));
    assert_petsc(MatDestroy(&to));
    assert_petsc(PCDestroy(&pc));
}

/* A KSP that has failed spoils its next solve, with any preconditioner, so each gets a new one. */
static KSPConvergedReason solve(PC pc)
{
    KSP ksp = NULL;
    KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
    assert_petsc(KSPCreate(PETSC_COMM_WORLD, &ksp));
    assert_petsc(KSPSetPC(ksp, pc));
    assert_petsc(KSPSolve(ksp, b, x));
    assert_petsc(KSPGetConvergedReason(ksp, &reason));
    assert_petsc(KSPDestroy(&ksp));
    return reason;
}

static void a_zero_pivot_is_a_reason_until_the_matrix_is_mended(void **state)
{
    PC pc = new_pc(NULL, matrix, "-pc_tideway_ordering natural");
    PCFailedReason why = PC_NOERROR;
    (void)state;
    for (int time = 0; time < 2; time++) {
        set_entry(0, 0, 0);
        assert_int_equal(solve(pc), KSP_DIVERGED_PC_FAILED);
        assert_petsc(PCGetFailedReason(pc, &why));
        assert_int_equal(why, PC_FACTOR_NUMERIC_ZEROPIVOT);
        set_entry(0, 0, 30);
        assert_int_equal(solve(pc), KSP_CONVERGED_RTOL);
    }
    set_entry(0, 0, 0);
    assert_petsc(PCSetErrorIfFailure(pc, PETSC_TRUE));
    assert_petsc(PetscPushErrorHandler(PetscReturnErrorHandler, NULL));
    assert_int_equal(PCSetUp(pc), PETSC_ERR_MAT_LU_ZRPVT);
    assert_petsc(PetscPopErrorHandler());
    assert_petsc(PCDestroy(&pc));
}

static int count_threads(void)
{
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    while (tasks && readdir(tasks))
        count++;
    assert_true(tasks && closedir(tasks) == 0);
    return count;
}

/* The second field's blocks are on communicators of their own. */
static void instances_in_a_field_split_share_one_set_of_workers(void **state)
{
    PetscInt first = 0, end = 0;
    PC first_of_all = new_pc(NULL, matrix, "");
    (void)state;
    assert_petsc(PCSetUp(first_of_all));
    const int threads = count_threads();
    PC split =
        new_pc(NULL, matrix,
               "-pc_type fieldsplit -fieldsplit_0_pc_type tideway -fieldsplit_1_pc_type bjacobi "
               "-fieldsplit_1_pc_bjacobi_local_blocks 3 -fieldsplit_1_sub_pc_type tideway");
    assert_petsc(MatGetOwnershipRange(matrix, &first, &end));
    for (PetscInt field = 0; field < 2; field++) {
        IS rows = NULL;
        assert_petsc(ISCreateStride(PETSC_COMM_WORLD, (end - first + 1 - field) / 2, first + field,
                                    2, &rows));
        assert_petsc(PCFieldSplitSetIS(split, NULL, rows));
        assert_petsc(ISDestroy(&rows));
    }
    assert_int_equal(solve(split), KSP_CONVERGED_RTOL);
    assert_int_equal(count_threads(), threads);
    assert_petsc(PCDestroy(&split));
    assert_petsc(PCDestroy(&first_of_all));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, make_problem, free_problem)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(it_follows_changed_values_patterns_and_options),
        TEST(natural_order_is_serial_ilu_on_the_public_matrices),
        TEST(other_formats_are_read_and_left_as_they_are),
        TEST(a_shell_is_refused),
        TEST(it_is_symmetric_if_the_matrix_is),
        TEST(columns_of_a_dense_matrix_are_solved_together),
        TEST(a_zero_pivot_is_a_reason_until_the_matrix_is_mended),
        TEST(instances_in_a_field_split_share_one_set_of_workers),
    };
    setenv("TIDEWAY_THREADS", "2", 1);
    setenv("OMPI_MCA_mpi_yield_when_idle", "1", 1);
    start_mpi();
    assert_petsc(PetscInitializeNoArguments());
    assert_petsc(tdw_petsc_register());
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    assert_petsc(PetscFinalize());
    return stop_mpi(failures);
}
