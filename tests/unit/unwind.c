/* Our rules must be libdw's, and our walks libunwind's. */
#include "symbols/unwind.h"
#include "base/arch/processor.h"
#include "symbols/frame_rule.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <link.h>
#include <linux/seccomp.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

static int64_t saved_at(Dwarf_Frame *frame, int number)
{
    Dwarf_Op storage[3], *ops;
    size_t count;
    assert_int_equal(dwarf_frame_register(frame, number, storage, &ops, &count), 0);
    return count == 2 && ops[1].atom == DW_OP_plus_uconst ? (int64_t)ops[1].number : 0;
}

/* Returns whether the rule is an ordinary one. */
static bool compare_rule(struct frame_rule rule, Dwarf_CFI *cfi, Dwarf_Addr pc)
{
    Dwarf_Frame *frame;
    if (dwarf_cfi_addrframe(cfi, pc, &frame) != 0) {
        assert_int_equal(rule.shape, FRAME_ODD);
        return false;
    }
    bool is_ordinary = rule.shape == FRAME_FROM_SP || rule.shape == FRAME_FROM_FP;
    if (is_ordinary) {
        Dwarf_Op *ops;
        size_t count;
        assert_int_equal(dwarf_frame_cfa(frame, &ops, &count), 0);
        assert_int_equal(count, 1);
        assert_int_equal(ops->number, rule.shape == FRAME_FROM_SP ? DWARF_SP : DWARF_FP);
        assert_int_equal(ops->number2, rule.cfa_offset);
        assert_int_equal(saved_at(frame, DWARF_FP), rule.fp_offset);
        assert_int_equal(saved_at(frame, dwarf_frame_info(frame, NULL, NULL, NULL)),
                         frame_return_offset(rule));
    }
    free(frame);
    return is_ordinary;
}

static int compare_object(struct dl_phdr_info *object, size_t size, void *ordinary_count)
{
    (void)size;
    static struct frame_rule_reader reader;
    static unsigned seed = 1;
    const ElfW(Phdr) *code = NULL, *table = NULL;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &object->dlpi_phdr[i];
        code = header->p_type == PT_LOAD && header->p_flags & PF_X ? header : code;
        table = header->p_type == PT_GNU_EH_FRAME ? header : table;
    }
    int descriptor = open(*object->dlpi_name ? object->dlpi_name : "/proc/self/exe", O_RDONLY);
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    Dwarf_CFI *cfi = elf && code && table ? dwarf_getcfi_elf(elf) : NULL;
    /* Mostly short steps forwards, from which the reader goes on; but also backwards, and far. */
    for (uint64_t i = 0, at = 0; cfi && i < 5000; i++) {
        at = (i % 16 ? at + rand_r(&seed) % 100 - 20 : (uint64_t)rand_r(&seed)) % code->p_memsz;
        struct frame_rule rule =
            frame_rule_at(&reader, (const void *)(object->dlpi_addr + table->p_vaddr),
                          object->dlpi_addr + code->p_vaddr + at);
        *(unsigned *)ordinary_count += compare_rule(rule, cfi, code->p_vaddr + at);
    }
    dwarf_cfi_end(cfi);
    elf_end(elf);
    if (descriptor >= 0)
        close(descriptor);
    return 0;
}

static void test_rules_are_those_of_libdw(void **state)
{
    (void)state;
    unsigned ordinary_count = 0;
    elf_version(EV_CURRENT);
    dl_iterate_phdr(compare_object, &ordinary_count);
    assert_true(ordinary_count > 20000);
}

struct trace {
    uintptr_t first_pc;
    unsigned depth;
    struct unwound_frame frames[64];
};

static bool record(const struct unwound_frame *frame, void *context)
{
    struct trace *trace = context;
    if (trace->depth || frame->pc == trace->first_pc)
        trace->frames[trace->depth++] = *frame;
    return trace->depth < LENGTH_OF(trace->frames);
}

