/* Extra bytes that a family of checks sends with each point-to-point message and each collective.
 * They travel on the channel, beside the program's data and not inside it. */
#pragma once

#include "state/transport/exchange.h"

enum piggyback_kind { PIGGYBACK_CLOCK, PIGGYBACK_CHECKSUM, PIGGYBACK_DEFINEDNESS, PIGGYBACK_COUNT };

/* `call` is a struct transfer or a struct collective, as its function->descriptor says; for
 * constructors, fences and file calls it is their descriptor. For a request it is request->call. */
struct piggyback {
    /* Before the real call, or MPI_Start. Appends to the empty `data`, or leaves it empty. */
    void (*load)(struct call *call, struct byte_buffer *data);
    /* For collectives: combines the members' non-empty data. NULL concatenates them. */
    exchange_merge *merge;
    /* May be NULL. Tried first for data of one size. False if it has changed nothing. */
    bool (*merge_in_place)(void *into, const void *other, size_t size);
    /* When the receive or collective has completed, in the call that tells the program so. `status`
     * is NULL for a collective. `size` is 0 if nothing was loaded. `bytes` is NULL if the data is
     * lost, as on a communicator without peers: then assume whatever gives no finding. */
    void (*unload)(struct call *call, const MPI_Status *status, const void *bytes, size_t size);
    /* May be NULL. For a blocking collective: the merged data, before the real call. */
    void (*preview)(struct call *call, const void *bytes, size_t size);
    /* May be NULL. Sees the data of each point-to-point message from a world rank as its record
     * arrives, in the order of sending, even if the message is never received. It appends what
     * unload is to get instead, so a sender can send only what has changed. */
    void (*expand)(int sender, const void *bytes, size_t size, struct byte_buffer *into);
    bool goes_with_probes; /* unload is also called for the message that a probe found */
};

/* Lets this rank merge and unload other ranks' data while it loads none itself. If a rank has to
 * merge data of a piggyback that it has not defined, that data is lost. */
void piggyback_define(enum piggyback_kind kind, const struct piggyback *piggyback);

/* Starts a piggyback on all this rank's traffic; calls nest. Every member of `group` must do so at
 * the same collective call, since each then waits for the others' data; from other ranks it gets
 * only what has arrived. NULL stands for the whole job: call that before matching_start, and the
 * piggyback is dropped, with a note, unless every rank did. */
void piggyback_enable(enum piggyback_kind kind, const struct piggyback *piggyback,
                      struct peer_group *group);
void piggyback_disable(enum piggyback_kind kind, struct peer_group *group);

/* One bit for each enabled piggyback. */
extern unsigned piggybacks_enabled;

static inline bool piggyback_is_enabled(enum piggyback_kind kind)
{
    return piggybacks_enabled & (1U << kind);
}

/* The rest is for the code that carries the data: a chunk for each piggyback, tagged by kind. */

/* Drops the job-wide piggybacks whose bits are missing from those that every rank has enabled. */
void piggybacks_agree(unsigned enabled_everywhere);
/* Whether that world rank sends the record of each message at once, so that it may be awaited. */
bool piggybacks_expected_from(int world_rank);

void piggybacks_load(struct call *call, struct byte_buffer *into);
/* For the data in each send record that arrives. Appends what is to be unloaded. */
void piggybacks_expand(int sender, const void *bytes, size_t size, struct byte_buffer *into);
/* Merges one or more chunks into those that fill `into` from `offset` on. */
void piggybacks_merge(struct byte_buffer *into, size_t offset, const void *bytes, size_t size);
void piggybacks_preview(struct call *call, const struct byte_buffer *data);
/* `data` is NULL if it is lost. */
void piggybacks_unload(struct call *call, const MPI_Status *status, const struct byte_buffer *data,
                       bool is_probe);
