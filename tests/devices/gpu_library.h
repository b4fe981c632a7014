/* A stand-in for an MPI that supports GPUs. */
#pragma once

#include <stddef.h>

/* From now on, the library keeps the data of these addresses elsewhere, as on a device. */
void device_add(void *start, size_t size);

/* Where the data of an address is, which is the address itself unless it is a device's. */
void *device_data(const void *address);
