/* Checking a monoid, and laying out its values. */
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
    algebra->kind = TDW_KIND_EXACT;
    algebra->traits |= TDW_ALL_ORDER_FREE | TDW_ANY_EXACT;
    algebra->size = sizeof zero;
    algebra->identity = &zero;
    algebra->fold = tdw_exact_fold;
}

static void use_locator(tdw_algebra *algebra, const tdw_locator *locator)
{
    algebra->kind = TDW_KIND_LOCATED;
    algebra->traits |= TDW_ANY_LOCATED;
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
    const tdw_type_facts *facts = &tdw_types[type];
    algebra->kind = TDW_KIND_NUMBER;
    algebra->traits = TDW_ALL_COMMUTE | TDW_ALL_HAVE_IDENTITY;
    algebra->size = algebra->value_size = algebra->result_size = facts->size;
    algebra->alignment = algebra->value_alignment =
        facts->real_size ? facts->real_size : facts->size;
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
    else if (facts->real_size == 0)
        algebra->traits |= TDW_ALL_ORDER_FREE;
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
    algebra->kind = TDW_KIND_CUSTOM;
    algebra->traits =
        (monoid->commutes ? TDW_ALL_COMMUTE : 0U) | (monoid->identity ? TDW_ALL_HAVE_IDENTITY : 0U);
    algebra->size = algebra->value_size = algebra->result_size = (size_t)size;
    algebra->alignment = algebra->value_alignment = (size_t)alignment;
    algebra->identity = monoid->identity;
    algebra->fold = monoid->fold;
    algebra->fold_prefixes = monoid->fold_prefixes;
    return TDW_OK;
}

static tdw_status init_single(tdw_algebra *algebra, const tdw_monoid *monoid)
{
    algebra->context = monoid->context;
    if (monoid->operation == TDW_OP_CUSTOM)
        return init_custom(algebra, monoid);
    TRY(init_builtin(algebra, monoid->operation, monoid->type));
    if ((monoid->fold && monoid->fold != algebra->fold) ||
        (monoid->identity && memcmp(monoid->identity, algebra->identity, algebra->value_size) != 0))
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "a built-in operation has its own fold and identity: leave them NULL, "
                        "and pass a starting value as the initial value");
    return TDW_OK;
}

static void fold_compound(void *context, void *accumulator, const void *values, int64_t count)
{
    const tdw_algebra *algebra = context;
    for (const char *value = values; count > 0; count--, value += algebra->size) {
        if (tdw_algebra_is_numbers(algebra)) {
            algebra->inner->kernels->combine(accumulator, accumulator, value, algebra->length);
            continue;
        }
        for (int64_t k = 0; k < algebra->length; k++) {
            const tdw_component part = tdw_component_of(algebra, k);
            part.algebra->fold(part.algebra->context, (char *)accumulator + part.offset,
                               value + part.offset, 1);
        }
    }
}

static tdw_status check_identity(const tdw_algebra *component)
{
    if (!tdw_algebra_has(component, TDW_ALL_HAVE_IDENTITY))
        return tdw_fail(TDW_ERROR_ARGUMENT, "a custom monoid in an array or a struct needs an "
                                            "identity");
    return TDW_OK;
}

static tdw_status refuse_size(void)
{
    return tdw_fail(TDW_ERROR_LIMIT, "the monoid's accumulator would have more than %d bytes",
                    TDW_MAX_VALUE_SIZE);
}

static tdw_status init(tdw_algebra *algebra, tdw_inner_algebras *inner, const tdw_monoid *monoid,
                       int64_t length);

static tdw_status init_array(tdw_algebra *algebra, tdw_inner_algebras *inner,
                             const tdw_monoid *monoid)
{
    TDW_ASSERT(inner->elements < TDW_MAX_PARTS);
    tdw_algebra *element = &inner->element[inner->elements++];
    TRY(init(element, inner, monoid, 0));
    TRY(check_identity(element));
    const size_t length = (size_t)monoid->length;
    if (length > TDW_MAX_VALUE_SIZE / element->size)
        return refuse_size();
    algebra->kind = TDW_KIND_ARRAY;
    algebra->inner = element;
    algebra->traits = element->traits;
    algebra->size = length * element->size;
    algebra->value_size = length * element->value_size;
    algebra->result_size = length * element->result_size;
    algebra->alignment = element->alignment;
    algebra->value_alignment = element->value_alignment;
    return TDW_OK;
}

/* Add a member to a struct of `*bytes`, as C does, and return its offset. */
static size_t place_member(size_t *bytes, size_t size, size_t alignment)
{
    const size_t offset = (*bytes + alignment - 1) & -alignment;
    *bytes = offset + size;
    return offset;
}

