/* The flow of one-sided accesses, cut down to an MPI_Put or MPI_Get of one run of bytes whose
 * arguments are surely good. */
#include "interpose/flows/buffers.h"
#include "interpose/flows/call.h"
#include "interpose/flows/flows.h"
#include "interpose/windows/windows.h"
#include "state/objects/type.h"

/* NULL unless it is live, and has the target's rank. */
static NOINLINE struct window *find_window(const struct rma_access *access)
{
    struct window *window =
        (struct window *)object_find_live(OBJECT_WIN, HANDLE_VALUE(access->win));
    return window && (unsigned)access->target_rank < (unsigned)window->size ? window : NULL;
}

/* Changes nothing if it returns false. */
static ALWAYS_INLINE bool resolve(struct rma_access *access, enum rma_kind kind,
                                  const struct recent_target *recent)
{
    struct buffer *origin = &access->origin, *target = &access->target;
    if (UNLIKELY(origin->type_handle != target->type_handle || origin->count != target->count ||
                 origin->count <= 0 || origin->address == MPI_IN_PLACE))
        return false;
    struct window *window = LIKELY(recent) ? recent->rma->window : find_window(access);
    const struct datatype *type = type_model_if_ready(target->type_handle);
    if (UNLIKELY(!window || !type || !type->is_dense))
        return false;
    access->window = window;
    origin->type = target->type = type;
    origin->block_count = target->block_count = 1;
    origin->access = kind == RMA_GET ? ACCESS_WRITE : ACCESS_READ;
    target->access = kind == RMA_GET ? ACCESS_READ : ACCESS_WRITE;
    origin->is_plain = true;
    access->call.buffers[0] = origin;
    access->call.buffer_count = 1;
    return true;
}

static ALWAYS_INLINE void begin(struct rma_access *access, enum rma_kind kind)
{
    struct call *call = &access->call;
    const struct recent_target *recent = recent_target_find(access->win, access->target_rank);
    if (UNLIKELY(lifecycle.is_under_valgrind || options.needs_general_flows ||
                 !lifecycle_mpi_is_usable() || !resolve(access, kind, recent))) {
        rma_access_begin(access);
        return;
    }
    if (UNLIKELY(!call_begin(call)))
        return;
    call_stack(call);
    if (UNLIKELY(!buffers_accept_one(call, &access->origin)))
        call_check_buffers(call, call);
    access->target.is_plain =
        LIKELY(recent && !call_is_suspect(call)) &&
        (kind == RMA_GET ? rma_before_plain_get : rma_before_plain_put)(access, recent);
    if (UNLIKELY(!access->target.is_plain))
        rma_before_access(access);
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

/* As part of their wrappers, these know the descriptor's constants. */
ALWAYS_INLINE void plain_put_begin(struct rma_access *access)
{
    begin(access, RMA_PUT);
}

ALWAYS_INLINE void plain_put_end(struct rma_access *access)
{
    end(access, RMA_PUT);
}

ALWAYS_INLINE void plain_get_begin(struct rma_access *access)
{
    begin(access, RMA_GET);
}

ALWAYS_INLINE void plain_get_end(struct rma_access *access)
{
    end(access, RMA_GET);
}
