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
#define LIST_RESERVE(list, more)                                                                   \
    ((list).count + (more) <= (list).room                                                          \
         ? TDW_OK                                                                                  \
         : ((list).at = list_grown((list).at, sizeof *(list).at, (list).count,                     \
                                   (list).count + (more), &(list).room),                           \
            (list).count + (more) <= (list).room ? TDW_OK : TDW_ERROR_MEMORY))

/* Append an element, and evaluate to a status. */
#define LIST_ADD(list, ...)                                                                        \
    (LIST_RESERVE(list, 1) == TDW_OK ? ((list).at[(list).count++] = (__VA_ARGS__), TDW_OK)         \
                                     : TDW_ERROR_MEMORY)

/* On failure, the elements and their room are as they were. */
static inline void *list_grown(void *elements, size_t size, int64_t count, int64_t needed,
                               int64_t *room)
{
    int64_t wanted = TDW_MAX(needed, 2 * count + 16);
    void *grown = tdw_allocate((size_t)wanted, size, alignof(max_align_t));
    if (!grown)
        return elements;
    if (elements)
        memcpy(grown, elements, (size_t)count * size);
    tdw_free(elements);
    *room = wanted;
    return grown;
}

#endif
