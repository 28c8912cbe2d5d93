/* Ranking nodes by priority. Free the ranking whatever these return. */
#ifndef TDW_TOPOLOGY_PRIORITY_H
#define TDW_TOPOLOGY_PRIORITY_H

#include "topology/topology.h"

/* By the user's numbers. */
tdw_status tdw_rank_by_numbers(const tdw_topology *topology, const double *priorities,
                               tdw_ranking *ranking);

/* By the nodes that wait for each, on any rank. */
tdw_status tdw_rank_by_waiting(const tdw_topology *topology, const tdw_successors *successors,
                               tdw_ranking *ranking);

/* By a rule that looks downstream, given the reversed graph and the levels of its nodes and ghosts,
 * which are the b-levels of the original's. */
tdw_status tdw_rank_by_rule(tdw_priority rule, const tdw_topology *reversed,
                            const uint32_t *b_level, tdw_ranking *ranking);

#endif
