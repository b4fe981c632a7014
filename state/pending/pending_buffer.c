#include "state/pending/pending_buffer.h"

#include "base/pool.h"
#include "report/rank.h"
#include "state/pending/index.h"
#include "state/pending/note.h"

#include <pthread.h>

struct index pending_indexes[USAGE_COUNT];
struct lock pending_lock = {.may_favour = true};
_Thread_local bool is_in_pending_index;

static atomic_uint usages_present;
static atomic_size_t on_stack_count;
/* Its records have no frame_slot, poison or watch, and are not resting. */
static struct pool pending_pool;

/* Those that have no record yet, oldest first. They are counted in their indexes. */
static struct {
    struct pending_note *first, **end;
    struct thread *thread;
} notes = {.end = &notes.first};

/* A forked child calls free() too, and must not inherit the lock from another thread. */
__attribute__((constructor)) static void guard_forks(void)
{
    pthread_atfork(index_enter, index_leave, index_leave);
}

static enum buffer_usage usage_of(enum pending_kind kind, bool is_rma, enum access access)
{
    if (kind != PENDING_OPERATION)
        return kind == PENDING_WINDOW ? USAGE_WINDOW : USAGE_BSEND_BUFFER;
    if (is_rma)
        return access & ACCESS_WRITE ? USAGE_RMA_WRITTEN : USAGE_RMA_READ;
    return access & ACCESS_WRITE ? USAGE_WRITTEN : USAGE_READ;
}

static COLD struct pending_buffer *give_up(void)
{
    index_leave();
    rank_note_unchecked(RULES(RULE_BUFFER_OVERLAP, RULE_BUFFER_IN_USE, RULE_FREED_IN_USE),
                        "the buffers of pending operations", "out of memory");
    return NULL;
}

static inline void count_in(unsigned usage, uintptr_t low, uintptr_t high, bool may_be_on_stack)
{
    struct index *index = &pending_indexes[usage];
    if (index->count++ == 0) {
        POKE(index->low, low);
        POKE(usages_present, PEEK(usages_present) | USAGE_BIT(usage));
    } else if (low < PEEK(index->low)) {
        POKE(index->low, low);
    }
    if (high > PEEK(index->high))
        POKE(index->high, high);
    if (UNLIKELY(may_be_on_stack))
        POKE(on_stack_count, PEEK(on_stack_count) + 1);
}

static inline void count_out(unsigned usage, size_t count)
{
    struct index *index = &pending_indexes[usage];
    if ((index->count -= count) == 0) {
        POKE(index->low, 0);
        POKE(index->high, 0);
        POKE(usages_present, PEEK(usages_present) & ~USAGE_BIT(usage));
    }
}

static void link_in(struct pending_buffer *pending)
{
    struct index *index = &pending_indexes[pending->usage];
    if (LIKELY(pending->is_run))
        pending_list_add(&index->unsorted, pending);
    else
        scattered_add(&index->scattered, pending);
}

static void link_out(struct pending_buffer *pending)
{
    struct index *index = &pending_indexes[pending->usage];
    if (UNLIKELY(!pending->is_run))
        scattered_remove(&index->scattered, pending);
    else if (pending->list_link)
        pending_list_remove(pending);
    else
        intervals_remove(&index->runs, &pending->node);
}

/* Field by field, since half of the record is seldom used. */
static ALWAYS_INLINE void describe(struct pending_buffer *pending, const struct call *call,
                                   enum pending_kind kind, bool is_rma, enum access access,
                                   bool is_run)
{
    pending->function = call->function;
    pending->stack = call->stack;
    pending->thread = call->thread;
    pending->kind = (uint8_t)kind;
    pending->access = (uint8_t)access;
    pending->usage = (uint8_t)usage_of(kind, is_rma, access);
    pending->is_rma = is_rma;
    pending->is_run = is_run;
    pending->is_partitioned = pending->is_reported = pending->is_gone = false;
    pending->has_checksum = false;
}

struct pending_buffer *pending_buffer_add(struct pending_buffer **owner, enum pending_kind kind,
                                          struct call *call, const char *parameter,
                                          struct region region, enum access access)
{
    uintptr_t low, high;
    if (!region_span(region, &low, &high))
        return NULL;
    call_stack(call);

    index_enter();
    if (notes.first)
        index_record_notes(); /* the lists are in order of age */
    struct pending_buffer *pending = pool_take(&pending_pool, sizeof *pending);
    if (UNLIKELY(!pending))
        return give_up();
    describe(pending, call, kind, call->function->descriptor == DESCRIPTOR_RMA_ACCESS, access,
             region_is_run(region));
    pending->next = *owner;
    pending->region = region;
    pending->parameter = parameter;
    pending->low = low;
    pending->high = high;
    pending->may_be_on_stack = low >= (uintptr_t)call->frame;
    pending->is_simple = false;
    count_in(pending->usage, low, high, pending->may_be_on_stack);
    link_in(pending);
    index_leave();

