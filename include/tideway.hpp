/** @file
 * Tideway for C++17: owning handles, and lambdas that are inlined into the loops.
 *
 * Each function has the contract of the C call that it names, and throws tideway::Error where that
 * one returns a status. An exception that leaves a body cancels the call. The rank on which it was
 * thrown gets it back, and the other ranks of a collective call get an Error with TDW_CANCELLED.
 */
#ifndef TIDEWAY_HPP
#define TIDEWAY_HPP

#include <tideway/graph.hpp>
#include <tideway/loop.hpp>
#include <tideway/numeric.hpp>
#include <tideway/reducer.hpp>
#include <tideway/run.hpp>
#include <tideway/runtime.hpp>
#include <tideway/segments.hpp>
#include <tideway/sparse.hpp>

#endif
