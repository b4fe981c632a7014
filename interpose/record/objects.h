/* Gives communicators, windows and files names that are the same on all their ranks, in every run
 * and with every library. It sends no message, so it works at both levels. */
#pragma once

#include "state/descriptors.h"
#include "state/transport/ranks.h"

struct recorded_object {
    uint64_t id;
    _Atomic uint64_t children; /* objects that were made from it so far */
    int size;                  /* with an intercommunicator's other side */
    rank_list peers;           /* the world rank of each that a call may name */
    int64_t split_start;       /* of a file: the RECORD_START of its split collective */
};

/* For a general call that has succeeded. */
void recorded_object_create(struct general *general);
void recorded_object_destroy(struct object *object);

/* Never NULL. Accepts NULL, and objects that were made where we could not see it. */
struct recorded_object *recorded_object_of(struct object *object);

/* A rank argument as the record has it. Processes of other jobs count on from this job's size. */
int64_t recorded_peer(const struct recorded_object *object, int rank);
