/* Paths, and files that are read or written in one piece. These set errno on failure. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* The path from the root, without "." and ".." parts. It need not exist. `base` is the folder that
 * a relative path starts in, or NULL for the current one. The caller frees the result. */
char *path_absolute(const char *base, const char *path);

/* The same for a path that starts in the folder of `file`, once its links are followed. */
char *path_beside(const char *file, const char *path);

/* The part after the last slash. */
const char *path_name(const char *path);

/* The part of `path` that lies below `folder`, or NULL if it lies elsewhere. */
const char *path_below(const char *folder, const char *path);

/* Finds the first regular file of this name with this access() permission in `folders`, which has
 * colons between them. A name with a slash is not searched for. `origin` is the file whose folder
 * $ORIGIN stands for, or NULL. Needs no heap. */
bool path_search(char *found, size_t capacity, const char *name, const char *folders,
                 const char *origin, int permission);

/* Like mkdir -p; what it makes is private to the user. */
bool folder_make(const char *path);

/* The whole file with a zero byte after it, for the caller to free; or NULL. */
char *file_read(const char *path, size_t *size);

/* The rest is async-signal-safe. */

/* As much as fits, with a zero byte after it. Returns its size, or -1. */
ssize_t file_read_start(const char *path, char *text, size_t capacity);
bool file_write_all(int descriptor, const char *bytes, size_t size);
/* Opens, writes and closes. `flags` are for open(); a new file is private to the user. */
bool file_write(const char *path, int flags, const char *bytes, size_t size);
