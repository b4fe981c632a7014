/* The launcher's key-value store, through which MPI_Init itself finds the other ranks. */
#pragma once

#include <stdbool.h>

#define STORE_KEY "mpiguard-full"

struct store {
    /* Before MPI_Init: leaves this rank's mark. False if this is not the job's kind of launcher. */
    bool (*sign)(void);
    /* After MPI_Init, which has passed the marks around. */
    bool (*has_signed)(int world_rank);
    void (*close)(void);
    /* May be NULL. A barrier of all ranks that calls `idle` only if it takes long. */
    void (*meet)(void (*idle)(void));
};

extern const struct store hydra_store, pmix_store;
/* Signed just after MPI_Init instead, so its has_signed waits for a mark. */
extern const struct store late_pmix_store;
