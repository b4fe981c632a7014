#include "state/objects/request_descriptor.h"

#include <stdlib.h>
#include <string.h>

/* NULL for a NULL array. Clears `*is_whole` if memory ran out. */
static void *copy_array(const void *array, int length, size_t width, bool *is_whole)
{
    void *copy = array ? malloc(length * width + 1) : NULL;
    *is_whole &= copy || !array;
    return copy ? memcpy(copy, array, length * width) : NULL;
}

/* Language bindings pass temporary arrays, which are gone when the operation completes. */
static NOINLINE void keep_arrays(struct buffer *buffer, struct call *copy)
{
    struct integers *counts = &buffer->counts, *displacements = &buffer->displacements;
    int length = buffer->block_count;
    bool is_whole = true;
    if (buffer->access == ACCESS_NONE || copy->is_unsound)
        counts->values = displacements->values = NULL;
    counts->values = copy_array(counts->values, length, counts->width, &is_whole);
    displacements->values =
        copy_array(displacements->values, length, displacements->width, &is_whole);
    buffer->types = copy_array(buffer->types, length, sizeof(struct datatype *), &is_whole);
    for (int block = 0; buffer->types && block < length; block++)
        datatype_retain(buffer->types[block]);
    if (!is_whole) {
        copy->is_unsound = true;
        copy->buffer_count = 0;
    }
}

static NOINLINE void release_arrays(struct buffer *buffer)
{
    free((void *)buffer->counts.values);
    free((void *)buffer->displacements.values);
    for (int block = 0; buffer->types && block < buffer->block_count; block++)
        datatype_release(buffer->types[block]);
    free(buffer->types);
}

/* What a descriptor refers to. */
struct references {
    struct buffer *buffers[4];
    struct object *objects[2];
};

static inline struct references references_of(union request_descriptor *described)
{
    struct transfer *transfer = &described->transfer;
    struct collective *collective = &described->collective;
    struct rma_access *rma = &described->rma_access;
    struct local_access *local = &described->local_access;
    switch (described->call.function->descriptor) {
    case DESCRIPTOR_TRANSFER:
        return (struct references){{&transfer->send, &transfer->receive},
                                   {(struct object *)transfer->message}};
    case DESCRIPTOR_COLLECTIVE:
        return (struct references){{&collective->send, &collective->receive},
                                   {(struct object *)collective->operation}};
    case DESCRIPTOR_RMA_ACCESS:
        return (struct references){{&rma->origin, &rma->result, &rma->compare, &rma->target},
                                   {(struct object *)rma->window, (struct object *)rma->operation}};
    case DESCRIPTOR_LOCAL_ACCESS:
        return (struct references){{&local->data}, {(struct object *)local->file}};
    default:
        return (struct references){{NULL}, {described->general.created}};
    }
}

void request_descriptor_copy(struct request *request, struct call *call)
{
    union request_descriptor *described = request->descriptor;
    switch (call->function->descriptor) {
    case DESCRIPTOR_TRANSFER:
        described->transfer = *(struct transfer *)call;
        request->sends = described->transfer.send_mode != SEND_NONE;
        request->only_receives = !request->sends;
        break;
    case DESCRIPTOR_COLLECTIVE:
        described->collective = *(struct collective *)call;
        break;
    case DESCRIPTOR_RMA_ACCESS:
        described->rma_access = *(struct rma_access *)call;
        break;
    case DESCRIPTOR_LOCAL_ACCESS:
        described->local_access = *(struct local_access *)call;
        break;
    default:
        described->general = *(struct general *)call;
    }
    request->plain_access = ACCESS_NONE;
    struct call *copy = request->call = &described->call;
    copy->request = request;
    copy->outer = NULL;
    for (int index = 0; index < copy->buffer_count; index++)
        copy->buffers[index] =
            (struct buffer *)((char *)copy + ((char *)call->buffers[index] - (char *)call));

    struct references references = references_of(described);
#pragma GCC unroll 4
    for (size_t index = 0; index < LENGTH_OF(references.buffers); index++) {
        struct buffer *buffer = references.buffers[index];
        if (!buffer)
            break;
        datatype_retain(buffer->type);
        if (UNLIKELY(buffer->counts.width))
            keep_arrays(buffer, copy);
    }
    table_pin((struct object *)copy->communicator);
    table_pin(references.objects[0]);
    table_pin(references.objects[1]);
}

void request_descriptor_release(struct request *request, struct object *pinned[REQUEST_MAX_PINNED])
{
    struct references references = references_of(request->descriptor);
#pragma GCC unroll 4
    for (size_t index = 0; index < LENGTH_OF(references.buffers); index++) {
        struct buffer *buffer = references.buffers[index];
        if (!buffer)
            break;
        datatype_release(buffer->type);
        if (UNLIKELY(buffer->counts.width))
            release_arrays(buffer);
    }
    pinned[0] = (struct object *)request->call->communicator;
    pinned[1] = references.objects[0];
    pinned[2] = references.objects[1];
}
