/* Whether a wildcard's match happens before a send, by the order that the standard guarantees.
 *
 * Nothing travels with the program's messages for this. Each rank's history already says which
 * messages it has received, and from which position in the sender's history. A search goes from
 * rank to rank, back from the send, and collects its past. If the match is not in it, they race.
 * The search also collects what preceded the wildcard's posting in this run, since nothing in
 * there can lead to the match. Hold peers_lock. */
#pragma once

#include "state/races/suspects.h"

enum { SEARCH_MAX_RANKS = 256, SEARCH_MAX_LOOKUPS = 256, SEARCH_MAX_VISITS = 1024 };

enum search_result {
    SEARCH_GOES_ON, /* at `next` */
    SEARCH_WAITS,   /* here, for a record from `next` */
    SEARCH_ORDERED,
    SEARCH_UNORDERED,
    SEARCH_UNKNOWN, /* order may have gone where we cannot follow */
    SEARCH_TOO_FAR, /* it has met one of its limits, or the start of a history */
};

/* Positions in one rank's history. */
struct search_rank {
    uint64_t before_send;     /* its steps before this precede the send */
    uint64_t before_wildcard; /* and those before this the wildcard's posting */
    uint64_t followed;        /* the steps before this have led to other ranks */
    uint64_t known_from;      /* it can tell nothing of what came before this */
    int rank;
    bool is_due, was_visited;
    bool has_unseen; /* `known_from` is not just where its history starts */
};

enum lookup_kind {
    LOOKUP_ENTRY_BEFORE_SEND,     /* of a collective, by its key */
    LOOKUP_ENTRY_BEFORE_WILDCARD, /* likewise */
    LOOKUP_ENTRY_AFTER_WILDCARD,  /* likewise, of its own rank: a short way to the verdict */
    LOOKUP_LATER_COLLECTIVE,      /* one that the wildcard's rank had yet to leave */
    LOOKUP_POSTING_BEFORE_SEND, /* of the receive for a synchronous send, by the message's number */
};

/* An event that is known by its key, and that only another rank can turn into a position. */
struct search_lookup {
    uint64_t value;
    int sender, receiver; /* of that message */
    uint64_t kind;        /* enum lookup_kind */
};

struct search {
    uint64_t id; /* the asker's choice */
    uint64_t wildcard, settled_at;
    int asker, next;
    enum search_result result;
    unsigned visit_count, rank_count, lookup_count;
    bool is_unordered;       /* as the asker knows, so only the next field is sought */
    bool follows_collective; /* the sender had left a LOOKUP_LATER_COLLECTIVE */
    bool asker_has_threads;
    bool has_unlogged_collectives; /* some may precede the send, so those of all ranks count */
    struct search_rank ranks[SEARCH_MAX_RANKS]; /* the asker first */
    struct search_lookup lookups[SEARCH_MAX_LOOKUPS];
};

/* On the wildcard's rank. Each of the two sets `result`. */
void search_begin(struct search *search, const struct suspect *suspect);
/* On the rank that is next. */
void search_visit(struct search *search);

void search_write(const struct search *search, struct byte_buffer *into);
void search_read(struct search *search, const void *bytes);
