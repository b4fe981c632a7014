/* Lines of source files. The files last used are kept, until they change on disk. Not thread-safe:
 * in a rank, libdw's lock guards this too. */
#pragma once

#include "base/json.h"
#include "base/vector.h"

#include <stdint.h>
#include <time.h>

struct source_file {
    uint64_t version; /* differs from that of any other file, and after any change */
    struct timespec written;
    char *text;
    VECTOR(const char *) lines;
};

/* It lasts until the next call of this or of source_lines. NULL unless it is a readable file. */
const struct source_file *source_open(const char *path);

/* Lines count from 1, and long ones are cut. NULL if the file has no such line. */
static inline const char *source_line(const struct source_file *file, long number)
{
    return file && (size_t)number - 1 < file->lines.count ? file->lines.items[number - 1] : NULL;
}

/* A new array of the lines from `first` to `last`, as far as the file has them. */
json_t *source_lines(const char *path, long first, long last);
