/* invalid-handle, freed-handle and uncommitted-datatype. A bad handle makes its call unsound. */
#pragma once

#include "checks/report.h"
#include "state/descriptors.h"
#include "state/objects/type.h"

/* Where a handle came from, for messages. */
struct handle_source {
    const void *field; /* of the descriptor */
    int64_t index;     /* in an array, or NO_INDEX */
};

/* Says what is wrong with a handle that is not known to be live. If nothing is, because the object
 * was made where we could not see it, returns a new record. */
struct object *handle_judge(struct call *call, enum object_kind kind, handle_value value,
                            struct handle_source source);

static inline struct object *handle_resolve_at(struct call *call, enum object_kind kind,
                                               handle_value value, struct handle_source source)
{
    struct object *object = object_find_live(kind, value);
    return LIKELY(object) ? object : handle_judge(call, kind, value, source);
}

/* The live record behind a field of the call's descriptor, or NULL. */
#define HANDLE_RESOLVE(call, kind, field)                                                          \
    ((void *)handle_resolve_at(call, kind, HANDLE_VALUE(field),                                    \
                               (struct handle_source){&(field), NO_INDEX}))

COLD bool handles_report_unfinished(struct call *call);

/* For a call that communicates on its communicator. Bindings query a new one at once, unharmed. */
static inline bool handles_check_finished(struct call *call)
{
    return LIKELY(!call->communicator->object.is_unfinished) || handles_report_unfinished(call);
}

/* The info of a persistent call, which the other forms lack. */
void handles_check_info(struct call *call, const MPI_Info *info);

void handles_resolve_buffer_slowly(struct call *call, struct buffer *buffer);

/* Finds the model of each datatype that a buffer uses. The caller frees buffer.types. */
static ALWAYS_INLINE void handles_resolve_buffer(struct call *call, struct buffer *buffer)
{
    if (buffer->access == ACCESS_NONE)
        return;
    if (LIKELY(!buffer->counts.width))
        buffer->type = type_model_if_ready(buffer->type_handle);
    if (UNLIKELY(!buffer->type))
        handles_resolve_buffer_slowly(call, buffer);
}

void handles_check_committed(struct call *call, const struct object *type,
                             struct handle_source source);

/* Checks each handle, and sets the call's communicator, window, file and freed object. */
void handles_resolve_general(struct general *general);

/* "comm" or "array_of_types[2]" */
static inline struct phrase handle_name(const struct call *call, struct handle_source source)
{
    return phrase_of_element(call_parameter_name(call, source.field), source.index);
}
