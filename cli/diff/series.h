/* A series is the operations of one rank that MPI keeps in order, such as its sends to one peer
 * with one tag. The nth of a series is the same operation in every run, whatever the timing. */
#pragma once

#include "cli/diff/run.h"

struct member {
    uint64_t key;
    struct operation *operation;
};

typedef VECTOR(struct member) member_list;

/* Names an operation's series, or returns 0 to leave it out. */
typedef uint64_t series_key(const struct rank *rank, const struct operation *operation);

/* The run's operations, sorted by keys that are made of their series and their places in it. The
 * caller frees the list. */
member_list series_list(const struct run *run, series_key *key_of);

/* The same for both ends of a message. */
uint64_t series_of_message(const struct rank *rank, const struct operation *operation);
