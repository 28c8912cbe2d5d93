/* Arrays, structs, boxes and segments, in every scope, against a serial fold. All ranks draw the
 * same cases. */
#include "numeric/compound.h"

#include <stdlib.h>
#include <string.h>

enum { SCOPES = TDW_SCOPE_RANKS_START + 1, MOST_WORK = 60000 /* components of all elements */ };

static tdw_runtime *runtime;

typedef struct form_case {
    numeric_trial trial;
    compound monoid;
    char *initial; /* or NULL */
    int64_t count; /* on all ranks that take part */
} form_case;

/* Local scopes are the same on any number of ranks, so several ranks leave them out. */
static bool draw_case(form_case *drawn, int number, purpose use)
{
    const int scopes = use == FOR_SCANS ? SCOPES - 1 : SCOPES;
    const tdw_scope scope = (tdw_scope)(number % scopes);
    if (number >= setting("TEST_CASES", world_size() > 1 ? 48 : 160))
        return false;
    drawn->trial = (numeric_trial){
        runtime, world_size() > 1 && scope < TDW_SCOPE_RANKS ? TDW_SCOPE_RANKS : scope, REDUCE,
        (uint64_t)(1000 * (3 * world_size() + (int)use) + number)};
    uint64_t *random = &drawn->trial.random;
    use_instruction_set(number / scopes % 4);
    draw_compound(&drawn->monoid, random, use);
    drawn->count = random_below(random, MOST_WORK / drawn->monoid.components) >>
                   random_below(random, 3) * random_below(random, 9);
    drawn->initial = random_below(random, 2) ? zeroed(1, drawn->monoid.result_size) : NULL;
    if (drawn->initial)
        start_result(&drawn->monoid, false, drawn->initial);
    return true;
}

static bool is_collective(const form_case *drawn)
{
    return drawn->trial.scope >= TDW_SCOPE_RANKS;
}

static tdw_range part_of(form_case *drawn, int64_t count)
{
    numeric_trial trial = drawn->trial;
    trial.scope = is_collective(drawn) ? TDW_SCOPE_RANKS : TDW_SCOPE_SERIAL;
    random_next(&drawn->trial.random);
    return my_part(&trial, count);
}

static void finish(const form_case *drawn, tdw_status status, void *result)
{
    assert_ok(status);
    if (drawn->trial.scope == TDW_SCOPE_RANKS_START)
        assert_ok(tdw_reduce_wait(runtime, result));
}

static void check_total(const form_case *drawn, const char *result)
{
    char *expected = zeroed(1, drawn->monoid.result_size);
    start_result(&drawn->monoid, !drawn->initial, expected);
    for (int64_t element = 0; element < drawn->count; element++)
        fold_result(&drawn->monoid, element, element, expected);
    assert_same_results(&drawn->monoid, result, expected, 1);
    free(expected);
}

static int copy_values(void *size, const tdw_span *span, const void *x, const void *y, void *values)
{
    (void)y;
    memcpy(values, x, (size_t)span->count * *(const size_t *)size);
    return 0;
}

/* The values themselves, or a transform that copies them. */
static tdw_input input_of(form_case *drawn, const char *values, int64_t count)
{
    tdw_input input = {.count = count, .x = values};
    if (random_below(&drawn->trial.random, 3) == 0) {
        input.transform = copy_values;
        input.context = &drawn->monoid.value_size;
    }
    return input;
}

/* An input for each member, and for each element of every other member that is an array. */
static void split_input(const compound *monoid, tdw_input *whole, tdw_input *members,
                        tdw_input *elements)
{
    for (int k = monoid->components - 1; k >= 0; k--) {
        const int member = monoid->component[k].member;
        elements[k] = (tdw_input){.count = whole->count,
                                  .x = (const char *)whole->x + monoid->component[k].value,
                                  .x_stride = (int64_t)monoid->value_size};
        members[member] =
            member % 2 ? elements[k] : (tdw_input){.count = whole->count, .parts = &elements[k]};
    }
    *whole = (tdw_input){.count = whole->count, .parts = monoid->monoid.parts ? members : elements};
}

static void arrays_and_structs_reduce_like_a_serial_fold(void **state)
{
    (void)state;
    static form_case drawn;
    static tdw_input members[MOST_MEMBERS], elements[MOST_COMPONENTS];
    for (int number = 0; draw_case(&drawn, number, FOR_INPUTS); number++) {
        const tdw_range mine = part_of(&drawn, drawn.count);
        char *values = zeroed(mine.stop - mine.start + 1, drawn.monoid.value_size);
        char *result = zeroed(1, drawn.monoid.result_size);
        write_values(&drawn.monoid, mine.start, mine.stop, values);
        tdw_input input = input_of(&drawn, values, mine.stop - mine.start);
        if (random_below(&drawn.trial.random, 2))
            split_input(&drawn.monoid, &input, members, elements);
        finish(&drawn,
               tdw_reduce(runtime, drawn.trial.scope, &input, &drawn.monoid.monoid, drawn.initial,
                          result),
               result);
        check_total(&drawn, result);
        free(values), free(result), free(drawn.initial);
    }
}

