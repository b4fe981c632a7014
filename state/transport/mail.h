/* Messages that a rank picks up by name, in a call of its own. Ranks are world ranks. */
#pragma once

#include "state/call.h"
#include "state/transport/byte_buffer.h"

/* Make `key` with peers_key, from a group's id. Mail with equal keys keeps its order. */
void mail_send(int rank, uint64_t key, const void *bytes, size_t size);

void mail_start(void);
/* Stores mail as if it had arrived. */
void mail_deposit(int sender, uint64_t key, const void *bytes, size_t size);

/* False if none has arrived. Else `*contents` is the caller's to free. */
bool mail_take(int sender, uint64_t key, struct byte_buffer *contents);

/* Waits for it; `what` is as in needs_add_rank. */
struct byte_buffer mail_await(struct call *call, int sender, uint64_t key, const char *what);
