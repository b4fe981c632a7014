/* Extra bytes that travel with each point-to-point message and each collective. */
#pragma once

#include "state/transport/exchange.h"

enum piggyback_kind { PIGGYBACK_CLOCK, PIGGYBACK_CHECKSUM, PIGGYBACK_DEFINEDNESS, PIGGYBACK_COUNT };

/* `call` is a struct transfer or a struct collective, as its function->descriptor says; for
 * constructors, fences and file calls it is their descriptor. For a request it is request->call. */
struct piggyback {
    /* Before the real call, or MPI_Start. Appends to the empty `piggyback data`, or leaves it
     * empty. */
    void (*load)(struct call *call, struct byte_buffer *piggyback_data);
    /* For collectives: combines the non-empty piggyback data of all members. NULL joins them. */
    exchange_merge *merge;
    /* When the receive or collective has completed, in the call that tells the program so. `status`
     * is NULL for a collective. `size` is 0 if nothing was loaded. `bytes` is NULL if what was
     * loaded cannot be learnt, as on a communicator without peers: assume the harmless then. */
    void (*unload)(struct call *call, const MPI_Status *status, const void *bytes, size_t size);
    /* May be NULL. For a blocking collective: the merged piggyback data, before the real call. */
    void (*preview)(struct call *call, const void *bytes, size_t size);
    /* May be NULL. Sees the data of each point-to-point message from a world rank as its record
     * arrives, in the order of sending, even if the message is never received. It appends what
     * unload is to get instead, so a sender can send only what has changed. */
    void (*expand)(int sender, const void *bytes, size_t size, struct byte_buffer *into);
    bool goes_with_probes; /* unload is also called for the message that a probe found */
};

/* Lets this rank merge and unload others' piggyback data while it loads none itself. Piggyback data
 * that must be merged by a rank which does not know the piggyback cannot be learnt. */
void piggyback_define(enum piggyback_kind kind, const struct piggyback *piggyback);

/* Starts a piggyback on all this rank's traffic; calls nest. Every member of `group` must do so at
 * the same collective call, since each then waits for the others' piggyback data; from other ranks
 * it gets what has arrived. NULL stands for the whole job: call that before matching_start, and the
 * piggyback is dropped, with a note, unless every rank did. */
void piggyback_enable(enum piggyback_kind kind, const struct piggyback *piggyback,
                      struct peer_group *group);
void piggyback_disable(enum piggyback_kind kind, struct peer_group *group);
bool piggyback_is_enabled(enum piggyback_kind kind);

/* The rest is for those who carry the piggyback data of all piggybacks, as one run of bytes. */

/* One bit for each enabled piggyback. */
extern unsigned piggybacks_enabled;

/* Drops the job-wide piggybacks whose bits are missing from those that every rank has enabled. */
void piggybacks_agree(unsigned enabled_everywhere);
/* Whether that world rank sends word of each message at once, so that piggyback data may be waited
 * for. */
bool piggybacks_expected_from(int world_rank);

void piggybacks_load(struct call *call, struct byte_buffer *into);
/* For the data in each send record that arrives. Appends what is to be unloaded. */
void piggybacks_expand(int sender, const void *bytes, size_t size, struct byte_buffer *into);
/* Merges into the piggyback data that fills `into` from `offset` on. */
void piggybacks_merge(struct byte_buffer *into, size_t offset, const void *bytes, size_t size);
void piggybacks_preview(struct call *call, const void *bytes, size_t size);

enum unloading { UNLOAD_ALL, UNLOAD_FOR_PROBE };
/* `piggyback data` is NULL if it cannot be learnt. */
void piggybacks_unload(struct call *call, const MPI_Status *status,
                       const struct byte_buffer *piggyback_data, enum unloading which);
