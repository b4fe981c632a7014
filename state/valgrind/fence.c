#include "state/valgrind/fence.h"

#include "base/lock.h"
#include "report/rank.h"
#include "state/datatype/region.h"
#include "state/valgrind/definedness.h"

#include <stdlib.h>
#include <string.h>
#include <valgrind/memcheck.h>

enum { MAX_FENCED_BYTES = 64 << 20, MAX_STRETCHES = 1 << 18 };

struct stretch {
    uintptr_t low, high;
    bool was_undefined;
};

struct saved_definedness {
    bool is_raised;
    bool has_finding;
    size_t count, capacity;
    struct stretch *stretches; /* sorted, and apart */
};

/* Guards every hold's saved_definedness. Taken before the index of holds. */
static struct lock fences_lock;
static atomic_size_t readable_fences;

static bool is_readable(const struct pending_buffer *pending_buffer)
{
    return pending_buffer->access == ACCESS_READ;
}

static bool append(struct saved_definedness *saved, struct stretch stretch)
{
    if (saved->count > 0) {
        struct stretch *last = &saved->stretches[saved->count - 1];
        if (last->high == stretch.low && last->was_undefined == stretch.was_undefined) {
            last->high = stretch.high;
            return true;
        }
    }
    if (saved->count == saved->capacity) {
        size_t capacity = saved->capacity ? 2 * saved->capacity : 1;
        struct stretch *grown =
            capacity > MAX_STRETCHES ? NULL : realloc(saved->stretches, capacity * sizeof *grown);
        if (!grown) {
            rank_note_limit(RULES(RULE_BUFFER_IN_USE), "buffer-in-use",
                            "a pending buffer has too many pieces to guard");
            return false;
        }
        saved->stretches = grown;
        saved->capacity = capacity;
    }
    saved->stretches[saved->count++] = stretch;
    return true;
}

struct survey {
    const struct pending_buffer *pending_buffer;
    struct saved_definedness *saved;
};

/* Fencing a byte loses its origin and its bit-exact state, so a send's undefined bytes stay open.
 */
static bool survey_bytes(char *address, size_t size, enum definedness state, void *context)
{
    struct survey *survey = context;
    if (state != BYTES_DEFINED && is_readable(survey->pending_buffer))
        return true;
    uintptr_t low = (uintptr_t)address;
    return append(survey->saved, (struct stretch){low, low + size, state == BYTES_UNDEFINED});
}

static bool survey_run(const struct run *run, void *context)
{
    return definedness_walk(run->address, run->bytes, survey_bytes, context);
}

static int compare_stretches(const void *first, const void *second)
{
    const struct stretch *a = first, *b = second;
    return (a->low > b->low) - (a->low < b->low);
}

/* A type may list its entries in any order, and a send type may repeat them. */
static void sort_stretches(struct saved_definedness *saved)
{
    qsort(saved->stretches, saved->count, sizeof *saved->stretches, compare_stretches);
    size_t kept = 0;
    for (size_t i = 0; i < saved->count; i++) {
        struct stretch stretch = saved->stretches[i];
        if (kept > 0 && stretch.low < saved->stretches[kept - 1].high)
            stretch.low = saved->stretches[kept - 1].high;
        if (stretch.low < stretch.high)
            saved->stretches[kept++] = stretch;
    }
    saved->count = kept;
}

