/* What a rank that is blocked says of itself, as it is sent to the rank that asked. */
#pragma once

#include "state/messages/site.h"
#include "state/transport/wait_edges.h"
#include "symbols/stack_transport.h"

enum section {
    SECTION_NEEDS,       /* struct need, by alternative */
    SECTION_RUNS,        /* struct rank_run */
    SECTION_UNCONFIRMED, /* int: the ranks that may have yet to handle a message of its */
    SECTION_UNRECEIVED,  /* struct message_run: the program's messages that no receive has taken */
    SECTION_CALLS,       /* struct blocked_call; only if asked to describe itself */
    SECTION_NEAR_MISSES, /* struct near_miss; likewise */
    SECTION_COUNT,
};

struct message_run {
    int64_t sender;
    uint64_t first, last;
};

struct blocked_call {
    uint32_t first_alternative, stack_size;
    char function[FUNCTION_NAME_SIZE];
    char stack[STACK_EXPORT_MAX_BYTES];
};

struct near_miss {
    char text[WAIT_EDGE_TEXT_SIZE + 2 * FUNCTION_NAME_SIZE];
};

struct statement {
    uint64_t epoch; /* the same in two statements only if the rank did nothing in between */
    struct byte_buffer sections[SECTION_COUNT];
};

void statement_pack(const struct statement *statement, struct byte_buffer *into);
void statement_unpack(struct statement *statement, const void *bytes);
void statement_free(struct statement *statement);
