/* Other ranks write to window memory where memcheck cannot see it. So its undefined bytes are
 * filled with a pattern. Those that have changed by the time of a later MPI call were written, and
 * become defined. This needs no message, so it works at every level. */
#include "interpose/valgrind/valgrind.h"

#include "base/lock.h"
#include "base/vector.h"
#include "report/rank.h"
#include "state/descriptors.h"
#include "state/memory/mappings.h"
#include "state/valgrind/definedness.h"

#include <string.h>
#include <sys/param.h>
#include <valgrind/memcheck.h>

/* Every synchronisation scans the windows, so the bytes scanned have a budget. When it runs low,
 * only bytes known to be undefined are scanned. When it runs out, they count as written, which can
 * hide an error but never causes a finding. */
enum {
    MAX_FILLED_BYTES = 16 << 20,
    FIRST_BUDGET = 256 << 20,
    LOW_BUDGET = FIRST_BUDGET / 2,
    BUDGET_PER_SCAN = 16 << 10,
};

/* None of these bytes occurs in UTF-8 text. */
static const union {
    unsigned char bytes[4];
    uint32_t word;
} pattern = {{0xc1, 0xf5, 0xc0, 0xf9}};

struct window_memory {
    char *base;
    size_t size;
    const void *window; /* its record; or the call, until there is one */
    char *low, *high;   /* around the bytes that were still undefined at the last scan */
};

static struct lock lock;
static VECTOR(struct window_memory) watched;
static int64_t budget = FIRST_BUDGET;

static void keep_watching(struct window_memory *memory, char *address, size_t size)
{
    if (!memory->low)
        memory->low = address;
    memory->high = address + size;
}

static bool find_undefined(char *address, size_t size, enum definedness state, void *memory)
{
    if (state == BYTES_PARTLY_DEFINED) /* it cannot be filled */
        VALGRIND_MAKE_MEM_DEFINED_IF_ADDRESSABLE(address, size);
    else if (state == BYTES_UNDEFINED)
        keep_watching(memory, address, size);
    return true;
}

/* The bytes up to the end of the aligned word, or of the range. */
static size_t piece_length(const char *at, const char *end)
{
    return MIN(sizeof pattern - (uintptr_t)at % sizeof pattern, (size_t)(end - at));
}

/* The pattern is made to depend on the old contents, in a way that memcheck cannot see through, so
 * the bytes stay undefined and keep their origin. */
static unsigned char as_undefined_as(unsigned char value, unsigned char old)
{
    volatile unsigned char copy = old;
    return value ^ old ^ copy;
}

static bool fill_undefined(char *address, size_t size, enum definedness state, void *context)
{
    (void)context;
    if (state == BYTES_UNDEFINED)
        for (char *at = address; at < address + size; at++)
            *at = (char)as_undefined_as(pattern.bytes[(uintptr_t)at % sizeof pattern], *at);
    return true;
}

static bool holds_pattern(const char *at, size_t length)
{
    uint32_t word;
    if (length == sizeof word) {
        memcpy(&word, at, sizeof word);
        return word == pattern.word;
    }
    return memcmp(at, pattern.bytes + (uintptr_t)at % sizeof pattern, length) == 0;
}

/* A written byte may equal the pattern's by chance, so any change marks its whole word. */
static bool define_changed(char *address, size_t size, enum definedness state, void *memory)
{
    if (state != BYTES_UNDEFINED)
        return true;
    char *end = address + size;
    for (char *from = address, *to; from < end; from = to) {
        bool is_unchanged = holds_pattern(from, piece_length(from, end));
        to = from + piece_length(from, end);
        while (to < end && holds_pattern(to, piece_length(to, end)) == is_unchanged)
            to += piece_length(to, end);
        if (is_unchanged)
            keep_watching(memory, from, to - from);
        else
            VALGRIND_MAKE_MEM_DEFINED_IF_ADDRESSABLE(from, to - from);
    }
    return true;
}

static void give_up(struct window_memory *memory)
{
    VALGRIND_MAKE_MEM_DEFINED_IF_ADDRESSABLE(memory->low, memory->high - memory->low);
    memory->low = memory->high = NULL;
    rank_note_limit(RULES(RULE_MEMCHECK, RULE_UNINIT_PAYLOAD), "unwritten window memory",
                    "there is too much of it to keep watching");
}

