/* What a program's file says about its use of MPI. Safe between vfork and exec. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Short enough for a few of them on a small stack. A longer path is passed over. */
enum { PROGRAM_PATH_BYTES = 1024 };

struct mapped_file {
    const char *bytes;
    size_t size;
};

bool mapped_file_open(struct mapped_file *file, const char *path);
void mapped_file_close(struct mapped_file *file);

/* Whether it holds an MPI library itself, whose calls no preload can intercept. A program that
 * `is_rank` is searched more thoroughly. */
bool program_has_static_mpi(const struct mapped_file *program, bool is_rank);

/* Whether it starts a shared MPI library. */
bool program_calls_mpi(const struct mapped_file *program);

/* Whether a library that it needs does so, up to `depth` steps away. `folders` is the program's
 * LD_LIBRARY_PATH. */
bool program_needs_mpi_caller(const struct mapped_file *file, const char *path, const char *folders,
                              int depth);

bool program_is_open_mpi_launcher(const struct mapped_file *program);
