/* Predicts the next part of an exchange between two ranks. A loop goes round a few collectives, and
 * each one's parts differ only in counters, which advance in even strides. Both ranks keep the same
 * record, so a predicted part can be sent as an empty message, which the library moves in one cache
 * line. Ranks are those of MPI_COMM_WORLD. Hold peers_lock. */
#pragma once

#include "state/messages/history.h"

struct part_head {
    uint64_t key;
    struct history_mark mark;
};

/* If the receiver will predict this part, takes it as sent and returns true. */
bool part_series_send(int receiver, struct part_head head, const void *value, size_t size);
/* For an empty message. Returns the value, which is valid until that rank's next part is taken. */
const void *part_series_receive(int sender, struct part_head *head, size_t *size);

/* For each part that travels in full. */
void part_series_note_sent(int receiver, struct part_head head, const void *value, size_t size);
void part_series_note_received(int sender, struct part_head head, const void *value, size_t size);

/* As the channel closes. Its last messages are dropped, and it may open again for a session. */
void part_series_forget(void);
