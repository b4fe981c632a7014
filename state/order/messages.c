#include "state/order/messages.h"

#include "state/descriptors.h"
#include "state/order/task.h"

const char messages_outside;
static atomic_bool has_read_windows;

/* Whether the call may give order to another process. Even a receive does, to a synchronous
 * sender. */
static bool may_give_order(const struct call *call)
{
    switch (call->function->descriptor) {
    case DESCRIPTOR_TRANSFER:
    case DESCRIPTOR_COLLECTIVE:
    case DESCRIPTOR_RMA_ACCESS:
    case DESCRIPTOR_WINDOW_SYNC:
        return true;
    default:
        return call->function->flags & FUNCTION_COLLECTIVE || call_is(call, FN_Start) ||
               call_is(call, FN_Startall) || call_is(call, FN_Pready) ||
               call_is(call, FN_Pready_range) || call_is(call, FN_Pready_list) ||
               call_is(call, FN_Grequest_complete) || call_is(call, FN_Cancel);
    }
}

/* Such a call brings news only in what a get or a fetching atomic has read. */
static bool only_completes(enum sync_kind kind)
{
    return kind == SYNC_UNLOCK || (kind >= SYNC_UNLOCK_ALL && kind <= SYNC_FLUSH_LOCAL_ALL);
}

static bool reads_window(const struct call *call)
{
    const struct rma_access *access = (const struct rma_access *)call;
    return call->function->descriptor == DESCRIPTOR_RMA_ACCESS &&
           (access->kind == RMA_GET || access->kind >= RMA_GET_ACCUMULATE);
}

static bool may_take_order(const struct call *call)
{
    const struct transfer *transfer = (const struct transfer *)call;
    switch (call->function->descriptor) {
    case DESCRIPTOR_TRANSFER:
        return call_is_blocking(call) &&
               (transfer->receive_mode != RECEIVE_NONE || transfer->send_mode == SEND_SYNCHRONOUS);
    case DESCRIPTOR_COMPLETION:
        return !call_is(call, FN_Start) && !call_is(call, FN_Startall);
    case DESCRIPTOR_COLLECTIVE:
        return call_is_blocking(call);
    case DESCRIPTOR_WINDOW_SYNC:
        return !only_completes(((const struct window_sync *)call)->kind) || PEEK(has_read_windows);
    default:
        return (call->function->flags & FUNCTION_COLLECTIVE && call_is_blocking(call)) ||
               call_is(call, FN_Parrived);
    }
}

void messages_order_before(const struct call *call)
{
    if (task_thread && task_thread->standing_key) {
        task_acquire(task_thread->standing_key, ORDER_LOOSE);
        task_thread->standing_key = 0;
    }
    if (reads_window(call))
        POKE(has_read_windows, true);
    if (may_give_order(call))
        task_release((uintptr_t)&messages_outside);
}

void messages_order_after(const struct call *call)
{
    if (may_take_order(call))
        task_acquire((uintptr_t)&messages_outside, ORDER_LOOSE);
}

void messages_order_skip(void)
{
    struct task_thread *thread = task_thread_self();
    if (thread) {
        thread->standing_key = (uintptr_t)&messages_outside;
        task_release(thread->standing_key);
    }
}
