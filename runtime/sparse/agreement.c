/* Agreement as a reduction over the ranks. The message travels only after a failure. */
#include "sparse/agreement.h"

#include "base/common.h"

#include <stdio.h>
#include <tideway/numeric.h>

struct outcome {
    struct agreement numbers;
    int32_t status, rank, differ;
};

struct message {
    char text[TDW_MESSAGE_BYTES];
};

static void join_outcomes(struct outcome *left, const struct outcome *right)
{
    if (right->status != TDW_OK &&
        (left->status == TDW_OK || right->numbers.row < left->numbers.row)) {
        left->status = right->status;
        left->rank = right->rank;
        left->numbers.row = right->numbers.row;
    }
    left->differ |= right->differ || left->numbers.arguments != right->numbers.arguments;
    for (int k = 0; k < AGREED_NUMBERS; k++) {
        left->numbers.sum[k] += right->numbers.sum[k];
        left->numbers.max[k] = TDW_MAX(left->numbers.max[k], right->numbers.max[k]);
    }
}

static void join_messages(struct message *left, const struct message *right)
{
    if (!left->text[0])
        *left = *right;
}

#define JOIN_OUTCOMES(context, left, right) join_outcomes(left, right)
#define JOIN_MESSAGES(context, left, right) join_messages(left, right)
TDW_DEFINE_FOLDS(outcomes, struct outcome, JOIN_OUTCOMES)
TDW_DEFINE_FOLDS(messages, struct message, JOIN_MESSAGES)

static tdw_status reduce(tdw_runtime *runtime, const void *mine, void *all, int64_t size,
                         tdw_fold *fold)
{
    return tdw_reduce(runtime, TDW_SCOPE_RANKS, &(tdw_input){.count = 1, .x = mine},
                      &(tdw_monoid){.size = size, .fold = fold}, NULL, all);
}

tdw_status tdw_sparse_reduce_status(tdw_runtime *runtime, tdw_status status,
                                    struct agreement *agreement)
{
    struct outcome mine = {.status = (int32_t)status, .rank = tdw_runtime_rank(runtime)}, all;
    struct message own = {""}, agreed;
    if (agreement)
        mine.numbers = *agreement;
    if (status != TDW_OK)
        snprintf(own.text, sizeof own.text, "%s", tdw_last_error());
    TRY(reduce(runtime, &mine, &all, sizeof all, outcomes_fold));
    if (agreement)
        *agreement = all.numbers;
    if (all.status == TDW_OK && all.differ)
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "the ranks differ in a sparse solver's call, options or type of value");
    if (all.status == TDW_OK)
        return TDW_OK;

    if (all.rank != mine.rank)
        own.text[0] = '\0';
    TRY(reduce(runtime, &own, &agreed, sizeof agreed, messages_fold));
    if (tdw_runtime_ranks(runtime) == 1 || all.status == TDW_ERROR_PIVOT)
        return tdw_fail(all.status, "%s", agreed.text);
    return tdw_fail(all.status, "%s (found on rank %d)", agreed.text, all.rank);
}
