#include "checks/crash/painted.h"

#include "base/macros.h"
#include "state/memory/scan.h"

#include <sys/uio.h>
#include <unistd.h>

enum { TRAP_STACK_SEGMENT = 12, TRAP_PROTECTION = 13 };

/* In the order in which instructions number them. */
static const int general_registers[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                        REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                        REG_R12, REG_R13, REG_R14, REG_R15};

/* Leaves zeros for what cannot be read. */
static void read_safely(uintptr_t address, void *bytes, size_t size)
{
    memset(bytes, 0, size);
    process_vm_readv(getpid(), &(struct iovec){bytes, size}, 1,
                     &(struct iovec){(void *)address, size}, 1, 0);
}

/* Where "call *offset(%base)" or the like jump leads; 0 for any other instruction. */
static uint64_t indirect_target(const greg_t *registers)
{
    unsigned char bytes[8], *code = bytes;
    read_safely(registers[REG_RIP], bytes, sizeof bytes);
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
    read_safely(registers[general_registers[upper_bank + base]] + offset, &target, sizeof target);
    return target;
}

static bool is_scaled_paint(uint64_t value)
{
    for (uint64_t scale = 1; scale <= 16; scale *= 2)
        if (value == heap->paint.words[0] * scale || value == heap->paint.words[1] * scale)
            return true;
    return false;
}

/* Paint is no canonical address, so the processor gives no fault address for it: only the registers
 * show it. An index of paint leads gigabytes away from its array, and to a plain page fault. */
enum painted_use painted_use_at(const ucontext_t *context)
{
    const greg_t *registers = context->uc_mcontext.gregs;
    bool is_address_unknown =
        registers[REG_TRAPNO] == TRAP_PROTECTION || registers[REG_TRAPNO] == TRAP_STACK_SEGMENT;
    if (is_address_unknown && paint_is_pointer(heap->paint, indirect_target(registers)))
        return PAINTED_POINTER;
    for (size_t i = 0; i < LENGTH_OF(general_registers); i++) {
        uint64_t value = registers[general_registers[i]];
        if (is_address_unknown && paint_is_pointer(heap->paint, value))
            return PAINTED_POINTER;
        if (!is_address_unknown &&
            (is_scaled_paint(value) || is_scaled_paint(registers[REG_CR2] - value)))
            return PAINTED_INDEX;
    }
    return PAINTED_NOTHING;
}
