/* Writes to a path that the user has named, be it a file, a link, a pipe or a device. */
#pragma once

#include "report/formats/formats.h"

/* Whether writing adds to it and replaces nothing, as with a pipe, a terminal or our own output. */
bool output_file_is_stream(const char *path);

/* Whether the two paths, which need not exist, lead to one file. */
bool output_file_is_same(const char *a, const char *b);

/* Makes its folder. These two set errno on failure. */
bool output_file_prepare(const char *path);

/* A reader sees the old file or the new one, and a failure leaves the old one, unless the file
 * has to be rewritten in place. */
bool output_file_write(const char *path, bool appends, format_writer *write,
                       const struct merge *merge);