static void walk_quietly(char *address, size_t size, definedness_visitor *visit, void *context)
{
    /* To memcheck, pages that mprotect has closed are as addressable as before. */
    if (!mappings_are_readable((uintptr_t)address, (uintptr_t)address + size)) {
        VALGRIND_MAKE_MEM_DEFINED_IF_ADDRESSABLE(address, size);
        return;
    }
    VALGRIND_DISABLE_ERROR_REPORTING;
    definedness_walk(address, size, visit, context);
    VALGRIND_ENABLE_ERROR_REPORTING;
}

/* Returns the bytes scanned. A scan of the whole window also covers undefined data that the program
 * has stored there since, and that a Put has then replaced. */
static int64_t scan(struct window_memory *memory, bool is_whole)
{
    char *low = is_whole ? memory->base : memory->low;
    size_t size = is_whole ? memory->size : (size_t)(memory->high - low);
    memory->low = memory->high = NULL;
    walk_quietly(low, size, define_changed, memory);
    return (int64_t)size;
}

/* `may_fill` says that no other rank can write there yet. Otherwise the undefined bytes will simply
 * count as written. */
static void watch(const void *window, char *base, int64_t size, bool may_fill)
{
    if (!base || size <= 0)
        return;
    struct window_memory added = {.base = base, .size = size, .window = window};
    definedness_walk(base, size, find_undefined, &added);
    size_t undefined_bytes = added.high - added.low;
    lock_acquire(&lock);
    VECTOR_EACH (other, &watched) /* through which another rank may be writing now */
        may_fill &= other->base >= base + size || base >= other->base + other->size;
    if (undefined_bytes > MAX_FILLED_BYTES)
        give_up(&added);
    else if (may_fill)
        walk_quietly(added.low, undefined_bytes, fill_undefined, NULL);
    if (!VECTOR_PUSH(&watched, added))
        give_up(&added);
    lock_release(&lock);
}

static void assign_to_window(const struct call *call, const void *window)
{
    lock_acquire(&lock);
    VECTOR_EACH (memory, &watched)
        if (memory->window == call)
            memory->window = window;
    lock_release(&lock);
}

/* For the window's memory that starts at `base`, or for all of it if that is NULL. */
static void stop_watching(const void *window, const char *base)
{
    lock_acquire(&lock);
    for (size_t i = watched.count; i-- > 0;) {
        struct window_memory *memory = &watched.items[i];
        if (memory->window == window && (!base || memory->base == base)) {
            scan(memory, true);
            *memory = watched.items[--watched.count];
            watched.items[watched.count] = (struct window_memory){0}; /* or it would hide a leak */
        }
    }
    lock_release(&lock);
}

static void scan_all(void)
{
    lock_acquire(&lock);
    if (budget < FIRST_BUDGET)
        budget += BUDGET_PER_SCAN;
    VECTOR_EACH (memory, &watched) {
        bool is_whole = budget - (int64_t)memory->size > LOW_BUDGET;
        if (is_whole || memory->low)
            budget -= scan(memory, is_whole);
        if (memory->low && budget < 0)
            give_up(memory);
    }
    lock_release(&lock);
}

/* Another rank may leave the constructor and write before this one has left it. */
void window_writes_before_call(struct call *call)
{
    const struct general *general = (const struct general *)call;
    if (!call->is_unsound && (call_is(call, FN_Win_create) || call_is(call, FN_Win_attach)))
        watch(call, general_pointer(general, ARG_base), general_integer(general, ARG_size),
              !call->has_error);
}

static void follow_window(const struct general *general)
{
    const struct call *call = &general->call;
    if (call->result != MPI_SUCCESS)
        stop_watching(call, NULL);
    else if (call_is(call, FN_Win_create))
        assign_to_window(call, general->created);
    else if (call_is(call, FN_Win_attach))
        assign_to_window(call, general->window);
    else if (call_is(call, FN_Win_allocate) || call_is(call, FN_Win_allocate_shared))
        watch(general->created, *(char **)general_pointer(general, ARG_baseptr),
              general_integer(general, ARG_size), false);
    else if (call_is(call, FN_Win_detach) && general_pointer(general, ARG_base))
        stop_watching(general->window, general_pointer(general, ARG_base));
    else if (call_is(call, FN_Win_free))
        stop_watching(general->freed, NULL);
}

void window_writes_after_call(struct call *call)
{
    const struct function *function = call->function;
    bool is_general = function->descriptor == DESCRIPTOR_GENERAL;
    if (is_general && function->subject == OBJECT_WIN && !call->is_unsound)
        follow_window((struct general *)call);
    /* From these calls the program could learn that another rank has completed a write. */
    if (is_general ? function->flags & FUNCTION_COLLECTIVE
                   : function->descriptor != DESCRIPTOR_RMA_ACCESS && call_is_blocking(call))
        scan_all();
}