static tdw_status init_struct(tdw_algebra *algebra, tdw_inner_algebras *inner,
                              const tdw_monoid *monoid)
{
    if (monoid->operation != TDW_OP_CUSTOM || monoid->type != TDW_TYPE_DEFAULT || monoid->fold ||
        monoid->identity || monoid->length == 0)
        return tdw_fail(TDW_ERROR_ARGUMENT, "a monoid with parts takes their number as its length, "
                                            "and no operation, type, fold or identity");
    if (monoid->length > TDW_MAX_PARTS - inner->parts)
        return tdw_fail(TDW_ERROR_LIMIT, "the monoid has more than %d parts", TDW_MAX_PARTS);
    tdw_algebra *parts = &inner->part[inner->parts];
    inner->parts += (int32_t)monoid->length;
    algebra->kind = TDW_KIND_STRUCT;
    algebra->inner = parts;
    algebra->traits = TDW_ALL_TRAITS;
    algebra->size = algebra->value_size = algebra->result_size = 0;
    algebra->alignment = algebra->value_alignment = 1;
    for (int64_t k = 0; k < monoid->length; k++) {
        const tdw_monoid *given = &monoid->parts[k];
        tdw_algebra *part = &parts[k];
        TRY(init(part, inner, given, given->length));
        TRY(check_identity(part));
        if (given->operation == TDW_OP_CUSTOM && !given->parts && given->alignment == 0)
            return tdw_fail(TDW_ERROR_ARGUMENT,
                            "part %" PRId64 " of the monoid is custom, so it must give the "
                            "alignment that its type has in a struct",
                            k);
        part->offset = place_member(&algebra->size, part->size, part->alignment);
        part->value_offset =
            place_member(&algebra->value_size, part->value_size, part->value_alignment);
        part->result_offset =
            place_member(&algebra->result_size, part->result_size, part->alignment);
        algebra->alignment = TDW_MAX(algebra->alignment, part->alignment);
        algebra->value_alignment = TDW_MAX(algebra->value_alignment, part->value_alignment);
        algebra->traits = (algebra->traits & part->traits) |
                          ((algebra->traits | part->traits) & ~(unsigned)TDW_ALL_TRAITS);
    }
    place_member(&algebra->size, 0, algebra->alignment);
    place_member(&algebra->value_size, 0, algebra->value_alignment);
    place_member(&algebra->result_size, 0, algebra->alignment);
    return algebra->size > TDW_MAX_VALUE_SIZE ? refuse_size() : TDW_OK;
}

static tdw_status init(tdw_algebra *algebra, tdw_inner_algebras *inner, const tdw_monoid *monoid,
                       int64_t length)
{
    TRY(tdw_check_reserved(monoid->reserved, TDW_COUNT(monoid->reserved), "tdw_monoid"));
    if (length < 0 || monoid->blocks < 0)
        return tdw_fail(TDW_ERROR_ARGUMENT, "the monoid's length or number of blocks is negative");
    TRY(tdw_kernels_get(&algebra->set));
    algebra->operation = monoid->operation;
    algebra->type = monoid->type;
    algebra->length = TDW_MAX(length, 1);
    algebra->identity = NULL;
    algebra->fold = fold_compound;
    algebra->fold_prefixes = NULL;
    algebra->context = algebra;
    algebra->kernels = NULL;
    algebra->locator = NULL;
    TRY(monoid->parts ? init_struct(algebra, inner, monoid)
        : length > 1  ? init_array(algebra, inner, monoid)
                      : init_single(algebra, monoid));
    const size_t trailer = tdw_algebra_has(algebra, TDW_ANY_LOCATED) ? 2 * sizeof(int64_t) : 1;
    algebra->partial_size = algebra->size + TDW_MAX(algebra->alignment, trailer);
    return TDW_OK;
}

tdw_status tdw_algebra_init(tdw_algebra *algebra, tdw_inner_algebras *inner,
                            const tdw_monoid *monoid)
{
    if (!monoid)
        return tdw_fail(TDW_ERROR_ARGUMENT, "the monoid is NULL");
    inner->parts = inner->elements = 0;
    return init(algebra, inner, monoid, monoid->length);
}

uint64_t tdw_algebra_hash(const tdw_algebra *algebra, const char *initial)
{
    const uint64_t kind = (uint64_t)__builtin_ctzll(algebra->alignment) << 20 |
                          (uint64_t)algebra->kind << 16 | (uint64_t)algebra->operation << 12 |
                          (uint64_t)algebra->type << 8 | algebra->traits << 1 | !initial;
    uint64_t hash = tdw_mix(kind << 32 | algebra->size);
    if (tdw_algebra_is_compound(algebra)) {
        const int64_t distinct = initial || algebra->kind == TDW_KIND_STRUCT ? algebra->length : 1;
        for (int64_t k = 0; k < distinct; k++) {
            const tdw_component part = tdw_component_of(algebra, k);
            hash = tdw_mix(hash) +
                   tdw_algebra_hash(part.algebra, initial ? initial + part.result_offset : NULL);
        }
    } else if (initial && algebra->kind != TDW_KIND_CUSTOM) {
        uint64_t words[2] = {0, 0};
        memcpy(words, initial, algebra->value_size);
        if (algebra->locator)
            memcpy(&words[1], initial + offsetof(tdw_located, location), sizeof words[1]);
        hash = tdw_mix(tdw_mix(hash + words[0]) + words[1]);
    }
    return hash;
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
