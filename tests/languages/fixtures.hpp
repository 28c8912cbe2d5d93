// What the C++ tests share: a runtime, a chain of nodes through all ranks, and catching.
#ifndef TESTS_LANGUAGES_FIXTURES_HPP
#define TESTS_LANGUAGES_FIXTURES_HPP

#include <cstring>
#include <tideway.hpp>

extern "C" {
#include "support/support.h"
}

constexpr int length = 1000; // nodes or elements on each rank

inline tideway::Runtime threaded_runtime()
{
    tdw_runtime_options options{};
    options.threads = threads_allowed(2);
    return tideway::Runtime(MPI_COMM_WORLD, options);
}

inline int64_t first_id()
{
    return int64_t(world_rank()) * length;
}

inline int64_t all_nodes()
{
    return int64_t(world_size()) * length;
}

// One chain through all ranks, from arrays of int.
inline tideway::Graph chain(const tideway::Runtime &runtime, tdw_graph_spec spec = {})
{
    std::vector<int> row_start{spec.base}, after;
    for (int id = int(first_id()); id < first_id() + length; id++) {
        if (id > 0)
            after.push_back(id - 1 + spec.base);
        row_start.push_back(int(after.size()) + spec.base);
    }
    return {runtime, row_start, after, spec};
}

inline void barrier()
{
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    wait_for(&request);
}

struct Mine {
    int code;
};

// The status of the Error that `work` throws, the code of a Mine, or TDW_OK.
template <class Work> int thrown_by(const Work &work, const char *text = "")
{
    try {
        work();
    } catch (const Mine &mine) {
        return mine.code;
    } catch (const tideway::Error &error) {
        return std::strstr(error.what(), text) ? int(error.status()) : -1;
    }
    return TDW_OK;
}

#endif
