#include "base/vector.h"

#include <string.h>
#include <sys/param.h>

enum { SMALLEST_BYTES = 128 };

bool vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    size_t grown = MAX(MAX(2 * *capacity, SMALLEST_BYTES / item_size), wanted);
    void *array;
    memcpy(&array, items, sizeof array);
    if (!(array = reallocarray(array, grown, item_size)))
        return false;
    memcpy(items, &array, sizeof array);
    *capacity = grown;
    return true;
}
