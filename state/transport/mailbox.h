/* Messages that are stored on arrival, until a call of the receiver's asks for them by sender and
 * key. Ranks are world ranks. To wait for one, see checks/wait.h. */
#pragma once

#include "state/transport/channel.h"

channel_handler mailbox_on_message;

/* Make `key` with hash_pair, from a group's id. Messages with equal keys keep their order. */
void mailbox_send(int rank, uint64_t key, const void *bytes, size_t size);
/* False if none has arrived. Else `*contents` is the caller's to free. */
bool mailbox_take(int sender, uint64_t key, struct byte_buffer *contents);

/* Hold peers_lock for these two. The second stores a message as if it had just arrived. */
bool mailbox_has(int sender, uint64_t key);
void mailbox_deposit(int sender, uint64_t key, const void *bytes, size_t size);
