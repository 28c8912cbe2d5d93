/* Charging activities to accounts. */
#include "base/recorder.h"

#include "base/clock.h"

static bool is_charged_to(tdw_activity activity, int account)
{
    if (activity == TDW_ACTIVITY_RUN || activity == TDW_ACTIVITY_LOOP)
        return account == TDW_ACCOUNT_CALL;
    if (activity == TDW_ACTIVITY_PLAN && account == TDW_ACCOUNT_CALL)
        return true; /* it may be a call of its own */
    bool is_body = activity == TDW_ACTIVITY_BATCH || activity == TDW_ACTIVITY_SPAN;
    return account == TDW_ACCOUNT_BUSY || (account == TDW_ACCOUNT_BODY && is_body);
}

int64_t tdw_recorder_open(tdw_recorder *recorder, tdw_activity activity)
{
    for (int account = 0; account < TDW_ACCOUNTS; account++)
        recorder->open[account] += is_charged_to(activity, account);
    return tdw_now();
}

void tdw_recorder_close(tdw_recorder *recorder, tdw_event event)
{
    event.end = tdw_now();
    for (int account = 0; account < TDW_ACCOUNTS; account++)
        if (is_charged_to(event.activity, account) && --recorder->open[account] == 0)
            recorder->ns[account] += event.end - event.start;
    if (event.amount > 0 && recorder->count++ < recorder->capacity)
        recorder->events[recorder->count - 1] = event;
}
