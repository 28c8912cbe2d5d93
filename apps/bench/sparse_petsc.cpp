// PETSc's MatSolve as a peer of P1, and P2 and P3: whole Krylov solves, with their set-up.
#include "shapes.h"
#include "sparse_peers.h"

#include <petscksp.h>
#include <tideway_petsc.h>

namespace bench {
namespace {

constexpr double tolerance = 1e-8;

void require_petsc(PetscErrorCode code)
{
    if (code != 0)
        throw std::runtime_error("PETSc returned the error " + std::to_string(code));
}

// PETSc ends when MPI does: the attributes of MPI_COMM_SELF are the first things to go.
void start_petsc()
{
    PetscBool started = PETSC_FALSE;
    require_petsc(PetscInitialized(&started));
    if (started)
        return;
    require_petsc(PetscInitializeNoArguments());
    require_petsc(tdw_petsc_register());
    int key = 0;
    auto finish = [](MPI_Comm, int, void *, void *) { return int(PetscFinalize()); };
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, finish, &key, nullptr);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
}

template <class Handle> auto owned(Handle handle)
{
    return std::shared_ptr<std::remove_pointer_t<Handle>>(handle, [](Handle old) {
        auto object = PetscObject(old);
        if (!unwinding_alone())
            (void)PetscObjectDestroy(&object);
    });
}

auto petsc_matrix(MPI_Comm comm, const Matrix &matrix, int32_t first, int32_t end)
{
    const Nodes &all = matrix.pattern.row_start;
    std::vector<PetscInt> start,
        columns(matrix.pattern.after.begin() + all[first], matrix.pattern.after.begin() + all[end]);
    for (int32_t row = first; row <= end; row++)
        start.push_back(all[row] - all[first]);
    const double *values = matrix.values.data() + all[first];
    Mat mat = nullptr;
    require_petsc(MatCreate(comm, &mat));
    require_petsc(MatSetSizes(mat, end - first, end - first, matrix.rows(), matrix.rows()));
    require_petsc(MatSetType(mat, MATAIJ));
    require_petsc(MatSeqAIJSetPreallocationCSR(mat, start.data(), columns.data(), values));
    require_petsc(MatMPIAIJSetPreallocationCSR(mat, start.data(), columns.data(), values));
    return owned(mat);
}

auto vector_for(Mat matrix)
{
    Vec vector = nullptr;
    require_petsc(MatCreateVecs(matrix, &vector, nullptr));
    return owned(vector);
}

auto vector_over(Array<double> &values)
{
    Vec vector = nullptr;
    require_petsc(
        VecCreateSeqWithArray(PETSC_COMM_SELF, 1, values.count(), values.data(), &vector));
    return owned(vector);
}

// Every contender stops on the same norm: that of the true residual. Returns the iterations.
PetscInt solve(Mat matrix, bool symmetric, const std::string &type, Vec b, Vec x)
{
    KSP created = nullptr;
    PC pc = nullptr;
    PetscInt iterations = 0;
    require_petsc(KSPCreate(PETSC_COMM_WORLD, &created));
    const auto ksp = owned(created);
    require_petsc(KSPSetOperators(created, matrix, matrix));
    require_petsc(KSPSetType(created, symmetric ? KSPCG : KSPBCGS));
    require_petsc(KSPSetNormType(created, KSP_NORM_UNPRECONDITIONED));
    require_petsc(KSPSetTolerances(created, tolerance, 0, PETSC_DEFAULT, PETSC_DEFAULT));
    require_petsc(KSPGetPC(created, &pc));
    require_petsc(PCSetType(pc, type == "euclid" ? PCHYPRE : type.c_str()));
#ifdef PETSC_HAVE_HYPRE
    if (type == "euclid") {
        require_petsc(PCHYPRESetType(pc, "euclid"));
        require_petsc(PetscOptionsSetValue(nullptr, "-pc_hypre_euclid_level", "0"));
    }
#endif
    require_petsc(PCSetFromOptions(pc));
    require_petsc(KSPSolve(created, b, x));
    require_petsc(KSPGetIterationNumber(created, &iterations));
    return iterations;
}

// Ranks own blocks of consecutive rows, whose ends are @p ends.
void compare(Harness &harness, const std::string &name, const Matrix &matrix, const Nodes &ends,
             const std::string &peer)
{
    const auto a =
        petsc_matrix(PETSC_COMM_WORLD, matrix, ends[harness.rank], ends[harness.rank + 1]);
    const auto b = vector_for(a.get()), x = vector_for(a.get()), residual = vector_for(a.get());
    require_petsc(VecSet(b.get(), 1));
    Comparison comparison(harness, name, matrix.rows());
    comparison.check([&] { require_petsc(VecSet(x.get(), 0)); },
                     [&] {
                         PetscReal norm = 0;
                         require_petsc(MatResidual(a.get(), b.get(), x.get(), residual.get()));
                         require_petsc(VecNorm(residual.get(), NORM_2, &norm));
                         return norm < 2 * tolerance * std::sqrt(matrix.rows());
                     });
    PetscInt ours = 0, theirs = 0;
    comparison.ours([&] { ours = solve(a.get(), matrix.symmetric, PCTIDEWAY, b.get(), x.get()); });
    if (peer == "euclid" && !PetscDefined(HAVE_HYPRE))
        comparison.missing(peer);
    else
        comparison.peer(peer, caller_team,
                        [&] { theirs = solve(a.get(), matrix.symmetric, peer, b.get(), x.get()); });
    Result result = comparison.time();
    result.note = std::to_string(ours) + " iterations against " + std::to_string(theirs);
    harness.report.add(result);
}

void compare_preconditioners(Harness &harness, const std::string &peer)
{
    const std::pair<const char *, MatrixMaker *> grids[] = {{"7-point", seven_point},
                                                            {"27-point", twenty_seven_point},
                                                            {"convection", convection},
                                                            {"anisotropic", anisotropic}};
    start_petsc();
    for (const auto &[name, make] : grids) {
        if (!harness.wants_case(name))
            continue;
        const Matrix matrix = make(harness.size(usual_nodes));
        Nodes ends;
        for (int64_t rank = 0; rank <= harness.ranks; rank++)
            ends.push_back(int32_t(matrix.rows() * rank / harness.ranks));
        compare(harness, name, matrix, ends, peer);
    }
#ifdef HAVE_METIS
    if (harness.wants_case("tetrahedra")) {
        const Matrix matrix = tetrahedra(harness.size(300000));
        Dag parts = grouped_by(metis_parts(matrix, harness.ranks));
        parts.row_start.resize(size_t(harness.ranks) + 1, matrix.rows());
        compare(harness, "tetrahedra", permuted(matrix, parts.after), parts.row_start, peer);
    }
#endif
}

} // namespace

// PETSc has no solve with a given triangle. The ILU(0) of a triangle is exact, so that is its way.
void add_petsc_solve(Comparison &comparison, TriangularSystem &system)
{
    if (!comparison.wants("petsc"))
        return;
    start_petsc();
    const auto matrix = petsc_matrix(PETSC_COMM_SELF, system.lower, 0, system.lower.rows());
    const auto b = vector_over(system.b), x = vector_over(system.x);
    PC pc = nullptr;
    Mat factor = nullptr;
    require_petsc(PCCreate(PETSC_COMM_SELF, &pc));
    require_petsc(PCSetType(pc, PCILU));
    require_petsc(PCSetOperators(pc, matrix.get(), matrix.get()));
    require_petsc(PCSetUp(pc));
    require_petsc(PCFactorGetMatrix(pc, &factor));
    comparison.peer("petsc", caller_team, [b, x, factor, owner = owned(pc)] {
        require_petsc(MatSolve(factor, b.get(), x.get()));
    });
}

void measure_against_block_jacobi(Harness &harness)
{
    compare_preconditioners(harness, PCBJACOBI);
}

void measure_against_euclid(Harness &harness)
{
    compare_preconditioners(harness, "euclid");
}

} // namespace bench
