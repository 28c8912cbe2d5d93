/* Checking a runtime's options and reading their settings. */
#include "core/options.h"

#include "base/common.h"
#include "base/settings.h"

#include <inttypes.h>
#include <stdlib.h>

enum { SMALLEST_RING = 64, LARGEST_RING = 1 << 26 };

#define SMALLEST_STACK (INT64_C(64) << 10)
#define LARGEST_STACK (INT64_C(1) << 40)

static tdw_status check_fields(const tdw_runtime_options *options)
{
    if (options->threads < 0 || options->threads > TDW_MAX_THREADS)
        return tdw_fail(options->threads < 0 ? TDW_ERROR_ARGUMENT : TDW_ERROR_LIMIT,
                        "threads is %d: give 1 to %d, or 0 for the default", options->threads,
                        TDW_MAX_THREADS);
    if ((unsigned)options->bind > TDW_BIND_NONE)
        return tdw_fail(TDW_ERROR_ARGUMENT, "bind is %d, which is no tdw_bind", (int)options->bind);
    if ((unsigned)options->transport > TDW_TRANSPORT_MESSAGE)
        return tdw_fail(TDW_ERROR_ARGUMENT, "transport is %d, which is no tdw_transport",
                        (int)options->transport);
    if (!(options->stall_seconds >= 0 && options->stall_seconds <= 1e9))
        return tdw_fail(TDW_ERROR_ARGUMENT, "stall_seconds is %g: give 0 to 1e9",
                        options->stall_seconds);
    TRY(tdw_check_reserved(&(int64_t){options->reserved_word}, 1, "tdw_runtime_options"));
    return tdw_check_reserved(options->reserved, TDW_COUNT(options->reserved),
                              "tdw_runtime_options");
}

static tdw_status read_settings(tdw_runtime_options *options)
{
    static const char *const binds[] = {"auto", "cores", "none", NULL};
    static const char *const transports[] = {"auto", "shared", "rma", "message", NULL};
    int bind = 0, transport = 0;
    if (options->threads == 0)
        TRY(tdw_setting_integer("TIDEWAY_THREADS", 1, TDW_MAX_THREADS, &options->threads));
    if (options->bind == TDW_BIND_DEFAULT) {
        TRY(tdw_setting_choice("TIDEWAY_BIND", binds, &bind));
        options->bind = (tdw_bind)(TDW_BIND_AUTO + bind);
    }
    if (options->transport == TDW_TRANSPORT_DEFAULT) {
        TRY(tdw_setting_choice("TIDEWAY_TRANSPORT", transports, &transport));
        options->transport = (tdw_transport)(TDW_TRANSPORT_AUTO + transport);
    }
    if (options->ring_bytes == 0)
        TRY(tdw_setting_integer("TIDEWAY_RING_BYTES", SMALLEST_RING, LARGEST_RING,
                                &options->ring_bytes));
    if (options->stack_bytes == 0)
        TRY(tdw_setting_bytes("TIDEWAY_STACK_BYTES", &options->stack_bytes));
    if (options->stall_seconds == 0)
        TRY(tdw_setting_seconds("TIDEWAY_STALL_SECONDS", &options->stall_seconds));
    if (options->print_statistics == 0)
        TRY(tdw_setting_integer("TIDEWAY_STATS", 0, 1, &options->print_statistics));
    if (options->openmp == 0)
        TRY(tdw_setting_integer("TIDEWAY_OPENMP", 0, 1, &options->openmp));
    if (!options->trace)
        options->trace = getenv("TIDEWAY_TRACE");
    if (options->trace && !*options->trace)
        options->trace = NULL;
    return TDW_OK;
}

tdw_status tdw_options_resolve(const tdw_runtime_options *given, tdw_runtime_options *options)
{
    *options = given ? *given : (tdw_runtime_options){0};
    TRY(check_fields(options));
    TRY(read_settings(options));
    int32_t ring = options->ring_bytes;
    if (ring != 0 && (ring < SMALLEST_RING || ring > LARGEST_RING || (ring & (ring - 1)) != 0))
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "ring_bytes or TIDEWAY_RING_BYTES is %d: give a power of two from %d to %d",
                        ring, SMALLEST_RING, LARGEST_RING);
    int64_t stack = options->stack_bytes;
    if (stack != 0 && (stack < SMALLEST_STACK || stack > LARGEST_STACK))
        return tdw_fail(
            TDW_ERROR_ARGUMENT,
            "stack_bytes or TIDEWAY_STACK_BYTES is %" PRId64 " bytes: give 64K to 1024G", stack);
    return TDW_OK;
}
