/* The latest failure's message, and allocation. */
#include "common/failure.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char message[FAILURE_BYTES];

void set_failure(const char *format, ...)
{
    char text[FAILURE_BYTES] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(message, text, sizeof message);
}

const char *failure_message(void)
{
    return message;
}

static void *check_allocation(void *memory, int64_t count, size_t element_size)
{
    if (!memory)
        set_failure("out of memory: cannot allocate %.3g MB",
                    1e-6 * (double)count * (double)element_size);
    return memory;
}

void *allocate(int64_t count, size_t element_size)
{
    return check_allocation(calloc(count ? (size_t)count : 1, element_size), count, element_size);
}

bool list_grow(struct list *list, size_t element_size)
{
    int64_t capacity = 2 * list->capacity + 16;
    void *items = reallocarray(list->items, (size_t)capacity, element_size);
    CHECK(check_allocation(items, capacity, element_size));
    list->items = items;
    list->capacity = capacity;
    return true;
}

bool require_memory(double bytes, const char *what)
{
    double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return bytes <= installed || failure("%s needs about %.3g GB of memory, and this host has %.3g",
                                         what, 1e-9 * bytes, 1e-9 * installed);
}
