#include "state/memory/frames.h"

#include "base/arch/processor.h"
#include "base/files.h"
#include "base/hash_mix.h"
#include "state/bindings.h"
#include "state/memory/thread_cache.h"
#include "symbols/place.h"

#define UNW_LOCAL_ONLY
#include <gnu/lib-names.h>
#include <libunwind.h>
#include <pthread.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

enum { WALK_MAX = 4096, ENTRY_CODE_BYTES = 64, STACK_BYTES_MAX = 1 << 30 };

static COLD void read_stack_bounds(struct thread_cache *cache)
{
    pthread_attr_t attributes;
    void *low = NULL;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &low, &size);
        pthread_attr_destroy(&attributes);
    }
    /* An unlimited stack is said to reach down to the heap, which goes on growing. */
    cache->stack_high = (uintptr_t)low + size + 1;
    cache->stack_low = cache->stack_high - (size > STACK_BYTES_MAX ? size / 2 : size);
}

bool frames_cover(const struct call *call, uintptr_t address)
{
    struct thread_cache *cache = thread_cache_get();
    if (!cache)
        return false;
    if (UNLIKELY(!cache->stack_high))
        read_stack_bounds(cache);
    uintptr_t size = cache->stack_high - cache->stack_low;
    return address - cache->stack_low < size && (uintptr_t)call->frame - cache->stack_low < size;
}

static bool frame_holds(const struct frame *frame, uintptr_t address)
{
    return frame->registers[REGISTER_SP] <= address && address < frame->registers[REGISTER_CFA];
}

/* Steps out of a frame, which is then described. */
static bool frame_read(unw_cursor_t *cursor, struct frame *frame)
{
    unw_word_t pc, sp, fp, cfa, return_address;
    if (unw_get_reg(cursor, UNW_REG_IP, &pc) || unw_get_reg(cursor, UNW_REG_SP, &sp) ||
        unw_get_reg(cursor, DWARF_FP, &fp)) /* libunwind numbers registers as DWARF does */
        return false;
    if (unw_step(cursor) <= 0 || unw_get_reg(cursor, UNW_REG_SP, &cfa) ||
        unw_get_reg(cursor, UNW_REG_IP, &return_address))
        return false;
    *frame = (struct frame){(const void *)pc,
                            {[REGISTER_CFA] = cfa, [REGISTER_SP] = sp, [REGISTER_FP] = fp},
                            .return_address = return_address};
    unw_save_loc_t slot;
    if (unw_get_save_loc(cursor, UNW_REG_IP, &slot) == 0 && slot.type == UNW_SLT_MEMORY &&
        frame_holds(frame, slot.u.addr))
        frame->return_slot = (const uintptr_t *)slot.u.addr;
    return true;
}

static bool walk_to(const struct call *call, uintptr_t address, struct frame *frame)
{
    unw_context_t context;
    unw_cursor_t cursor;
    if (unw_getcontext(&context) != 0 || unw_init_local(&cursor, &context) != 0)
        return false;
    bool is_outside = false, calls_mpi = true;
    for (unsigned step = 0; step < WALK_MAX && frame_read(&cursor, frame); step++) {
        is_outside |= frame->pc == call->return_address;
        if (is_outside && frame_holds(frame, address)) {
            frame->calls_mpi = calls_mpi;
            return true;
        }
        calls_mpi &= !is_outside || bindings_contain(frame->pc);
    }
    return false;
}

__attribute__((no_sanitize_address)) static bool is_current(const struct frame *frame)
{
    return !frame->return_slot || *frame->return_slot == frame->return_address;
}

const struct frame *frames_find(struct call *call, uintptr_t address)
{
    struct thread_cache *cache = thread_cache_get();
    const struct stack *stack = call_stack(call);
    uint64_t key = stack->hash ^ (uintptr_t)call->frame;
    struct known_frame *set = cache->frames[hash_slot(key, FRAME_SET_BITS)];
    for (const struct known_frame *known = set; known < set + FRAME_WAYS; known++)
        if (known->stack == stack && known->call_frame == call->frame &&
            frame_holds(&known->frame, address) && is_current(&known->frame))
            return &known->frame;

    struct frame frame;
    if (!walk_to(call, address, &frame))
        return NULL;
    frame.layout = layout_at(frame.pc);
    if (!is_current(&frame))
        frame.return_slot = NULL; /* a signed pointer, say */
    memmove(set + 1, set, (FRAME_WAYS - 1) * sizeof *set);
    *set = (struct known_frame){stack, call->frame, frame};
    return &set->frame;
}

static bool is_in_libc(unw_word_t pc)
{
    return strcmp(path_name(place_of_frame((const void *)pc).path), LIBC_SO) == 0;
}

/* Whether the frames lead back to the start of the process or thread. A coroutine's frames end
 * sooner, or go on only because the unwinder guesses at a frame pointer. */
static bool is_on_threads_own_frames(void)
{
    unw_context_t context;
    unw_cursor_t cursor;
    if (unw_getcontext(&context) != 0 || unw_init_local(&cursor, &context) != 0)
        return false;
    unw_word_t outermost = 0, next_outermost = 0, pc;
    for (unsigned step = 0; step < WALK_MAX && unw_step(&cursor) > 0; step++) {
        unw_proc_info_t function;
        if (unw_get_reg(&cursor, UNW_REG_IP, &pc) != 0 || !pc)
            break;
        if (unw_get_proc_info(&cursor, &function) != 0 || function.start_ip + 1 >= function.end_ip)
            return false;
        next_outermost = outermost;
        outermost = pc;
    }
    if (gettid() == getpid())
        return outermost - getauxval(AT_ENTRY) < ENTRY_CODE_BYTES;
    return is_in_libc(outermost) && is_in_libc(next_outermost); /* clone and start_thread */
}

bool frames_have_left(const struct call *call, uintptr_t address)
{
    /* A coroutine's stack may be a local array, with live frames below it. */
    return address < (uintptr_t)call->frame && frames_cover(call, address) &&
           is_on_threads_own_frames();
}
