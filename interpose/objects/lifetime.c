#include "interpose/objects/lifetime.h"

#include "base/options.h"
#include "interpose/files/files.h"
#include "interpose/flows/buffers.h"
#include "interpose/flows/inspection.h"
#include "interpose/messages/matching.h"
#include "interpose/windows/windows.h"
#include "state/objects/registry.h"
#include "state/objects/request_descriptor.h"

void lifetime_begin_free(struct object *object, struct call *call)
{
    if (registry_begin_free(object) && object->origin == ORIGIN_PROGRAM)
        quarantine_before_free(object, call->function);
}

void lifetime_end_free(struct object *object, struct call *call, bool has_freed)
{
    registry_end_free(object, call, has_freed);
    if (object->copies == 0 && object->origin == ORIGIN_PROGRAM)
        quarantine_after_free(object);
    object_unpin(object);
}

static NOINLINE void dispose(struct object *object)
{
    if (options.level == LEVEL_FULL)
        matching_object_destroyed(object);
    rma_object_destroyed(object);
    if (UNLIKELY(options.needs_general_flows))
        inspection_object_destroyed(object);
    if (object->kind == OBJECT_REQUEST) {
        struct request *request = (struct request *)object;
        buffers_abandon(&request->pending_buffers);
        if (request->call) {
            if (request->call->function->descriptor == DESCRIPTOR_LOCAL_ACCESS)
                files_end_access(NULL, &request->descriptor->local_access.pending);
            struct object *pinned[REQUEST_MAX_PINNED];
            request_descriptor_release(request, pinned);
            for (size_t index = 0; index < REQUEST_MAX_PINNED; index++)
                object_unpin(pinned[index]);
        }
    } else if (object->kind == OBJECT_FILE) {
        buffers_abandon(&((struct file *)object)->split_buffers);
        files_record_destroyed((struct file *)object);
    } else if (object->kind == OBJECT_MESSAGE) {
        object_unpin((struct object *)((struct message *)object)->communicator);
    }
    registry_recycle(object);
}

void object_unpin(struct object *object)
{
    if (registry_drop_pin(object))
        dispose(object);
}
