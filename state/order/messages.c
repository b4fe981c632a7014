#include "state/order/messages.h"

#include "state/descriptors.h"
#include "state/order/task.h"

static const char outside;

/* Even a receive does, to a synchronous sender. */
static bool may_tell(const struct call *call)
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

static bool may_learn(const struct call *call)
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
        return true;
    default:
        return (call->function->flags & FUNCTION_COLLECTIVE && call_is_blocking(call)) ||
               call_is(call, FN_Parrived);
    }
}

void messages_order_before(const struct call *call)
{
    if (may_tell(call))
        task_release((uintptr_t)&outside);
}

void messages_order_after(const struct call *call)
{
    if (may_learn(call))
        task_acquire((uintptr_t)&outside, ORDER_LOOSE);
}

void messages_order_unseen_calls(void)
{
    task_release((uintptr_t)&outside);
    task_acquire((uintptr_t)&outside, ORDER_LOOSE);
}
