#ifdef __x86_64__

#include "base/arch/arch.h"

#include "base/arch/read_safely.h"

#include <cpuid.h>

enum { TRAP_STACK_SEGMENT = 12, TRAP_PROTECTION = 13, TRAP_PAGE_FAULT = 14 };
enum { ERROR_IS_WRITE = 2, ERROR_IS_FETCH = 16 };

/* In the order in which instructions number them. */
static const int general_registers[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                        REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                        REG_R12, REG_R13, REG_R14, REG_R15};

struct arch_registers arch_registers_of(const ucontext_t *context)
{
    const greg_t *saved = context->uc_mcontext.gregs;
    struct arch_registers registers = {saved[REG_RIP], saved[REG_RSP],
                                       .fault_address = saved[REG_CR2]};
    for (int index = 0; index < ARCH_REGISTER_COUNT; index++)
        registers.general[index] = saved[general_registers[index]];
    if (saved[REG_TRAPNO] == TRAP_PAGE_FAULT)
        registers.fault = saved[REG_ERR] & ERROR_IS_FETCH   ? FAULT_FETCH
                          : saved[REG_ERR] & ERROR_IS_WRITE ? FAULT_WRITE
                                                            : FAULT_READ;
    else if (saved[REG_TRAPNO] == TRAP_PROTECTION || saved[REG_TRAPNO] == TRAP_STACK_SEGMENT)
        registers.fault = FAULT_NO_ADDRESS;
    return registers;
}

/* Decodes "call *offset(%base)" and "jmp *offset(%base)". */
uintptr_t arch_indirect_target(const struct arch_registers *registers)
{
    unsigned char bytes[8], *code = bytes;
    read_safely(registers->instruction, bytes, sizeof bytes);
    unsigned upper_bank = (*code & 0xf0) == 0x40 ? (*code++ & 1) * 8 : 0;
    unsigned mode = code[1] >> 6, operation = code[1] >> 3 & 7, base = code[1] & 7;
    if (code[0] != 0xff || (operation != 2 && operation != 4) || mode == 3)
        return 0;
    code += 2;
    if (base == 4)
        base = *code++ & 7;
    int32_t offset = mode == 1 ? (int8_t)*code : 0;
    if (mode == 2)
        memcpy(&offset, code, sizeof offset);
    uint64_t target;
    read_safely(registers->general[upper_bank + base] + offset, &target, sizeof target);
    return target;
}

static int32_t offset_at(const unsigned char *bytes)
{
    int32_t offset;
    memcpy(&offset, bytes, sizeof offset);
    return offset;
}

/* A stub of the linker's is "jmp *slot(%rip)", perhaps after endbr64 and a prefix. */
static uintptr_t behind_stub(uintptr_t target)
{
    unsigned char bytes[16], *code = bytes;
    read_safely(target, bytes, sizeof bytes);
    code += memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0;
    code += *code == 0xf2;
    if (code[0] == 0xff && code[1] == 0x25)
        read_safely(target + (code + 6 - bytes) + offset_at(code + 2), &target, sizeof target);
    return target;
}

uintptr_t arch_target_of_call_before(uintptr_t address)
{
    enum { LONGEST_CALL = 7 };
    unsigned char bytes[LONGEST_CALL], *end = bytes + sizeof bytes;
    if (address < 1 << 16 || address >> 47)
        return 0;
    read_safely(address - sizeof bytes, bytes, sizeof bytes);
    if (end[-5] == 0xe8)
        return behind_stub(address + offset_at(end - 4));
    for (int length = 2; length <= LONGEST_CALL; length++)
        if (end[-length] == 0xff && (end[1 - length] >> 3 & 7) == 2)
            return ARCH_INDIRECT_CALL;
    return 0;
}

void arch_undo_call(ucontext_t *context)
{
    greg_t *saved = context->uc_mcontext.gregs;
    saved[REG_RIP] = *(const greg_t *)saved[REG_RSP];
    saved[REG_RSP] += sizeof(greg_t);
}

void arch_name_processor(char name[static ARCH_NAME_BYTES])
{
    static const unsigned first_brand_leaf = 0x80000002;
    unsigned words[13] = {0};
    for (unsigned *part = words; part < words + 12; part += 4)
        __get_cpuid(first_brand_leaf + (part - words) / 4, part, part + 1, part + 2, part + 3);
    memcpy(name, words, ARCH_NAME_BYTES);
}

#define UNUSED __attribute__((unused))

__attribute__((naked, noinline)) void
arch_call_on_stack(UNUSED void *argument, UNUSED void (*function)(void *), UNUSED void *stack_top)
{
    /* A debugger follows a backtrace from one stack to another only through a signal frame. */
    __asm__(".cfi_signal_frame\n"
            "push %rbp\n"
            ".cfi_def_cfa_offset 16\n"
            ".cfi_offset %rbp, -16\n"
            "mov %rsp, %rbp\n"
            ".cfi_def_cfa_register %rbp\n"
            "mov %rdx, %rsp\n"
            "call *%rsi\n"
            "leave\n"
            ".cfi_def_cfa %rsp, 8\n"
            "ret\n");
}

#endif
