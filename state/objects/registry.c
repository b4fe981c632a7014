#include "state/objects/registry.h"

#include "report/rank.h"
#include "state/abi/library.h"
#include "state/objects/request.h"
#include "state/objects/table.h"
#include "state/objects/type.h"

#include <stdlib.h>
#include <string.h>

static const size_t record_sizes[OBJECT_KIND_COUNT] = {
    [OBJECT_COMM] = sizeof(struct communicator), [OBJECT_DATATYPE] = sizeof(struct type_object),
    [OBJECT_MESSAGE] = sizeof(struct message),   [OBJECT_WIN] = sizeof(struct window),
    [OBJECT_FILE] = sizeof(struct file),
};

static atomic_bool ran_out_of_memory;
_Atomic uint64_t registry_handles_ended;

static void count_end(const struct object *object)
{
    if (object->kind == OBJECT_COMM || object->kind == OBJECT_DATATYPE)
        POKE(registry_handles_ended, PEEK(registry_handles_ended) + 1);
}

void registry_recycle(struct object *object)
{
    if (object->kind == OBJECT_REQUEST && UNLIKELY(((struct request *)object)->ready_partitions))
        free(((struct request *)object)->ready_partitions);
    else if (object->kind == OBJECT_COMM)
        free(((struct communicator *)object)->sources);
    else if (object->kind == OBJECT_DATATYPE)
        datatype_release(atomic_exchange(&((struct type_object *)object)->model, NULL));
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

bool registry_drop_pin(struct object *object)
{
    if (!table_counts_pins(object))
        return false;
    lock_acquire(&table_lock);
    bool was_last = --object->pins == 0;
    lock_release(&table_lock);
    return was_last;
}

void registry_note_out_of_memory(void)
{
    ran_out_of_memory = true;
    rank_note_unchecked(RULES_ALL, "object lifetimes", "out of memory");
}

bool registry_is_incomplete(void)
{
    return ran_out_of_memory || *loaded_library.has_unseen_calls;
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
        if (object && object->copies > 0)
            count_end(object);
        if (object)
            table_remove(object);
        size_t size = record_sizes[kind] ?: sizeof *object;
        object = table_allocate(kind, size);
        if (object) {
            memset(object, 0, size);
            *object = (struct object){.value = value,
                                      .kind = kind,
                                      .origin = origin,
                                      .copies = 1,
                                      .pins = 1,
                                      .creator = creator ? creator->function : NULL,
                                      .subject = creator ? creator->function->subject : OBJECT_NONE,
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
    if (has_freed && object->copies > 0 && --object->copies == 0) {
        count_end(object);
        object->pins--;
        object->destroyer = call->function;
        object->freed_at = stack;
        /* Other copies of its handle may exist that we never saw, and must not count as stale. */
        if (object->origin == ORIGIN_UNSEEN && object->is_in_table)
            table_remove(object);
    }
    lock_release(&table_lock);
}

void registry_forget_freed(enum object_kind kind, handle_value value)
{
    lock_acquire(&table_lock);
    struct object *object = table_lookup(kind, value);
    if (object && object->copies == 0)
        table_remove(object);
    lock_release(&table_lock);
}

static void list_if_live(struct object *first, void *context)
{
    object_list *list = context;
    struct object *object = first;
    if (first->copies == 0 || first->origin != ORIGIN_PROGRAM)
        return;
    while (VECTOR_PUSH(list, object) && object->kind == OBJECT_REQUEST &&
           (object = &((struct request *)object)->newer->object) != first)
        continue;
}

object_list registry_list_live(void)
{
    object_list list = {0};
    lock_acquire(&table_lock);
    table_visit(list_if_live, &list);
    lock_release(&table_lock);
    return list;
}
