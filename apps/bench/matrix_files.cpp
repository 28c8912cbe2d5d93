// Reading a matrix's pattern with the reader of tideway-trisolve.
#include "matrix_files.h"

extern "C" {
#include "trisolve/triangle.h"
}

namespace bench {
namespace {

Dag read_pattern(const std::string &path)
{
    scanner file{};
    triangle lower{};
    triangle_options options{};
    options.unit_diagonal = true;
    const bool read = scanner_open(&file, path.c_str()) && triangle_read(&file, options, &lower);
    Dag dag;
    if (read) {
        dag.row_start.assign(lower.row_start, lower.row_start + lower.rows + 1);
        dag.after.assign(lower.column, lower.column + lower.row_start[lower.rows]);
    }
    scanner_close(&file);
    triangle_free(&lower);
    if (!on_all_ranks(read))
        throw SharedError(read ? path + " cannot be read on every rank" : failure_message());
    if (dag.nodes() == 0)
        throw SharedError(path + " has no rows, so there is nothing to time");
    return dag;
}

} // namespace

void for_each_matrix(const Harness &harness,
                     const std::function<void(const std::string &, const Dag &)> &measure)
{
    for (const std::string &path : harness.options.matrices) {
        const std::string name = path.substr(path.rfind('/') + 1);
        if (harness.wants_case(name))
            measure(name, read_pattern(path));
    }
}

} // namespace bench
