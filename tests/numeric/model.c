/* What the numeric tests share, and the model of the built-in operations. */
#include "numeric/model.h"

#include "numeric/kernels.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

tdw_status run_algorithm(const numeric_trial *trial, const tdw_input *input,
                         const tdw_monoid *monoid, const void *initial, const tdw_output *output,
                         void *result)
{
    if (trial->algorithm == REDUCE)
        return tdw_reduce(trial->runtime, trial->scope, input, monoid, initial, result);
    return (trial->algorithm == INCLUSIVE_SCAN ? tdw_inclusive_scan : tdw_exclusive_scan)(
        trial->runtime, trial->scope, input, monoid, initial, output, result);
}

tdw_range my_part(numeric_trial *trial, int64_t count)
{
    tdw_range mine = {0, count, 1};
    int64_t start = 0;
    for (int rank = 0; trial->scope == TDW_SCOPE_RANKS && rank < world_size(); rank++) {
        int64_t length = random_below(&trial->random, count - start + 1);
        length *= random_below(&trial->random, 4) != 0;
        if (rank == world_rank())
            mine = (tdw_range){start, rank == world_size() - 1 ? count : start + length, 1};
        start += length;
    }
    return mine;
}

bool use_instruction_set(int number)
{
    static const char *const names[] = {"baseline", "avx2", "avx512", ""};
    setenv("TIDEWAY_ISA", names[number], 1);
    atomic_store(&tdw_chosen_kernels, NULL);
    return strcmp(tdw_instruction_set(), names[number]) == 0;
}

double random_double(uint64_t *random, int spread)
{
    double fraction = 1 + (double)(random_next(random) >> 12) * 0x1p-52;
    int exponent = (int)random_below(random, 2 * spread + 1) - spread;
    return ldexp(random_next(random) % 2 ? fraction : -fraction, exponent);
}

/* A value of any type. Integers are extended to 64 bits. */
typedef struct number {
    uint64_t integer;
    double complex floating;
    int64_t location;
} number;

static const size_t sizes[] = {0, 4, 8, 4, 8, 4, 8, 8, 16};

static bool is_integer(tdw_type type)
{
    return type <= TDW_TYPE_UINT64;
}

static bool is_complex(tdw_type type)
{
    return type >= TDW_TYPE_FLOAT_COMPLEX;
}

static bool locates(tdw_operation operation)
{
    return operation == TDW_OP_MIN_LOCATION || operation == TDW_OP_MAX_LOCATION;
}

static number wrapped(tdw_type type, number value)
{
    if (type == TDW_TYPE_INT32)
        value.integer = (uint64_t)(int32_t)value.integer;
    if (type == TDW_TYPE_UINT32)
        value.integer = (uint32_t)value.integer;
    return value;
}

static void put(tdw_type type, char *memory, number value)
{
    uint32_t word = (uint32_t)value.integer;
    float complex single = (float complex)value.floating;
    const void *bytes = type == TDW_TYPE_FLOAT || type == TDW_TYPE_FLOAT_COMPLEX ? (void *)&single
                        : !is_integer(type) ? (void *)&value.floating
                        : sizes[type] == 4  ? (void *)&word
                                            : &value.integer;
    memcpy(memory, bytes, sizes[type]);
}

static void put_result(const tdw_monoid *monoid, char *memory, number value)
{
    put(monoid->type, memory, value);
    if (locates(monoid->operation))
        memcpy(memory + offsetof(tdw_located, location), &value.location, sizeof value.location);
}

static bool is_less(tdw_type type, number a, number b)
{
    if (type == TDW_TYPE_INT32 || type == TDW_TYPE_INT64)
        return (int64_t)a.integer < (int64_t)b.integer;
    return is_integer(type) ? a.integer < b.integer : creal(a.floating) < creal(b.floating);
}

static number apply(tdw_operation operation, tdw_type type, number a, number b)
{
    switch (operation) {
    case TDW_OP_SUM:
    case TDW_OP_REPRODUCIBLE_SUM:
        return wrapped(type, (number){a.integer + b.integer, a.floating + b.floating, 0});
    case TDW_OP_PRODUCT:
        return wrapped(type, (number){a.integer * b.integer, a.floating * b.floating, b.location});
    case TDW_OP_MIN:
    case TDW_OP_MIN_LOCATION:
        return is_less(type, b, a) ? b : a;
    case TDW_OP_MAX:
    case TDW_OP_MAX_LOCATION:
        return is_less(type, a, b) ? b : a;
    default:
        return (number){.integer = operation == TDW_OP_BIT_AND  ? a.integer & b.integer
                                   : operation == TDW_OP_BIT_OR ? a.integer | b.integer
                                                                : a.integer ^ b.integer};
    }
}

