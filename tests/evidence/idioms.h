/* Two threads each make one call under MPI_THREAD_SERIALIZED. Where the name of the pair begins
 * with "right", they take turns by means that no hook sees. Where it begins with "lucky", only
 * timing keeps them apart. The tests find those names in the stacks of the findings. */
#pragma once

#include "case.h"

#include <unistd.h>

/* Long enough for the earlier call to come first, mostly. No verdict depends on that. */
#define NAP 3000

#define CALL() MPI_Barrier(MPI_COMM_SELF)

/* So that no compiler merges two pairs, or leaves one without a frame. */
#define KEEP_FRAME() __asm__ volatile("" : : "r"(__LINE__) : "memory")

static inline void start_serialized(int *argc, char ***argv)
{
    int provided;
    MPI_Init_thread(argc, argv, MPI_THREAD_SERIALIZED, &provided);
    REQUIRE(provided >= MPI_THREAD_SERIALIZED);
}
