/* The launcher's key-value store, through which MPI_Init itself finds the other ranks. Each rank
 * that checks across ranks leaves a mark there. */
#pragma once

#include "state/mpi_api.h"

#include <stdbool.h>

struct store {
    /* Whether that rank has left its mark. Ask after the call that joins all ranks, which passes
     * the marks around: MPI_Init, or the first MPI_Comm_create_from_group of the whole job. */
    bool (*has_mark)(int world_rank);
    void (*close)(void); /* may be NULL */
    /* May be NULL. A barrier of all ranks that enters the MPI library only if it takes long. */
    void (*barrier)(MPI_Comm communicator);
};

/* These leave this rank's mark under a key, which must last, or return NULL if the job has another
 * kind of launcher. */
const struct store *store_join_hydra(const char *key);
const struct store *store_join_pmix_before_init(const char *key);
const struct store *store_join_pmix_after_init(const char *key);
