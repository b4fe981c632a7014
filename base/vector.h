/* A growable array. The macros take a pointer to any struct with these three members, which starts
 * as zeros, and may evaluate it more than once. */
#pragma once

#include "base/macros.h"

#include <stdbool.h>
#include <stdlib.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): they declare things */
#define VECTOR(type)                                                                               \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

/* The vector must not grow meanwhile. */
#define VECTOR_EACH(item, vector)                                                                  \
    for (__typeof__((vector)->items + 0) item = (vector)->items;                                   \
         item && item < (vector)->items + (vector)->count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* `items` points to the array's pointer. */
bool vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);

/* These two return false if memory ran out, and then leave the vector as it was. */
#define VECTOR_RESERVE(vector, wanted)                                                             \
    (LIKELY((wanted) <= (vector)->capacity) ||                                                     \
     vector_grow(&(vector)->items, &(vector)->capacity, wanted,                                    \
                 sizeof(__typeof__(*(vector)->items))))
#define VECTOR_PUSH(vector, ...)                                                                   \
    (VECTOR_RESERVE(vector, (vector)->count + 1) &&                                                \
     ((vector)->items[(vector)->count] = (__VA_ARGS__), ++(vector)->count))

/* qsort must not be given the NULL of an empty vector. */
#define VECTOR_SORT(vector, compare)                                                               \
    ((vector)->count                                                                               \
         ? qsort((vector)->items, (vector)->count, sizeof(__typeof__(*(vector)->items)), compare)  \
         : (void)0)

#define VECTOR_FREE(vector)                                                                        \
    (free((vector)->items), (vector)->items = NULL, (vector)->count = (vector)->capacity = 0)
