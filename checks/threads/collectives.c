/* Collective calls of two threads on one communicator, window or file. */
#include "checks/threads/sharing.h"

#include "base/thread_block.h"
#include "checks/report.h"
#include "state/transport/group.h"

/* This thread's last collective call. */
static _Thread_local struct {
    const struct object *object;
    struct task_event event;
    unsigned series;
    uint64_t signature; /* of the first in its turn at a lock; 0 if that may not have been noted */
} * last;

/* With one rank, the order of two collectives cannot differ between ranks. */
static bool has_several_ranks(const struct object *object)
{
    const struct communicator *comm = (const struct communicator *)object;
    if (object->kind == OBJECT_COMM)
        return comm->size > 1 || comm->is_inter;
    if (object->kind == OBJECT_WIN)
        return ((const struct window *)object)->size > 1;
    const struct peer_group *peers = ((const struct file *)object)->peers;
    return peers && peers->size > 1;
}

/* Calls that are equal in this match each other in any order. */
static uint64_t signature_of(const struct call *call)
{
    uint64_t hash = (uintptr_t)call->function;
    const struct collective *collective = call_as_collective(call);
    if (!collective)
        return hash;
    const struct buffer *buffer =
        collective->kind == COLLECTIVE_SCATTER || collective->send.address == MPI_IN_PLACE
            ? &collective->receive
            : &collective->send;
    const struct object *type = object_find(OBJECT_DATATYPE, HANDLE_VALUE(buffer->type_handle));
    const struct object *op = object_find(OBJECT_OP, HANDLE_VALUE(collective->op));
    hash = hash_pair(hash_pair(hash, (uint64_t)collective->root), (uint64_t)buffer->count);
    return hash_pair(hash_pair(hash, type ? (uintptr_t)type->name : 0),
                     op ? (uintptr_t)op->name : 0);
}

/* Even under a lock, the threads' turns come in any order. That matters if their first calls
 * differ. */
static enum conflict judge(const struct recent_use *other, const struct use_of_call *use)
{
    bool differ = other->use.key && use->key && other->use.key != use->key;
    return differ ? CONFLICT_UNLESS_ORDERED : CONFLICT_UNLESS_EXCLUSIVE;
}

static COLD void report(struct call *call, const struct object *object, const struct pair *pair)
{
    bool is_locked = pair->verdict == PAIR_EXCLUSIVE;
    const char *name = call->function->name, *noun = kind_rows[object->kind].noun;
    struct finding *finding =
        call_finding_as(call, RULE_THREAD_LEVEL, is_locked ? SEVERITY_WARNING : SEVERITY_ERROR);
    if (!finding)
        return;
    if (is_locked)
        finding_message(finding,
                        "%s and another thread's different collective call on the %s may come in "
                        "another order on each rank",
                        name, noun);
    else
        finding_message(finding, "%s is given a %s on which another thread %s in a collective call",
                        name, noun, pair_verb(pair));
    pair_describe(finding, pair);
    pair_explain_mismatch(finding, pair);
    finding_object_history(finding, object);
    finding_help(finding, "order the calls, or give each thread its own %s", noun);
    finding_emit(finding);
}

void sharing_check_collective(struct call *call, struct object *object)
{
    if (!has_several_ranks(object) || !THREAD_BLOCK(last))
        return;
    const struct thread_call *now = call->thread->noted_call;
    if (now->skipped_until && last->series != now->series)
        last->signature = 0;
    else if (last->object != object || !task_has_held_lock_since(&last->event))
        last->signature = signature_of(call);
    last->series = now->series;
    last->object = object;
    last->event = now->event;
    struct pair_search search = {.use = {.kind = USE_COLLECTIVE, .key = last->signature},
                                 .object = object,
                                 .against = USE_BIT(USE_COLLECTIVE),
                                 .judge = judge};
    struct pair pair;
    if (pair_find(&search, &pair) ||
        (object->kind == OBJECT_COMM && pair_with_unnoted_call(object, &pair)))
        report(call, object, &pair);
}
