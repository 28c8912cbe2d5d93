/* A rank that never makes a call, as the first rank reports it. The last rank stays away until that
 * report has been written, so no test depends on timing. */
#include "support/trial.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static FILE *real_stderr;
static char report[1024];
static const char *expected;

static ssize_t hear_report(void *cookie, const char *text, size_t bytes)
{
    (void)cookie;
    if (!report[0] && memmem(text, bytes, expected, strlen(expected))) {
        snprintf(report, sizeof report, "%.*s", (int)bytes, text);
        MPI_Send(NULL, 0, MPI_BYTE, world_size() - 1, 0, MPI_COMM_WORLD);
    }
    return (ssize_t)bytes;
}

static void stay_away_until_reported(const char *text)
{
    MPI_Request told = MPI_REQUEST_NULL;
    expected = text;
    report[0] = '\0';
    if (world_rank() == 0) {
        stderr = fopencookie(NULL, "w", (cookie_io_functions_t){.write = hear_report});
        assert_non_null(stderr);
        setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
    } else if (is_last_rank()) {
        MPI_Irecv(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &told);
    }
    wait_for(&told);
}

/* The call has recovered once the last rank came. */
static void check_report(tdw_status status)
{
    if (world_rank() == 0) {
        fclose(stderr);
        stderr = real_stderr;
        assert_non_null(strstr(report, "tideway: rank 0 has seen no progress for "));
    }
    assert_ok(status);
}

static void run_names_the_node_and_rank_that_it_waits_for(void **state)
{
    /* Node 7 is the first rank's, and runs after node 9 of the last. */
    int64_t id = world_rank() == 0 ? 7 : 9;
    tdw_graph_spec spec = {.nodes = world_rank() == 0 || is_last_rank(),
                           .row_start = (int64_t[]){0, world_rank() == 0},
                           .after = (int64_t[]){9},
                           .ids = &id};
    char text[64];
    snprintf(text, sizeof text, "node 7 waits for node 9 of rank %d", world_size() - 1);
    tdw_graph *graph;
    struct trial trial;
    assert_ok(tdw_graph_create(*state, &spec, &graph));
    trial_start(&trial, graph, 0, 8, false);
    stay_away_until_reported(text);
    check_report(trial_run(&trial));
    stay_away_until_reported(text);
    check_report(trial_drive(&trial, 0));
    trial_end(&trial);
}

static void finished_rank_says_that_it_waits_for_the_others(void **state)
{
    struct trial trial;
    trial_of_grid(&trial, *state, 4, 4, LAST_RANK_ONLY);
    stay_away_until_reported("it waits for other ranks to finish the run");
    check_report(trial_run(&trial));
    trial_end(&trial);
}

static void other_calls_name_themselves(void **state)
{
    tdw_runtime *runtime;
    tdw_graph *graph;
    int one = 1, sum;
    stay_away_until_reported("to join tdw_runtime_create");
    check_report(tdw_runtime_create(MPI_COMM_WORLD, NULL, &runtime));
    stay_away_until_reported("to join tdw_runtime_destroy");
    check_report(tdw_runtime_destroy(&runtime));
    stay_away_until_reported("to join tdw_graph_create");
    check_report(tdw_graph_create(*state, &(tdw_graph_spec){0}, &graph));
    stay_away_until_reported("to join tdw_graph_destroy");
    check_report(tdw_graph_destroy(&graph));
    stay_away_until_reported("to join a reduce");
    check_report(tdw_sum(*state, TDW_SCOPE_RANKS, &one, 1, &sum));
    assert_int_equal(sum, world_size());
}

int main(void)
{
    real_stderr = stderr;
    setenv("TIDEWAY_STALL_SECONDS", "0.01", 1);
    start_mpi();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(run_names_the_node_and_rank_that_it_waits_for),
        cmocka_unit_test(finished_rank_says_that_it_waits_for_the_others),
        cmocka_unit_test(other_calls_name_themselves),
    };
    return stop_mpi(world_size() > 1 &&
                    run_on_each_transport(tests, (tdw_runtime_options){.threads = 2}));
}
