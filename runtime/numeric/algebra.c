/* Checking a monoid, and converting between its accumulators and results. */
#include "numeric/algebra.h"

#include "numeric/exact.h"

#include <inttypes.h>

enum { WIDEST_DEFAULT_ALIGNMENT = 64 };

static tdw_status refuse_type(tdw_operation operation, tdw_type type)
{
    const char *needs = operation <= TDW_OP_PRODUCT        ? "a type"
                        : operation <= TDW_OP_MAX_LOCATION ? "an integer or real type"
                        : operation <= TDW_OP_BIT_XOR      ? "an integer type"
                                                           : "TDW_TYPE_DOUBLE";
    return tdw_fail(TDW_ERROR_ARGUMENT, "the monoid's operation needs %s, not %s", needs,
                    tdw_types[type].name);
}

static void use_exact_sum(tdw_algebra *algebra)
{
    static const tdw_exact_sum zero;
    algebra->size = sizeof zero;
    algebra->identity = &zero;
    algebra->fold = tdw_exact_fold;
}

static void use_locator(tdw_algebra *algebra, const tdw_locator *locator)
{
    algebra->locator = locator;
    algebra->size = algebra->result_size = sizeof(tdw_located);
    algebra->alignment = alignof(tdw_located);
    algebra->identity = &locator->identity;
    algebra->fold = locator->fold;
    algebra->fold_prefixes = locator->fold_prefixes;
}

static tdw_status init_builtin(tdw_algebra *algebra, tdw_operation operation, tdw_type type)
{
    if ((unsigned)operation >= TDW_OPERATIONS || operation == TDW_OP_CUSTOM)
        return tdw_fail(TDW_ERROR_ARGUMENT, "the monoid's operation, %d, is not a built-in one",
                        (int)operation);
    if ((unsigned)type >= TDW_TYPES)
        return tdw_fail(TDW_ERROR_ARGUMENT, "the monoid's type, %d, is not a tdw_type", (int)type);
    algebra->commutes = true;
    algebra->size = algebra->value_size = algebra->result_size = tdw_types[type].size;
    algebra->alignment = tdw_types[type].real_size ? tdw_types[type].real_size : algebra->size;
    if (operation == TDW_OP_REPRODUCIBLE_SUM) {
        use_exact_sum(algebra);
        return type == TDW_TYPE_DOUBLE ? TDW_OK : refuse_type(operation, type);
    }

    bool locates = operation == TDW_OP_MIN_LOCATION || operation == TDW_OP_MAX_LOCATION;
    bool greatest = operation == TDW_OP_MAX_LOCATION;
    tdw_operation on_values = !locates ? operation : greatest ? TDW_OP_MAX : TDW_OP_MIN;
    algebra->kernels = algebra->set->kernels[on_values][type];
    if (!algebra->kernels)
        return refuse_type(operation, type);
    algebra->identity = algebra->kernels->identity;
    algebra->fold = algebra->kernels->fold;
    if (locates)
        use_locator(algebra, &tdw_locators[type][greatest]);
    return TDW_OK;
}

static tdw_status init_custom(tdw_algebra *algebra, const tdw_monoid *monoid)
{
    int64_t size = monoid->size, alignment = monoid->alignment;
    if (!monoid->fold)
        return tdw_fail(TDW_ERROR_ARGUMENT, "the monoid has neither an operation nor a fold");
    if (monoid->type != TDW_TYPE_DEFAULT)
        return tdw_fail(TDW_ERROR_ARGUMENT, "a monoid with its own fold takes a size, not a type");
    if (size < 1 || size > TDW_MAX_VALUE_SIZE)
        return tdw_fail(size < 1 ? TDW_ERROR_ARGUMENT : TDW_ERROR_LIMIT,
                        "the monoid's size is %" PRId64 ", but must be from 1 to %d bytes", size,
                        TDW_MAX_VALUE_SIZE);
    if (alignment == 0)
        alignment = TDW_MIN(size & -size, WIDEST_DEFAULT_ALIGNMENT);
    if (alignment < 0 || (alignment & (alignment - 1)) != 0 || size % alignment != 0)
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "the monoid's alignment is %" PRId64
                        ", but must be a power of two that divides its size, %" PRId64,
                        alignment, size);
    algebra->commutes = monoid->commutes != 0;
    algebra->size = algebra->value_size = algebra->result_size = (size_t)size;
    algebra->alignment = (size_t)alignment;
    algebra->identity = monoid->identity;
    algebra->fold = monoid->fold;
    algebra->fold_prefixes = monoid->fold_prefixes;
    return TDW_OK;
}

tdw_status tdw_algebra_init(tdw_algebra *algebra, const tdw_monoid *monoid)
{
    if (!monoid)
        return tdw_fail(TDW_ERROR_ARGUMENT, "the monoid is NULL");
    TRY(tdw_check_reserved(monoid->reserved, TDW_COUNT(monoid->reserved), "tdw_monoid"));
    TRY(tdw_kernels_get(&algebra->set));
    algebra->operation = monoid->operation;
    algebra->type = monoid->type;
    algebra->context = monoid->context;
    algebra->fold_prefixes = NULL;
    algebra->kernels = NULL;
    algebra->locator = NULL;
    if (monoid->operation == TDW_OP_CUSTOM) {
        TRY(init_custom(algebra, monoid));
    } else {
        TRY(init_builtin(algebra, monoid->operation, monoid->type));
        if ((monoid->fold && monoid->fold != algebra->fold) ||
            (monoid->identity &&
             memcmp(monoid->identity, algebra->identity, algebra->value_size) != 0))
            return tdw_fail(TDW_ERROR_ARGUMENT,
                            "a built-in operation has its own fold and identity: leave them NULL, "
                            "and pass a starting value as the initial value");
    }
    algebra->partial_size = algebra->size + algebra->alignment;
    return TDW_OK;
}

tdw_status tdw_monoid_builtin(tdw_operation operation, tdw_type type, tdw_monoid *monoid)
{
    tdw_algebra algebra = {0};
    if (!monoid)
        return tdw_fail(TDW_ERROR_ARGUMENT, "tdw_monoid_builtin: the monoid is NULL");
    TRY(tdw_kernels_get(&algebra.set));
    TRY(init_builtin(&algebra, operation, type));
    *monoid = (tdw_monoid){.operation = operation,
                           .type = type,
                           .size = (int64_t)algebra.size,
                           .alignment = (int64_t)algebra.alignment,
                           .identity = algebra.identity,
                           .fold = algebra.fold,
                           .fold_prefixes = algebra.fold_prefixes,
                           .commutes = true};
    return TDW_OK;
}

void tdw_partial_import(const tdw_algebra *algebra, char *partial, const void *initial)
{
    if (!initial || !tdw_algebra_is_exact(algebra)) {
        tdw_partial_set(algebra, partial, initial);
        return;
    }
    double value = 0;
    memcpy(&value, initial, sizeof value);
    tdw_partial_reset(algebra, partial);
    tdw_exact_sum_add((tdw_exact_sum *)partial, value);
}

tdw_status tdw_partial_export(const tdw_algebra *algebra, char *partial, void *result)
{
    if (!tdw_partial_is_set(algebra, partial))
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "the input is empty and the monoid has no identity: give an initial value");
    if (tdw_algebra_is_exact(algebra)) {
        double value = tdw_exact_sum_round((const tdw_exact_sum *)partial);
        memcpy(result, &value, sizeof value);
    } else {
        tdw_settle(algebra->operation, algebra->type, partial);
        tdw_copy(result, partial, algebra->size);
    }
    return TDW_OK;
}
