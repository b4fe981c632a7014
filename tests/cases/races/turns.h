/* Makes a racy program take its good course, in a way that is no MPI call: through files. */
#pragma once

#include "case.h"

#include <unistd.h>

static int rank;

static inline const char *turn_file(const char *name)
{
    static char path[64];
    snprintf(path, sizeof path, "turn-%s", name);
    return path;
}

/* The correct twin needs no help. */
static inline void give_turn(const char *name)
{
    if (!fixed())
        fclose(fopen(turn_file(name), "w"));
}

static inline void await_turn(const char *name)
{
    while (!fixed() && access(turn_file(name), F_OK) != 0)
        usleep(1000);
}

/* Each pattern has a communicator of its own. */
static inline void run_patterns(void (*const *patterns)(MPI_Comm))
{
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (; *patterns; patterns++) {
        MPI_Comm comm;
        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        (*patterns)(comm);
        MPI_Barrier(comm);
        MPI_Comm_free(&comm);
    }
}
