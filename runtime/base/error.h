/* Failing with a message. */
#ifndef TDW_BASE_ERROR_H
#define TDW_BASE_ERROR_H

#include <stddef.h>
#include <stdint.h>
#include <tideway/status.h>

#define TDW_MESSAGE_BYTES 1024

/* Return from the caller if a step fails. */
#define TRY(step)                                                                                  \
    do {                                                                                           \
        tdw_status try_status_ = (step);                                                           \
        if (try_status_ != TDW_OK)                                                                 \
            return try_status_;                                                                    \
    } while (0)

/* Set this thread's message and evaluate to the status. A macro, so that analysers see which. */
#define tdw_fail(status, ...) (tdw_set_message(__VA_ARGS__), (tdw_status)(status))

/* The arguments may include the current message. */
void tdw_set_message(const char *format, ...) __attribute__((cold, format(printf, 1, 2)));

/* Refuse a struct whose reserved words are in use: its caller was built for a later version. */
tdw_status tdw_check_reserved(const int64_t *reserved, size_t count, const char *type);

#endif
