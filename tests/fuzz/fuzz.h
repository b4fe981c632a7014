/* What the harnesses share. */
#pragma once

#include "base/files.h"
#include "report/rule.h"
#include "suppressions/suppression.h"

#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The path of a file in memory that holds the bytes, until the next call. */
static inline const char *file_with(const void *bytes, size_t size)
{
    static int descriptor = -1;
    static char path[32];
    if (descriptor >= 0)
        close(descriptor);
    descriptor = memfd_create("input", 0);
    if (!file_write_all(descriptor, bytes, size))
        abort();
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    return path;
}

static inline bool read_suppressions(struct suppression **list, const void *bytes, size_t size)
{
    return suppressions_read(list, file_with(bytes, size), rule_names);
}
