/* Unwinds another thread's stack, which may change or vanish meanwhile. */
#include "base/own_memory.h"
#include "symbols/thread_sample.h"

#include "base/arch/arch.h"
#include "base/macros.h"
#include "symbols/unwind.h"

#include <link.h>
#include <string.h>
#include <unistd.h>

enum { WORD = sizeof(uintptr_t), WINDOW_BYTES = 4096, SEARCH_BYTES = 8 << 20, GUESSES_MAX = 256 };

struct unwinding {
    const struct thread_state *state;
    struct thread_sample *sample;
    uintptr_t window_start;
    char window[WINDOW_BYTES];
};

struct registers {
    uintptr_t pc, sp, fp, link;
};

static bool read_word(struct unwinding *unwinding, uintptr_t address, uintptr_t *word)
{
    const struct thread_state *state = unwinding->state;
    uintptr_t start = address & -(uintptr_t)WINDOW_BYTES;
    if (address % WORD || address < state->sp)
        return false;
    if (address - state->sp + WORD <= state->copied)
        return memcpy(word, state->stack + (address - state->sp), WORD);
    if (state->has_moved_on)
        return false;
    if (start != unwinding->window_start &&
        own_memory_read(unwinding->window, (const void *)start, WINDOW_BYTES) != WINDOW_BYTES)
        return false;
    unwinding->window_start = start;
    return memcpy(word, unwinding->window + (address - start), WORD);
}

static bool read_return_address(struct unwinding *unwinding, uintptr_t slot, uintptr_t *address)
{
    bool is_read = read_word(unwinding, slot, address);
    *address = arch_plain_code_address(*address);
    return is_read;
}

/* Leaves a frame by its rule. A frame pointer saved below the stack has been restored already. */
static bool step(struct unwinding *unwinding, struct frame_rule rule, struct registers *at)
{
    bool is_realigned = rule.shape == FRAME_REALIGNED;
    if (rule.shape == FRAME_ODD || rule.shape == FRAME_OUTERMOST ||
        (rule.shape != FRAME_FROM_SP && at->fp < at->sp))
        return false;
    uintptr_t end = (rule.shape == FRAME_FROM_SP ? at->sp : at->fp) + rule.cfa_offset;
    if ((is_realigned && !read_word(unwinding, end, &end)) || end < at->sp)
        return false;
    struct registers caller = {.sp = end, .fp = at->fp};
    if (is_realigned || rule.fp_offset)
        read_word(unwinding, is_realigned ? at->fp : end + rule.fp_offset, &caller.fp);
    caller.pc = arch_plain_code_address(at->link);
    if (frame_return_offset(rule)
            ? end == at->sp ||
                  !read_return_address(unwinding, end + frame_return_offset(rule), &caller.pc)
            : !caller.pc)
        return false;
    *at = caller;
    return true;
}

static bool leads_to_outermost_frame(struct unwinding *unwinding, struct registers at)
{
    for (unsigned depth = 0; depth < SAMPLE_DEPTH_MAX; depth++) {
        struct frame_rule rule = unwind_rule_at(at.pc, NULL);
        if (!step(unwinding, rule, &at))
            return rule.shape == FRAME_OUTERMOST;
    }
    return true;
}

/* With a link register, a return address may be saved anywhere in a frame, and does not show where
 * that frame ends. The caller's frame pointer, which is saved beside it, does. */
static struct registers with_stack_pointer(struct registers caller)
{
    if (ARCH_HAS_LINK_REGISTER) {
        struct frame_rule rule = unwind_rule_at(caller.pc, NULL);
        uintptr_t sp = caller.fp - rule.fp_offset - rule.cfa_offset;
        if (rule.shape == FRAME_FROM_SP && rule.fp_offset && sp > caller.sp)
            caller.sp = sp;
    }
    return caller;
}

/* The kernel does not tell a blocked thread's frame pointer, and some code has no rules. The stack
 * is then searched for the return address of a call to this function. Failing that, of a call
 * through a pointer or of any call, from which the rules lead to the stack's end. */
static bool search(struct unwinding *unwinding, uintptr_t function, struct registers *at)
{
    struct registers guess = {0}, caller = {.sp = at->sp};
    bool is_guess_indirect = false;
    for (unsigned guesses = 0; caller.sp - at->sp < SEARCH_BYTES &&
                               read_return_address(unwinding, caller.sp, &caller.pc);) {
        caller.sp += WORD;
        uintptr_t target = arch_target_of_call_before(caller.pc);
        bool is_exact = function && target == function, is_indirect = target == ARCH_INDIRECT_CALL;
        if (!is_exact && (!target || is_guess_indirect || (guess.pc && !is_indirect) ||
                          guesses++ >= GUESSES_MAX))
            continue;
        caller.fp = at->fp;
        if (function || ARCH_HAS_LINK_REGISTER)
            read_word(unwinding, caller.sp - 2 * (uintptr_t)WORD, &caller.fp);
        struct registers candidate = with_stack_pointer(caller);
        if (!leads_to_outermost_frame(unwinding, candidate))
            continue;
        guess = candidate;
        is_guess_indirect = is_indirect;
        if (is_exact || !function)
            break;
    }
    *at = guess;
    return guess.pc;
}

static int walk(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)object, (void)size;
    struct unwinding *unwinding = context;
    struct thread_sample *sample = unwinding->sample;
    const struct thread_state *state = unwinding->state;
    struct registers at = {state->pc + 1, state->sp, state->fp, state->link};
    for (sample->depth = 0; at.pc && sample->depth < SAMPLE_DEPTH_MAX;) {
        sample->frames[sample->depth++] = (const void *)at.pc;
        uintptr_t function;
        struct frame_rule rule = unwind_rule_at(at.pc, &function);
        /* A leaf's own return address is not on the stack, so the search takes the next one. */
        bool is_on_stack = rule.shape != FRAME_ODD && frame_return_offset(rule) != 0;
        if (rule.shape == FRAME_OUTERMOST ||
            (!step(unwinding, rule, &at) && !search(unwinding, is_on_stack ? function : 0, &at)))
            break;
    }
    return 1;
}

/* In a callback of the loader's, so that no object is unloaded while its rules are read. */
void thread_sample_unwind(const struct thread_state *state, struct thread_sample *sample)
{
    dl_iterate_phdr(walk, &(struct unwinding){state, sample, .window_start = 1});
}
