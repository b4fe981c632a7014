#include "checks/arguments/arguments.h"
#include "checks/handles/handles.h"
#include "checks/reductions/reductions.h"
#include "interpose/flows/buffers.h"
#include "interpose/flows/call.h"
#include "interpose/flows/flows.h"
#include "interpose/flows/inspection.h"
#include "interpose/flows/requests.h"
#include "interpose/messages/matching.h"
#include "interpose/windows/windows.h"
#include "state/collective_buffers.h"

#include <stdlib.h>

static bool is_local(const struct collective *collective)
{
    return collective->kind == COLLECTIVE_REDUCE_LOCAL;
}

static ALWAYS_INLINE void resolve(struct collective *collective)
{
    struct call *call = &collective->call;
    if (!is_local(collective)) {
        call->communicator = HANDLE_RESOLVE(call, OBJECT_COMM, collective->comm);
        if (UNLIKELY(!call->communicator))
            return;
    }
    collective_assign_buffers(collective);
    handles_resolve_buffer(call, &collective->send);
    /* A reduction's two buffers have one datatype, which is to be judged once. */
    if (collective->has_op && collective->send.access != ACCESS_NONE)
        collective->receive.type = collective->send.type;
    else
        handles_resolve_buffer(call, &collective->receive);
    bool is_idle = call->communicator && call->communicator->is_inter && collective->has_root &&
                   collective->root == MPI_PROC_NULL;
    if (collective->has_op && !is_idle)
        collective->operation = HANDLE_RESOLVE(call, OBJECT_OP, collective->op);
    if (UNLIKELY(call->function->flags & FUNCTION_PERSISTENT))
        handles_check_info(call, &collective->info);
}

static void list_buffers(struct collective *collective)
{
    struct call *call = &collective->call;
    if (collective->passed_in_place_send && !call->is_unsound) {
        call_list_buffer(call, &collective->receive);
        call->buffer_count = 0;
        if (!call->is_unsound)
            collective_view_in_place(collective);
    }
    call_list_buffer(call, &collective->send);
    call_list_buffer(call, &collective->receive);
}

void collective_begin(struct collective *collective)
{
    struct call *call = &collective->call;
    if (!call_begin(call))
        return;
    resolve(collective);
    if (call->communicator)
        recorder_count_collective(call->communicator);
    if (LIKELY(!call->is_unsound))
        arguments_check_collective(collective);
    list_buffers(collective);
    if (collective->operation && LIKELY(!call->is_unsound))
        reductions_check_collective(collective);

    if (!(call->function->flags & FUNCTION_PERSISTENT))
        call_check_buffers(call, call);
    call_forward(call);
    if (UNLIKELY(options.needs_general_flows))
        inspection_before_call(call);
    if (level_is_full() && !is_local(collective))
        matching_before_collective(call, call_peers(call));
}

void collective_end(struct collective *collective)
{
    struct call *call = &collective->call;
    if (UNLIKELY(call->is_untimely)) {
        call_end(call);
        return;
    }
    request_record(call);
    if (level_is_full() && !is_local(collective))
        matching_after_collective(call);
    if (call_is_blocking(call) && call_succeeded(call)) {
        buffers_note_received(call, RECEIVED_EVERYTHING);
        if (!is_local(collective))
            rma_after_collective(collective);
    }
    if (UNLIKELY(options.needs_general_flows))
        inspection_after_call(call);
    request_launch(call);
    call_end(call);
    if (UNLIKELY(collective->send.types || collective->receive.types)) {
        if (collective->send.types != collective->receive.types)
            free(collective->send.types);
        free(collective->receive.types);
    }
}
