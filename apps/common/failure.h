/* Failing with a message, and allocation that fails that way. A step returns whether it worked. */
#ifndef APPS_FAILURE_H
#define APPS_FAILURE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FAILURE_BYTES 2048

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Return from the caller if a step fails. */
#define CHECK(step)                                                                                \
    do {                                                                                           \
        if (!(step))                                                                               \
            return false;                                                                          \
    } while (0)

/* Set the message and evaluate to false. A macro, so that analysers see the value. */
#define failure(...) (set_failure(__VA_ARGS__), false)

/* The arguments may include the current message. */
void set_failure(const char *format, ...) __attribute__((cold, format(printf, 1, 2)));

const char *failure_message(void);

/* Point `array` at `count` zeroed elements, which free() releases. */
#define ALLOCATE(array, count) (((array) = allocate((count), sizeof *(array))) != NULL)

void *allocate(int64_t count, size_t element_size);

/* A growing array, for input whose stated size cannot be trusted. Zero is the empty list. */
struct list {
    void *items;
    int64_t count, capacity;
};

bool list_grow(struct list *list, size_t element_size);

/* Add an element for the caller to fill, or fail with NULL. */
static inline void *list_add(struct list *list, size_t element_size)
{
    if (list->count == list->capacity && !list_grow(list, element_size))
        return NULL;
    return (char *)list->items + (size_t)list->count++ * element_size;
}

/* Refuse `what` at once if this host cannot hold it, as the kernel would promise the memory and
 * then kill the program. */
bool require_memory(double bytes, const char *what);

#endif
