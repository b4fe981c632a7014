/* AArch64's calls and linker stubs, whether their code is read from memory or from a file. */
#pragma once

#include <stdint.h>

enum { AARCH64_INSTRUCTION_BYTES = 4, AARCH64_STUB_WORDS = 3 };

static inline int64_t aarch64_signed_bits(uint32_t value, unsigned count)
{
    return (int64_t)((uint64_t)value << (64 - count)) >> (64 - count);
}

/* Where the instruction at `address` leads if it is "bl"; else 0. */
static inline uint64_t aarch64_call_target(uint64_t address, uint32_t instruction)
{
    return instruction >> 26 == 0x25
               ? address + aarch64_signed_bits(instruction, 26) * AARCH64_INSTRUCTION_BYTES
               : 0;
}

/* A stub begins "adrp x16, page; ldr x17, [x16, offset]", perhaps after "bti c". Returns the slot
 * through which it jumps, or 0 if the code at `address` is no stub. */
static inline uint64_t aarch64_stub_slot(uint64_t address, const uint32_t code[AARCH64_STUB_WORDS])
{
    uint64_t first = code[0] == 0xd503245f;
    uint32_t page = code[first], load = code[first + 1];
    if ((page & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
        return 0;
    uint64_t own_page = (address + first * AARCH64_INSTRUCTION_BYTES) >> 12;
    int64_t pages = aarch64_signed_bits((page >> 3 & ~3U) | (page >> 29 & 3), 21);
    return ((own_page + pages) << 12) + (load >> 10 & 0xfff) * sizeof(uint64_t);
}
