/* The choice of an instruction set. */
#include "numeric/kernels.h"

#include "base/settings.h"

#include <tideway/numeric.h>

const tdw_kernel_set *_Atomic tdw_chosen_kernels;

enum { BASELINE, AVX2, AVX512 };

static const tdw_kernel_set *widest_up_to(int level)
{
#ifdef __x86_64__
    __builtin_cpu_init();
    if (level >= AVX512 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq"))
        return &tdw_avx512_kernels;
    if (level >= AVX2 && __builtin_cpu_supports("avx2"))
        return &tdw_avx2_kernels;
#endif
    (void)level;
    return &tdw_baseline_kernels;
}

tdw_status tdw_kernels_choose(const tdw_kernel_set **set)
{
    static const char *const names[] = {"baseline", "avx2", "avx512", NULL};
    int level = AVX512;
    *set = &tdw_baseline_kernels;
    TRY(tdw_setting_choice("TIDEWAY_ISA", names, &level));
    *set = widest_up_to(level);
    atomic_store_explicit(&tdw_chosen_kernels, *set, memory_order_relaxed);
    return TDW_OK;
}

const char *tdw_instruction_set(void)
{
    const tdw_kernel_set *set = NULL;
    (void)tdw_kernels_get(&set);
    return set->name;
}