typedef struct box {
    const compound *monoid;
    int64_t count[3];
    tdw_range whole[3];
} box;

static int64_t step_of(const box *points, int axis, int64_t index)
{
    return (index - points->whole[axis].start) / points->whole[axis].stride;
}

static int fold_span(void *context, const tdw_span *span, void *accumulator)
{
    const box *points = context;
    TDW_FOR_EACH(i, span)
        fold_accumulator(points->monoid, step_of(points, 0, i), accumulator);
    return 0;
}

static int fold_tile(void *context, const tdw_tile *tile, void *accumulator)
{
    const box *points = context;
    TDW_FOR_EACH(i, &tile->axis[0])
        TDW_FOR_EACH(j, &tile->axis[1])
            TDW_FOR_EACH(k, &tile->axis[2])
                fold_accumulator(
                    points->monoid,
                    (step_of(points, 0, i) * points->count[1] + step_of(points, 1, j)) *
                            points->count[2] +
                        step_of(points, 2, k),
                    accumulator);
    return 0;
}

static void loops_and_boxes_reduce_in_the_order_of_nested_loops(void **state)
{
    (void)state;
    static form_case drawn;
    for (int number = 0; draw_case(&drawn, number, FOR_BODIES); number++) {
        uint64_t *random = &drawn.trial.random;
        const int32_t axes = (int32_t)random_below(random, 4); /* or none, for a range */
        box points = {&drawn.monoid, {drawn.count, 1, 1}, {{0, 1, 1}, {0, 1, 1}, {0, 1, 1}}};
        for (int axis = axes - 1; axis > 0; axis--) {
            points.count[axis] = random_below(random, random_below(random, 2) ? 12 : 200);
            points.count[0] = points.count[0] / (points.count[axis] + 1) + 1;
        }
        for (int axis = 0; axis == 0 || axis < axes; axis++) {
            const int64_t start = random_below(random, 20) - 10;
            const int64_t stride = random_below(random, 2) ? 1 : 2 * random_below(random, 4) - 3;
            points.whole[axis] = (tdw_range){start, start + points.count[axis] * stride, stride};
        }
        drawn.count = points.count[0] * points.count[1] * points.count[2];
        drawn.monoid.monoid.blocks = number % 5 ? 0 : (int32_t)random_below(random, 3000);

        const tdw_range part = part_of(&drawn, points.count[0]), outer = points.whole[0];
        const tdw_range mine[3] = {{outer.start + part.start * outer.stride,
                                    outer.start + part.stop * outer.stride, outer.stride},
                                   points.whole[1],
                                   points.whole[2]};
        char *result = zeroed(1, drawn.monoid.result_size);
        finish(&drawn,
               axes ? tdw_loop_reduce_tiles(runtime, drawn.trial.scope, axes, mine, fold_tile,
                                            &points, &drawn.monoid.monoid, drawn.initial, result)
                    : tdw_loop_reduce(runtime, drawn.trial.scope, mine[0], fold_span, &points,
                                      &drawn.monoid.monoid, drawn.initial, result),
               result);
        check_total(&drawn, result);
        free(result), free(drawn.initial);
    }
}

/* Runs of empty, short and long segments, that cover `count` elements. */
static void draw_offsets(uint64_t *random, int64_t segments, int64_t count, int64_t *offsets)
{
    int64_t longest = 0;
    offsets[0] = 0;
    for (int64_t s = 0; s < segments; s++) {
        if (random_below(random, segments / 4 + 1) == 0)
            longest = (2 * count / segments + 1) * random_below(random, 3);
        const int64_t rare = random_below(random, segments) == 0 ? count / 2 : 0;
        const int64_t end = offsets[s] + random_below(random, longest + rare + 1);
        offsets[s + 1] = end > count || s == segments - 1 ? count : end;
    }
}

/* What a rank has of segmented elements, and what it must get. */
typedef struct segmented {
    int64_t segments, first, count;
    int64_t *offsets;
    char *totals, *prefixes;
} segmented;

static void model_one_rank(const form_case *drawn, const segmented *model, const int64_t *offsets,
                           int64_t first, char *prefixes)
{
    const size_t size = drawn->monoid.result_size;
    const bool exclusive = drawn->trial.algorithm == EXCLUSIVE_SCAN;
    for (int64_t s = 0; s < model->segments; s++) {
        char *total = model->totals + (size_t)s * size;
        for (int64_t k = offsets[s]; k < offsets[s + 1]; k++) {
            if (prefixes && exclusive)
                memcpy(prefixes + (size_t)k * size, total, size);
            fold_result(&drawn->monoid, first + k, first + k, total);
            if (prefixes && !exclusive)
                memcpy(prefixes + (size_t)k * size, total, size);
        }
    }
}

