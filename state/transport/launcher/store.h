/* The launcher's key-value store, through which MPI_Init itself finds the other ranks. Each rank
 * that checks across ranks leaves a mark there. */
#pragma once

#include <stdbool.h>

#define STORE_KEY "mpiguard-full"

struct store {
    /* Whether that rank has left its mark. Ask after MPI_Init, which passes the marks around. */
    bool (*has_mark)(int world_rank);
    void (*close)(void); /* may be NULL */
    /* May be NULL. A barrier of all ranks that enters the MPI library only if it takes long. */
    void (*barrier)(void);
};

/* These leave this rank's mark, or return NULL if the job has another kind of launcher. */
const struct store *store_join_hydra(void);
const struct store *store_join_pmix_before_init(void);
const struct store *store_join_pmix_after_init(void);
