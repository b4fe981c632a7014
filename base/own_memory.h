#pragma once

#include <sys/uio.h>
#include <unistd.h>

/* Copies from this process's memory, which may be unmapped, without a fault. Returns how much it
 * has copied, or -1 with errno. Async-signal-safe. */
static inline ssize_t own_memory_read(void *into, const void *from, size_t size)
{
    return process_vm_readv(getpid(), &(struct iovec){into, size}, 1,
                            &(struct iovec){(void *)from, size}, 1, 0);
}
