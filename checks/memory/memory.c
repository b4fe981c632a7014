#include "checks/memory/memory.h"

#include "base/hash_mix.h"
#include "checks/memory/approvals.h"
#include "checks/memory/describe.h"
#include "checks/memory/payload.h"
#include "report/rank.h"
#include "state/memory/scan.h"

#include <inttypes.h>
#include <stdio.h>

static inline uint16_t *scans_at_site(struct thread_cache *cache, const struct call *call)
{
    uint64_t key = (uintptr_t)call->return_address ^ (uintptr_t)call->frame << 16;
    return &cache->scans_at_site[hash_slot(key, SCAN_SITE_BITS)];
}

/* A partitioned send is read only as its partitions are marked ready. */
static inline bool is_read_now(const struct call *call, const struct call *described,
                               const struct buffer *buffer)
{
    if (!(buffer->access & ACCESS_READ) || buffer->is_discarded)
        return false;
    return call == described || described->function->descriptor != DESCRIPTOR_TRANSFER ||
           !((const struct transfer *)described)->is_partitioned;
}

/* Returns whether the payload may still have fresh pages. `parameter` may be NULL. */
static __attribute__((noinline)) bool check_payload(struct call *call, const struct call *described,
                                                    const struct buffer *buffer,
                                                    const char *parameter, bool has_fresh_pages)
{
    if (call->is_faulted || !rule_enabled(RULE_UNINIT_PAYLOAD))
        return false;
    uint16_t *scans = scans_at_site(memory_thread_cache, call);
    struct evidence evidence = {.call = call,
                                .buffer = buffer,
                                .parameter = parameter,
                                .has_fresh_pages = has_fresh_pages,
                                .earlier_scans = *scans};
    payload_check(&evidence, described);
    *scans = evidence.is_found ? 0 : *scans + (*scans < UINT16_MAX);
    return evidence.is_found && has_fresh_pages;
}

static inline void scan_approved(struct call *call, const struct call *described,
                                 const struct buffer *buffer, struct approval *approval)
{
    if (!approval->is_scanned || !is_read_now(call, described, buffer))
        return;
    if (LIKELY(approval->is_run && !approval->has_fresh_pages && heap->is_painting &&
               !scan_for_paint(heap->paint, approval->low, approval->high))) {
        uint16_t *scans = scans_at_site(memory_thread_cache, call);
        *scans += *scans < UINT16_MAX;
    } else {
        approval->has_fresh_pages =
            check_payload(call, described, buffer, NULL, approval->has_fresh_pages);
    }
}

/* False if the buffer must not be read. */
static bool check_new_buffer(struct call *call, struct call *described, const struct buffer *buffer)
{
    struct epoch epoch = epoch_now();
    if (UNLIKELY(heap->has_missed_blocks))
        rank_note_unchecked(RULES(RULE_BUFFER_OVERFLOW), "the bounds of some heap blocks",
                            "out of address space");
    struct survey survey;
    survey_buffer(call, rule_enabled(RULE_BUFFER_TYPE) ? described : NULL, buffer, &survey);
    if (UNLIKELY(heap->has_stopped))
        rank_note_limit(RULES_ALL, "heap blocks",
                        "the program uses its allocator's own functions, such as mallocx");
    if (survey.fault != FAULT_NONE) {
        if (!call->is_faulted && !described->is_faulted)
            describe_fault(call, call_buffer_name(described, buffer), buffer, &survey);
        return false;
    }
    if (survey.is_opaque)
        return false;
    if (survey.conflict.misfit && !call->is_faulted && !described->is_faulted)
        describe_conflict(call, call_buffer_name(described, buffer), buffer, &survey.conflict);
    if (type_conflict_is_error(&survey.conflict))
        return true;

    struct approval *approval =
        buffer_region_count(buffer) == 1
            ? approval_grant(call, buffer, buffer_region(buffer, 0), &survey, epoch)
            : NULL;
    if (approval)
        scan_approved(call, described, buffer, approval);
    else if (survey.is_scanned && is_read_now(call, described, buffer))
        check_payload(call, described, buffer, NULL, survey.has_fresh_pages);
    return true;
}

static __attribute__((noinline)) bool check_buffer(struct call *call, struct call *described,
                                                   const struct buffer *buffer)
{
    if (buffer_region_count(buffer) != 1)
        return check_new_buffer(call, described, buffer);
    struct region region = buffer_region(buffer, 0);
    if (region.count <= 0)
        return true;
    struct approval *approval = approval_find(memory_thread_cache, call, buffer->access, region);
    if (!approval && !(approval = approval_extend(call, buffer, region)))
        return check_new_buffer(call, described, buffer);
    scan_approved(call, described, buffer, approval);
    return true;
}

static __attribute__((noinline)) void check_buffers_from(int index, struct call *call,
                                                         struct call *described)
{
    bool has_cache = thread_cache_get(), is_readable = has_cache;
    for (; has_cache && index < described->buffer_count; index++)
        is_readable &= check_buffer(call, described, described->buffers[index]);
    if (UNLIKELY(!is_readable)) {
        call->is_opaque = described->is_opaque = true;
        described->buffer_count = 0;
    }
}

/* Most buffers are one block that this call site has used before. */
void memory_check_buffers(struct call *call, struct call *described)
{
    struct thread_cache *cache = memory_thread_cache;
    int index = 0;
    for (; LIKELY(cache) && index < described->buffer_count; index++) {
        const struct buffer *buffer = described->buffers[index];
        if (UNLIKELY(!buffer->is_plain || buffer->count == 0))
            break;
        struct approval *approval =
            approval_find(cache, call, buffer->access,
                          (struct region){buffer->address, buffer->count, buffer->type});
        if (UNLIKELY(!approval))
            break;
        scan_approved(call, described, buffer, approval);
    }
    if (UNLIKELY(index < described->buffer_count))
        check_buffers_from(index, call, described);
}

void memory_check_partition(struct call *call, const struct transfer *send, int64_t partition)
{
    if (send->call.buffer_count == 0 || !rule_enabled(RULE_UNINIT_PAYLOAD) || !thread_cache_get())
        return;
    struct buffer part = send->send;
    part.count /= send->partitions;
    part.address += partition * part.count * part.type->extent;
    struct survey survey;
    survey_buffer(call, NULL, &part, &survey);
    if (survey.fault != FAULT_NONE || survey.is_opaque || !survey.is_scanned)
        return;
    char name[sizeof "partition -9223372036854775808 of buf"];
    snprintf(name, sizeof name, "partition %" PRId64 " of buf", partition);
    check_payload(call, &send->call, &part, name, survey.has_fresh_pages);
}
