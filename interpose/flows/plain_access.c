/* The flow of one-sided accesses, cut down to an MPI_Put or MPI_Get of one run of bytes whose
 * arguments are surely good. */
#include "interpose/flows/buffers.h"
#include "interpose/flows/call.h"
#include "interpose/flows/flows.h"
#include "interpose/flows/plan.h"
#include "interpose/windows/windows.h"
#include "state/objects/type.h"

static plan_table plans[2]; /* of puts, and of gets */

/* NULL unless it is live, and has the target's rank. */
static NOINLINE struct window *find_window(const struct rma_access *access)
{
    struct window *window =
        (struct window *)object_find_live(OBJECT_WIN, HANDLE_VALUE(access->win));
    return window && (unsigned)access->target_rank < (unsigned)window->size ? window : NULL;
}

static ALWAYS_INLINE bool has_same_ends(const struct rma_access *access)
{
    return access->origin.type_handle == access->target.type_handle &&
           access->origin.count == access->target.count;
}

static ALWAYS_INLINE void describe(struct rma_access *access, enum rma_kind kind,
                                   struct window *window, const struct datatype *type)
{
    struct buffer *origin = &access->origin, *target = &access->target;
    access->window = window;
    origin->type = target->type = type;
    origin->block_count = target->block_count = 1;
    origin->access = kind == RMA_GET ? ACCESS_WRITE : ACCESS_READ;
    target->access = kind == RMA_GET ? ACCESS_READ : ACCESS_WRITE;
    origin->is_plain = true;
    access->call.buffers[0] = origin;
    access->call.buffer_count = 1;
}

/* `recent` may be NULL. */
static ALWAYS_INLINE void check_target(struct rma_access *access, enum rma_kind kind,
                                       const struct recent_target *recent)
{
    access->target.is_plain =
        LIKELY(recent) &&
        (kind == RMA_GET ? rma_before_plain_get : rma_before_plain_put)(access, recent);
    if (UNLIKELY(!access->target.is_plain))
        rma_before_access(access);
}

static ALWAYS_INLINE bool is_planned(struct rma_access *draft, enum rma_kind kind)
{
    if (UNLIKELY(!has_same_ends(draft) || !recent_target_find(draft->win, draft->target_rank)))
        return false;
    struct plan *plan = plan_find(plans[kind == RMA_GET], &draft->call, &draft->origin);
    return LIKELY(plan) && plan_accepts(plan, &draft->call, &draft->origin,
                                        kind == RMA_GET ? ACCESS_WRITE : ACCESS_READ);
}

static ALWAYS_INLINE void begin_planned(struct rma_access *access, const struct rma_access *draft,
                                        enum rma_kind kind)
{
    const struct recent_target *recent = recent_target_slot(draft->win, draft->target_rank);
    describe(access, kind, recent->rma->window, draft->origin.type);
    call_enter(&access->call, &draft->call, CALL_ACCESS);
    call_stack(&access->call);
    check_target(access, kind, recent);
}

static ALWAYS_INLINE void begin(struct rma_access *access, enum rma_kind kind)
{
    struct call *call = &access->call;
    const struct buffer *origin = &access->origin;
    uint64_t handles_ended = PEEK(registry_handles_ended);
    const struct recent_target *recent = recent_target_find(access->win, access->target_rank);
    struct window *window = LIKELY(recent) ? recent->rma->window : find_window(access);
    const struct datatype *type = type_model_if_ready(origin->type_handle);
    if (UNLIKELY(!has_same_ends(access) || !window || !type || !type->is_dense ||
                 origin->count <= 0 || origin->address == MPI_IN_PLACE ||
                 lifecycle.is_under_valgrind || options.needs_general_flows ||
                 !lifecycle_mpi_is_usable())) {
        rma_access_begin(access);
        return;
    }
    describe(access, kind, window, type);
    if (UNLIKELY(!call_begin_as(call, CALL_ACCESS)))
        return;
    call_stack(call);
    if (LIKELY(buffers_accept_one(call, origin)))
        plan_make(plans[kind == RMA_GET], call, origin, handles_ended);
    else
        call_check_buffers(call, call);
    check_target(access, kind, call_is_suspect(call) ? NULL : recent);
}

static ALWAYS_INLINE void end(struct rma_access *access, enum rma_kind kind)
{
    if (UNLIKELY(!access->target.is_plain || !call_succeeded(&access->call))) {
        rma_access_end(access);
        return;
    }
    (kind == RMA_GET ? rma_after_plain_get : rma_after_plain_put)(access);
    call_end(&access->call);
}

#define DEFINE_FLOW(name, kind)                                                                    \
    ALWAYS_INLINE bool name##_is_planned(struct rma_access *draft)                                 \
    {                                                                                              \
        return is_planned(draft, kind);                                                            \
    }                                                                                              \
    ALWAYS_INLINE void name##_begin_planned(struct rma_access *access,                             \
                                            const struct rma_access *draft)                        \
    {                                                                                              \
        begin_planned(access, draft, kind);                                                        \
    }                                                                                              \
    NOINLINE void name##_begin(struct rma_access *access)                                          \
    {                                                                                              \
        begin(access, kind);                                                                       \
    }                                                                                              \
    ALWAYS_INLINE void name##_end(struct rma_access *access)                                       \
    {                                                                                              \
        end(access, kind);                                                                         \
    }

DEFINE_FLOW(plain_put, RMA_PUT)
DEFINE_FLOW(plain_get, RMA_GET)
