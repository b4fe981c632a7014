/* The processor, CPUs, limits and free space that this process has. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>

#define SHARED_MEMORY_FOLDER "/dev/shm"

struct short_text {
    char text[64];
};

/* "64 KiB", "1.5 GiB" */
struct short_text machine_bytes_text(uint64_t bytes);

/* The soft limit; RLIM_INFINITY if there is none. */
rlim_t machine_limit(int resource);
struct short_text machine_limit_text(int resource);

bool machine_free_space(const char *folder, uint64_t *bytes);

struct short_text machine_processor(void);

/* The CPUs that this thread may run on, as "0-3,8", or NULL. The caller frees it. `count` may be
 * NULL. */
char *machine_affinity(int *count);
