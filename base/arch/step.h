/* An instruction in terms that fit any processor, for following the paths through machine code. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The condition flags count as a register. */
#ifdef __x86_64__
enum { STEP_SP = 4, STEP_FP = 5, STEP_ARGUMENT = 7, STEP_FLAGS = 48, STEP_REGISTERS };
enum { STEP_RETURN_ADDRESS_BYTES = 8 };
#define STEP_KEPT_BY_CALLS UINT64_C(0xf038)
#else
enum { STEP_SP = 31, STEP_FP = 29, STEP_ARGUMENT = 0, STEP_FLAGS = 32, STEP_REGISTERS };
enum { STEP_RETURN_ADDRESS_BYTES = 0 };
#define STEP_KEPT_BY_CALLS UINT64_C(0xbff80000)
#endif

enum { STEP_NO_REGISTER = STEP_REGISTERS };

enum step_kind {
    STEP_COMPUTE,  /* its targets get some function of its sources */
    STEP_CONSTANT, /* they get `immediate` */
    STEP_ADDRESS,  /* they get its address */
    /* They get the loaded value or the only source, combined with `immediate`. */
    STEP_ADD,
    STEP_AND,
    STEP_XOR,
    /* The rest do more than compute. */
    STEP_FENCE,
    STEP_BRANCH,
    STEP_JUMP, /* to `target`; if that is 0, to the loaded value or the source */
    STEP_CALL,
    STEP_RETURN,
    STEP_PROBE,  /* the code that `mpiguard cc` puts before an access, up to `target` */
    STEP_TRAP,   /* nothing follows */
    STEP_OPAQUE, /* a system call, or no instruction */
};

/* The signs of the flags' value for which a branch is taken; none if they do not decide it. */
enum { IF_NEGATIVE = 1, IF_ZERO = 2, IF_POSITIVE = 4 };

struct step {
    enum step_kind kind;
    uintptr_t next, target;
    uint64_t sources, targets; /* registers, a bit each */
    int64_t immediate, displacement;
    uint8_t base, index, scale, bytes; /* of its memory operand; `scale` is a shift */
    uint8_t condition;
    int8_t stack_change;
    bool loads, stores, is_atomic, is_thread_local;
    bool leaves_frame; /* the stack pointer is first set to the frame pointer */
};

struct step arch_step_at(uintptr_t address);
