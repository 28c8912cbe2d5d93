/* A checked monoid, built in or custom, and the partial results that it combines.
 *
 * A partial is an accumulator followed by a byte that says whether it holds anything, as a monoid
 * without an identity has no value for "nothing". */
#ifndef TDW_NUMERIC_ALGEBRA_H
#define TDW_NUMERIC_ALGEBRA_H

#include "numeric/location.h"
#include "numeric/number.h"

typedef struct tdw_algebra {
    tdw_operation operation;
    tdw_type type;
    bool commutes;
    size_t size, alignment; /* of an accumulator */
    size_t partial_size;    /* a multiple of the alignment */
    size_t value_size;      /* of what an input gives: without its location, or a double */
    size_t result_size;     /* of an initial value and a result */
    const void *identity;   /* or NULL */
    tdw_fold *fold;         /* accumulators into an accumulator */
    tdw_fold_prefixes *fold_prefixes;
    void *context;
    const tdw_kernel_set *set;
    const tdw_kernels *kernels; /* for values; NULL if custom or exact */
    const tdw_locator *locator; /* or NULL */
} tdw_algebra;

tdw_status tdw_algebra_init(tdw_algebra *algebra, const tdw_monoid *monoid);

static inline bool tdw_algebra_is_exact(const tdw_algebra *algebra)
{
    return algebra->operation == TDW_OP_REPRODUCIBLE_SUM;
}

/* Whether accumulators are plain numbers, which the vector kernels fold and scan. */
static inline bool tdw_algebra_is_plain(const tdw_algebra *algebra)
{
    return algebra->kernels && !algebra->locator;
}

static inline bool tdw_partial_is_set(const tdw_algebra *algebra, const char *partial)
{
    return partial[algebra->size];
}

/* Hold a copy of an accumulator, or nothing if that is NULL. */
static inline void tdw_partial_set(const tdw_algebra *algebra, char *partial, const void *value)
{
    partial[algebra->size] = (char)(value != NULL);
    if (value)
        tdw_copy(partial, value, algebra->size);
}

static inline void tdw_partial_reset(const tdw_algebra *algebra, char *partial)
{
    tdw_partial_set(algebra, partial, algebra->identity);
}

/* Hold the identity rather than nothing, if there is one. */
static inline void tdw_partial_fall_back(const tdw_algebra *algebra, char *partial)
{
    if (!tdw_partial_is_set(algebra, partial))
        tdw_partial_reset(algebra, partial);
}

static inline void tdw_partial_copy(const tdw_algebra *algebra, char *to, const char *from)
{
    tdw_partial_set(algebra, to, tdw_partial_is_set(algebra, from) ? from : NULL);
}

/* Fold in accumulators, starting from the first if the partial holds nothing. */
static inline void tdw_partial_fold(const tdw_algebra *algebra, char *partial, const char *values,
                                    int64_t count)
{
    if (count > 0 && !tdw_partial_is_set(algebra, partial)) {
        tdw_partial_set(algebra, partial, values);
        values += algebra->size;
        count--;
    }
    if (count > 0)
        algebra->fold(algebra->context, partial, values, count);
}

/* left = left op right. */
static inline void tdw_partial_join(const tdw_algebra *algebra, char *left, const char *right)
{
    tdw_partial_fold(algebra, left, right, tdw_partial_is_set(algebra, right));
}

/* Convert from the type of a result, or hold nothing for NULL. */
void tdw_partial_import(const tdw_algebra *algebra, char *partial, const void *initial);

/* Convert to the type of a result. It is an error if the partial holds nothing. */
tdw_status tdw_partial_export(const tdw_algebra *algebra, char *partial, void *result);

#endif
