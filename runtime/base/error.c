/* Each thread's latest message, and the names of statuses. */
#include "base/error.h"

#include "base/common.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[TDW_MESSAGE_BYTES];

void tdw_set_message(const char *format, ...)
{
    char text[TDW_MESSAGE_BYTES] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(message, text, sizeof message);
}

tdw_status tdw_check_reserved(const int64_t *reserved, size_t count, const char *type)
{
    for (size_t k = 0; k < count; k++)
        if (reserved[k] != 0)
            return tdw_fail(TDW_ERROR_ARGUMENT,
                            "%s has a reserved field that is not zero: initialise the whole struct",
                            type);
    return TDW_OK;
}

const char *tdw_last_error(void)
{
    return message;
}

const char *tdw_status_name(tdw_status status)
{
    static const char *const names[] = {
        [TDW_OK] = "TDW_OK",
        [TDW_CANCELLED] = "TDW_CANCELLED",
        [TDW_ERROR_ARGUMENT] = "TDW_ERROR_ARGUMENT",
        [TDW_ERROR_CYCLE] = "TDW_ERROR_CYCLE",
        [TDW_ERROR_USAGE] = "TDW_ERROR_USAGE",
        [TDW_ERROR_LIMIT] = "TDW_ERROR_LIMIT",
        [TDW_ERROR_UNSUPPORTED] = "TDW_ERROR_UNSUPPORTED",
        [TDW_ERROR_MEMORY] = "TDW_ERROR_MEMORY",
        [TDW_ERROR_SYSTEM] = "TDW_ERROR_SYSTEM",
        [TDW_ERROR_PIVOT] = "TDW_ERROR_PIVOT",
    };
    return (size_t)status < TDW_COUNT(names) ? names[status] : "unknown status";
}

const char *tdw_version(void)
{
    return PACKAGE_VERSION;
}
