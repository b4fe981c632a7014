/* The members of a collective, grouped by what they did and where. Its size is bounded. */
#pragma once

#include "state/messages/site.h"
#include "symbols/stack_transport.h"

/* The members of a reordered communicator are scattered until the last merges join them. */
enum { MAX_PARTY_SPANS = 64 };
enum { MAX_PARTIES = 8, PARTY_TEXT_SIZE = 256, RANKS_TEXT_SIZE = 160 };

struct rank_span {
    int first, last;
};

struct party {
    int size;
    int span_count; /* the lowest ranks; there may be more */
    struct rank_span spans[MAX_PARTY_SPANS];
    bool is_preferred; /* as the place of the finding */
    char function[FUNCTION_NAME_SIZE];
    char text[PARTY_TEXT_SIZE]; /* what follows the function's name */
    size_t stack_size;
    char stack[STACK_EXPORT_MAX_BYTES];
};

struct parties {
    /* For a pair that disagrees on the data; else empty. */
    char sent[PARTY_TEXT_SIZE], expected[PARTY_TEXT_SIZE];
    int unlisted_size;
    int count;
    struct party list[];
};

/* An exchange_merge for a struct parties. */
void parties_merge(struct byte_buffer *into, const void *bytes, size_t size);

/* "rank 3" or "ranks 0-2, 5". */
void party_describe_ranks(const struct party *party, char text[static RANKS_TEXT_SIZE]);