static number identity_of(tdw_operation operation, tdw_type type)
{
    uint64_t highest = type == TDW_TYPE_INT32   ? INT32_MAX
                       : type == TDW_TYPE_INT64 ? INT64_MAX
                                                : UINT64_MAX;
    if (operation == TDW_OP_MIN || operation == TDW_OP_MIN_LOCATION)
        return wrapped(type, (number){highest, INFINITY, TDW_NO_LOCATION});
    if (operation == TDW_OP_MAX || operation == TDW_OP_MAX_LOCATION)
        return (number){~highest, -INFINITY, TDW_NO_LOCATION};
    if (operation == TDW_OP_PRODUCT)
        return (number){1, 1, 0};
    return wrapped(type, (number){.integer = operation == TDW_OP_BIT_AND ? UINT64_MAX : 0});
}

/* Integers overflow, while floating-point values are such that no order of combining rounds. The
 * values seldom drive an operation to where it no longer changes. */
static number random_number(uint64_t *random, tdw_operation operation, tdw_type type, int64_t count)
{
    uint64_t bits = random_next(random);
    bool rare = random_below(random, count / 8 + 1) == 0;
    uint64_t one_bit = rare ? UINT64_C(1) << bits % 64 : 0;
    double real = (double)(bits % 9) - 4, imaginary = (double)(bits / 9 % 9) - 4;
    number value = {bits, is_complex(type) ? real + imaginary * I : real, 0};
    if (operation == TDW_OP_PRODUCT)
        value = (number){
            bits | 1,
            (bits & 2 ? 1.0 : -1.0) * (rare ? 2 : 1) * (is_complex(type) && bits & 4 ? I : 1), 0};
    else if (operation == TDW_OP_BIT_AND || operation == TDW_OP_BIT_OR)
        value.integer = operation == TDW_OP_BIT_AND ? ~one_bit : one_bit;
    else if (operation >= TDW_OP_MIN && operation <= TDW_OP_MAX_LOCATION)
        value = (number){tdw_mix(bits % 500 + 1), (double)(bits % 500) - 250.5, 0}; /* with ties */
    return wrapped(type, value);
}

/* Elements at an odd address or an odd stride, as likely as not. */
typedef struct array {
    char *memory, *first;
    int64_t stride;
} array;

static array new_array(uint64_t *random, int64_t count, size_t size)
{
    int64_t stride = (int64_t)size + (random_below(random, 3) ? 0 : random_below(random, 20));
    int64_t offset = random_below(random, 2) * random_below(random, 64);
    char *memory = zeroed(count * stride + 64, 1);
    if (random_below(random, 6) == 0 && count > 0)
        return (array){memory, memory + offset + (count - 1) * stride, -stride};
    return (array){memory, memory + offset, stride};
}

typedef struct builtin_case {
    tdw_monoid monoid;
    tdw_type narrow;
    int64_t count;
    number *values; /* of all ranks */
    tdw_range part;
    array x, y;
    bool has_y, conjugate;
} builtin_case;

static int write_values(void *context, const tdw_span *span, const void *x, const void *y,
                        void *values)
{
    const builtin_case *drawn = context;
    char *next = values;
    TDW_FOR_EACH(k, span) {
        put(drawn->monoid.type, next, drawn->values[drawn->part.start + k]);
        next += sizes[drawn->monoid.type];
    }
    /* This cancels if the pointers are wrong. */
    return x != drawn->x.first + span->first * drawn->x.stride ||
           y != (drawn->has_y ? drawn->y.first + span->first * drawn->y.stride : NULL);
}

static void draw_case(numeric_trial *trial, builtin_case *drawn)
{
    static const tdw_type narrower[TDW_TYPES] = {[TDW_TYPE_INT64] = TDW_TYPE_INT32,
                                                 [TDW_TYPE_UINT64] = TDW_TYPE_UINT32,
                                                 [TDW_TYPE_DOUBLE] = TDW_TYPE_FLOAT,
                                                 [TDW_TYPE_DOUBLE_COMPLEX] =
                                                     TDW_TYPE_FLOAT_COMPLEX};
    static const int64_t limits[] = {3, 70, 70, 70, 300, 300, 300, 2500, 2500, 2500, 9000, 70000};
    uint64_t *random = &trial->random;
    const tdw_type type = drawn->monoid.type;
    const tdw_operation operation = drawn->monoid.operation;
    drawn->count = random_below(random, limits[random_below(random, TDW_COUNT(limits))]);
    drawn->narrow = narrower[type] && random_below(random, 3) == 0 ? narrower[type] : type;
    drawn->has_y = random_below(random, 3) == 0;
    drawn->conjugate = drawn->has_y && random_below(random, 2);
    drawn->part = my_part(trial, drawn->count);
    drawn->values = zeroed(drawn->count, sizeof(number));

    uint64_t layout = random_next(random) + (uint64_t)world_rank();
    drawn->x = new_array(&layout, drawn->part.stop - drawn->part.start, sizes[drawn->narrow]);
    drawn->y = new_array(&layout, drawn->part.stop - drawn->part.start, sizes[drawn->narrow]);
    for (int64_t k = 0; k < drawn->count; k++) {
        number x = random_number(random, operation, drawn->narrow, drawn->count);
        number y = random_number(random, TDW_OP_PRODUCT, drawn->narrow, drawn->count);
        if (k >= drawn->part.start && k < drawn->part.stop) {
            put(drawn->narrow, drawn->x.first + (k - drawn->part.start) * drawn->x.stride, x);
            put(drawn->narrow, drawn->y.first + (k - drawn->part.start) * drawn->y.stride, y);
        }
        x.floating = drawn->conjugate ? conj(x.floating) : x.floating;
        drawn->values[k] = drawn->has_y ? apply(TDW_OP_PRODUCT, type, x, y) : x;
        drawn->values[k].location = k;
    }
}

