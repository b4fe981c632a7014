#include "base/arch/paths.h"

#ifdef __x86_64__

#include "base/arch/x86_64_decode.h"

#include <string.h>

enum { MAX_STEPS = 400, MAX_TESTS = 6 };

/* Moves `at` past the instruction, or to the target of a jump. */
static bool step(uintptr_t *at, struct instruction *in)
{
    if (!instruction_decode(*at, in))
        return false;
    instruction_interpret(in);
    *at += in->length + (in->operation == OP_JUMP ? in->immediate : 0);
    return true;
}

static bool is_indirect_jump(const struct instruction *in)
{
    return in->opcode == 0xff && (in->reg & 7) >= 4;
}

/* ud2, int3 and hlt follow a call that does not return. */
static bool is_trap(const struct instruction *in)
{
    return in->map == 0 ? in->opcode == 0xcc || in->opcode == 0xf4
                        : in->map == 1 && in->opcode == 0x0b;
}

/* `result` has a bit for each register that holds nothing but the result, or a test of it. */
static bool runs_to(uintptr_t at, uintptr_t goal, uint64_t result, int tests_left)
{
    struct instruction in;
    for (int steps = 0; steps < MAX_STEPS && step(&at, &in); steps++) {
        if (in.operation == OP_RETURN || is_trap(&in))
            return false;
        if (in.operation == OP_CALL && (at == goal || is_indirect_jump(&in)))
            return at == goal;
        if (in.operation == OP_BRANCH) {
            if (!(result & REGISTER_BIT(FLAGS)) || tests_left-- == 0)
                return false;
            if (runs_to(at + in.immediate, goal, result, tests_left))
                return true;
        } else if (in.operation == OP_CALL || in.operation == OP_UNKNOWN) {
            result = 0;
        } else {
            bool is_derived = in.sources && !(in.sources & ~result) && !in.loads;
            result = is_derived ? result | in.targets : result & ~in.targets;
        }
    }
    return false;
}

bool arch_runs_straight_to(uintptr_t start, uintptr_t goal, bool may_test_result)
{
    return runs_to(start, goal, may_test_result ? REGISTER_BIT(RAX) : 0, MAX_TESTS);
}

/* Returns where "cmp $1, %al" or "test %al, %al" and its branch lead for a zero; or 0. */
static uintptr_t past_test(uintptr_t at)
{
    enum { IF_EQUAL = 4, IF_NOT_EQUAL };
    int is_equal = -1;
    struct instruction in;
    for (int steps = 0; steps < MAX_STEPS && step(&at, &in); steps++) {
        int condition = in.opcode & 15;
        if (in.operation == OP_BRANCH && is_equal >= 0 &&
            (condition == IF_EQUAL || condition == IF_NOT_EQUAL))
            return (condition == IF_EQUAL) == is_equal ? at + in.immediate : at;
        if (in.map == 0 && in.opcode == 0x3c)
            is_equal = in.immediate == 0;
        else if (in.map == 0 && in.opcode == 0x84 && in.sources == REGISTER_BIT(RAX) && !in.loads)
            is_equal = true;
        else if (in.operation != OP_MOVE || (is_equal < 0 && in.targets & REGISTER_BIT(RAX)))
            return 0;
    }
    return 0;
}

/* A call of an import goes through a slot, at once or in a stub of the linker's. */
uintptr_t arch_next_call_if_false(uintptr_t start)
{
    bool is_in_callee = false;
    uintptr_t at = past_test(start), target = 0;
    struct instruction in;
    for (int steps = 0; at && steps < MAX_STEPS && step(&at, &in); steps++) {
        if (in.operation == OP_RETURN)
            return is_in_callee ? 0 : ARCH_RETURNS;
        if (in.operation == OP_BRANCH || in.operation == OP_UNKNOWN)
            return 0;
        if (in.operation != OP_CALL)
            continue;
        if (in.opcode == 0xff && in.is_relative)
            memcpy(&target, (const void *)(at + in.displacement), sizeof target);
        if (in.opcode == 0xff || is_in_callee)
            return target;
        is_in_callee = true;
        at += in.immediate;
    }
    return 0;
}

#endif
