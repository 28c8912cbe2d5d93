/* The model of custom monoids: products of 2x2 integer matrices, which do not commute. */
#include "numeric/model.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

typedef struct matrix {
    uint32_t a, b, c, d;
} matrix;

/* A value is a matrix at the start of `size` bytes. */
typedef struct shape {
    int64_t size, alignment;
    atomic_bool misused;
} shape;

static matrix multiply(matrix left, matrix right)
{
    return (matrix){left.a * right.a + left.b * right.c, left.a * right.b + left.b * right.d,
                    left.c * right.a + left.d * right.c, left.c * right.b + left.d * right.d};
}

/* The determinant is odd, so no product forgets a factor. */
static matrix random_matrix(uint64_t *random)
{
    uint64_t one = random_next(random), other = random_next(random);
    return (matrix){(uint32_t)one | 1, (uint32_t)(one >> 32) << 1, (uint32_t)other,
                    (uint32_t)(other >> 32) | 1};
}

static void fold_prefixes(void *context, void *accumulator, const void *values, int64_t count,
                          void *prefixes)
{
    shape *form = context;
    uintptr_t addresses = (uintptr_t)accumulator | (uintptr_t)values | (uintptr_t)prefixes;
    if (addresses % (uintptr_t)form->alignment != 0 || count < 1 ||
        (prefixes && prefixes == values))
        atomic_store(&form->misused, true);
    for (int64_t k = 0; k < count; k++) {
        *(matrix *)accumulator = multiply(*(matrix *)accumulator,
                                          *(const matrix *)((const char *)values + k * form->size));
        if (prefixes)
            memcpy((char *)prefixes + k * form->size, accumulator, (size_t)form->size);
    }
}

static void fold(void *context, void *accumulator, const void *values, int64_t count)
{
    fold_prefixes(context, accumulator, values, count, NULL);
}

/* Room for values that start either aligned or at an odd address. */
static char *place(uint64_t *random, const shape *form, int64_t count, char **memory)
{
    *memory = zeroed(count * form->size + form->alignment + 1, 1);
    return *memory + (-(uintptr_t)*memory & (uintptr_t)(form->alignment - 1)) +
           random_below(random, 2);
}

static void check_custom_monoid(numeric_trial *trial, shape *form)
{
    uint64_t *random = &trial->random;
    const int64_t most_bytes = random_below(random, 2) ? 4 * form->size : 600000;
    const int64_t count = random_below(random, most_bytes / form->size);
    const tdw_range part = my_part(trial, count);
    const int64_t mine = part.stop - part.start;
    const bool has_identity = random_below(random, 2), in_place = random_below(random, 2);
    const bool has_initial = random_below(random, 2) ||
                             (!has_identity && (count == 0 || trial->algorithm == EXCLUSIVE_SCAN));
    char *memory[3];
    char *x = place(random, form, mine, &memory[0]), *out = place(random, form, mine, &memory[1]);
    char *identity = place(random, form, 3, &memory[2]);
    char *initial = identity + form->size, *result = initial + form->size;
    out = in_place ? x : out;

    matrix running = {1, 0, 0, 1};
    memcpy(identity, &running, sizeof running);
    running = has_initial ? random_matrix(random) : running;
    memcpy(initial, &running, sizeof running);
    matrix *values = zeroed(count, sizeof *values);
    for (int64_t k = 0; k < count; k++)
        values[k] = random_matrix(random);
    for (int64_t k = 0; k < mine; k++)
        memcpy(x + k * form->size, &values[part.start + k], sizeof(matrix));

    tdw_monoid monoid = {.size = form->size,
                         .alignment = form->alignment,
                         .identity = has_identity ? identity : NULL,
                         .fold = fold,
                         .fold_prefixes = random_below(random, 2) ? fold_prefixes : NULL,
                         .context = form};
    assert_ok(run_algorithm(trial, &(tdw_input){.count = mine, .x = x}, &monoid,
                            has_initial ? initial : NULL, &(tdw_output){.data = out, .count = mine},
                            result));
    assert_false(atomic_load(&form->misused));
    for (int64_t k = 0; k < count; k++) {
        matrix before = running;
        running = multiply(running, values[k]);
        if (trial->algorithm != REDUCE && k >= part.start && k < part.stop)
            assert_memory_equal(out + (k - part.start) * form->size,
                                trial->algorithm == INCLUSIVE_SCAN ? &running : &before,
                                sizeof running);
    }
    assert_memory_equal(result, &running, sizeof running);
    free(values);
    for (int k = 0; k < 3; k++)
        free(memory[k]);
}

void check_custom_monoids(numeric_trial *trial, int cases)
{
    shape shapes[] = {{16, 4, false},    {20, 4, false},   {128, 128, false},
                      {512, 512, false}, {1016, 8, false}, {20480, 4096, false}};
    for (size_t form = 0; form < sizeof shapes / sizeof *shapes; form++)
        for (int k = 0; k < cases; k++)
            check_custom_monoid(trial, &shapes[form]);
}
