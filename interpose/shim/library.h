/* Finding the MPI library among the loaded objects. */
#pragma once

#include <stdbool.h>

struct mpi_library {
    void *handle;
    const char *path;
    const char *abi; /* names the back end; NULL if we know none for it */
};

/* Cheap, and safe in a constructor: it looks at file names only. */
bool library_seems_loaded(void);

bool library_find(struct mpi_library *library);

/* Its own definition, past any other tool, or NULL. */
void *library_symbol(const struct mpi_library *library, const char *name);

/* The definition that a caller would have reached without us, or NULL. */
void *library_find_next(const char *name);