static segmented model_segments(form_case *drawn)
{
    uint64_t *random = &drawn->trial.random;
    const int ranks = is_collective(drawn) ? world_size() : 1;
    const size_t size = drawn->monoid.result_size;
    segmented model = {.segments = random_below(random, MOST_WORK / 3 / drawn->monoid.components) >>
                                   random_below(random, 3) * random_below(random, 9)};
    int64_t *others = zeroed(model.segments + 1, sizeof *others);
    model.offsets = zeroed(model.segments + 1, sizeof *model.offsets);
    model.prefixes = zeroed(drawn->count + 1, size);
    model.totals = zeroed(model.segments + 1, size);
    for (int64_t s = 0; s < model.segments; s++)
        start_result(&drawn->monoid, !drawn->initial, model.totals + (size_t)s * size);
    for (int64_t rank = 0, first = 0; rank < ranks; rank++) {
        const bool empty = model.segments == 0 || (ranks > 1 && random_below(random, 3) == 0);
        const int64_t count = empty ? 0 : drawn->count / ranks;
        const bool mine = ranks == 1 || rank == world_rank();
        int64_t *offsets = mine ? model.offsets : others;
        draw_offsets(random, model.segments, count, offsets);
        if (mine) {
            model.first = first;
            model.count = count;
        }
        model_one_rank(drawn, &model, offsets, first, mine ? model.prefixes : NULL);
        first += count;
    }
    free(others);
    return model;
}

/* Rewrite the offsets in either type, from either base. */
static tdw_segments describe_segments(uint64_t *random, const segmented *model)
{
    const tdw_segments segments = {.count = model->segments,
                                   .offsets = model->offsets,
                                   .type = (tdw_type)random_below(random, 3),
                                   .base = (int32_t)random_below(random, 2)};
    for (int64_t s = 0; s <= model->segments; s++) {
        const int32_t narrow = (int32_t)(model->offsets[s] += segments.base);
        if (segments.type == TDW_TYPE_INT32)
            memcpy((char *)model->offsets + s * 4, &narrow, sizeof narrow);
    }
    return segments;
}

static void check_segments(form_case *drawn, bool whole)
{
    uint64_t *random = &drawn->trial.random;
    const compound *monoid = &drawn->monoid;
    const segmented model = model_segments(drawn);
    const tdw_segments segments = describe_segments(random, &model);
    char *values = zeroed(model.count + 1, monoid->value_size);
    char *totals = zeroed(model.segments + 1, monoid->result_size);
    char *apart = zeroed(model.count + 1, monoid->result_size);
    write_values(monoid, model.first, model.first + model.count, values);
    tdw_input input = input_of(drawn, values, model.count);
    input.segments = whole && model.segments == 1 ? NULL : &segments;

    const bool scans = drawn->trial.algorithm != REDUCE;
    const bool has_totals = !scans || random_below(random, 3) > 0;
    const bool in_place = random_below(random, 2) && monoid->value_size == monoid->result_size;
    const tdw_output output = {.data = in_place ? values : apart, .count = model.count};
    finish(drawn,
           run_algorithm(&drawn->trial, &input, &monoid->monoid, drawn->initial, &output,
                         has_totals ? totals : NULL),
           totals);
    assert_same_results(monoid, totals, model.totals, has_totals ? model.segments : 0);
    assert_same_results(monoid, output.data, model.prefixes, scans ? model.count : 0);
    free(values), free(totals), free(apart), free(drawn->initial);
    free(model.offsets), free(model.totals), free(model.prefixes);
}

static void each_segment_reduces_like_a_serial_fold(void **state)
{
    (void)state;
    static form_case drawn;
    for (int number = 0; draw_case(&drawn, number, FOR_INPUTS); number++)
        check_segments(&drawn, false);
}

/* One segment is sometimes left unsaid, which tests plain scans of arrays and structs. */
static void each_segment_scans_like_a_serial_fold(void **state)
{
    (void)state;
    static form_case drawn;
    for (int number = 0; draw_case(&drawn, number, FOR_SCANS); number++) {
        drawn.trial.algorithm = number % 2 ? INCLUSIVE_SCAN : EXCLUSIVE_SCAN;
        check_segments(&drawn, number % 4 < 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arrays_and_structs_reduce_like_a_serial_fold),
        cmocka_unit_test(loops_and_boxes_reduce_in_the_order_of_nested_loops),
        cmocka_unit_test(each_segment_reduces_like_a_serial_fold),
        cmocka_unit_test(each_segment_scans_like_a_serial_fold),
    };
    start_mpi();
    return stop_mpi(run_with_and_without_shared_memory(tests, sizeof tests / sizeof *tests,
                                                       3 - world_rank() % 3, &runtime));
}
