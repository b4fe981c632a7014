/* A watchpoint traps after the access, and x86 code cannot be read backwards. So the function is
 * decoded from its start. A loaded value is then followed forwards, to see whether it is used. */
#include "base/arch/instruction.h"

#ifdef __x86_64__

#include "base/arch/x86_64_decode.h"

enum { FUNCTION_BYTES_MAX = 1 << 20, STEPS_MAX = 256, STRING_OVERSHOOT_MAX = 4096 };

static uint64_t register_value(const uint64_t *registers, unsigned number)
{
    static const uint8_t positions[] = {0, 2, 3, 1, 7, 6, 4, 5, 9, 10, 11, 12, 13, 14, 15, 16};
    return number == NO_REGISTER ? 0 : registers[positions[number]];
}

static bool read_at(uintptr_t address, struct instruction *instruction)
{
    if (!instruction_decode(address, instruction))
        return false;
    instruction_interpret(instruction);
    return instruction->operation != OP_UNKNOWN;
}

static uint64_t address_registers(const struct instruction *in)
{
    return (REGISTER_BIT(in->base) | REGISTER_BIT(in->index)) & ~REGISTER_BIT(NO_REGISTER);
}

static bool is_in_frame(const struct instruction *in)
{
    return in->has_memory && (in->base == RSP || in->base == RBP) && in->index == NO_REGISTER;
}

/* Where a loaded value, and what has been computed from it, is now. */
struct trail {
    struct arch_access *access;
    uint64_t registers;
    uint8_t slot_base; /* of the last slot of the frame that it was stored in */
    int32_t slot_offset;
    bool is_computed, is_masked, is_stored, is_tested;
};

/* False at a conditional move that chooses the value by something else. */
static bool advance(struct trail *trail, const struct instruction *in, bool is_first)
{
    bool is_slot =
        is_in_frame(in) && in->base == trail->slot_base && in->displacement == trail->slot_offset;
    bool takes_value = is_first || in->sources & trail->registers || (is_slot && in->loads);
    bool is_decided = in->sources & trail->registers & REGISTER_BIT(FLAGS);
    if (address_registers(in) & trail->registers && (in->loads || in->stores))
        takes_value = trail->is_computed = true;
    trail->registers =
        takes_value ? trail->registers | in->targets : trail->registers & ~in->targets;
    if (!takes_value)
        return true;
    if (in->operation == OP_SELECT && !is_decided)
        return trail->is_tested;
    trail->is_tested |= is_decided;
    trail->is_computed |= in->operation == OP_COMPUTE;
    trail->is_masked |= in->operation == OP_AND && !in->is_relative && !trail->is_stored;
    if (in->operation == OP_PICK || in->operation == OP_AND ||
        (in->bytes < trail->access->bytes && !is_decided))
        trail->access->uses_all_bytes = false;
    if (in->stores && is_in_frame(in)) {
        trail->slot_base = in->base;
        trail->slot_offset = in->displacement;
    }
    /* Optimised code keeps what it has loaded early beside the stack pointer. */
    trail->is_stored |= in->stores && (in->base != RSP || in->index != NO_REGISTER);
    return true;
}

/* A compiler moves no load of memory that MPI knows of across a call. So a load that was not in the
 * source at that point has a branch or a selection between it and the next call. */
static enum load_use follow(struct trail *trail, struct instruction in)
{
    static const uint64_t arguments = REGISTER_BIT(RDI) | REGISTER_BIT(RSI) | REGISTER_BIT(RDX) |
                                      REGISTER_BIT(RCX) | REGISTER_BIT(R8) | REGISTER_BIT(R9) |
                                      UINT64_C(0xff) << FIRST_VECTOR;
    struct arch_access *access = trail->access;
    bool is_indexed = in.index != NO_REGISTER; /* so the compiler cannot know that it is safe */
    uintptr_t next = access->instruction;
    for (int steps = 0; steps < STEPS_MAX; steps++) {
        if (!advance(trail, &in, steps == 0))
            return trail->is_stored ? LOAD_USED : LOAD_UNUSED;
        next += in.length;
        bool is_kept = trail->slot_base != NO_REGISTER || trail->is_tested;
        if (in.operation == OP_CALL || in.operation == OP_RETURN) {
            access->may_poll =
                is_kept || in.operation == OP_RETURN || !(trail->registers & arguments);
            return LOAD_USED;
        }
        if (in.operation == OP_BRANCH) {
            bool ends_loop = next + in.immediate <= access->instruction;
            access->may_poll = is_kept || !trail->is_stored;
            return trail->is_tested || trail->is_stored ||
                           (trail->is_computed && (ends_loop || is_indexed))
                       ? LOAD_USED
                       : LOAD_DOUBTFUL;
        }
        next += in.operation == OP_JUMP ? in.immediate : 0;
        if (!read_at(next, &in))
            break;
    }
    return trail->is_stored ? LOAD_USED : LOAD_DOUBTFUL;
}

static void judge_load(const struct instruction *load, struct arch_access *access)
{
    struct trail trail = {access, .slot_base = NO_REGISTER};
    access->use = follow(&trail, *load);
    if (trail.is_masked && access->use == LOAD_USED)
        access->use = LOAD_DOUBTFUL;
}

/* A repeated move or store traps in its midst too, with its pointers a little past the byte. */
static bool is_string_access(const uint64_t *registers, uintptr_t at, uintptr_t watched,
                             struct arch_access *access)
{
    struct instruction in;
    if (!read_at(at, &in) || in.operation != OP_STRING)
        return false;
    uintptr_t stored = register_value(registers, RDI) - watched - 1;
    uintptr_t loaded = in.loads ? register_value(registers, RSI) - watched - 1 : UINTPTR_MAX;
    *access = (struct arch_access){at, watched, 1, stored < loaded, LOAD_USED, true, true};
    return stored < STRING_OVERSHOOT_MAX || loaded < STRING_OVERSHOOT_MAX;
}

bool arch_access_of_hit(const uint64_t *registers, uintptr_t function, uintptr_t watched,
                        struct arch_access *access)
{
    uintptr_t pc = registers[ARCH_SAMPLED_PC], at = function;
    struct instruction in;
    if (pc - function - 1 >= FUNCTION_BYTES_MAX)
        return false;
    for (; instruction_decode(at, &in) && at + in.length < pc; at += in.length)
        continue;
    if (at + in.length != pc)
        return false;
    bool is_access = read_at(at, &in) && (in.loads || in.stores) && in.has_memory;
    /* Where the load has overwritten its own pointer, it is one number, which is aligned. */
    bool is_located = !in.has_segment && !(in.targets & address_registers(&in));
    uintptr_t address = !is_located ? watched & -(uintptr_t)in.bytes
                                    : (in.is_relative ? pc : register_value(registers, in.base)) +
                                          (register_value(registers, in.index) << in.scale) +
                                          in.displacement;
    is_access = is_access && watched - address < in.bytes;
    if (!(is_access && is_located) && (is_string_access(registers, at, watched, access) ||
                                       is_string_access(registers, pc, watched, access)))
        return true;
    if (!is_access || in.operation == OP_SELECT)
        return false;
    *access = (struct arch_access){at, address, in.bytes, in.stores, LOAD_USED, true, true};
    if (!in.stores)
        judge_load(&in, access);
    return true;
}

#endif
