/* Arrays that grow at their end. */
#ifndef TDW_SPARSE_LIST_H
#define TDW_SPARSE_LIST_H

#include "base/memory.h"

#include <string.h>

/* Zero is empty. Release `at` with tdw_free(). */
#define LIST_OF(type)                                                                              \
    struct {                                                                                       \
        type *at; /* NOLINT(bugprone-macro-parentheses): it is a type. */                          \
        int64_t count, room;                                                                       \
    }

/* Make room for `more` elements, and evaluate to a status. */
#define LIST_RESERVE(list, more) TDW_GROW((list).at, (list).room, (list).count + (more))

/* Append an element, and evaluate to a status. */
#define LIST_ADD(list, ...)                                                                        \
    (LIST_RESERVE(list, 1) == TDW_OK ? ((list).at[(list).count++] = (__VA_ARGS__), TDW_OK)         \
                                     : TDW_ERROR_MEMORY)

#endif
