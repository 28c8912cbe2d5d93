/* The kinds of component, and C's layout of them. */
#include "numeric/compound.h"

#include <math.h>
#include <string.h>

/* The map x -> scale * x + shift. These compose in one order only. */
typedef struct affine {
    uint32_t scale, shift;
} affine;

static void compose(void *context, affine *left, const affine *right)
{
    (void)context;
    *left = (affine){left->scale * right->scale, left->shift * right->scale + right->shift};
}
TDW_DEFINE_FOLDS(affine, affine, compose)

static const affine unchanged = {1, 0};

enum { INTEGER_SUM, REAL_SUM, FLOAT_MAX, BIT_XOR, COMPLEX_SUM, AFFINE, LOCATION, EXACT_SUM, KINDS };

static const struct {
    tdw_operation operation;
    tdw_type type;
    size_t value_size, accumulator_size, result_size, value_alignment, alignment;
} kinds[KINDS] = {
    [INTEGER_SUM] = {TDW_OP_SUM, TDW_TYPE_INT64, 8, 8, 8, 8, 8},
    [REAL_SUM] = {TDW_OP_SUM, TDW_TYPE_DOUBLE, 8, 8, 8, 8, 8},
    [FLOAT_MAX] = {TDW_OP_MAX, TDW_TYPE_FLOAT, 4, 4, 4, 4, 4},
    [BIT_XOR] = {TDW_OP_BIT_XOR, TDW_TYPE_UINT32, 4, 4, 4, 4, 4},
    [COMPLEX_SUM] = {TDW_OP_SUM, TDW_TYPE_DOUBLE_COMPLEX, 16, 16, 16, 8, 8},
    [AFFINE] = {TDW_OP_CUSTOM, TDW_TYPE_DEFAULT, 8, 8, 8, 4, 4},
    [LOCATION] = {TDW_OP_MIN_LOCATION, TDW_TYPE_INT32, 4, 16, 16, 4, 8},
    [EXACT_SUM] = {TDW_OP_REPRODUCIBLE_SUM, TDW_TYPE_DOUBLE, 8, sizeof(tdw_exact_sum), 8, 8, 8}};

typedef union any {
    int64_t integer;
    double real[2];
    float single;
    uint32_t bits;
    int32_t narrow;
    affine map;
    tdw_located located;
} any;

static any value_of(const compound *monoid, int k, int64_t element)
{
    uint64_t state = monoid->seed + (uint64_t)element * MOST_COMPONENTS + (uint64_t)k;
    const uint64_t bits = random_next(&state);
    const int32_t small = (int32_t)(bits >> 40) % 2001 - 1000;
    switch (monoid->component[k].kind) {
    case INTEGER_SUM:
        return (any){.integer = (int64_t)(bits >> 24)};
    case FLOAT_MAX:
        return (any){.single = (float)small};
    case LOCATION:
        return (any){.narrow = small};
    case BIT_XOR:
    case AFFINE:
        return (any){.map = {(uint32_t)bits | 1, (uint32_t)(bits >> 32)}};
    default:
        return (any){.real = {small, (double)(bits % 7)}};
    }
}

static size_t place(size_t *end, size_t size, size_t alignment)
{
    const size_t offset = (*end + alignment - 1) / alignment * alignment;
    *end = offset + size;
    return offset;
}

static tdw_monoid draw_member(uint64_t *random, int kind, bool single)
{
    static const int64_t lengths[] = {0, 1, 2, 3, 7, 29, MOST_COMPONENTS / MOST_MEMBERS};
    tdw_monoid member = {.operation = kinds[kind].operation, .type = kinds[kind].type};
    if (kind == AFFINE)
        member = (tdw_monoid){.size = sizeof(affine),
                              .alignment = _Alignof(affine),
                              .identity = &unchanged,
                              .fold = affine_fold,
                              .fold_prefixes = affine_fold_prefixes};
    member.length = single ? 0 : lengths[random_below(random, 7)];
    return member;
}

