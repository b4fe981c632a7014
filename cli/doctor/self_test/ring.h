/* A window on which each rank accesses the next, under one kind of synchronisation. A round is:
 * set the own memory, ring_begin, access, ring_end, look at the own memory. */
#pragma once

#include "cli/doctor/self_test/parts.h"

enum synchronisation { BY_FENCE, BY_LOCK, BY_POST, BY_FLUSH, SYNCHRONISATION_COUNT };

struct ring {
    enum flavor flavor;
    enum synchronisation synchronisation;
    MPI_Comm communicator;
    MPI_Win window;
    unsigned char *memory, *block; /* the block holds memory that is not the library's */
    int self, next, previous;
    MPI_Aint next_start; /* the displacement of the next rank's memory */
    MPI_Group origins, targets;
};

const char *flavor_name(enum flavor flavor);
const char *synchronisation_name(enum synchronisation synchronisation);

/* Collective. Reports a failure as that of `trial`. */
bool ring_open(struct ring *ring, int bytes, const struct trial *trial);
void ring_begin(const struct ring *ring);
void ring_end(const struct ring *ring);
void ring_close(struct ring *ring);
