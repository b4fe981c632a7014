#pragma once

#include <stdint.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

/* Leaves zeros for what cannot be read. */
static inline void read_safely(uintptr_t address, void *bytes, size_t size)
{
    memset(bytes, 0, size);
    process_vm_readv(getpid(), &(struct iovec){bytes, size}, 1,
                     &(struct iovec){(void *)address, size}, 1, 0);
}
