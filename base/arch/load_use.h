/* Follows a loaded value forwards through the code, to see whether the program uses it. */
#pragma once

#include "base/arch/instruction.h"

#ifdef __x86_64__
#include "base/arch/x86_64_decode.h"
#else
#include "base/arch/aarch64_decode.h"
#endif

/* False if it is not understood. */
bool access_read_instruction(uintptr_t address, struct instruction *instruction);

static inline register_set address_registers(const struct instruction *in)
{
    return (REGISTER_BIT(in->base) | REGISTER_BIT(in->index)) & ~REGISTER_BIT(NO_REGISTER);
}

/* `load` is at access.instruction. Sets access.use, and may clear its last two flags. */
void load_use_judge(const struct instruction *load, struct arch_access *access);
