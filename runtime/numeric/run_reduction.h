/* The reduction of a graph run: an accumulator for each worker, whose combination rides with the
 * agreement that ends the run.
 *
 * The runs of one wait form a list, which must be in the same order on every rank. Only worker 0
 * calls these, but each worker may ask for its accumulator. */
#ifndef TDW_NUMERIC_RUN_REDUCTION_H
#define TDW_NUMERIC_RUN_REDUCTION_H

#include "core/runtime.h"

#include <tideway/monoid.h>

typedef struct tdw_job tdw_run_reduction;

/* Local, in a collective call that is allowed. Check the arguments, and add a reduction to the end
 * of `*list`. Only `result`, and a custom monoid's context, must outlast this call. */
tdw_status tdw_run_reduction_create(tdw_runtime *runtime, const tdw_monoid *monoid,
                                    const void *initial, void *result, tdw_run_reduction **list,
                                    tdw_run_reduction **created);

/* Free a list, which may be empty, and leave it empty. Its agreement must not be open. */
void tdw_run_reductions_destroy(tdw_run_reduction **list);

void *tdw_run_reduction_accumulator(const tdw_run_reduction *reduction, int32_t worker);

/* What the ranks must match in. Make it part of the argument hash of each of the wait's agreements,
 * busy or not. It is zero for an empty list. */
uint64_t tdw_run_reductions_hash(const tdw_run_reduction *list);

/* In place of tdw_agreement_start(), once this rank's bodies have finished and it is not busy. It
 * may be called again, if another rank was. */
tdw_status tdw_run_reductions_start_agreement(tdw_run_reduction *list, tdw_comm *comm,
                                              tdw_agreement *agreement, tdw_status status,
                                              tdw_call call, uint64_t argument_hash);

/* Collective, once that agreement has closed neither failed nor busy. Write the results. With one
 * rank there need be no agreement, and it may be NULL. */
tdw_status tdw_run_reductions_deliver(tdw_run_reduction *list, const tdw_agreement *agreement);

#endif
