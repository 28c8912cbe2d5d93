/** @file
 * Tideway: dependency graphs, loops, reductions and scans across MPI ranks and threads.
 *
 * Each call is marked in one of two ways.
 * - *Collective*: every rank of the runtime makes it, in the same order, on the thread that created
 *   the runtime and outside any callback. It returns the same status on every rank.
 * - *Local*: it involves this rank alone. The call says which threads may make it.
 *
 * In an argument struct, zero means the default. Leave `reserved` fields zero: later versions
 * turn them into options.
 */
#ifndef TIDEWAY_H
#define TIDEWAY_H

#include <tideway/graph.h>
#include <tideway/graph_numeric.h>
#include <tideway/inspect.h>
#include <tideway/loop.h>
#include <tideway/monoid.h>
#include <tideway/numeric.h>
#include <tideway/payload.h>
#include <tideway/run.h>
#include <tideway/runtime.h>
#include <tideway/sparse.h>
#include <tideway/status.h>

#endif
