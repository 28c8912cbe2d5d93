/* Partial results, and converting them from initial values and to results.
 *
 * A partial is an accumulator followed by a byte that says whether it holds anything, as a monoid
 * without an identity has no value for "nothing". One with locations ends in a further word, which
 * between ranks counts the elements that it covers. */
#ifndef TDW_NUMERIC_PARTIAL_H
#define TDW_NUMERIC_PARTIAL_H

#include "numeric/algebra.h"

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

/* The monoid has an identity. */
void tdw_write_identity(const tdw_algebra *algebra, char *accumulator);

/* Hold the identity, or nothing if there is none. */
static inline void tdw_partial_reset(const tdw_algebra *algebra, char *partial)
{
    tdw_partial_set(algebra, partial, algebra->identity);
    if (!algebra->identity && tdw_algebra_has(algebra, TDW_ALL_HAVE_IDENTITY)) {
        tdw_write_identity(algebra, partial);
        partial[algebra->size] = true;
    }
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

/* Convert consecutive accumulators to results, in canonical form. Where the two have one type, they
 * may be the same array. */
void tdw_export(const tdw_algebra *algebra, const char *accumulators, int64_t count, char *results);

/* The same for a partial. It is an error if that holds nothing. */
tdw_status tdw_partial_export(const tdw_algebra *algebra, const char *partial, void *result);

/* Carry each exact sum in an accumulator, so that MPI can add up their words. */
void tdw_carry_exact_sums(const tdw_algebra *algebra, char *accumulator);

/* Move each location in an accumulator on by `distance`. */
void tdw_shift_locations(const tdw_algebra *algebra, char *accumulator, int64_t distance);

#endif
