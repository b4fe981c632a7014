#include "checks/arguments/arguments.h"
#include "checks/handles/handles.h"
#include "checks/reductions/reductions.h"
#include "interpose/flows/call.h"
#include "interpose/flows/flows.h"
#include "interpose/flows/inspection.h"
#include "interpose/flows/requests.h"
#include "interpose/messages/matching.h"
#include "interpose/messages/waiting.h"
#include "interpose/windows/windows.h"

static void assign_buffers(struct rma_access *access)
{
    bool has_result = access->kind >= RMA_GET_ACCUMULATE;
    bool only_reads =
        access->kind == RMA_GET || (has_result && access->has_op && access->op == MPI_NO_OP);
    access->origin.access = access->kind == RMA_GET ? ACCESS_WRITE
                            : only_reads            ? ACCESS_NONE
                                                    : ACCESS_READ;
    access->origin.is_reduced = access->has_op && access->op != MPI_REPLACE;
    access->result.access = has_result ? ACCESS_WRITE : ACCESS_NONE;
    access->compare.access = access->kind == RMA_COMPARE_AND_SWAP ? ACCESS_READ : ACCESS_NONE;
    access->compare.is_reduced = true;
    access->target.access = only_reads                ? ACCESS_READ
                            : access->kind == RMA_PUT ? ACCESS_WRITE
                                                      : ACCESS_READ_WRITE;
}

static inline void resolve_buffer(struct rma_access *access, struct buffer *buffer)
{
    buffer->block_count = 1;
    /* Mostly the target's datatype is the others' too; it is then found, and judged, once. */
    if (buffer->type_handle == access->target.type_handle && access->target.count != 0)
        buffer->type = buffer->access == ACCESS_NONE ? NULL : access->target.type;
    else
        handles_resolve_buffer(&access->call, buffer);
}

static void resolve(struct rma_access *access)
{
    struct call *call = &access->call;
    access->window = HANDLE_RESOLVE(call, OBJECT_WIN, access->win);
    if (access->has_op)
        access->operation = HANDLE_RESOLVE(call, OBJECT_OP, access->op);
    if (UNLIKELY(access->target_rank == MPI_PROC_NULL))
        return;
    assign_buffers(access);
    access->target.block_count = 1;
    handles_resolve_buffer(call, &access->target);
    resolve_buffer(access, &access->origin);
    if (access->kind >= RMA_GET_ACCUMULATE) {
        resolve_buffer(access, &access->result);
        resolve_buffer(access, &access->compare);
    }
}

static void check_access(struct rma_access *access)
{
    struct call *call = &access->call;
    resolve(access);
    if (LIKELY(!call->is_unsound))
        arguments_check_rma_access(access);
    call->is_unsound |= access->target.access != ACCESS_NONE && access->target.count < 0;
    call_list_buffer(call, &access->origin);
    call_list_buffer(call, &access->compare);
    call_list_buffer(call, &access->result);
    if (access->kind >= RMA_ACCUMULATE && !call->is_unsound && access->target.type)
        reductions_check_rma_access(access);
    call_check_buffers(call, call);
}

NOINLINE void rma_access_begin(struct rma_access *access)
{
    struct call *call = &access->call;
    if (!call_begin(call))
        return;
    check_access(access);
    call_forward(call);
    if (UNLIKELY(options.needs_general_flows))
        inspection_before_call(call);
    if (LIKELY(access->window))
        rma_before_access(access);
}

NOINLINE void rma_access_end(struct rma_access *access)
{
    struct call *call = &access->call;
    if (LIKELY(!call->is_untimely)) {
        request_record(call);
        if (LIKELY(access->window))
            rma_after_access(access);
        if (UNLIKELY(options.needs_general_flows))
            inspection_after_call(call);
        request_launch(call);
    }
    call_end(call);
}

static NOINLINE void check_sync(struct window_sync *sync)
{
    struct call *call = &sync->call;
    sync->window = HANDLE_RESOLVE(call, OBJECT_WIN, sync->win);
    if (sync->kind == SYNC_POST || sync->kind == SYNC_START)
        (void)HANDLE_RESOLVE(call, OBJECT_GROUP, sync->group);
    if (LIKELY(!call->is_unsound))
        arguments_check_window_sync(sync);
}

/* For a flush or a fence. False unless its arguments are surely good. */
static inline bool resolve_plain_sync(struct window_sync *sync)
{
    sync->window = (struct window *)object_find_live(OBJECT_WIN, HANDLE_VALUE(sync->win));
    return sync->window && sync->assertion == 0 &&
           (unsigned)sync->rank < (unsigned)sync->window->size;
}

typedef void sync_step(struct window_sync *sync);

static ALWAYS_INLINE void begin_sync(struct window_sync *sync, bool may_be_plain, sync_step *step)
{
    struct call *call = &sync->call;
    if (!call_begin_as(call, may_be_plain ? CALL_SYNC : CALL_ANY))
        return;
    if (UNLIKELY(!may_be_plain || !resolve_plain_sync(sync)))
        check_sync(sync);
    call_forward(call);
    if (UNLIKELY(!sync->window))
        return;
    step(sync);
    if (UNLIKELY(options.needs_general_flows))
        inspection_before_sync(sync);
    if (level_is_full())
        matching_before_window_sync(sync);
}

static ALWAYS_INLINE void end_sync(struct window_sync *sync, sync_step *step)
{
    if (LIKELY(sync->window)) {
        if (call_succeeded(&sync->call))
            step(sync);
        if (UNLIKELY(options.needs_general_flows))
            inspection_after_sync(sync);
    }
    call_end(&sync->call);
}

NOINLINE void flush_begin(struct window_sync *sync)
{
    begin_sync(sync, true, rma_before_flush);
}

ALWAYS_INLINE void flush_end(struct window_sync *sync)
{
    end_sync(sync, rma_after_flush);
}

/* A flush of one rank needs no plan: the cache of targets knows all about its arguments. */
ALWAYS_INLINE bool plain_flush_is_planned(struct window_sync *draft)
{
    const struct recent_target *recent = recent_target_find(draft->win, draft->rank);
    if (UNLIKELY(!recent || !rma_flush_is_plain(recent)))
        return false;
    draft->window = recent->rma->window;
    return true;
}

ALWAYS_INLINE void plain_flush_begin_planned(struct window_sync *sync,
                                             const struct window_sync *draft)
{
    sync->window = draft->window;
    call_enter(&sync->call, &draft->call, CALL_SYNC);
    if (level_is_full())
        matching_before_window_sync(sync);
}

ALWAYS_INLINE void plain_flush_begin(struct window_sync *sync)
{
    flush_begin(sync);
}

ALWAYS_INLINE void plain_flush_end(struct window_sync *sync)
{
    flush_end(sync);
}

void fence_begin(struct window_sync *sync)
{
    begin_sync(sync, true, rma_before_fence);
}

void fence_end(struct window_sync *sync)
{
    end_sync(sync, rma_after_fence);
}

void window_sync_begin(struct window_sync *sync)
{
    begin_sync(sync, false, rma_before_sync);
}

void window_sync_end(struct window_sync *sync)
{
    if (sync->flag && sync->window && call_succeeded(&sync->call) && !*sync->flag)
        waiting_note_poll(&sync->call);
    end_sync(sync, rma_after_sync);
}
