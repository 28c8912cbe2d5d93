/* Regions are opened through GNU's entry point, which LLVM's and Intel's runtimes export too. */
#include "pool/openmp.h"

#include "base/common.h"

#include <dlfcn.h>
#include <string.h>

static bool find(const char *name, void *function)
{
    void *symbol = dlsym(RTLD_DEFAULT, name);
    memcpy(function, &symbol, sizeof symbol);
    return symbol != NULL;
}

static void do_nothing(void *argument)
{
    (void)argument;
}

tdw_status tdw_openmp_open(tdw_openmp *openmp, int32_t threads)
{
    if (!find("GOMP_parallel", &openmp->parallel) ||
        !find("omp_get_thread_num", &openmp->thread_number) ||
        !find("omp_get_max_threads", &openmp->most_threads))
        return tdw_fail(TDW_ERROR_UNSUPPORTED,
                        "the workers are to be OpenMP's threads, but the program has loaded no "
                        "OpenMP runtime. Compile and link it with -fopenmp");
    openmp->parallel(do_nothing, NULL, (unsigned)threads, 0);
    return TDW_OK;
}
