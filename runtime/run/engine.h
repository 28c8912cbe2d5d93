/* What the public calls ask of the engine. Unless they say otherwise, the caller has checked that
 * this is the creating thread, outside any callback. */
#ifndef TDW_RUN_ENGINE_H
#define TDW_RUN_ENGINE_H

#include "run/run.h"

/* engine.c */

/* The runtime's engine, which is made on first use and goes with its pool. */
tdw_status tdw_engine_of(tdw_runtime *runtime, tdw_engine **engine);

/* Collective. Open channels to the graphs' neighbours. */
tdw_status tdw_engine_connect(tdw_engine *engine, tdw_executable *const *graphs, int32_t count);

/* Give a connected graph its first plan. Any worker. */
tdw_status tdw_executable_start(tdw_executable *graph, const tdw_graph_spec *spec, int32_t graphs);

/* Make it one of the engine's graphs. */
void tdw_executable_list(tdw_executable *graph);

/* With no run of it in flight. Any thread. */
void tdw_executable_free(tdw_executable *graph);

/* Take the engine's lock at a moment when the graph's planner is not at work, and give it back. */
void tdw_executable_lock(tdw_executable *graph);
void tdw_executable_unlock(tdw_executable *graph);

int64_t tdw_executable_bytes(const tdw_executable *graph);

/* set.c */

tdw_status tdw_set_create(tdw_engine *engine, int32_t most_open, tdw_run_set **set);

/* With no run in flight. */
void tdw_set_free(tdw_run_set *set);

typedef struct tdw_start {
    tdw_executable *graph; /* may be NULL if the status is a failure */
    const tdw_run_spec *spec;
    const tdw_carried *carried;
    tdw_status status; /* of the caller's checks */
    bool driven;
    bool waits; /* the caller will wait at once, so it takes the first task itself */
} tdw_start;

/* Start a run. A failure stops the set. */
void tdw_set_start(tdw_run_set *set, const tdw_start *start);

/* Empty a set whose runs are complete or stopped, once no worker is in them. */
void tdw_set_clear(tdw_run_set *set);

/* Deal with a stop, and wait until no worker is in the set's runs. */
void tdw_set_quiesce(tdw_run_set *set);

/* wait.c */

/* Move all runs on for a moment, and say whether anything happened. Worker 0 runs tasks only if
 * nobody else can. */
bool tdw_engine_serve(tdw_engine *engine);

/* The same, for the pauses of other collective calls. */
bool tdw_engine_serve_in_other_call(void *argument);

/* Say whether this rank's part of the set is over. */
bool tdw_set_test(tdw_run_set *set);

/* The set's runs have all started, and early agreements on them may begin. */
void tdw_set_begin_wait(tdw_run_set *set, tdw_call call);

/* Collective, after that. Finish the runs, agree on their outcome, and empty the set. */
tdw_status tdw_set_wait(tdw_run_set *set);

/* Stop the runs and empty the set, without the other ranks. */
void tdw_set_abandon(tdw_run_set *set);

/* The same for every set of the engine `argument`, as MPI ends. Any thread. */
void tdw_engine_abandon_runs(void *argument);

/* drive.c */

/* The run that the caller's own threads drive, which is in the engine's own set. */
tdw_pop tdw_drive_pop(tdw_engine *engine, int32_t *task);

/* False if the task was not taken, or is complete already. */
bool tdw_drive_complete(tdw_engine *engine, int32_t task);

/* Whether every task is complete, or the run has stopped. */
bool tdw_drive_is_over(const tdw_engine *engine);

#endif
