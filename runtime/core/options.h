/* A runtime's options, from the caller's struct and the environment. */
#ifndef TDW_CORE_OPTIONS_H
#define TDW_CORE_OPTIONS_H

#include "base/error.h"

#include <tideway/runtime.h>

/* Check `given`, which may be NULL, and fill its zeros from the environment. The bind and the
 * transport come out other than default. */
tdw_status tdw_options_resolve(const tdw_runtime_options *given, tdw_runtime_options *options);

#endif
