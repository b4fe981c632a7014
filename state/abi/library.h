/* The MPI library that is loaded, which may be older or newer than the back end's mpi.h. */
#pragma once

#include "state/abi/quirks.h"
#include "state/mpi_api.h"

#include <stdatomic.h>

struct loaded_library {
    char version_text[MPI_MAX_LIBRARY_VERSION_STRING];
    int standard; /* the version of MPI that it claims, as MPI_STANDARD() */
    unsigned quirks;
    const void *completed_request; /* Open MPI's one request for all that is complete at once */
    bool has_sessions;
    bool has_large_counts;
    bool has_automatic_buffers;
    /* The program uses a function of it that we do not wrap, which may make or end handles. */
    atomic_bool *has_unseen_calls;
};

#define MPI_STANDARD(version, subversion) ((version)*10 + (subversion))

/* The latest standard of which we wrap every call that matters. */
enum { LATEST_KNOWN_STANDARD = MPI_STANDARD(5, 0) };

extern struct loaded_library loaded_library;

void library_identify(void *(*find_in_library)(const char *name), atomic_bool *has_unseen_calls);

static inline bool library_has(enum quirk quirk)
{
    return loaded_library.quirks & quirk;
}

/* Whether it says that it takes the buffers of a GPU. MPI must be running. */
bool library_supports_gpus(void);

bool library_buffer_is_automatic(const void *buffer);
