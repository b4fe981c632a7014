/* The hooks on OpenMP's locks, critical sections and ordered blocks, in any runtime. */
#include "interpose/threads/hooks.h"

/* The locks that have no address of their own. */
static const uint64_t unnamed_critical, atomic_updates;

static uintptr_t take(struct hook_call *call, uintptr_t lock)
{
    bool is_followed = hook_begin(POINT_LOCK);
    uintptr_t result = hook_forward(call);
    if (is_followed)
        task_lock(lock, false);
    return result;
}

static uintptr_t give_back(struct hook_call *call, uintptr_t lock)
{
    if (hook_begin(POINT_LOCK))
        task_unlock(lock);
    return hook_forward(call);
}

uintptr_t hook_set_lock(struct hook_call *call)
{
    return take(call, call->words[0]);
}

uintptr_t hook_test_lock(struct hook_call *call)
{
    bool is_followed = hook_begin(POINT_LOCK);
    uintptr_t result = hook_forward(call);
    if (is_followed && (int)result != 0)
        task_lock(call->words[0], false);
    return result;
}

uintptr_t hook_begin_critical(struct hook_call *call)
{
    return take(call, (uintptr_t)&unnamed_critical);
}

uintptr_t hook_end_critical(struct hook_call *call)
{
    return give_back(call, (uintptr_t)&unnamed_critical);
}

uintptr_t hook_begin_atomic(struct hook_call *call)
{
    return take(call, (uintptr_t)&atomic_updates);
}

uintptr_t hook_end_atomic(struct hook_call *call)
{
    return give_back(call, (uintptr_t)&atomic_updates);
}

uintptr_t hook_begin_kmp_critical(struct hook_call *call)
{
    return take(call, call->words[2]);
}

uintptr_t hook_end_kmp_critical(struct hook_call *call)
{
    return give_back(call, call->words[2]);
}

/* An iteration of a doacross loop is taken to follow all that have posted so far. */
uintptr_t hook_begin_ordered(struct hook_call *call)
{
    struct task_thread *thread = hook_begin_in_team();
    uintptr_t result = hook_forward(call);
    if (thread)
        task_acquire(team_key(thread->task->scope, TEAM_ORDERED), ORDER_FIRM);
    return result;
}

uintptr_t hook_end_ordered(struct hook_call *call)
{
    struct task_thread *thread = hook_begin_in_team();
    if (thread)
        task_release(team_key(thread->task->scope, TEAM_ORDERED));
    return hook_forward(call);
}

uintptr_t hook_fulfil(struct hook_call *call)
{
    if (hook_begin(POINT_SYNC))
        team_fulfil();
    return hook_forward(call);
}
