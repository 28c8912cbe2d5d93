// MKL's inspector-executor triangular solve, on one thread and on all.
#include "sparse_peers.h"

#include <mkl.h>

// MKL keeps its best kernels for Intel's processors, unless the program gives this answer for it.
extern "C" int mkl_serv_intel_cpu_true()
{
    return 1;
}

namespace bench {
namespace {

void require_mkl(sparse_status_t status)
{
    if (status != SPARSE_STATUS_SUCCESS)
        throw std::runtime_error("MKL returned the status " + std::to_string(status));
}

void add_solve(Comparison &comparison, TriangularSystem &system, const std::string &name,
               const Team &team, int threads)
{
    if (!comparison.wants(name))
        return;
    const matrix_descr shape = {SPARSE_MATRIX_TYPE_TRIANGULAR, SPARSE_FILL_MODE_LOWER,
                                SPARSE_DIAG_NON_UNIT};
    Matrix &lower = system.lower;
    int32_t *start = lower.pattern.row_start.data();
    sparse_matrix_t created = nullptr;
    const Turn turn(&team);
    mkl_set_dynamic(0);
    mkl_set_num_threads_local(threads);
    require_mkl(mkl_sparse_d_create_csr(&created, SPARSE_INDEX_BASE_ZERO, lower.rows(),
                                        lower.rows(), start, start + 1, lower.pattern.after.data(),
                                        lower.values.data()));
    const std::shared_ptr<sparse_matrix> matrix(created, mkl_sparse_destroy);
    require_mkl(mkl_sparse_set_sv_hint(created, SPARSE_OPERATION_NON_TRANSPOSE, shape, 1000000));
    require_mkl(mkl_sparse_set_memory_hint(created, SPARSE_MEMORY_AGGRESSIVE));
    require_mkl(mkl_sparse_optimize(created));
    comparison.peer(name, team, [=, &system] {
        mkl_set_num_threads_local(threads);
        require_mkl(mkl_sparse_d_trsv(SPARSE_OPERATION_NON_TRANSPOSE, 1, matrix.get(), shape,
                                      system.b.data(), system.x.data()));
    });
}

} // namespace

void add_mkl_solves(Comparison &comparison, TriangularSystem &system)
{
    add_solve(comparison, system, "mkl/serial", caller_team, 1);
    add_solve(comparison, system, "mkl/threads", native_openmp::team, team_size());
}

} // namespace bench
