/** @file
 * Statuses, their messages, and the library's version.
 */
#ifndef TIDEWAY_STATUS_H
#define TIDEWAY_STATUS_H

#define TDW_VERSION_MAJOR 0 /**< The headers' version. tdw_version() gives the library's. */
#define TDW_VERSION_MINOR 2 /**< See TDW_VERSION_MAJOR. */
#define TDW_VERSION_PATCH 0 /**< See TDW_VERSION_MAJOR. */

/** Marks what the shared library exports. */
#define TDW_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/** What a call returns. tdw_last_error() has the details of anything but TDW_OK. */
typedef enum tdw_status {
    TDW_OK = 0,
    TDW_CANCELLED = 1,         /**< A callback returned non-zero. */
    TDW_ERROR_ARGUMENT = 2,    /**< A bad argument or setting, or ranks that disagree on one. */
    TDW_ERROR_CYCLE = 3,       /**< The graph has a cycle. */
    TDW_ERROR_USAGE = 4,       /**< A call at the wrong time or on the wrong thread. */
    TDW_ERROR_LIMIT = 5,       /**< The input is past a documented limit. */
    TDW_ERROR_UNSUPPORTED = 6, /**< This MPI or machine cannot do what was asked. */
    TDW_ERROR_MEMORY = 7,      /**< An allocation failed. */
    TDW_ERROR_SYSTEM = 8,      /**< MPI, hwloc or the operating system reported a failure. */
    TDW_ERROR_PIVOT = 9        /**< A matrix lacks a diagonal entry, or has a zero pivot. */
} tdw_status;

/**
 * Say what went wrong in this thread's latest call that did not return TDW_OK.
 *
 * Local, on any thread. After a collective call every rank has the same text. It lasts until the
 * thread's next failure.
 */
TDW_API const char *tdw_last_error(void);

/** The enumerator's name, such as "TDW_ERROR_CYCLE". Local, on any thread. */
TDW_API const char *tdw_status_name(tdw_status status);

/** The library's version, such as "0.2.0". Local, on any thread. */
TDW_API const char *tdw_version(void);

#ifdef __cplusplus
}
#endif

#endif
