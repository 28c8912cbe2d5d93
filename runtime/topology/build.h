/* Building topologies. The ranks have agreed on the call, and each function here is collective. */
#ifndef TDW_TOPOLOGY_BUILD_H
#define TDW_TOPOLOGY_BUILD_H

#include "topology/draft.h"

/* Agree on `status`, and count and register the spec's nodes, with the ids of `like` if that is not
 * NULL. Close the builder whatever this returns. */
tdw_status tdw_builder_open(tdw_builder *builder, tdw_runtime *runtime, tdw_status status,
                            const tdw_graph_spec *spec, const tdw_topology *like);
void tdw_builder_close(tdw_builder *builder);

/* Local. Start a draft from a spec, whose arrays are then no longer needed unless they are lent.
 * Free the draft and the topology whatever this returns. */
tdw_status tdw_draft_start(const tdw_builder *builder, const tdw_graph_spec *spec,
                           tdw_topology *topology, tdw_draft *draft);
void tdw_draft_free(tdw_draft *draft);

/* Agree on `status`, and complete the drafts' topologies. */
tdw_status tdw_drafts_complete(const tdw_builder *builder, tdw_status status, tdw_cycles cycles,
                               tdw_draft *drafts, int32_t count);

/* Like tdw_draft_start(), for a topology with every edge reversed. */
tdw_status tdw_draft_start_reversed(const tdw_builder *builder, const tdw_topology *original,
                                    tdw_priority rule, tdw_topology *topology, tdw_draft *draft);

#endif
