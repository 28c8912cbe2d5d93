/* Random monoids that are single values, arrays or structs, with a plain serial model of each. The
 * model's arithmetic is exact, so that any grouping must give its answer. */
#ifndef TESTS_NUMERIC_COMPOUND_H
#define TESTS_NUMERIC_COMPOUND_H

#include "numeric/model.h"

enum { MOST_MEMBERS = 4, MOST_COMPONENTS = 300 };

/* One number, location or custom value. */
typedef struct component {
    int kind, member;
    size_t value, accumulator, result; /* offsets */
} component;

typedef struct compound {
    tdw_monoid monoid, members[MOST_MEMBERS];
    uint64_t seed; /* of the values */
    int components;
    component component[MOST_COMPONENTS];
    size_t value_size, result_size;
} compound;

/* What a drawn monoid may be used for. */
typedef enum purpose { FOR_INPUTS, FOR_SCANS, FOR_BODIES } purpose;

void draw_compound(compound *monoid, uint64_t *random, purpose use);

/* Write the values of the elements [first, end), as an input gives them. */
void write_values(const compound *monoid, int64_t first, int64_t end, char *values);

/* Write a result that is the identity, or else some initial value. */
void start_result(const compound *monoid, bool identity, char *result);

/* Fold an element into a result, or as a body would into an accumulator. */
void fold_result(const compound *monoid, int64_t element, int64_t location, char *result);
void fold_accumulator(const compound *monoid, int64_t element, char *accumulator);

/* Compare `count` results, apart from their padding. */
void assert_same_results(const compound *monoid, const char *got, const char *expected,
                         int64_t count);

#endif
