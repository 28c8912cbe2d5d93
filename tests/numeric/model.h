/* Random reductions and scans, checked against a plain serial fold that shares no code with the
 * library. Every rank draws the same case, and in the scope of ranks holds a random part of it. */
#ifndef TESTS_NUMERIC_MODEL_H
#define TESTS_NUMERIC_MODEL_H

#include "support/support.h"

typedef enum algorithm { REDUCE, INCLUSIVE_SCAN, EXCLUSIVE_SCAN } algorithm;

typedef struct numeric_trial {
    tdw_runtime *runtime;
    tdw_scope scope;
    algorithm algorithm;
    uint64_t random;
} numeric_trial;

/* Call the trial's algorithm. `result` is a scan's total. */
tdw_status run_algorithm(const numeric_trial *trial, const tdw_input *input,
                         const tdw_monoid *monoid, const void *initial, const tdw_output *output,
                         void *result);

/* This rank's part of `count` elements: all of them in a local scope. Parts are often empty. */
tdw_range my_part(numeric_trial *trial, int64_t count);

/* Check `cases` cases of each built-in operation and type, on each instruction set. */
void check_builtins(numeric_trial *trial, int cases);

/* Check products of 2x2 matrices, in values of several sizes and alignments, with and without an
 * identity. */
void check_custom_monoids(numeric_trial *trial, int cases);

/* Use the instruction set with this number, and say whether the processor has it. Numbers from 0
 * give each in turn. After the last, the default is back in use. */
bool use_instruction_set(int number);

/* A double of either sign whose exponent is within `spread` of zero. */
double random_double(uint64_t *random, int spread);

#define assert_same_bits(a, b) assert_memory_equal(&(a), &(b), sizeof(a))

#endif
