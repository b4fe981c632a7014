#pragma once

#include "checks/arguments/values.h"

/* Whether a transfer that only sends, or only receives, names a real peer or a wildcard, and
 * arguments_check_transfer would have nothing to say about it. */
static ALWAYS_INLINE bool arguments_are_surely_good(struct transfer *transfer,
                                                    const struct communicator *communicator,
                                                    enum access access, bool is_blocking)
{
    const struct buffer *buffer = transfer_plain_buffer(transfer, access);
    const MPI_Status *ignored = MPI_STATUS_IGNORE;
    bool receives = access == ACCESS_WRITE;
    return !communicator->object.is_unfinished &&
           rank_is_allowed(receives ? transfer->source : transfer->destination,
                           communicator->peer_count, receives ? OR_ANY_SOURCE : OR_NOTHING) &&
           tag_is_surely_good(receives ? transfer->receive_tag : transfer->send_tag, receives) &&
           buffer->count >= 0 && buffer->address != MPI_IN_PLACE &&
           (is_blocking ? !receives || !ignored || transfer->status
                        : transfer->call.request_handle != NULL);
}
