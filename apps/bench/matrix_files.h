// The user's Matrix Market files as cases.
#ifndef BENCH_MATRIX_FILES_H
#define BENCH_MATRIX_FILES_H

#include "dag.h"
#include "harness.h"

#include <functional>

namespace bench {

/// Call @p measure with the name and the lower triangle's pattern of each file that is wanted.
/// Only the pattern is used, so that a matrix which is singular or overflows can be timed too.
void for_each_matrix(const Harness &harness,
                     const std::function<void(const std::string &, const Dag &)> &measure);

} // namespace bench

#endif
