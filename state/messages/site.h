/* A place in a program that sends, with its datatype. The sender describes it to each receiver
 * once, and then refers to it by a number. Hold peers_lock. */
#pragma once

#include "state/call.h"
#include "state/transport/peer.h"

enum { FUNCTION_NAME_SIZE = 48 };

/* As the receiver knows it. */
struct sender_site {
    unsigned references;
    const struct datatype *type; /* its signature only; NULL if it is not to be judged */
    char function[FUNCTION_NAME_SIZE];
    size_t stack_size;
    char stack[];
};

/* The number by which `peer` knows this call's place. `type` may be NULL. `*is_news` is set if
 * the place is new to it, or has never sent it so much. */
uint16_t sender_site_announce(struct peer *peer, struct call *call, const struct datatype *type,
                              int64_t bytes, bool *is_news);

/* The caller releases the result. */
struct sender_site *sender_site_find(struct peer *peer, uint16_t number);
void sender_site_release(struct sender_site *site);
const struct stack *sender_site_stack(const struct sender_site *site);

void sender_site_listen(void);
