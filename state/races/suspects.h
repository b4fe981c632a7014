/* A suspect is a wildcard, and a message that fits it but went to a later receive, with no earlier
 * message of its sender in the way. It is a race unless the wildcard's match precedes the send,
 * which search.h finds out. Hold peers_lock. */
#pragma once

#include "state/races/wildcards.h"

/* Why a race might be harmful. */
enum concern {
    CONCERN_OTHER_SITE = 1,
    CONCERN_LATER_ROUND = 2,
    CONCERN_LATER_PHASE = 4, /* a collective lies between the wildcard and the receive */
    CONCERN_BARRIER = 8,     /* the wildcard was made during an MPI_Ibarrier */
    CONCERN_TOO_LONG = 16,
    CONCERN_OTHER_LENGTH = 32, /* than the one that was probed for the wildcard */
};

/* All suspects with the same sites and concerns. One of them is enough for a finding. */
struct suspect_class {
    uint64_t key, count;
    bool has_race, has_undecided;
    bool is_settled; /* no other race could tell more */
    UT_hash_handle hh;
};

struct suspect {
    struct suspect *prev, *next;
    struct suspect_class *class;
    unsigned concerns;
    uint64_t search_id;
    uint8_t result; /* enum search_result */
    bool was_judged;
    uint64_t number;
    struct wildcard wildcard; /* a copy */
    struct peer_group *group;

    struct sender_site *send_site;
    int sender, tag;
    int64_t bytes;
    uint64_t sent_at; /* a position in the sender's history */

    struct receive_site *meant; /* where the message went */
    bool was_taken;             /* by the wildcard itself */
    bool is_unordered;          /* that is known without a search */
    bool follows_collective;    /* the sender had left one that this rank had not */
};

/* Oldest first. They are the taker's to free. */
extern struct suspect *new_suspects;

/* For a watched receive that has been paired. */
void suspects_note_pair(const struct posted_receive *receive);
void suspect_free(struct suspect *suspect);
/* Brings the copy of the wildcard up to date, whose own message may have been paired since. */
void suspect_refresh(struct suspect *suspect);
