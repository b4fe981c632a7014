#include "checks/memory/memory.h"
#include "checks/overlap/overlap.h"
#include "interpose/flows/buffers.h"
#include "interpose/windows/steps.h"
#include "report/rank.h"
#include "state/lifecycle.h"
#include "state/objects/request.h"

#include <utlist.h>

enum {
    READ_BUFFER_LIMIT = 1 << 14,
    FOLD_FROM_BYTES = (1 << 14) * sizeof(struct pending_buffer),
    FETCH_MAX_BYTES = 16 << 20,
};

static struct pending_buffer *spare_entry;
static _Thread_local struct byte_watch watch_before_get;

void origin_buffers_prepare_get(const struct rma_access *access)
{
    byte_watch_begin(&watch_before_get, &access->call, &access->origin);
}

/* Many calls may read one buffer, such as a constant 1 that is accumulated. One entry will do. */
static bool is_pending_already(const struct buffer *buffer, const struct origin_buffers *buffers)
{
    static struct seen {
        const char *address;
        int64_t count;
        uint64_t type_serial, round;
    } recent[256];
    struct seen *seen = &recent[hash_slot((uintptr_t)buffer->address + buffers->round, 8)];
    if (seen->round == buffers->round && seen->address == buffer->address &&
        seen->count == buffer->count && seen->type_serial == buffer->type->serial)
        return true;
    *seen = (struct seen){buffer->address, buffer->count, buffer->type->serial, buffers->round};
    return false;
}

static COLD void note_limit(const char *text)
{
    rank_note_limit(RULES(RULE_BUFFER_IN_USE), "buffer-in-use", text);
}

/* memcheck is told of each buffer when it has been written, so under it none may be left out. */
static NOINLINE void begin_fetch(struct rma_access *access, struct origin_buffers *buffers)
{
    bool is_bounded = !lifecycle.is_under_valgrind;
    if (UNLIKELY(buffers->bytes > FETCH_MAX_BYTES) && is_bounded) {
        note_limit("the pending buffers of gets from one target took more than 16 MB to follow; "
                   "the later ones were not followed");
        return;
    }
    if (UNLIKELY(buffers->folded) && access->kind == RMA_GET &&
        folded_buffers_continue(buffers, access, &watch_before_get))
        return;
    const struct pending_buffer *earlier = buffers->pending_buffers;
    buffers_begin_pending(&access->call, &buffers->pending_buffers);
    if (access->kind == RMA_GET && buffers->pending_buffers != earlier) {
        buffers->pending_buffers->watch = watch_before_get;
        overlap_check_watched(&access->call, buffers->pending_buffers);
    }
    for (const struct pending_buffer *added = buffers->pending_buffers; added != earlier;
         added = added->next) {
        buffers->bytes += sizeof *added;
        buffers->unfolded += buffers->bytes > FOLD_FROM_BYTES;
    }
    if (UNLIKELY(buffers->unfolded >= FOLD_BATCH) && is_bounded) {
        buffers->unfolded = 0;
        folded_buffers_add(buffers);
    }
}

void origin_buffers_begin(struct rma_access *access, enum rma_kind kind,
                          struct origin_buffers *buffers)
{
    static uint64_t last_round;
    bool is_first = !buffers->pending_buffers;
    if (is_first)
        buffers->round = ++last_round;
    if (kind != RMA_PUT && kind != RMA_ACCUMULATE) {
        begin_fetch(access, buffers);
    } else if (!is_first &&
               (!access->origin.type || is_pending_already(&access->origin, buffers))) {
        return;
    } else if (!is_first && UNLIKELY(++buffers->read_count > READ_BUFFER_LIMIT)) {
        note_limit("more than 16384 origin buffers were pending for one target; the later ones "
                   "were not followed");
    } else {
        buffers_begin_pending_again(&access->call, &buffers->pending_buffers, &spare_entry);
    }
}

static void check_gets(struct call *call, const struct origin_buffers *buffers)
{
    for (struct pending_buffer *pending = buffers->pending_buffers; pending;
         pending = pending->next) {
        memory_pending_ends(call, pending);
        overlap_check_watched(call, pending);
    }
    folded_buffers_check(call, buffers->folded);
}

static NOINLINE void check_gets_to(struct call *call, struct rma_window *rma, int rank)
{
    if (rma->targets[rank])
        check_gets(call, &rma->targets[rank]->origin_buffers);
    for (struct rma_target *target = rank == ALL_TARGETS ? rma->busy_targets : NULL; target;
         target = target->next_busy)
        check_gets(call, &target->origin_buffers);
}

void origin_buffers_check_gets(struct call *call, struct rma_window *rma, int rank)
{
    if (pending_usages() & USAGE_BIT(USAGE_RMA_WRITTEN) && rma->busy_targets)
        check_gets_to(call, rma, rank);
}

static void end_pending(struct call *call, struct pending_buffer **pending_buffers)
{
    if (call)
        buffers_end_pending_for_reuse(call, pending_buffers, &spare_entry);
    else
        buffers_abandon(pending_buffers);
}

void origin_buffers_end(struct call *call, struct origin_buffers *buffers)
{
    if (buffers->pending_buffers)
        end_pending(call, &buffers->pending_buffers);
    if (UNLIKELY(buffers->folded))
        folded_buffers_end(call, buffers);
    buffers->read_count = buffers->unfolded = 0;
    buffers->bytes = 0;
}

void origin_buffers_forget(void)
{
    if (spare_entry)
        pending_buffer_remove(spare_entry);
    spare_entry = NULL;
}

void operation_begin(struct rma_access *access, struct rma_target *target, uint64_t issued,
                     uint32_t first_record)
{
    struct rma_operation *operation = malloc(sizeof *operation);
    if (!operation)
        return;
    *operation =
        (struct rma_operation){.target = target, .issued = issued, .first_record = first_record};
    DL_APPEND(target->operations, operation);
    access->call.request->rma = operation;
    buffers_begin_pending(&access->call, &operation->pending_buffers);
}

void operation_end(struct call *call, struct rma_operation *operation)
{
    if (operation->target) {
        end_pending(call, &operation->pending_buffers);
        DL_DELETE(operation->target->operations, operation);
        operation->target = NULL;
    }
    if (operation->is_orphan)
        free(operation);
}