/* The index of the first stretch that ends above `address`. */
static size_t first_above(const struct saved_definedness *saved, uintptr_t address)
{
    size_t low = 0, high = saved->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (saved->stretches[middle].high <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* What to do with the parts of fences that lie in [low, high). */
struct sweep {
    uintptr_t low, high;
    enum { SWEEP_OPEN, SWEEP_CLOSE } action;
};

/* Returns false if one stretch covered the whole range, so that other fences need no visit. */
static bool sweep_stretches(const struct saved_definedness *saved, const struct sweep *sweep)
{
    for (size_t i = first_above(saved, sweep->low);
         i < saved->count && saved->stretches[i].low < sweep->high; i++) {
        const struct stretch *stretch = &saved->stretches[i];
        uintptr_t low = stretch->low > sweep->low ? stretch->low : sweep->low;
        uintptr_t high = stretch->high < sweep->high ? stretch->high : sweep->high;
        if (sweep->action == SWEEP_CLOSE)
            VALGRIND_MAKE_MEM_NOACCESS(low, high - low);
        else if (stretch->was_undefined)
            VALGRIND_MAKE_MEM_UNDEFINED(low, high - low);
        else
            VALGRIND_MAKE_MEM_DEFINED(low, high - low);
        if (low == sweep->low && high == sweep->high)
            return false;
    }
    return true;
}

static bool sweep_hold(struct pending_buffer *pending_buffer, void *sweep)
{
    const struct saved_definedness *saved = pending_buffer->saved_definedness;
    return !saved || !saved->is_raised || pending_buffer->is_gone || sweep_stretches(saved, sweep);
}

static void sweep_fences(struct sweep sweep)
{
    pending_visit(sweep.low, sweep.high, sweep_hold, &sweep);
}

void fence_raise(struct pending_buffer *pending_buffer)
{
    if (region_bytes(pending_buffer->region) > MAX_FENCED_BYTES) {
        rank_note_limit(RULES(RULE_BUFFER_IN_USE), "buffer-in-use",
                        "memcheck guards no pending buffer above 64 MiB");
        return;
    }
    struct saved_definedness *saved = calloc(1, sizeof *saved);
    if (!saved)
        return;
    if (!region_walk(pending_buffer->region, WALK_EVERYTHING, survey_run,
                     &(struct survey){pending_buffer, saved}) ||
        saved->count == 0) {
        free(saved->stretches);
        free(saved);
        return;
    }
    sort_stretches(saved);
    saved->is_raised = true;
    readable_fences += is_readable(pending_buffer);
    lock_acquire(&fences_lock);
    pending_buffer->saved_definedness = saved;
    sweep_stretches(saved, &(struct sweep){pending_buffer->low, pending_buffer->high, SWEEP_CLOSE});
    lock_release(&fences_lock);
}

void fence_lower(struct pending_buffer *pending_buffer)
{
    lock_acquire(&fences_lock);
    sweep_hold(pending_buffer,
               &(struct sweep){pending_buffer->low, pending_buffer->high, SWEEP_OPEN});
    pending_buffer->saved_definedness->is_raised = false;
    sweep_fences((struct sweep){pending_buffer->low, pending_buffer->high,
                                SWEEP_CLOSE}); /* sends may share bytes */
    lock_release(&fences_lock);
}

void fence_forget(struct pending_buffer *pending_buffer)
{
    lock_acquire(&fences_lock);
    struct saved_definedness *saved = pending_buffer->saved_definedness;
    pending_buffer->saved_definedness = NULL;
    lock_release(&fences_lock);
    readable_fences -= is_readable(pending_buffer);
    free(saved->stretches);
    free(saved);
}

bool fence_guards_readable(void)
{
    return readable_fences > 0;
}

bool fence_read_through(const char *address, size_t size, unsigned char *bits)
{
    uintptr_t low = (uintptr_t)address;
    lock_acquire(&fences_lock);
    sweep_fences((struct sweep){low, low + size, SWEEP_OPEN});
    bool is_addressable = VALGRIND_GET_VBITS(address, bits, size) == 1;
    sweep_fences((struct sweep){low, low + size, SWEEP_CLOSE});
    lock_release(&fences_lock);
    return is_addressable;
}

/* How many bytes of [low, high) are behind this hold's fence, and the first of them. */
static size_t fenced_bytes(const struct pending_buffer *pending_buffer, uintptr_t low,
                           uintptr_t high, uintptr_t *first)
{
    const struct saved_definedness *saved = pending_buffer->saved_definedness;
    if (!saved || pending_buffer->is_gone)
        return 0;
    size_t bytes = 0;
    for (size_t i = first_above(saved, low); i < saved->count && saved->stretches[i].low < high;
         i++) {
        const struct stretch *stretch = &saved->stretches[i];
        uintptr_t from = stretch->low > low ? stretch->low : low;
        if (bytes == 0)
            *first = from;
        bytes += (stretch->high < high ? stretch->high : high) - from;
    }
    return bytes;
}

struct search {
    uintptr_t low, high;
    struct fence_hit *hit;
    bool is_found;
};

static bool consider_hold(struct pending_buffer *pending_buffer, void *context)
{
    struct search *search = context;
    uintptr_t first;
    size_t bytes = fenced_bytes(pending_buffer, search->low, search->high, &first);
    if (bytes == 0)
        return true;
    search->is_found = true;
    *search->hit = (struct fence_hit){
        .pending_buffer = *pending_buffer,
        .address = first,
        .covers_access = bytes == search->high - search->low,
        .is_explained =
            pending_buffer->is_reported && !pending_buffer->saved_definedness->has_finding,
    };
    struct element element;
    if (region_element_holding(pending_buffer->region, first, &element)) {
        search->hit->element = element.index;
        search->hit->element_count =
            pending_buffer->region.count * pending_buffer->region.type->element_count;
        search->hit->type_name = element.basic->name;
    }
    return is_readable(pending_buffer);
}

bool fence_find(uintptr_t address, size_t size, struct fence_hit *hit)
{
    struct search search = {address, address + size, hit, false};
    lock_acquire(&fences_lock);
    pending_visit(search.low, search.high, consider_hold, &search);
    lock_release(&fences_lock);
    return search.is_found;
}

static bool mark_hold(struct pending_buffer *pending_buffer, void *context)
{
    const struct search *search = context;
    uintptr_t first;
    if (fenced_bytes(pending_buffer, search->low, search->high, &first) > 0)
        pending_buffer->is_reported = pending_buffer->saved_definedness->has_finding = true;
    return true;
}

void fence_mark_reported(uintptr_t address, size_t size)
{
    lock_acquire(&fences_lock);
    pending_visit(address, address + size, mark_hold,
                  &(struct search){.low = address, .high = address + size});
    lock_release(&fences_lock);
}
