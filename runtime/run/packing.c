/* Packers and unpackers that run concurrently, each beside the task that makes or reads its value.
 */
#include "run/run.h"

bool tdw_run_unpack_for(tdw_run *run, const tdw_schedule *schedule, int32_t task)
{
    TDW_FOR_EACH_EDGE(k, schedule->first_read, task) {
        bool is_first;
        tdw_status status =
            tdw_binding_unpack_late(&run->halo.binding, schedule->read[k], &is_first);
        if (status != TDW_OK && is_first)
            tdw_set_stop(run->set, run, status);
        if (status != TDW_OK)
            return false;
    }
    return true;
}

bool tdw_run_pack_for(tdw_run *run, const tdw_plan *plan, int32_t task)
{
    TDW_FOR_EACH_EDGE(edge, plan->successors.start, task) {
        if (plan->successors.list[edge] >= 0)
            continue;
        const tdw_export_range *range = &plan->ranges[~plan->successors.list[edge]];
        tdw_status status = tdw_binding_pack_ahead(&run->halo.binding, range->first, range->count);
        if (status != TDW_OK) {
            tdw_set_stop(run->set, run, status);
            return false;
        }
    }
    return true;
}
