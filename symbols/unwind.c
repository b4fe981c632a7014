#include "symbols/unwind.h"

#include "base/hash_mix.h"
#include "base/thread_block.h"
#include "symbols/frame_rule.h"
#include "symbols/place.h"

#define UNW_LOCAL_ONLY
#include <libunwind.h>
#include <link.h>
#include <pthread.h>
#include <string.h>

enum { SET_BITS = 11, WAYS = 4, SEGMENT_COUNT = 16, STACK_BYTES_MAX = 1 << 30 };

struct known_rule {
    uintptr_t return_address;
    struct frame_rule rule;
};

struct code_segment {
    uintptr_t start, size;
    const void *table; /* NULL if its object has none */
};

/* It is the thread's own, and so needs no lock. */
struct unwinder {
    struct interval stack;
    bool is_busy; /* a signal handler may come back here */
    uint64_t unloads;
    unsigned next_segment;
    struct code_segment segments[SEGMENT_COUNT];
    struct frame_rule_reader reader;
    _Alignas(16) struct known_rule rules[1 << SET_BITS][WAYS];
};

static _Thread_local struct unwinder *thread_unwinder;

struct interval unwind_stack_bounds(void)
{
    pthread_attr_t attributes;
    void *low = NULL;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &low, &size);
        pthread_attr_destroy(&attributes);
    }
    /* An unlimited stack is said to reach down to the heap, which goes on growing. */
    uintptr_t high = (uintptr_t)low + size;
    return (struct interval){high - (size > STACK_BYTES_MAX ? size / 2 : size), high};
}

void unwind_prepare_thread(void)
{
    if (!thread_unwinder && THREAD_BLOCK(thread_unwinder))
        thread_unwinder->stack = unwind_stack_bounds();
}

static void forget_if_unloaded(struct unwinder *unwinder)
{
    uint64_t unloads = place_count_unloads();
    if (unwinder->unloads != unloads && unwinder->next_segment) {
        memset(unwinder->segments, 0, sizeof unwinder->segments);
        memset(&unwinder->reader, 0, sizeof unwinder->reader);
        memset(unwinder->rules, 0, sizeof unwinder->rules);
    }
    unwinder->unloads = unloads;
}

/* The segment's `start` is at first the address that is looked for. */
static int find_segment(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    struct code_segment *segment = context;
    const ElfW(Phdr) *code = NULL, *table = NULL;
    for (const ElfW(Phdr) *header = object->dlpi_phdr;
         header < object->dlpi_phdr + object->dlpi_phnum; header++) {
        if (header->p_type == PT_GNU_EH_FRAME)
            table = header;
        else if (header->p_type == PT_LOAD &&
                 segment->start - object->dlpi_addr - header->p_vaddr < header->p_memsz)
            code = header;
    }
    if (code)
        *segment = (struct code_segment){object->dlpi_addr + code->p_vaddr, code->p_memsz,
                                         table ? (const void *)(object->dlpi_addr + table->p_vaddr)
                                               : NULL};
    return code != NULL;
}

static const void *table_for(struct unwinder *unwinder, uintptr_t pc)
{
    for (unsigned i = 0; i < SEGMENT_COUNT; i++)
        if (pc - unwinder->segments[i].start < unwinder->segments[i].size)
            return unwinder->segments[i].table;
    struct code_segment segment = {.start = pc};
    if (dl_iterate_phdr(find_segment, &segment))
        unwinder->segments[unwinder->next_segment++ % SEGMENT_COUNT] = segment;
    return segment.table;
}

static NOINLINE struct frame_rule learn_rule(struct unwinder *unwinder, struct known_rule *set,
                                             uintptr_t return_address)
{
    const void *table = table_for(unwinder, return_address - 1);
    struct frame_rule rule = table ? frame_rule_at(&unwinder->reader, table, return_address - 1)
                                   : (struct frame_rule){.shape = FRAME_ODD};
    memmove(set + 1, set, (WAYS - 1) * sizeof *set);
    *set = (struct known_rule){return_address, rule};
    return rule;
}

static inline struct frame_rule rule_for(struct unwinder *unwinder, uintptr_t return_address)
{
    struct known_rule *set = unwinder->rules[hash_slot(return_address, SET_BITS)];
    for (unsigned way = 0; way < WAYS; way++)
        if (set[way].return_address == return_address)
            return set[way].rule;
    return learn_rule(unwinder, set, return_address);
}

struct frame_rule unwind_rule_at(uintptr_t pc, uintptr_t *function)
{
    struct unwinder *unwinder = thread_unwinder;
    if (!unwinder)
        return (struct frame_rule){.shape = FRAME_OUTERMOST};
    forget_if_unloaded(unwinder);
    const void *table = function ? table_for(unwinder, pc - 1) : NULL;
    if (function)
        *function = table ? frame_rule_function_at(table, pc - 1) : 0;
    return rule_for(unwinder, pc);
}

