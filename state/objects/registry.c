#include "state/objects/registry.h"

#include "base/macros.h"
#include "report/rank.h"
#include "state/lifecycle.h"
#include "state/objects/request.h"
#include "state/objects/table.h"
#include "state/objects/type.h"

#include <stdlib.h>
#include <string.h>

void (*registry_on_dispose)(struct object *object);

static atomic_bool ran_out_of_memory;

static size_t record_size(enum object_kind kind)
{
    switch (kind) {
    case OBJECT_COMM:
        return sizeof(struct communicator);
    case OBJECT_DATATYPE:
        return sizeof(struct type_object);
    case OBJECT_MESSAGE:
        return sizeof(struct message);
    case OBJECT_WIN:
        return sizeof(struct window);
    case OBJECT_FILE:
        return sizeof(struct file);
    default:
        return sizeof(struct object);
    }
}

void registry_dispose(struct object *object)
{
    registry_on_dispose(object);
    if (object->kind == OBJECT_REQUEST) {
        request_dispose((struct request *)object);
    } else if (object->kind == OBJECT_COMM) {
        free(((struct communicator *)object)->sources);
    } else if (object->kind == OBJECT_DATATYPE) {
        datatype_release(atomic_exchange(&((struct type_object *)object)->model, NULL));
    } else if (object->kind == OBJECT_MESSAGE) {
        object_unpin((struct object *)((struct message *)object)->communicator);
    }
    lock_acquire(&table_lock);
    object->is_disposed = true;
    table_recycle_if_unused(object);
    lock_release(&table_lock);
}

void object_pin(struct object *object)
{
    if (!table_counts_pins(object))
        return;
    lock_acquire(&table_lock);
    object->pins++;
    lock_release(&table_lock);
}

void object_unpin(struct object *object)
{
    if (!table_counts_pins(object))
        return;
    lock_acquire(&table_lock);
    bool was_last = --object->pins == 0;
    lock_release(&table_lock);
    if (was_last)
        registry_dispose(object);
}

void registry_note_out_of_memory(void)
{
    ran_out_of_memory = true;
    rank_note_unchecked(RULES_ALL, "object lifetimes", "out of memory");
}

bool registry_is_incomplete(void)
{
    return ran_out_of_memory || loaded_library.may_have_unseen_calls;
}

struct object *registry_add(enum object_kind kind, handle_value value, enum object_origin origin,
                            struct call *creator, bool *is_new)
{
    const struct stack *stack = creator ? call_stack(creator) : NULL;
    lock_acquire(&table_lock);
    struct object *object = table_lookup(kind, value);
    *is_new = !object || object->copies == 0 || object->is_being_freed ||
              (object->origin == ORIGIN_UNSEEN && origin != ORIGIN_UNSEEN);
    if (*is_new) {
        if (object)
            table_remove(object);
        object = table_allocate(kind, record_size(kind));
        if (object) {
            memset(object, 0, record_size(kind));
            *object = (struct object){.value = value,
                                      .kind = kind,
                                      .origin = origin,
                                      .copies = 1,
                                      .pins = 1,
                                      .creator = creator ? creator->function : NULL,
                                      .created_at = stack};
            table_insert(object);
        }
    } else if (object->origin == ORIGIN_PROGRAM && origin == ORIGIN_PROGRAM) {
        object->copies++;
        object->was_shared = true;
    }
    lock_release(&table_lock);
    if (!object)
        registry_note_out_of_memory();
    return object;
}

void registry_describe(struct object *object)
{
    if (object->kind == OBJECT_COMM) {
        communicator_describe((struct communicator *)object);
    } else if (object->kind == OBJECT_WIN) {
        window_describe((struct window *)object);
    } else if (object->kind == OBJECT_FILE) {
        struct file *file = (struct file *)object;
        file->handle = (MPI_File)object->value;
        PMPI_File_get_amode(file->handle, &file->access_mode);
    }
}

bool registry_begin_free(struct object *object)
{
    if (object->origin == ORIGIN_PREDEFINED)
        return false;
    lock_acquire(&table_lock);
    bool is_last = object->is_being_freed = object->copies == 1;
    lock_release(&table_lock);
    return is_last;
}

void registry_end_free(struct object *object, struct call *call, bool has_freed)
{
    if (object->origin == ORIGIN_PREDEFINED)
        return;
    const struct stack *stack = call_stack(call);
    lock_acquire(&table_lock);
    object->is_being_freed = false;
    bool was_last = has_freed && object->copies > 0 && --object->copies == 0;
    if (was_last) {
        object->destroyer = call->function;
        object->freed_at = stack;
        /* We never knew how many copies of it there were. */
        if (object->origin == ORIGIN_UNSEEN && object->is_in_table)
            table_remove(object);
    }
    lock_release(&table_lock);
    if (was_last)
        object_unpin(object);
}

void registry_forget_freed(enum object_kind kind, handle_value value)
{
    lock_acquire(&table_lock);
    struct object *object = table_lookup(kind, value);
    if (object && object->copies == 0)
        table_remove(object);
    lock_release(&table_lock);
}

struct listing {
    struct object **objects; /* NULL while counting */
    size_t count;
};

static void list_if_live(struct object *first, void *context)
{
    struct listing *listing = context;
    if (first->copies == 0 || first->origin != ORIGIN_PROGRAM)
        return;
    struct object *object = first;
    do {
        if (listing->objects)
            listing->objects[listing->count] = object;
        listing->count++;
        if (object->kind == OBJECT_REQUEST)
            object = &((struct request *)object)->newer->object;
    } while (object != first);
}

struct object **registry_list_live(size_t *count)
{
    struct listing listing = {0};
    lock_acquire(&table_lock);
    table_visit(list_if_live, &listing);
    listing = (struct listing){calloc(listing.count + 1, sizeof(struct object *)), 0};
    if (listing.objects)
        table_visit(list_if_live, &listing);
    lock_release(&table_lock);
    *count = listing.count;
    return listing.objects;
}
