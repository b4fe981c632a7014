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

/* Finds `name` as a shell would, in `folders`, which has colons between them. */
bool program_find(char path[PROGRAM_PATH_BYTES], const char *name, const char *folders);

/* Whether it holds an MPI library itself, whose calls no preload can get at. A program that
 * `is_rank` is searched more thoroughly. */
bool program_has_static_mpi(const struct mapped_file *program, bool is_rank);

/* Whether it starts a shared MPI library. */
bool program_calls_mpi(const struct mapped_file *program);

/* Whether one of the libraries that it needs does so. `folders` is its LD_LIBRARY_PATH. */
bool program_needs_mpi_caller(const struct mapped_file *program, const char *path,
                              const char *folders);

bool program_is_open_mpi_launcher(const struct mapped_file *program);