/* The program may have overwritten any saved register, so no address is read without this test. */
static inline bool is_slot(uintptr_t address, uintptr_t low, uintptr_t high)
{
    return address % sizeof(uintptr_t) == 0 && low <= address && address < high;
}

__attribute__((no_sanitize("address", "thread"))) static bool
walk(struct unwinder *unwinder, struct unwound_frame frame, frame_visitor *visit, void *context)
{
    for (uintptr_t top = unwinder->stack.high;;) {
        struct frame_rule rule = rule_for(unwinder, frame.pc);
        if (rule.shape == FRAME_ODD || rule.shape == FRAME_OUTERMOST)
            return rule.shape == FRAME_OUTERMOST;
        /* A caller's link register holds no return address. Assembly with an empty unwind table
         * says so all the same, as libomp's does, and the library cannot leave it either. */
        if (!frame_return_offset(rule))
            return true;
        frame.cfa = (rule.shape == FRAME_FROM_SP ? frame.sp : frame.fp) + rule.cfa_offset;
        uintptr_t fp_slot = frame.cfa + rule.fp_offset;
        if (rule.shape == FRAME_REALIGNED) {
            if (!is_slot(frame.cfa, frame.sp, top))
                return false;
            frame.cfa = *(const uintptr_t *)frame.cfa;
            fp_slot = frame.fp;
        }
        bool saves_fp = rule.fp_offset || rule.shape == FRAME_REALIGNED;
        uintptr_t return_slot = frame.cfa + frame_return_offset(rule);
        if (!is_slot(return_slot, frame.sp, top) || (ARCH_HAS_LINK_REGISTER && frame.cfa > top) ||
            (saves_fp && !is_slot(fp_slot, frame.sp, frame.cfa)))
            return false;
        frame.return_slot = (const uintptr_t *)return_slot;
        frame.return_address = arch_plain_code_address(*frame.return_slot);
        const struct unwound_frame copy = frame; /* so that `frame` can stay in registers */
        if (!frame.return_address || !visit(&copy, context))
            return true;
        frame.pc = frame.return_address;
        frame.sp = frame.cfa;
        if (saves_fp) {
            frame.fp_slot = (const uintptr_t *)fp_slot;
            frame.fp = *frame.fp_slot;
        }
    }
}

__attribute__((no_sanitize("address", "thread"))) NOINLINE bool
unwind_by_rules(frame_visitor *visit, void *context)
{
    struct unwinder *unwinder = thread_unwinder;
    const uintptr_t *fp_slot = __builtin_frame_address(0);
    struct unwound_frame caller = {.pc = (uintptr_t)__builtin_return_address(0),
                                   .sp = (uintptr_t)__builtin_dwarf_cfa(),
                                   .fp = *fp_slot,
                                   .fp_slot = fp_slot};
    if (!unwinder || unwinder->is_busy ||
        !is_slot(caller.sp, unwinder->stack.low, unwinder->stack.high))
        return false;
    unwinder->is_busy = true;
    forget_if_unloaded(unwinder);
    bool is_done = walk(unwinder, caller, visit, context);
    unwinder->is_busy = false;
    return is_done;
}

/* libunwind numbers registers as DWARF does. */
static const uintptr_t *slot_of(unw_cursor_t *cursor, int number)
{
    unw_save_loc_t place;
    return unw_get_save_loc(cursor, number, &place) == 0 && place.type == UNW_SLT_MEMORY
               ? (const uintptr_t *)place.u.addr
               : NULL;
}

/* Steps out of a frame, which is then described. */
static bool library_step(unw_cursor_t *cursor, struct unwound_frame *frame)
{
    unw_proc_info_t function;
    frame->is_guessed =
        unw_get_proc_info(cursor, &function) != 0 || function.start_ip + 1 >= function.end_ip;
    frame->fp_slot = slot_of(cursor, DWARF_FP);
    if (unw_get_reg(cursor, UNW_REG_IP, &frame->pc) ||
        unw_get_reg(cursor, UNW_REG_SP, &frame->sp) || unw_get_reg(cursor, DWARF_FP, &frame->fp) ||
        unw_step(cursor) <= 0 || unw_get_reg(cursor, UNW_REG_SP, &frame->cfa) ||
        unw_get_reg(cursor, UNW_REG_IP, &frame->return_address))
        return false;
    const uintptr_t *slot = slot_of(cursor, UNW_REG_IP);
    frame->return_slot = is_slot((uintptr_t)slot, frame->sp, frame->cfa) ? slot : NULL;
    frame->is_signal_frame = unw_is_signal_frame(cursor) > 0;
    return true;
}

void unwind_by_library(frame_visitor *visit, void *context)
{
    unw_context_t registers;
    unw_cursor_t cursor;
    struct unwound_frame frame;
    if (unw_getcontext(&registers) != 0 || unw_init_local(&cursor, &registers) != 0)
        return;
    while (library_step(&cursor, &frame) && visit(&frame, context))
        continue;
}
