/* Sizing workers' stacks. glibc's own default is only 2 MiB under `ulimit -s unlimited`. */
#include "pool/stack.h"

#include "base/common.h"

#include <link.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Only the pages that a worker touches take memory. */
enum { USUAL_BYTES = 8 << 20, GENEROUS_BYTES = 256 << 20 };

/* Generous stacks take no more than this part of a limited address space, all together. */
enum { ADDRESS_SPACE_DIVISOR = 8 };

/* The thread's descriptor, glibc's spare thread-local room, and the runtime's own frames. */
enum { OVERHEAD_BYTES = 64 << 10 };

static int64_t soft_limit(unsigned resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur < INT64_MAX ? (int64_t)limit.rlim_cur
                                                                          : INT64_MAX;
}

static int64_t main_thread_bytes(int32_t workers)
{
    int64_t limit = soft_limit(RLIMIT_STACK);
    /* Linux maps no stack that is larger than the memory, so such a limit means none. */
    if (limit < (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE))
        return limit;
    int64_t address_space = TDW_MIN(soft_limit(RLIMIT_AS), soft_limit(RLIMIT_DATA));
    return TDW_MIN(address_space / ADDRESS_SPACE_DIVISOR / workers, GENEROUS_BYTES);
}

/* Zero on the main thread, whose stack has no fixed size. */
static int64_t calling_thread_bytes(void)
{
    pthread_attr_t attributes;
    size_t bytes = 0;
    if (syscall(SYS_gettid) != getpid() && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstacksize(&attributes, &bytes);
        pthread_attr_destroy(&attributes);
    }
    return (int64_t)bytes;
}

int64_t tdw_stack_default_bytes(int32_t workers)
{
    int64_t main_bytes = main_thread_bytes(workers), callers_bytes = calling_thread_bytes();
    return TDW_MAX(TDW_MAX(main_bytes, callers_bytes), USUAL_BYTES);
}

static int add_thread_local_bytes(struct dl_phdr_info *object, size_t size, void *total)
{
    (void)size;
    for (int k = 0; k < object->dlpi_phnum; k++)
        if (object->dlpi_phdr[k].p_type == PT_TLS)
            *(size_t *)total += object->dlpi_phdr[k].p_memsz + object->dlpi_phdr[k].p_align;
    return 0;
}

/* glibc takes a thread's thread-local variables out of its stack, but not the main thread's. */
size_t tdw_stack_allocation(int64_t usable)
{
    size_t total = (size_t)usable + OVERHEAD_BYTES;
    dl_iterate_phdr(add_thread_local_bytes, &total);
    return total;
}
