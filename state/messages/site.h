/* A call site that sends, with its datatype. The sender describes it to each receiver once, and
 * then refers to it by a number. Hold peers_lock. */
#pragma once

#include "state/call.h"
#include "state/transport/peer.h"
#include "state/transport/stack_dictionary.h"

/* As the receiver knows it. */
struct sender_site {
    unsigned references;
    const struct datatype *type; /* its signature only; NULL if it is not to be judged */
    const struct function *function;
    /* These are for stack_dictionary_read, which only a finding needs. */
    const struct chunk *type_created_at; /* lies after `stack` */
    struct chunk stack;
};

/* The number by which `peer` knows this call's site. `type` may be NULL. Sets `*is_news` if the
 * site is new to the peer, or has never sent it so much. */
uint16_t sender_site_announce(struct peer *peer, struct call *call, const struct datatype *type,
                              int64_t bytes, bool *is_news);

/* The channel's handler for such an announcement. */
void sender_site_add(int sender, const void *bytes, size_t size);
void sender_site_free(struct sender_site *site);

static inline void sender_site_release(struct sender_site *site)
{
    if (UNLIKELY(--site->references == 0))
        sender_site_free(site);
}
