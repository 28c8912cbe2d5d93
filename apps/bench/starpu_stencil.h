// The stencil of D3 on StarPU-MPI. Only with HAVE_STARPU.
#ifndef BENCH_STARPU_STENCIL_H
#define BENCH_STARPU_STENCIL_H

#include "bodies.h"

#include <string>

namespace bench {

/// StarPU runs for as long as this exists, and is paused outside run(). All of it is collective.
class StarpuStencil {
public:
    StarpuStencil(int rank, int ranks);
    StarpuStencil(const StarpuStencil &) = delete;
    StarpuStencil &operator=(const StarpuStencil &) = delete;
    ~StarpuStencil();

    /// Compute what @p body would on this rank's column, and store it in the body's values.
    void run(BusyBody &body, int32_t steps) const;

private:
    int rank_, ranks_;
};

std::string starpu_version();

} // namespace bench

#endif
