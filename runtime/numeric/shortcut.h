/* The commonest call, without a job: a built-in operation on one tile of contiguous numbers.
 *
 * Setting a job up takes longer than summing a thousand doubles. The shortcut gives the job's bits,
 * and reports no error: it leaves whatever is unusual to the job. */
#ifndef TDW_NUMERIC_SHORTCUT_H
#define TDW_NUMERIC_SHORTCUT_H

#include "numeric/job.h"

#define TDW_SHORTCUT static inline __attribute__((always_inline))

/* Call a shortcut whose first parameter is the monoid's type, compiled for each real type. */
#define TDW_TRY_SHORTCUT(shortcut, monoid, ...)                                                    \
    (!(monoid)                           ? false                                                   \
     : (monoid)->type == TDW_TYPE_DOUBLE ? shortcut(TDW_TYPE_DOUBLE, monoid, __VA_ARGS__)          \
     : (monoid)->type == TDW_TYPE_FLOAT  ? shortcut(TDW_TYPE_FLOAT, monoid, __VA_ARGS__)           \
     : (monoid)->type == TDW_TYPE_INT64  ? shortcut(TDW_TYPE_INT64, monoid, __VA_ARGS__)           \
     : (monoid)->type == TDW_TYPE_INT32  ? shortcut(TDW_TYPE_INT32, monoid, __VA_ARGS__)           \
     : (monoid)->type == TDW_TYPE_UINT64 ? shortcut(TDW_TYPE_UINT64, monoid, __VA_ARGS__)          \
     : (monoid)->type == TDW_TYPE_UINT32 ? shortcut(TDW_TYPE_UINT32, monoid, __VA_ARGS__)          \
                                         : false)

/* One word at a time: a wider load would stall on the stores that just wrote them. */
TDW_SHORTCUT bool tdw_all_zero(const int64_t reserved[static 2])
{
    return !reserved[0] && !reserved[1];
}

/* The kernels of a monoid that is a built-in operation on one number, or NULL. */
TDW_SHORTCUT const tdw_kernels *tdw_shortcut_monoid(tdw_type type, const tdw_monoid *monoid)
{
    const tdw_kernel_set *set = atomic_load_explicit(&tdw_chosen_kernels, memory_order_relaxed);
    if (!set || (unsigned)monoid->operation >= TDW_OPERATIONS || monoid->fold || monoid->identity ||
        monoid->blocks || monoid->length || monoid->parts || !tdw_all_zero(monoid->reserved))
        return NULL;
    return set->kernels[monoid->operation][type];
}

/* The kernels for the call, or NULL if it is unusual. */
TDW_SHORTCUT const tdw_kernels *tdw_shortcut_kernels(tdw_type type, const tdw_monoid *monoid,
                                                     tdw_runtime *runtime, tdw_scope scope,
                                                     const tdw_input *input)
{
    if (!input || (unsigned)scope > TDW_SCOPE_SERIAL)
        return NULL;
    if (!input->x || (uint64_t)input->count - 1 >= TDW_TILE_BYTES / tdw_types[type].size ||
        (input->type != type && input->type != TDW_TYPE_DEFAULT) || input->x_stride ||
        input->y_stride || input->conjugate || input->transform || input->source || input->parts ||
        input->segments || !tdw_all_zero(input->reserved))
        return NULL;
    bool may_call = runtime ? tdw_pool_current(runtime->pool) != NULL : scope == TDW_SCOPE_SERIAL;
    return may_call ? tdw_shortcut_monoid(type, monoid) : NULL;
}

/* result = initial op total. */
TDW_SHORTCUT void tdw_shortcut_deliver(tdw_type type, const tdw_monoid *monoid,
                                       const tdw_kernels *kernels, const void *initial,
                                       tdw_number *total, void *result)
{
    if (initial) {
        tdw_number joined;
        memcpy(&joined, initial, tdw_types[type].size);
        kernels->fold(NULL, &joined, total, 1);
        memcpy(total, &joined, tdw_types[type].size);
    }
    tdw_canonicalise(monoid->operation, type, total->bytes);
    memcpy(result, total, tdw_types[type].size);
}

