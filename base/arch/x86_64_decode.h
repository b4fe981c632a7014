/* The length of any x86-64 instruction, and the flow of data in those that compilers often use. */
#pragma once

#include "base/arch/operation.h"

#include <stdbool.h>
#include <stdint.h>

/* The general registers come first, as instructions number them. */
enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, FIRST_VECTOR = 16, FLAGS = 48, NO_REGISTER };

struct instruction {
    uint8_t length;

    /* The encoding. */
    uint8_t map, opcode, prefix; /* the prefix is 0x66, 0xf2, 0xf3 or 0 */
    uint8_t reg, rm, second;     /* the registers of ModRM and VEX */
    uint8_t base, index, scale, vector_bytes;
    bool is_wide, is_short, is_vex, is_evex, is_masked, is_broadcast;
    bool is_locked, has_memory, is_relative, has_segment, has_short_displacement;
    int64_t displacement, immediate; /* of 32 bits at most, so sums of them cannot overflow */

    /* The meaning. */
    enum operation operation;
    uint8_t bytes;                 /* of the operand that may be in memory */
    register_set sources, targets; /* registers, apart from those of an address */
    bool loads, stores;
};

/* Fills in the length and the encoding. False if there is no such instruction. */
bool instruction_decode(uintptr_t address, struct instruction *instruction);
/* Fills in the meaning. */
void instruction_interpret(struct instruction *instruction);