static NOINLINE bool walks_agree(void)
{
    struct trace ours = {.first_pc = (uintptr_t)__builtin_return_address(0)}, theirs = ours;
    bool agree = unwind_by_rules(record, &ours);
    unwind_by_library(record, &theirs);
    for (unsigned i = 0; i < ours.depth; i++) {
        const struct unwound_frame *a = &ours.frames[i], *b = &theirs.frames[i];
        agree &= a->pc == b->pc && a->sp == b->sp && a->fp == b->fp && a->cfa == b->cfa &&
                 a->return_slot == b->return_slot;
    }
    return agree && ours.depth > 2 && ours.depth == theirs.depth;
}

static NOINLINE bool rules_suffice(void)
{
    struct trace trace = {.first_pc = (uintptr_t)__builtin_return_address(0)};
    return unwind_by_rules(record, &trace);
}

/* Each base-4 digit of `route` picks the next kind of frame. */
static bool descend(unsigned route, bool (*test)(void));

#define THROUGH(name, declaration)                                                                 \
    static NOINLINE bool name(unsigned route, bool (*test)(void))                                  \
    {                                                                                              \
        declaration;                                                                               \
        bool result = descend(route, test);                                                        \
        KEEP(array);                                                                               \
        return result;                                                                             \
    }

THROUGH(through_plain, char array[100000])
THROUGH(through_variable, char array[16 + route % 7 * 16])
THROUGH(through_aligned, _Alignas(128) char array[8])
THROUGH(through_realigned, _Alignas(128) char other[8]; KEEP(other); char array[1 + route % 99])

static bool descend(unsigned route, bool (*test)(void))
{
    static bool (*const callers[])(unsigned, bool (*)(void)) = {through_plain, through_variable,
                                                                through_aligned, through_realigned};
    return route > 1 ? callers[route % 4](route / 4, test) : test();
}

static void test_walks_are_those_of_libunwind(void **state)
{
    (void)state;
    unsigned seed = 1;
    for (int i = 0; i < 500; i++)
        assert_true(descend(rand_r(&seed) % 65536, walks_agree));
}

static void test_a_walk_makes_no_system_call(void **state)
{
    (void)state;
    int status;
    pid_t child = fork();
    if (child == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) != 0)
        _exit(2);
    if (child == 0)
        syscall(SYS_exit, !descend(01234567, rules_suffice));
    assert_int_equal(waitpid(child, &status, 0), child);
    if (WIFEXITED(status) && WEXITSTATUS(status) == 2)
        skip(); /* a container's own filter rules out the strict mode */
    assert_int_equal(status, 0);
}

static uintptr_t wild_pointer;

static NOINLINE bool walk_with_wild_frame_pointer(void)
{
    volatile uintptr_t *slot = __builtin_frame_address(0);
    uintptr_t saved = *slot;
    *slot = wild_pointer;
    bool is_done = rules_suffice();
    *slot = saved;
    return is_done;
}

static void test_an_overwritten_frame_pointer_is_not_followed(void **state)
{
    (void)state;
    const uintptr_t values[] = {0, 8, -8, 0x4141414141414141, unwind_stack_bounds().high + 4096};
    for (size_t i = 0; i < LENGTH_OF(values); i++) {
        wild_pointer = values[i];
        assert_false(through_variable(0, walk_with_wild_frame_pointer));
        assert_false(through_realigned(0, walk_with_wild_frame_pointer));
    }
}

static volatile bool sufficed_in_handler = true;

static void handle(int number)
{
    (void)number;
    sufficed_in_handler = rules_suffice();
}

static void test_a_signal_frame_is_left_to_the_library(void **state)
{
    (void)state;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle}, NULL);
    raise(SIGUSR1);
    assert_false(sufficed_in_handler);
}

int main(void)
{
    unwind_prepare_thread();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_rules_are_those_of_libdw),
        cmocka_unit_test(test_a_walk_makes_no_system_call),
        cmocka_unit_test(test_walks_are_those_of_libunwind),
        cmocka_unit_test(test_an_overwritten_frame_pointer_is_not_followed),
        cmocka_unit_test(test_a_signal_frame_is_left_to_the_library),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