/* Each says whether it did the call. */
TDW_SHORTCUT bool tdw_shortcut_reduce(tdw_type type, const tdw_monoid *monoid, tdw_runtime *runtime,
                                      tdw_scope scope, const tdw_input *input, const void *initial,
                                      void *result)
{
    const tdw_kernels *kernels = tdw_shortcut_kernels(type, monoid, runtime, scope, input);
    if (!kernels || !result || (input->y && !kernels->dot))
        return false;
    tdw_number total;
    memcpy(&total, kernels->identity, tdw_types[type].size);
    if (input->y)
        kernels->dot(&total, input->x, input->y, input->count, false);
    else
        kernels->reduce(&total, input->x, input->count, false);
    tdw_shortcut_deliver(type, monoid, kernels, initial, &total, result);
    return true;
}

/* The same for a few numbers that each have an input of their own. All must be taken before any is
 * written. */
static inline bool tdw_shortcut_reduce_parts(tdw_runtime *runtime, tdw_scope scope,
                                             const tdw_input *input, const tdw_monoid *monoid,
                                             const void *initial, void *result)
{
    if (!monoid || !result || initial || input->x || input->y || input->transform ||
        input->source || input->segments || !tdw_all_zero(input->reserved) ||
        (uint64_t)monoid->length - 1 >= TDW_MAX_PARTS)
        return false;
    const tdw_monoid *parts = monoid->parts;
    tdw_monoid element = *monoid;
    element.length = 0;
    if (parts && (element.operation || element.type || element.fold || element.identity ||
                  element.blocks || !tdw_all_zero(element.reserved)))
        return false;
    tdw_number totals[TDW_MAX_PARTS];
    for (int64_t k = 0; k < monoid->length; k++) {
        const tdw_monoid *part = parts ? &parts[k] : &element;
        if (input->parts[k].count != input->count ||
            !TDW_TRY_SHORTCUT(tdw_shortcut_reduce, part, runtime, scope, &input->parts[k], NULL,
                              &totals[k]))
            return false;
    }
    for (size_t k = 0, at = 0; k < (size_t)monoid->length; k++) {
        const size_t size = tdw_types[parts ? parts[k].type : element.type].size;
        at = (at + size - 1) & -size;
        tdw_copy((char *)result + at, &totals[k], size);
        at += size;
    }
    return true;
}

TDW_SHORTCUT bool tdw_shortcut_scan(tdw_type type, const tdw_monoid *monoid, bool exclusive,
                                    tdw_runtime *runtime, tdw_scope scope, const tdw_input *input,
                                    const void *initial, const tdw_output *output, void *total)
{
    const tdw_kernels *kernels = tdw_shortcut_kernels(type, monoid, runtime, scope, input);
    if (!kernels || input->y || !output || !output->data || output->count < input->count ||
        output->stride || !tdw_all_zero(output->reserved))
        return false;
    const size_t size = tdw_types[type].size, bytes = (size_t)input->count * size;
    const uintptr_t apart = (uintptr_t)output->data - (uintptr_t)input->x;
    if (apart != 0 && (apart < bytes || -apart < bytes))
        return false;

    tdw_number base, running;
    memcpy(&base, initial ? initial : kernels->identity, size);
    memcpy(&running, kernels->identity, size);
    kernels->scan(&(tdw_scan_tile){.values = input->x,
                                   .prefixes = output->data,
                                   .count = input->count,
                                   .base = &base,
                                   .running = &running,
                                   .exclusive = exclusive});
    if (tdw_prefixes_may_be_uncanonical(monoid->operation, type, base.bytes, running.bytes))
        tdw_canonicalise_array(atomic_load_explicit(&tdw_chosen_kernels, memory_order_relaxed),
                               monoid->operation, type, output->data, output->data, input->count);
    if (total)
        tdw_shortcut_deliver(type, monoid, kernels, &base, &running, total);
    return true;
}

#endif
