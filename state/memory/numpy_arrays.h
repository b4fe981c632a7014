/* The element types of the NumPy arrays whose memory mpi4py is holding. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct numpy_array {
    const void *view; /* the Py_buffer through which it is held */
    uintptr_t low, high;
    size_t item_size;
    char kind; /* NumPy's letter, such as 'f' or 'i'; 0 for any other object with a buffer */
};

void numpy_arrays_add(struct numpy_array array);
void numpy_arrays_remove(const void *view);
/* The newest that holds the address. */
bool numpy_arrays_find(uintptr_t address, struct numpy_array *array);
