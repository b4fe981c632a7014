/* A request's copy of the descriptor that made it. */
#pragma once

#include "state/objects/request.h"
#include "state/objects/table.h"

#include <string.h>

/* Needs the table's lock held. */
void request_descriptor_copy(struct request *request, struct call *call);
/* Frees the copy's arrays and datatypes. The caller unpins what it gets in `pinned`, or NULLs. */
enum { REQUEST_MAX_PINNED = 3 };
void request_descriptor_release(struct request *request, struct object *pinned[REQUEST_MAX_PINNED]);

/* Two plain transfers in one direction differ in a few fields only, so the rest of the record's
 * last descriptor can stay. Needs the table's lock held. */
static ALWAYS_INLINE void request_descriptor_copy_plain(struct request *request,
                                                        struct transfer *transfer,
                                                        enum access access)
{
    const struct buffer *original = transfer_plain_buffer(transfer, access);
    struct object *communicator = &transfer->call.communicator->object;
    request->has_references = communicator->origin != ORIGIN_PREDEFINED || !original->type->name;
    if (UNLIKELY(request->plain_access != access)) {
        request_descriptor_copy(request, &transfer->call);
        request->plain_access = access;
        return;
    }
    struct transfer *copy = &request->descriptor->transfer;
    struct buffer *buffer = transfer_plain_buffer(copy, access);
    /* A wide load of `result`, which was just stored, would have to wait until the message's stores
     * before it have reached the other core. */
    size_t rest = offsetof(struct transfer, call.request_handle);
    memcpy(copy, transfer, offsetof(struct transfer, call.result));
    memcpy((char *)copy + rest, (char *)transfer + rest, offsetof(struct transfer, send) - rest);
    memcpy(buffer, original, offsetof(struct buffer, access));
    copy->call.outer = NULL;
    copy->call.buffers[0] = buffer;
    copy->call.request = request;
    request->call = &copy->call;
    if (request->has_references) {
        table_pin(communicator);
        datatype_retain(original->type);
    }
}

/* Needs the table's lock held. Does nothing and returns false, unless the transfer is plain and its
 * communicator's record outlasts it. */
static ALWAYS_INLINE bool request_descriptor_release_plain(struct request *request)
{
    if (UNLIKELY(!request->is_plain))
        return false;
    if (!request->has_references)
        return true;
    struct transfer *copy = &request->descriptor->transfer;
    struct object *communicator = &copy->call.communicator->object;
    if (table_counts_pins(communicator)) {
        if (UNLIKELY(communicator->pins == 1))
            return false;
        communicator->pins--;
    }
    datatype_release(transfer_plain_buffer(copy, request->plain_access)->type);
    return true;
}
