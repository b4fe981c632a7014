/* Point-to-point data: a checksum travels beside each message, and the receiver compares. */
#pragma once

#include "state/descriptors.h"
#include "state/transport/byte_buffer.h"

struct sent_checksum {
    uint64_t checksum;
    int64_t bytes;   /* 0 if there is nothing to compare */
    uint64_t serial; /* of a nonblocking send; else 0 */
    uint32_t traits;
    int32_t sender; /* a world rank */
};

/* A nonblocking send, whose buffer the program may yet turn out to have changed. */
struct open_send {
    uint64_t serial;
    struct byte_buffer mismatch; /* from its receiver, to be decided when the send completes */
    struct open_send *prev, *next;
};

/* These need peers_lock. */
void message_load(struct transfer *transfer, struct byte_buffer *piggyback_data);
void message_unload(struct transfer *transfer, const void *bytes, size_t size);
void message_receive_mismatch(int receiver, const void *bytes, size_t size);

/* `call` is the one that completed the transfer; NULL if it failed or was abandoned. */
void message_finish(struct call *call, struct transfer *transfer);
