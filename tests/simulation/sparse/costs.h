/* A sweep's time for each row and each entry of a stencil, and for each value that it packs or
 * unpacks. Rows with indices of their own, as on an interface, take longer. Both were fitted to the
 * kernels' times on one Zen 5 core, for a box of 32^3 rows with six neighbours. */
#ifndef SIMULATION_SPARSE_COSTS_H
#define SIMULATION_SPARSE_COSTS_H

#define VALUE_NS 0.34
#define LISTED_VALUE_NS 0.52

#endif
