/* Unwinding, with a cache in front of it.
 *
 * An entry remembers the stack slots in which a stack's outer return addresses were saved. If the
 * same call site is reached with the same frame address, and those slots still hold the same
 * values, it is the same stack. Slots are compared from the inside out, so a slot is read only
 * once the frame below it is known to be the remembered one.
 *
 * A frame with a variable-length array may have grown over an old slot without writing to it. Such
 * a frame has a frame pointer, which says where its slot is now, so that is compared too. */
#include "symbols/stack_record.h"

#include "base/hash_mix.h"
#include "base/macros.h"
#include "symbols/python.h"

#define UNW_LOCAL_ONLY
#include <errno.h>
#include <libunwind.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <valgrind/valgrind.h>

/* libunwind frees the cache of unw_backtrace so late in a thread's exit that TSan crashes. */
#ifdef __SANITIZE_THREAD__
#include <execinfo.h>
#define unw_backtrace backtrace
#endif

enum {
    SET_BITS = 8,
    WAYS = 4,
    OWN_FRAMES_MAX = 40,    /* between here and the return address that is asked for */
    UNTHROTTLED_WALKS = 64, /* of one stack; after these, only every 1024th miss walks it */
};

struct cache_entry {
    const void *return_address, *frame;
    const struct stack *stack;
    struct frame_slots slots[STACK_MAX_DEPTH]; /* [i] is of the frame that returns to frames[i] */
};

struct cache {
    bool is_busy; /* the unwinder or a signal handler may come back here */
    bool is_under_valgrind;
    unsigned next_victim;
    struct cache_entry sets[][WAYS];
};

enum { CACHE_BYTES = sizeof(struct cache) + (WAYS * sizeof(struct cache_entry) << SET_BITS) };

static __thread struct cache *thread_cache;
/* For a thread that is getting its cache, or has lost it. */
static struct cache no_cache = {.is_busy = true};
static pthread_key_t cache_key;

static void cache_release(void *cache)
{
    thread_cache = &no_cache;
    munmap(cache, CACHE_BYTES);
}

static void cache_key_create(void)
{
    pthread_key_create(&cache_key, cache_release);
}