void draw_compound(compound *monoid, uint64_t *random, purpose use)
{
    const int shape = (int)random_below(random, 3); /* single, array or struct */
    const int members = shape < 2 ? 1 : 1 + (int)random_below(random, MOST_MEMBERS);
    const int allowed = use != FOR_SCANS ? KINDS : shape == 0 ? EXACT_SUM : LOCATION;
    size_t accumulator = 0, value_alignment = 1, alignment = 1;
    *monoid = (compound){.seed = random_next(random)};
    for (int m = 0; m < members; m++) {
        const int kind = (int)random_below(random, allowed);
        tdw_monoid *member = &monoid->members[m];
        *member = draw_member(random, kind, shape == 0 || (shape == 2 && random_below(random, 2)));
        if (shape == 1 && random_below(random, 8) == 0)
            member->length = MOST_COMPONENTS;
        for (int64_t k = 0; k == 0 || k < member->length; k++)
            monoid->component[monoid->components++] = (component){
                kind, m,
                place(&monoid->value_size, kinds[kind].value_size, kinds[kind].value_alignment),
                place(&accumulator, kinds[kind].accumulator_size, kinds[kind].alignment),
                place(&monoid->result_size, kinds[kind].result_size, kinds[kind].alignment)};
        if (kinds[kind].value_alignment > value_alignment)
            value_alignment = kinds[kind].value_alignment;
        if (kinds[kind].alignment > alignment)
            alignment = kinds[kind].alignment;
    }
    place(&monoid->value_size, 0, value_alignment);
    place(&monoid->result_size, 0, alignment);
    monoid->monoid =
        shape < 2 ? monoid->members[0] : (tdw_monoid){.length = members, .parts = monoid->members};
}

void write_values(const compound *monoid, int64_t first, int64_t end, char *values)
{
    for (; first < end; first++, values += monoid->value_size) {
        for (int k = 0; k < monoid->components; k++) {
            const any value = value_of(monoid, k, first);
            memcpy(values + monoid->component[k].value, &value,
                   kinds[monoid->component[k].kind].value_size);
        }
    }
}

void start_result(const compound *monoid, bool identity, char *result)
{
    static const any identities[KINDS] = {
        [FLOAT_MAX] = {.single = -INFINITY},
        [AFFINE] = {.map = {1, 0}},
        [LOCATION] = {.located = {{.as_int32 = INT32_MAX}, TDW_NO_LOCATION}}};
    for (int k = 0; k < monoid->components; k++) {
        const int kind = monoid->component[k].kind;
        memcpy(result + monoid->component[k].result, &identities[kind], kinds[kind].result_size);
    }
    if (!identity)
        fold_result(monoid, -1, -5, result);
}

static void fold_component(int kind, any value, int64_t location, char *memory)
{
    any total = {0};
    memcpy(&total, memory, kinds[kind].result_size);
    if (kind == INTEGER_SUM)
        total.integer += value.integer;
    else if (kind == FLOAT_MAX)
        total.single = fmaxf(total.single, value.single);
    else if (kind == BIT_XOR)
        total.bits ^= value.bits;
    else if (kind == AFFINE)
        compose(NULL, &total.map, &value.map);
    else if (kind != LOCATION)
        total = (any){.real = {total.real[0] + value.real[0], total.real[1] + value.real[1]}};
    else if (value.narrow < total.located.value.as_int32)
        total.located = (tdw_located){{.as_int32 = value.narrow}, location};
    memcpy(memory, &total, kinds[kind].result_size);
}

void fold_result(const compound *monoid, int64_t element, int64_t location, char *result)
{
    for (int k = 0; k < monoid->components; k++)
        fold_component(monoid->component[k].kind, value_of(monoid, k, element), location,
                       result + monoid->component[k].result);
}

void fold_accumulator(const compound *monoid, int64_t element, char *accumulator)
{
    for (int k = 0; k < monoid->components; k++) {
        const component *part = &monoid->component[k];
        const any value = value_of(monoid, k, element);
        if (part->kind == EXACT_SUM)
            tdw_exact_sum_add((tdw_exact_sum *)(accumulator + part->accumulator), value.real[0]);
        else
            fold_component(part->kind, value, element, accumulator + part->accumulator);
    }
}

void assert_same_results(const compound *monoid, const char *got, const char *expected,
                         int64_t count)
{
    for (int64_t index = 0; index < count; index++) {
        for (int k = 0; k < monoid->components; k++) {
            const int kind = monoid->component[k].kind;
            const size_t at = (size_t)index * monoid->result_size + monoid->component[k].result;
            const bool same = kind == LOCATION
                                  ? !memcmp(got + at, expected + at, 4) &&
                                        !memcmp(got + at + 8, expected + at + 8, 8)
                                  : !memcmp(got + at, expected + at, kinds[kind].result_size);
            if (!same)
                fail_msg("result %lld differs in component %d of %d, of kind %d", (long long)index,
                         k, monoid->components, kind);
        }
    }
}