static void expect(const builtin_case *drawn, const char *got, number value, int64_t position)
{
    const tdw_type type = drawn->monoid.type;
    char expected[sizeof(tdw_located)] = {0};
    put_result(&drawn->monoid, expected, value);
    bool same = memcmp(got, expected, sizes[type]) == 0;
    if (is_complex(type)) { /* the sign of a product's zero part depends on the order */
        float complex single = 0;
        double complex wide = 0;
        memcpy(type == TDW_TYPE_FLOAT_COMPLEX ? (void *)&single : &wide, got, sizes[type]);
        same = single + wide == value.floating;
    }
    if (!same || (locates(drawn->monoid.operation) && memcmp(got + 8, expected + 8, 8) != 0))
        fail_msg("operation %d on type %d with %s: wrong at %lld of %lld", drawn->monoid.operation,
                 type, tdw_instruction_set(), (long long)position, (long long)drawn->count);
}

static void check_builtin(numeric_trial *trial, tdw_operation operation, tdw_type type)
{
    builtin_case drawn = {.monoid = {.operation = operation, .type = type}};
    draw_case(trial, &drawn);
    uint64_t *random = &trial->random, layout = random_next(random);
    const int64_t mine = drawn.part.stop - drawn.part.start;
    const size_t size = locates(operation) ? sizeof(tdw_located) : sizes[type];
    const bool transforms = random_below(random, 4) == 0, has_initial = random_below(random, 2);
    tdw_input input = {.count = mine,
                       .x = drawn.x.first,
                       .y = drawn.has_y ? drawn.y.first : NULL,
                       .x_stride = drawn.x.stride,
                       .y_stride = drawn.y.stride,
                       .type = drawn.narrow,
                       .conjugate = drawn.conjugate && !transforms,
                       .transform = transforms ? write_values : NULL,
                       .context = &drawn};
    array apart = new_array(&layout, mine, size);
    array out = random_below(random, 3) == 0 && size == sizes[drawn.narrow] ? drawn.x : apart;

    number running = has_initial ? random_number(random, operation, type, drawn.count)
                                 : identity_of(operation, type);
    running.location = has_initial ? -1 : running.location;
    char initial[1 + sizeof(tdw_located)] = {0}, result[sizeof initial];
    put_result(&drawn.monoid, initial + 1, running);
    assert_ok(run_algorithm(trial, &input, &drawn.monoid, has_initial ? initial + 1 : NULL,
                            &(tdw_output){out.first, mine, out.stride, {0}}, result + 1));

    for (int64_t k = 0; k < drawn.count; k++) {
        number before = running;
        running = apply(operation, type, running, drawn.values[k]);
        if (trial->algorithm != REDUCE && k >= drawn.part.start && k < drawn.part.stop)
            expect(&drawn, out.first + (k - drawn.part.start) * out.stride,
                   trial->algorithm == INCLUSIVE_SCAN ? running : before, k);
    }
    expect(&drawn, result + 1, running, drawn.count);
    free(apart.memory);
    free(drawn.x.memory);
    free(drawn.y.memory);
    free(drawn.values);
}

static bool exists(algorithm kind, tdw_operation operation, tdw_type type)
{
    if (operation == TDW_OP_REPRODUCIBLE_SUM)
        return kind == REDUCE && type == TDW_TYPE_DOUBLE;
    return operation <= TDW_OP_PRODUCT || is_integer(type) ||
           (operation <= TDW_OP_MAX_LOCATION && !is_complex(type));
}

void check_builtins(numeric_trial *trial, int cases)
{
    /* Ranks may differ in their instruction sets, but all make the same calls. */
    for (int set = 0; set < 3; set++) {
        use_instruction_set((set + world_rank()) % 3);
        for (tdw_operation operation = TDW_OP_SUM; operation < TDW_OPERATIONS; operation++)
            for (tdw_type type = TDW_TYPE_INT32; type < TDW_TYPES; type++)
                for (int k = 0; k < cases && exists(trial->algorithm, operation, type); k++)
                    check_builtin(trial, operation, type);
    }
    use_instruction_set(3);
}
