/* Collectives that only move data. Each block has a term, a hash of its data, sender and receiver.
 * The sender adds it and the receiver subtracts it, so the members' balances must sum to zero. */
#pragma once

#include "checks/verify/collectives/verdict.h"
#include "state/descriptors.h"

struct balance {
    uint64_t total;
    /* The same, weighted by member. If the damage has one sender or one receiver, these name it. */
    uint64_t by_sender, by_receiver;
    unsigned traits; /* of the checksums */
    bool has_received, is_suspect;
};

void balance_add_sent(struct balance *balance, const struct collective *collective);
void balance_add_received(struct balance *balance, const struct collective *collective);
round_judge balance_judge;
