/* Which of the program's sends met which of its receives.
 *
 * A sender writes a record of each message to the receiver, in batches. The receiver learns the
 * source and tag of each receive from its status. Messages with one communicator, source and tag do
 * not overtake, so the n-th such record belongs to the n-th such receive in the order of posting.
 * They are paired when the later of the two is known. Hold peers_lock. */
#pragma once

#include "state/descriptors.h"
#include "state/messages/history.h"
#include "state/messages/site.h"
#include "state/transport/group.h"

struct send_record {
    uint64_t context; /* see ledger_context */
    int64_t bytes;
    struct history_mark mark;
    int32_t tag;
    uint16_t site;
    uint8_t mode; /* enum send_mode */
    uint8_t is_partitioned;
};

/* A record at the receiver. The message itself may come earlier or later. */
struct arrival {
    struct arrival *prev, *next;
    struct send_record record;
    int sender;
    uint64_t number;
    uint64_t stamp; /* orders it among this rank's arrivals and postings */
    struct sender_site *site;
    struct byte_buffer piggyback_data;
};

enum receive_state {
    RECEIVE_PENDING,  /* in its group's list */
    RECEIVE_DEFERRED, /* still there: resolved, but an earlier one may have got a like message */
    RECEIVE_UNPAIRED, /* in its sender's list */
    RECEIVE_PAIRED,
    RECEIVE_DROPPED, /* it took no message, or we cannot tell which */
};

enum { BYTES_UNKNOWN = -1 };

struct posted_receive {
    struct posted_receive *prev, *next;
    struct peer_group *group;
    uint64_t context;
    int source, tag; /* a world rank; as posted, until it is resolved */
    enum receive_state state;
    bool is_owned;      /* by a call, request or message of the program's */
    bool has_handle;    /* which is safe to look at */
    bool is_wildcard;   /* also if a probe chose its source */
    bool is_described;  /* so the fields from `function` on are set; late for a matched probe */
    bool has_no_status; /* that the library is sure to fill in */
    bool may_be_cancelled, is_truncated, is_reported, has_step;
    MPI_Request handle;
    int64_t bytes; /* as its status says */
    uint64_t stamp, posted_at, step_position;
    struct arrival *arrival; /* once paired */

    const struct function *function;
    const struct stack *stack;
    const struct datatype *type; /* NULL if it is not to be judged */
    int64_t count;
};

/* Called once for each receive, when it is both paired and described. */
extern void (*ledger_judge)(struct posted_receive *receive);

void ledger_listen(void);

/* Partitioned messages match only each other. */
static inline uint64_t ledger_context(const struct peer_group *group, bool is_partitioned)
{
    return group->id + is_partitioned;
}

/* Before the real send. Returns the message's number. */
uint64_t ledger_record_send(struct peer_group *group, struct transfer *transfer);
/* The send failed or was cancelled. */
void ledger_withdraw_send(int receiver, uint64_t number);
/* Asks a rank for the records that it holds back. */
void ledger_request_flush(int sender);

/* `source` is a world rank or MPI_ANY_SOURCE. Oldest first. */
struct arrival *ledger_find_arrival(uint64_t context, int source, int tag);

/* A resolved receive, in its turn. */
void ledger_enter_receive(struct posted_receive *receive);
/* Frees it, unless the ledger or the program still has a use for it. */
void ledger_release_receive(struct posted_receive *receive);
struct posted_receive *ledger_new_receive(void);

/* Stops pairing a group's messages on this rank, and says so. */
void ledger_lose_count(struct peer_group *group, const char *reason);
