/* A checked monoid: built in, custom, or an array or struct of others. */
#ifndef TDW_NUMERIC_ALGEBRA_H
#define TDW_NUMERIC_ALGEBRA_H

#include "numeric/location.h"
#include "numeric/number.h"

/* What an accumulator is. */
typedef enum tdw_kind {
    TDW_KIND_NUMBER, /* which the vector kernels fold and scan */
    TDW_KIND_LOCATED,
    TDW_KIND_EXACT,
    TDW_KIND_CUSTOM,
    TDW_KIND_ARRAY,
    TDW_KIND_STRUCT
} tdw_kind;

/* Each says whether it holds of all the monoid's parts, or of any. */
enum {
    TDW_ALL_COMMUTE = 1,
    TDW_ALL_HAVE_IDENTITY = 2,
    TDW_ALL_ORDER_FREE = 4, /* whatever a body adds, no order or grouping changes the bits */
    TDW_ALL_TRAITS = 7,
    TDW_ANY_LOCATED = 8,
    TDW_ANY_EXACT = 16
};

typedef struct tdw_algebra {
    tdw_kind kind;
    unsigned traits;
    tdw_operation operation; /* an array has its elements', and a struct is custom */
    tdw_type type;
    size_t size, alignment; /* of an accumulator */
    size_t value_size;      /* of what an input gives: without its location, or a double */
    size_t value_alignment;
    size_t result_size; /* of an initial value and a result */
    size_t partial_size;
    const void *identity; /* of a single value, or NULL */
    tdw_fold *fold;       /* accumulators into an accumulator */
    tdw_fold_prefixes *fold_prefixes;
    void *context;
    const tdw_kernel_set *set;
    const tdw_kernels *kernels; /* for the values of numbers and of locations, or NULL */
    const tdw_locator *locator; /* or NULL */

    int64_t length;                             /* of an array or a struct, and otherwise 1 */
    const struct tdw_algebra *inner;            /* an array's element, or a struct's members */
    size_t offset, value_offset, result_offset; /* as a member of a struct */
} tdw_algebra;

/* Room for the algebras inside one: each part may be an array. */
typedef struct tdw_inner_algebras {
    int32_t parts, elements;
    tdw_algebra part[TDW_MAX_PARTS], element[TDW_MAX_PARTS];
} tdw_inner_algebras;

/* Neither may move afterwards. */
tdw_status tdw_algebra_init(tdw_algebra *algebra, tdw_inner_algebras *inner,
                            const tdw_monoid *monoid);

/* A hash of the monoid and of an initial value, which may be NULL. It leaves out what may differ
 * between ranks that agree: addresses, and custom values, which may have padding. */
uint64_t tdw_algebra_hash(const tdw_algebra *algebra, const char *initial);

static inline bool tdw_algebra_has(const tdw_algebra *algebra, unsigned traits)
{
    return (algebra->traits & traits) != 0;
}

static inline bool tdw_algebra_is_plain(const tdw_algebra *algebra)
{
    return algebra->kind == TDW_KIND_NUMBER;
}

static inline bool tdw_algebra_is_compound(const tdw_algebra *algebra)
{
    return algebra->kind >= TDW_KIND_ARRAY;
}

/* Whether an accumulator is a number or an array of them. */
static inline bool tdw_algebra_is_numbers(const tdw_algebra *algebra)
{
    return tdw_algebra_is_plain(algebra->kind == TDW_KIND_ARRAY ? algebra->inner : algebra);
}

/* One element of an array, or member of a struct. */
typedef struct tdw_component {
    const tdw_algebra *algebra;
    size_t offset, value_offset, result_offset;
} tdw_component;

static inline tdw_component tdw_component_of(const tdw_algebra *compound, int64_t index)
{
    const tdw_algebra *inner = compound->inner;
    const size_t k = (size_t)index;
    if (compound->kind == TDW_KIND_ARRAY)
        return (tdw_component){inner, k * inner->size, k * inner->value_size,
                               k * inner->result_size};
    return (tdw_component){&inner[k], inner[k].offset, inner[k].value_offset,
                           inner[k].result_offset};
}

#endif
