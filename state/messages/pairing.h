/* Finds out which of the program's sends met which of its receives.
 *
 * A sender writes a record of each message to the receiver, in batches. The receiver learns the
 * source and tag of each receive from its status. Messages with one communicator, source and tag do
 * not overtake, so the n-th such record belongs to the n-th such receive in the order of posting.
 * They are paired when the later of the two is known. Hold peers_lock. */
#pragma once

#include "state/datatype/region.h"
#include "state/descriptors.h"
#include "state/messages/envelope.h"
#include "state/messages/history.h"
#include "state/messages/site.h"
#include "state/transport/group.h"

struct send_record {
    uint64_t context; /* see pairing_context */
    int64_t bytes;
    struct history_mark mark;
    int32_t tag;
    uint16_t site;
    uint8_t mode; /* enum send_mode */
    uint8_t is_partitioned;
};

/* Stands for a later message that differs from a send_record only in these. Any number of them
 * may follow that record. */
struct send_repeat {
    int32_t tag;
    uint32_t mark; /* twice the distance from the record's position, plus is_simulated */
};

/* A record at the receiver. The message itself may come earlier or later. */
struct arrival {
    struct arrival *prev, *next;             /* among its sender's, until it is paired */
    struct arrival *prev_alike, *next_alike; /* among its envelope's, likewise */
    struct send_record record;
    int sender;
    uint64_t number;
    uint64_t stamp; /* orders it among this rank's arrivals and postings */
    struct sender_site *site;
    struct byte_buffer piggyback_data;
};

enum receive_state {
    RECEIVE_PENDING,  /* each of the first three is in that list of its `envelope` */
    RECEIVE_DEFERRED, /* complete, but an earlier one may have taken such a message too */
    RECEIVE_UNPAIRED,
    RECEIVE_PAIRED,
    RECEIVE_DROPPED, /* it took no message, or we cannot tell which */
};

enum { BYTES_UNKNOWN = -1 };

struct posted_receive {
    struct posted_receive *prev, *next;
    struct peer_group *group;
    struct envelope *envelope;
    int source, tag;    /* a world rank; as posted, until it is resolved */
    uint8_t state;      /* enum receive_state */
    uint8_t references; /* the program's call, request or message; and the pairing, until it ends */
    bool is_watched;    /* by state/races/, so its last fields are set */
    bool is_described;  /* the fields from `function` on are set; late for a matched probe */
    bool has_handle;    /* so `handle` is safe to pass to the library */
    bool is_wildcard;   /* also if a probe chose its source */
    bool has_no_status; /* the library may leave its status unset */
    bool may_be_cancelled, is_truncated, is_reported, has_step;
    MPI_Request handle;
    int64_t bytes; /* as its status says */
    uint64_t stamp, posted_at, step_position;
    struct arrival *arrival; /* once paired */

    const struct function *function;
    const struct stack *stack;
    const struct datatype *type; /* NULL if it is not to be judged */
    int64_t count, capacity;     /* in items and in bytes; without a type, any message fits */

    /* The numbers of state/races/wildcards.h: its own or its probe's, or 0; the first to compare it
     * with; and the latest when it was posted. */
    uint64_t wildcard, earlier_wildcard, wildcard_count;
    uint64_t phase;
    struct receive_site *site;
};

void pairing_listen(void);
/* For each message on TOPIC_SEND, and on TOPIC_SEND_WITH_PIGGYBACKS. */
void pairing_add_arrivals(int sender, const void *bytes, size_t size);
void pairing_add_loaded_arrival(int sender, const void *bytes, size_t size);

/* Receives that are both paired and described, oldest first. Use the next function. */
extern struct posted_receive *pairing_offered;

/* Each receive comes out of here once; NULL if none is left. The caller releases it. */
static inline struct posted_receive *pairing_take_next(void)
{
    struct posted_receive *receive = pairing_offered;
    if (receive)
        pairing_offered = receive->next;
    return receive;
}

/* Partitioned messages match only each other. */
static inline uint64_t pairing_context(const struct peer_group *group, bool is_partitioned)
{
    return group->id + is_partitioned;
}

/* Before the real send. Returns the message's number. */
uint64_t pairing_record_send(struct peer_group *group, struct peer *peer,
                             struct transfer *transfer);
/* The send failed or was cancelled. */
void pairing_withdraw_send(int receiver, uint64_t number);

/* `source` is a world rank or MPI_ANY_SOURCE. Oldest first. */
struct arrival *pairing_find_arrival(uint64_t context, int source, int tag);
/* NULL if that message of the peer's is paired, or if its record has not come. */
struct arrival *pairing_find_numbered(struct peer *peer, uint64_t number);

/* Whether any peer has used a ready send. */
extern bool pairing_has_seen_ready_send;

/* Orders this rank's arrivals and postings. */
extern uint64_t pairing_last_stamp;

/* A receive's life, in order. posted.c fills it in, adds it once it is resolved and its turn has
 * come, and offers it to pairing_take_next if it is described only after it was paired. */
struct posted_receive *pairing_new_receive(void);
void pairing_add_receive(struct posted_receive *receive, struct envelope *envelope);
void pairing_offer(struct posted_receive *receive);
void pairing_free_receive(struct posted_receive *receive);

static inline void pairing_release_receive(struct posted_receive *receive)
{
    if (--receive->references == 0)
        pairing_free_receive(receive);
}

/* The program has learnt that it is complete: gives it a step in the history, and returns that. */
struct step *pairing_add_step(struct posted_receive *receive, struct call *origin,
                              bool depends_on_timing);

/* Stops pairing a group's messages on this rank, and says so. */
void pairing_lose_track(struct peer_group *group, const char *reason);
