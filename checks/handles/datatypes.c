/* The datatypes of buffers. */
#include "checks/handles/handles.h"

#include "state/objects/registry.h"

#include <stdlib.h>

void handles_check_committed(struct call *call, const struct object *type,
                             struct handle_source source)
{
    if (LIKELY(((const struct type_object *)type)->is_committed))
        return;
    struct phrase detail =
        phrase_of("%s: made by %s", handle_name(call, source).text, type->creator->name);
    call_report(
        call, RULE_UNCOMMITTED_DATATYPE,
        &(struct finding_parts){
            .object = type,
            .detail = detail.text,
            .help =
                "call MPI_Type_commit on this datatype, after making it and before its first use"},
        "is given a datatype that was not committed");
}

/* With no items to describe, a datatype is not judged. */
static const struct datatype *resolve(struct call *call, MPI_Datatype handle, bool has_items,
                                      struct handle_source source)
{
    struct object *object = object_find_live(OBJECT_DATATYPE, HANDLE_VALUE(handle));
    if (UNLIKELY(!object)) {
        if (!has_items)
            return datatype_byte();
        object = handle_judge(call, OBJECT_DATATYPE, HANDLE_VALUE(handle), source);
        if (!object)
            return NULL;
    }
    if (has_items)
        handles_check_committed(call, object, source);
    const struct datatype *model = type_object_model((struct type_object *)object);
    if (UNLIKELY(!model))
        call->is_unsound = true;
    return model;
}

static bool block_has_items(const struct buffer *buffer, int block)
{
    return buffer->counts.values && integers_at(buffer->counts, block) != 0;
}

static NOINLINE void resolve_blocks(struct call *call, struct buffer *buffer)
{
    if (call_parameter(call, &buffer->type_handle)) {
        bool has_items = false;
        for (int block = 0; block < buffer->block_count && !has_items; block++)
            has_items = block_has_items(buffer, block);
        buffer->type = resolve(call, buffer->type_handle, has_items,
                               (struct handle_source){&buffer->type_handle, NO_INDEX});
        return;
    }
    buffer->types = calloc(buffer->block_count + 1, sizeof(struct datatype *));
    if (!buffer->types) {
        registry_note_out_of_memory();
        call->is_unsound = true;
    }
    for (int block = 0; buffer->types && buffer->type_handles && block < buffer->block_count;
         block++) {
        bool is_used = !buffer->peers || buffer->peers[block] != MPI_PROC_NULL;
        if (block_has_items(buffer, block))
            buffer->types[block] = resolve(call, buffer->type_handles[block], is_used,
                                           (struct handle_source){&buffer->type_handles, block});
    }
}

NOINLINE void handles_resolve_buffer_slowly(struct call *call, struct buffer *buffer)
{
    if (UNLIKELY(buffer->counts.width))
        resolve_blocks(call, buffer);
    else
        buffer->type = resolve(call, buffer->type_handle, buffer->count != 0,
                               (struct handle_source){&buffer->type_handle, NO_INDEX});
}
