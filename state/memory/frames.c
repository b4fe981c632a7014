#include "state/memory/frames.h"

#include "base/files.h"
#include "base/hash_mix.h"
#include "state/bindings.h"
#include "state/memory/thread_cache.h"
#include "symbols/place.h"
#include "symbols/unwind.h"

#include <gnu/lib-names.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

enum { WALK_MAX = 4096, ENTRY_CODE_BYTES = 64 };

static COLD void read_stack_bounds(struct thread_cache *cache)
{
    struct interval bounds = unwind_stack_bounds();
    cache->stack_low = bounds.low + 1;
    cache->stack_high = bounds.high + 1; /* never 0 again */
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

struct frame_search {
    const struct call *call;
    uintptr_t address;
    struct frame *frame;
    unsigned steps;
    bool is_outside, is_past_caller, is_found;
};

static bool search_frame(const struct unwound_frame *unwound, void *context)
{
    struct frame_search *search = context;
    const void *pc = (const void *)unwound->pc;
    search->is_outside |= pc == search->call->return_address;
    search->is_found =
        search->is_outside && unwound->sp <= search->address && search->address < unwound->cfa;
    if (search->is_found)
        *search->frame = (struct frame){pc,
                                        {[REGISTER_CFA] = unwound->cfa,
                                         [REGISTER_SP] = unwound->sp,
                                         [REGISTER_FP] = unwound->fp},
                                        .return_slot = unwound->return_slot,
                                        .return_address = unwound->return_address,
                                        .calls_mpi = !search->is_past_caller};
    search->is_past_caller =
        search->is_past_caller || (search->is_outside && !bindings_contain(pc));
    return !search->is_found && ++search->steps < WALK_MAX;
}

static bool walk_to(const struct call *call, uintptr_t address, struct frame *frame)
{
    const struct frame_search start = {.call = call, .address = address, .frame = frame};
    struct frame_search search = start;
    if (!unwind_by_rules(search_frame, &search)) {
        search = start;
        unwind_by_library(search_frame, &search);
    }
    return search.is_found;
}

__attribute__((no_sanitize_address)) static bool is_current(const struct frame *frame)
{
    return !frame->return_slot ||
           arch_plain_code_address(*frame->return_slot) == frame->return_address;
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
        frame.return_slot = NULL;
    memmove(set + 1, set, (FRAME_WAYS - 1) * sizeof *set);
    *set = (struct known_frame){stack, call->frame, frame};
    return &set->frame;
}

static bool is_in_libc(uintptr_t pc)
{
    return strcmp(path_name(place_of_frame((const void *)pc).path), LIBC_SO) == 0;
}

struct stack_end {
    uintptr_t outermost, next_outermost;
    unsigned steps;
    bool has_guessed;
};

static bool note_stack_end(const struct unwound_frame *frame, void *context)
{
    struct stack_end *end = context;
    if (!frame->return_address)
        return false;
    end->next_outermost = frame->pc;
    end->outermost = frame->return_address;
    end->has_guessed = frame->is_guessed;
    return !end->has_guessed && ++end->steps < WALK_MAX;
}

/* Whether the frames lead back to the start of the process or thread. A coroutine's frames end
 * sooner, or go on only because the library guesses at a frame pointer. */
static bool is_on_threads_own_frames(void)
{
    struct stack_end end = {0};
    if (!unwind_by_rules(note_stack_end, &end)) {
        end = (struct stack_end){0};
        unwind_by_library(note_stack_end, &end);
    }
    if (end.has_guessed)
        return false;
    return end.outermost - getauxval(AT_ENTRY) < ENTRY_CODE_BYTES ||
           (is_in_libc(end.outermost) && is_in_libc(end.next_outermost) && /* clone, start_thread */
            gettid() != getpid());
}

bool frames_have_left(const struct call *call, uintptr_t address)
{
    /* A coroutine's stack may be a local array, with live frames below it. */
    return address < (uintptr_t)call->frame && frames_cover(call, address) &&
           is_on_threads_own_frames();
}
