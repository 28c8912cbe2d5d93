/* What the job's launcher says about this host. */
#ifndef TDW_POOL_LAUNCHER_H
#define TDW_POOL_LAUNCHER_H

/* How many ranks it started here, in any communicator, or 0 if it does not say. */
int tdw_launcher_ranks_here(void);

#endif
