// The libraries that P1 compares with. Each analyses its triangle first, untimed.
#ifndef BENCH_SPARSE_PEERS_H
#define BENCH_SPARSE_PEERS_H

#include "comparison.h"
#include "sparse_matrices.h"

namespace bench {

struct TriangularSystem {
    Matrix lower; ///< Each row ends with its diagonal.
    Array<double> b, x;
};

void add_mkl_solves(Comparison &comparison, TriangularSystem &system);  ///< Only with HAVE_MKL.
void add_petsc_solve(Comparison &comparison, TriangularSystem &system); ///< Only with HAVE_PETSC.

} // namespace bench

#endif
