#include "checks/background.h"

#include "base/names.h"
#include "state/descriptors.h"
#include "state/objects/registry.h"
#include "state/objects/type.h"
#include "state/transport/group.h"

#include <stdio.h>

static const struct peer_group *group_of(const struct object *object)
{
    return object->kind == OBJECT_COMM   ? ((const struct communicator *)object)->peers
           : object->kind == OBJECT_WIN  ? ((const struct window *)object)->peers
           : object->kind == OBJECT_FILE ? ((const struct file *)object)->peers
                                         : NULL;
}

void background_add_groups(struct finding *finding, const char *text)
{
    object_list live = strchr(text, '#') ? registry_list_live() : (object_list){0};
    VECTOR_EACH (object, &live) {
        const struct peer_group *group = group_of(*object);
        if (!group || !*group->name || !strstr(text, group->name))
            continue;
        char label[64];
        snprintf(label, sizeof label, "%s #%04x created here", kind_rows[(*object)->kind].noun,
                 (unsigned)(group->id & 0xffff));
        finding_background(finding, label, (*object)->created_at);
    }
    VECTOR_FREE(&live);
}

void background_add_datatype(struct finding *finding, const struct datatype *type)
{
    object_list live = type && !type->name ? registry_list_live() : (object_list){0};
    VECTOR_EACH (object, &live)
        if ((*object)->kind == OBJECT_DATATYPE && ((struct type_object *)*object)->model == type)
            finding_background(finding, "datatype created here", (*object)->created_at);
    VECTOR_FREE(&live);
}

void background_add_datatypes(struct finding *finding, const struct call *call)
{
    for (int index = 0; index < call->buffer_count; index++)
        background_add_datatype(finding, call->buffers[index]->type);
    if (call->function->descriptor == DESCRIPTOR_RMA_ACCESS)
        background_add_datatype(finding, ((const struct rma_access *)call)->target.type);
}

void background_add_communicator(struct finding *finding, const struct communicator *communicator)
{
    if (!communicator || !communicator->object.creator)
        return;
    finding_detail(finding, "the communicator is from %s, and has %d rank%s; this is its rank %d",
                   communicator->object.creator->name, communicator->size,
                   plural(communicator->size), communicator->rank);
    if (communicator->is_inter)
        finding_detail(finding, "its remote group has %d rank%s", communicator->peer_count,
                       plural(communicator->peer_count));
    finding_background(finding, "communicator created here", communicator->object.created_at);
}