static void cache_create(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    thread_cache = &no_cache;
    struct cache *cache =
        mmap(NULL, CACHE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (cache == MAP_FAILED)
        return;
    cache->is_under_valgrind = RUNNING_ON_VALGRIND;
    pthread_once(&once, cache_key_create);
    pthread_setspecific(cache_key, cache);
    thread_cache = cache;
}

static inline struct cache_entry *cache_set(struct cache *cache, const void *return_address,
                                            const void *frame)
{
    uint64_t key = (uintptr_t)return_address ^ (uintptr_t)frame << 16;
    return cache->sets[hash_slot(key, SET_BITS)];
}

__attribute__((no_sanitize_address)) static inline bool
slots_hold(const struct frame_slots *slots, const char *frame, const struct stack *stack)
{
    for (unsigned i = 1; i < stack->depth; i++) {
        const void *const *slot = (const void *)(frame + slots[i].return_address);
        if (slots[i].frame_pointer != NO_FRAME_POINTER &&
            *(const void *const *)(frame + slots[i].frame_pointer) != slot - 1)
            return false;
        if (*slot != stack->frames[i])
            return false;
    }
    return true;
}

static inline const struct stack *cache_find(struct cache *cache, const void *return_address,
                                             const void *frame)
{
    const struct cache_entry *entry = cache_set(cache, return_address, frame);
    for (const struct cache_entry *end = entry + WAYS; entry < end; entry++)
        if (entry->return_address == return_address && entry->frame == frame &&
            slots_hold(entry->slots, frame, entry->stack))
            return entry->stack;
    return NULL;
}

static const struct stack *unwind(const void *return_address)
{
    void *frames[OWN_FRAMES_MAX + STACK_MAX_DEPTH];
    int depth = unw_backtrace(frames, LENGTH_OF(frames));
    for (int first = 0; first < depth; first++)
        if (frames[first] == return_address)
            return stack_intern((const void *const *)frames + first, depth - first);
    return NULL;
}

void stack_prepare_thread(void)
{
    void *frame;
    VALGRIND_DISABLE_ERROR_REPORTING;
    unw_backtrace(&frame, 1);
    VALGRIND_ENABLE_ERROR_REPORTING;
}

struct saved_register {
    uintptr_t slot, value; /* 0 if it is not in memory */
};

static struct saved_register saved_register(unw_cursor_t *cursor, int number)
{
    unw_save_loc_t place;
    unw_word_t value;
    if (unw_get_save_loc(cursor, number, &place) != 0 || place.type != UNW_SLT_MEMORY ||
        unw_get_reg(cursor, number, &value) != 0)
        return (struct saved_register){0};
    return (struct saved_register){place.u.addr, value};
}

#ifdef __x86_64__
enum { FRAME_POINTER_REGISTER = UNW_X86_64_RBP };

static uintptr_t return_slot(unw_cursor_t *cursor)
{
    unw_word_t stack_pointer;
    return unw_get_reg(cursor, UNW_REG_SP, &stack_pointer) ? 0 : stack_pointer - sizeof(void *);
}
#else
enum { FRAME_POINTER_REGISTER = UNW_AARCH64_X29 };

static uintptr_t return_slot(unw_cursor_t *cursor)
{
    return saved_register(cursor, UNW_AARCH64_X30).slot;
}
#endif

/* The slow walk, which alone tells where return addresses are saved. */
__attribute__((nonnull)) static bool walk_for_slots(const struct stack *stack, const void *frame,
                                                    struct frame_slots *slots)
{
    unw_context_t context;
    unw_cursor_t cursor;
    if (unw_getcontext(&context) != 0 || unw_init_local(&cursor, &context) != 0)
        return false;
    unsigned found = 0;
    struct saved_register frame_pointer = {0};
    for (unsigned step = 0; found < stack->depth; step++) {
        unw_word_t address;
        if (step == OWN_FRAMES_MAX + STACK_MAX_DEPTH || unw_step(&cursor) <= 0 ||
            unw_get_reg(&cursor, UNW_REG_IP, &address) != 0)
            return false;
        if (address != (uintptr_t)stack->frames[found]) {
            if (found)
                return false;
            continue;
        }
        uintptr_t slot = return_slot(&cursor);
        if (found && (slot - (uintptr_t)frame >= UINT32_MAX || unw_is_signal_frame(&cursor) > 0))
            return false;
        bool has_frame_pointer = frame_pointer.value == slot - sizeof(void *) &&
                                 frame_pointer.slot >= (uintptr_t)frame &&
                                 frame_pointer.slot < slot;
        slots[found++] = (struct frame_slots){
            slot - (uintptr_t)frame,
            has_frame_pointer ? frame_pointer.slot - (uintptr_t)frame : NO_FRAME_POINTER};
        frame_pointer = saved_register(&cursor, FRAME_POINTER_REGISTER);
    }
    return slots_hold(slots, frame, stack);
}

/* A hint may come from a run of the same functions with larger variable-length arrays, and then
 * point past the end of this stack. So it is trusted only up to an address known to be mapped. */
static bool hint_holds(struct cache_entry *entry, const char *mapped_up_to)
{
    const struct stack_record *record = stack_record_of(entry->stack);
    for (unsigned i = 1; i < entry->stack->depth; i++) {
        entry->slots[i] = atomic_load_explicit(&record->slots[i], memory_order_relaxed);
        uint32_t slot = entry->slots[i].return_address;
        if (!slot || (const char *)entry->frame + slot > mapped_up_to)
            return false;
    }
    return slots_hold(entry->slots, entry->frame, entry->stack);
}

/* The highest slot that an entry of this set read from the same frame. */
static const char *highest_slot(const struct cache_entry *set, const char *frame)
{
    const char *highest = frame;
    for (const struct cache_entry *entry = set; entry < set + WAYS; entry++)
        if (entry->frame == frame && entry->stack->depth > 1)
            highest = MAX(highest, frame + entry->slots[entry->stack->depth - 1].return_address);
    return highest;
}

static bool find_slots(struct cache_entry *entry, const struct cache_entry *set)
{
    if (hint_holds(entry, highest_slot(set, entry->frame)))
        return true;
    /* A stack whose slots keep moving, or that keeps being evicted, is left to unw_backtrace. */
    struct stack_record *record = stack_record_of(entry->stack);
    unsigned walks = atomic_fetch_add_explicit(&record->walks, 1, memory_order_relaxed);
    if ((walks >= UNTHROTTLED_WALKS && walks % 1024) ||
        !walk_for_slots(entry->stack, entry->frame, entry->slots))
        return false;
    for (unsigned i = 1; i < entry->stack->depth; i++)
        atomic_store_explicit(&record->slots[i], entry->slots[i], memory_order_relaxed);
    return true;
}

static const struct stack *cache_fill(struct cache *cache, const void *return_address,
                                      const void *frame)
{
    struct cache_entry fresh = {return_address, frame, unwind(return_address), {{0}}};
    if (!fresh.stack)
        fresh.stack = stack_intern(&return_address, 1);
    struct cache_entry *set = cache_set(cache, return_address, frame);
    if (fresh.stack->depth && find_slots(&fresh, set)) {
        unsigned way = 0;
        while (way < WAYS && set[way].stack)
            way++;
        set[way < WAYS ? way : cache->next_victim++ % WAYS] = fresh;
    }
    return fresh.stack;
}

static __attribute__((noinline)) const struct stack *capture_slowly(const void *return_address,
                                                                    const void *frame)
{
    int saved_errno = errno;
    if (!thread_cache)
        cache_create();
    struct cache *cache = thread_cache;
    const struct stack *stack;
    if (cache->is_busy) {
        stack = stack_intern(&return_address, 1);
    } else {
        cache->is_busy = true;
        /* A slot of another stack may be undefined by now, and the unwinder probes memory. */
        VALGRIND_DISABLE_ERROR_REPORTING;
        stack = cache->is_under_valgrind ? cache_find(cache, return_address, frame) : NULL;
        if (!stack)
            stack = cache_fill(cache, return_address, frame);
        VALGRIND_ENABLE_ERROR_REPORTING;
        cache->is_busy = false;
    }
    errno = saved_errno;
    return stack;
}

static __attribute__((noinline)) const struct stack *capture_python(const void *return_address,
                                                                    const void *frame)
{
    const struct stack *stack = python_stack(return_address);
    return stack ? stack : capture_slowly(return_address, frame);
}

const struct stack *stack_capture(const void *return_address, const void *frame)
{
    struct cache *cache = thread_cache;
    if (UNLIKELY(python_is_caller(return_address)))
        return capture_python(return_address, frame);
    if (LIKELY(cache && !cache->is_busy && !cache->is_under_valgrind)) {
        const struct stack *stack = cache_find(cache, return_address, frame);
        if (LIKELY(stack))
            return stack;
    }
    return capture_slowly(return_address, frame);
}
