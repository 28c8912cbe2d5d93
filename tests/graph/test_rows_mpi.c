/* The forms in which rows are given, and graphs that are created together. TEST_SEED and
 * TEST_GRAPHS vary the random ones. */
#include "base/common.h"
#include "support/checked_run.h"
#include "support/trial.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_GRAPHS = 5 };

static void run_together(tdw_runtime *runtime, const struct sample *samples, int32_t count)
{
    struct checked_set set;
    struct checked_run runs[MOST_GRAPHS];
    checked_set_create(&set, runtime, 0, count);
    for (int32_t k = 0; k < count; k++)
        checked_run_create(&runs[k], &samples[k], &set, (struct payload_form){.size = 8},
                           (uint64_t)k);
    for (int wait = 0; wait < 2; wait++) {
        for (int32_t k = 0; k < count; k++)
            checked_run_start(&runs[k]);
        assert_ok(checked_set_wait(&set));
    }
    for (int32_t k = 0; k < count; k++)
        checked_run_free(&runs[k]);
    checked_set_free(&set);
}

/* The pattern has entries on both sides of its diagonal, and on it. */
static void try_triangle(tdw_runtime *runtime, uint64_t seed)
{
    struct sample sample;
    struct model pattern = sample_model(&seed, 1 + (int32_t)random_below(&seed, 300), true);
    struct layout layout = layout_random(&seed);
    sample_describe(&sample, &pattern, layout, 1 + (int32_t)(seed % 2), seed);
    bool lower = random_below(&seed, 2);
    sample.spec.triangle = lower ? TDW_TRIANGLE_LOWER : TDW_TRIANGLE_UPPER;
    sample.spec.rows = (tdw_row_storage)random_below(&seed, 3);
    sample.spec.lagged = NULL;
    tdw_graph *graph;
    assert_ok(tdw_graph_create(runtime, &sample.spec, &graph));
    int64_t edges = 0;
    for (int32_t row = 0, entry = 0; row < sample.spec.nodes; row++)
        for (; entry < sample_row_start(&sample, row + 1); entry++) {
            int64_t id = sample.part.spec.after[entry], own = sample_id(&sample, row);
            if (lower ? id >= own : id <= own)
                sample.entry_ports[entry] = layout.base - 1;
            sample.lagged[entry] = 0;
            edges += sample_port(&sample, entry) >= 0;
        }
    sample_adopt(&sample, graph);
    MPI_Allreduce(MPI_IN_PLACE, &edges, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    assert_int_equal(sample.info.global_edges, edges);
    run_together(runtime, &sample, 1);
    sample_free(&sample);
    model_free(&pattern);
}

static void only_the_chosen_triangle_gives_edges(void **state)
{
    for_each_seed(*state, 18, try_triangle);
}

struct family {
    struct sample samples[MOST_GRAPHS];
    int32_t count, asked, cancel_at, spoil_at;
    int64_t *after; /* reused for each graph, unless the rows are lent */
};

static int give_rows(void *context, int32_t index, tdw_graph_spec *spec)
{
    struct family *family = context;
    const struct sample *sample = &family->samples[index];
    const tdw_graph_spec *given = &sample->spec;
    size_t bytes = (size_t)sample_row_start(sample, (int32_t)given->nodes) * sizeof(int64_t);
    assert_int_equal(index, family->asked++);
    spec->row_start = given->row_start;
    spec->row_start_32 = given->row_start_32;
    spec->after = given->after && spec->rows != TDW_ROWS_LEND
                      ? memcpy(family->after, given->after, bytes)
                      : given->after;
    spec->after_32 = given->after_32;
    spec->ports = given->ports;
    spec->lagged = given->lagged;
    spec->weights = given->weights;
    spec->nodes += index == family->spoil_at;
    return index == family->cancel_at;
}

/* Return the spec that the graphs share. */
static tdw_graph_spec family_describe(struct family *family, uint64_t seed, int32_t count)
{
    int32_t nodes = (int32_t)random_below(&seed, 300);
    struct layout layout = layout_random(&seed);
    tdw_row_storage rows = (tdw_row_storage)random_below(&seed, 3);
    uint64_t partition = random_next(&seed);
    *family = (struct family){.count = count,
                              .cancel_at = -1,
                              .spoil_at = -1,
                              .after = zeroed(5L * nodes, sizeof(int64_t))};
    for (int32_t k = 0; k < count; k++) {
        struct model model = sample_model(&seed, nodes, k == 2);
        sample_describe(&family->samples[k], &model, layout, 1 + k % 2, partition);
        family->samples[k].spec.rows = rows;
        model_free(&model);
    }
    return (tdw_graph_spec){.nodes = family->samples[0].spec.nodes,
                            .ids = family->samples[0].spec.ids,
                            .priority = (tdw_priority)(random_below(&seed, 8) % 5 % 3),
                            .base = layout.base,
                            .rows = rows};
}

/* The first, whose ids the others may have been lent, goes last. */
static void family_free(struct family *family)
{
    for (int32_t k = family->count - 1; k >= 0; k--)
        sample_free(&family->samples[k]);
    free(family->after);
}

static void try_family(tdw_runtime *runtime, uint64_t seed)
{
    struct family family;
    tdw_graph *graphs[MOST_GRAPHS];
    tdw_graph_spec shared = family_describe(&family, seed, 1 + (int32_t)(seed % MOST_GRAPHS));
    assert_ok(tdw_graph_create_many(runtime, &shared, family.count, give_rows, &family, graphs));
    assert_int_equal(family.asked, family.count);
    for (int32_t k = 0; k < family.count; k++)
        sample_adopt(&family.samples[k], graphs[k]);
    run_together(runtime, family.samples, family.count);
    family_free(&family);
}

static void graphs_created_together_are_right(void **state)
{
    for_each_seed(*state, 18, try_family);
}

static void if_one_of_many_graphs_fails_none_is_made(void **state)
{
    for (int32_t k = 0; k < 2 * MOST_GRAPHS; k++) {
        struct family family;
        tdw_graph *graphs[MOST_GRAPHS];
        tdw_graph_spec shared = family_describe(&family, (uint64_t)k, MOST_GRAPHS);
        bool cancels = k % 2;
        if (world_rank() == k % world_size())
            *(cancels ? &family.cancel_at : &family.spoil_at) = k / 2;
        assert_fails(
            tdw_graph_create_many(*state, &shared, MOST_GRAPHS, give_rows, &family, graphs),
            cancels ? TDW_CANCELLED : TDW_ERROR_ARGUMENT,
            cancels ? "cancelled the creation" : "changed the nodes");
        for (int32_t each = 0; each < MOST_GRAPHS; each++)
            assert_null(graphs[each]);
        family_free(&family);
    }
}

static void ranks_agree_on_the_number_of_graphs_which_may_be_zero(void **state)
{
    struct family family;
    tdw_graph *graphs[2];
    tdw_graph_spec shared = family_describe(&family, 1, 2);
    assert_ok(tdw_graph_create_many(*state, &shared, 0, give_rows, &family, NULL));
    if (world_size() > 1)
        assert_fails(
            tdw_graph_create_many(*state, &shared, 1 + is_last_rank(), give_rows, &family, graphs),
            TDW_ERROR_ARGUMENT, "the number of graphs");
    family_free(&family);
}

static void try_reversal(tdw_runtime *runtime, uint64_t seed)
{
    struct sample sample;
    struct model model = sample_model(&seed, (int32_t)random_below(&seed, 300), seed % 2);
    struct layout layout = layout_random(&seed);
    int32_t base = layout.base;
    layout.naming = BY_NUMBER;
    sample_describe(&sample, &model, layout, 1 + (int32_t)random_below(&seed, 3), seed);
    sample.spec.rows = (tdw_row_storage)random_below(&seed, 2);
    sample_build(&sample, runtime);
    assert_null(tdw_graph_reversed_entries(sample.graph));
    tdw_graph *reversed;
    struct trial trial;
    assert_ok(tdw_graph_reverse(sample.graph, &reversed));
    trial_start(&trial, reversed, base, 8, false);
    assert_ok(trial_run(&trial));
    const int32_t *row_start = tdw_graph_row_start(reversed);
    for (int32_t row = 0; row < trial.info.nodes; row++)
        for (int32_t entry = row_start[row] - base; entry < row_start[row + 1] - base; entry++) {
            const int64_t *there =
                &model.row_start[trial.id[tdw_graph_slots(reversed)[entry] - base]];
            int32_t original = tdw_graph_reversed_entries(reversed)[entry] - base;
            assert_in_range(original, 0, there[1] - there[0] - 1);
            assert_int_equal(model.after[there[0] + original], trial.id[row]);
        }
    trial_end(&trial);
    sample_free(&sample);
    model_free(&model);
}

static void reversed_entries_name_the_original_edges(void **state)
{
    for_each_seed(*state, 12, try_reversal);
}

static void lent_or_discarded_rows_take_less_memory(void **state)
{
    struct model grid = model_grid(16, 16, 16);
    int64_t bytes[TDW_ROWS_DISCARD + 1];
    for (tdw_row_storage rows = TDW_ROWS_COPY; rows <= TDW_ROWS_DISCARD; rows++) {
        struct sample sample;
        tdw_graph *graph;
        tdw_graph_info info;
        sample_describe(&sample, &grid, (struct layout){0}, 1, 0);
        tdw_graph_spec spec = {.nodes = sample.spec.nodes,
                               .row_start_32 = sample.row_start_32,
                               .after_32 = sample.after_32,
                               .rows = rows};
        assert_ok(tdw_graph_create(*state, &spec, &graph));
        assert_ok(tdw_graph_plan(graph, 1e-6));
        assert_ok(tdw_graph_describe(graph, &info));
        assert_int_equal(info.levels, 3 * 16 - 2);
        bytes[rows] = info.bytes;
        assert_ok(tdw_graph_destroy(&graph));
        sample_free(&sample);
    }
    assert_true(bytes[TDW_ROWS_LEND] < bytes[TDW_ROWS_COPY]);
    assert_true(bytes[TDW_ROWS_DISCARD] < bytes[TDW_ROWS_COPY]);
    model_free(&grid);
}

static void calls_that_need_discarded_rows_say_so(void **state)
{
    struct sample sample;
    struct model grid = model_grid(9, 9, 1);
    tdw_graph *reversed;
    int32_t node;
    sample_describe(&sample, &grid, (struct layout){0}, 1, 0);
    sample.spec.rows = TDW_ROWS_DISCARD;
    sample_build(&sample, *state);
    assert_fails(tdw_graph_reverse(sample.graph, &reversed), TDW_ERROR_USAGE, "TDW_ROWS_DISCARD");
    assert_ok(tdw_graph_begin(sample.graph));
    assert_int_equal(tdw_graph_pop_ready(sample.graph, &node), TDW_POP_DONE);
    assert_fails(tdw_graph_end(sample.graph), TDW_ERROR_USAGE, "TDW_ROWS_DISCARD");
    run_together(*state, &sample, 1);
    sample_free(&sample);
    model_free(&grid);
}

static void bad_rows_on_one_rank_fail_on_all(void **state)
{
    const int64_t start[] = {0, 1}, after[] = {0};
    const struct {
        tdw_graph_spec spec;
        const char *text;
    } cases[] = {
        {{.row_start_32 = (int32_t[]){0, 1}}, "both a 64-bit and a 32-bit"},
        {{.after_32 = (int32_t[]){0}}, "both a 64-bit and a 32-bit"},
        {{.weights = (double[]){-1}}, "the weight of row 0 is -1"},
        {{.weights = (double[]){NAN}}, "the weight of row 0"},
        {{.edge_weights = (double[]){-1}}, "the weight of entry 0 is -1"},
        {{.triangle = (tdw_triangle)3}, "enumerators"},
        {{.expected_runs = -1}, "expects -1 runs"},
    };
    for (size_t k = 0; k < TDW_COUNT(cases); k++) {
        tdw_graph *graph;
        tdw_graph_spec spec = is_last_rank() ? cases[k].spec : (tdw_graph_spec){0};
        spec.nodes = 1;
        spec.row_start = start;
        spec.after = after;
        spec.cycles = TDW_CYCLES_LAG;
        assert_fails(tdw_graph_create(*state, &spec, &graph), TDW_ERROR_ARGUMENT, cases[k].text);
    }
}

/* Side s of the job is port s % 4 of node s / 4. Sides that are `half` apart share a face, except
 * that of every five pairs one has two faces and one has none. */
static int64_t face_of_side(int64_t side, int64_t half)
{
    int64_t pair = side % half;
    return pair % 5 == 0 ? -1 - side : (pair % 5 == 1 ? side : pair) * 1000003;
}

static void each_side_learns_the_other_side_of_its_face(void **state)
{
    enum { HALF = 1009 };
    static int64_t sides[2 * HALF], faces[2 * HALF], nodes[2 * HALF];
    static int32_t ports[2 * HALF];
    int64_t count = 0;
    for (int64_t side = 0; side < 2L * HALF; side++)
        if (tdw_mix((uint64_t)side) % (uint64_t)TDW_MAX(world_size() - 1, 1) ==
            (uint64_t)world_rank()) {
            faces[count] = face_of_side(side, HALF);
            nodes[count] = side / 4;
            ports[count] = (int32_t)(side % 4);
            sides[count++] = side;
        }
    assert_ok(tdw_match_faces(*state, count, faces, nodes, ports));
    for (int64_t k = 0; k < count; k++) {
        int64_t kind = sides[k] % HALF % 5;
        int64_t other = kind < 2 ? sides[k] : (sides[k] + HALF) % (2L * HALF);
        assert_int_equal(nodes[k], other / 4);
        assert_int_equal(ports[k], kind == 1 ? -1 : other % 4);
    }
}

static void bad_faces_on_one_rank_fail_on_all_and_change_nothing(void **state)
{
    int64_t faces[] = {9, 9, 7, 7, 7}, nodes[] = {1, 2, 3, 4, 5};
    int32_t ports[5] = {0};
    int64_t last = is_last_rank();
    assert_fails(tdw_match_faces(*state, 5 * last, faces, nodes, ports), TDW_ERROR_ARGUMENT,
                 "face 7 has more than two sides: those of nodes 3, 4 and 5");
    assert_int_equal(nodes[0], 1);
    assert_fails(tdw_match_faces(*state, -last, faces, nodes, ports), TDW_ERROR_ARGUMENT, "is -1");
    assert_fails(tdw_match_faces(*state, last, faces, NULL, ports), TDW_ERROR_ARGUMENT, "NULL");
}

int main(void)
{
    start_mpi();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_chosen_triangle_gives_edges),
        cmocka_unit_test(graphs_created_together_are_right),
        cmocka_unit_test(if_one_of_many_graphs_fails_none_is_made),
        cmocka_unit_test(ranks_agree_on_the_number_of_graphs_which_may_be_zero),
        cmocka_unit_test(reversed_entries_name_the_original_edges),
        cmocka_unit_test(lent_or_discarded_rows_take_less_memory),
        cmocka_unit_test(calls_that_need_discarded_rows_say_so),
        cmocka_unit_test(bad_rows_on_one_rank_fail_on_all),
        cmocka_unit_test(each_side_learns_the_other_side_of_its_face),
        cmocka_unit_test(bad_faces_on_one_rank_fail_on_all_and_change_nothing),
    };
    /* Creation is the same on every transport. */
    return stop_mpi(run_on_one_transport(tests, (tdw_runtime_options){.threads = 2}));
}