    datatype_retain(region.type);
    return *owner = pending;
}

ALWAYS_INLINE bool pending_note_add(struct pending_note *note, enum access access,
                                    struct thread *thread)
{
    uintptr_t low = (uintptr_t)note->region.address, high = pending_note_high(note);
    if (UNLIKELY(!index_enter_if_favoured()))
        return false;
    bool is_added =
        LIKELY(note->spare) || (note->spare = pool_take(&pending_pool, sizeof *note->spare));
    if (LIKELY(is_added)) {
        count_in(usage_of(PENDING_OPERATION, false, access), low, high, false);
        note->next = NULL;
        *notes.end = note;
        notes.end = &note->next;
        notes.thread = thread;
    }
    index_leave_as_favoured();
    return is_added;
}

void index_record_notes(void)
{
    for (struct pending_note *note = notes.first; note; note = note->next) {
        struct pending_buffer *pending = note->record = note->spare;
        note->spare = NULL;
        describe(pending, &(struct call){note->function, notes.thread, .stack = note->stack},
                 PENDING_OPERATION, false, note->access, true);
        pending->next = NULL;
        pending->region = note->region;
        pending->parameter = "buf";
        pending->low = (uintptr_t)note->region.address;
        pending->high = pending_note_high(note);
        pending->checksum = note->checksum;
        pending->has_checksum = note->has_checksum;
        pending->may_be_on_stack = false;
        pending->is_simple = true;
        note->checksum = 0;
        link_in(pending);
    }
    notes.first = NULL;
    notes.end = &notes.first;
}

void pending_notes_record(void)
{
    index_enter();
    index_record_notes();
    index_leave();
}

ALWAYS_INLINE void pending_notes_end(bool (*may_end)(const struct pending_note *note))
{
    size_t count = 0, reads = 0;
    index_enter();
    const struct pending_note *note = notes.first;
    for (; note && may_end(note); note = note->next, count++)
        reads += note->access == ACCESS_READ;
    if (LIKELY(!note)) {
        count_out(USAGE_READ, reads);
        count_out(USAGE_WRITTEN, count - reads);
        notes.first = NULL;
    }
    index_record_notes();
    index_leave();
}

bool pending_buffer_grow(struct pending_buffer *pending, int64_t count)
{
    struct region region = {pending->region.address, count, pending->region.type};
    uintptr_t low, high;
    if (!region_span(region, &low, &high) || low != pending->low || high < pending->high)
        return false;
    struct index *index = &pending_indexes[pending->usage];
    index_enter();
    if (high > PEEK(index->high))
        POKE(index->high, high);
    if (pending->is_run) {
        link_out(pending);
        pending->region.count = count;
        pending->high = high;
        pending->is_run = region_is_run(region);
        link_in(pending);
    } else {
        scattered_grow(&index->scattered, pending, count, high);
    }
    index_leave();
    return true;
}

/* A leak checker would take what is cleared for pointers to the program's blocks. */
static inline void give_back(struct pending_buffer *pending)
{
    pending->region.address = NULL;
    pending->low = pending->high = pending->checksum = 0;
    pool_give(&pending_pool, pending);
}

void pending_buffer_remove(struct pending_buffer *pending)
{
    const struct datatype *type = pending->region.type;
    index_enter();
    link_out(pending);
    count_out(pending->usage, 1);
    if (pending->may_be_on_stack)
        POKE(on_stack_count, PEEK(on_stack_count) - 1);
    pending->node.reach = 0;
    pending->frame_slot = NULL;
    pending->poison = NULL;
    pending->watch.length = 0;
    POKE(pending->is_resting, false);
    give_back(pending);
    index_leave();
    datatype_release(type);
}

bool pending_buffer_try_remove(struct pending_buffer *pending)
{
    if (UNLIKELY(!index_enter_if_favoured()))
        return false;
    bool is_quick = pending->list_link && pending_pool.spare_count < POOL_MAX_SPARE;
    if (LIKELY(is_quick)) {
        pending_list_remove(pending);
        count_out(pending->usage, 1);
        give_back(pending);
    }
    index_leave_as_favoured();
    return is_quick;
}

unsigned pending_usages(void)
{
    return PEEK(usages_present);
}

bool pending_any_on_stack(void)
{
    return PEEK(on_stack_count) > 0;
}
