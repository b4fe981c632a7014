/* What the file system says of a file that MPI has opened. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct file_facts {
    uint64_t identity; /* the same for each open of the file, on any host; 0 if it is not found */
    int64_t size;
    bool is_device; /* such as /dev/null, which keeps nothing */
};

/* `name` may start with one of ROMIO's prefixes, such as "ufs:". `*path` gets its real path, or
 * NULL, for the caller to free. */
struct file_facts file_facts_of(const char *name, char **path);
