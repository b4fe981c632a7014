#include "base/arch/load_use.h"

enum { STEPS_MAX = 256 };

#define FIRST_EIGHT(number) ((register_set)0xff << (number))

/* Optimised code keeps what it has loaded early at an offset from one of the SPILL_BASES. */
#ifdef __x86_64__
#define FRAME_BASES (REGISTER_BIT(RSP) | REGISTER_BIT(RBP))
#define SPILL_BASES REGISTER_BIT(RSP)
#define ARGUMENTS                                                                                  \
    (REGISTER_BIT(RDI) | REGISTER_BIT(RSI) | REGISTER_BIT(RDX) | REGISTER_BIT(RCX) |               \
     REGISTER_BIT(R8) | REGISTER_BIT(R9) | FIRST_EIGHT(FIRST_VECTOR))
#define LENGTH(in) (in).length
#define TARGET(in, next) ((next) + (in).immediate)
#define HAS_CONSTANT_MASK(in) (in).is_relative

bool access_read_instruction(uintptr_t address, struct instruction *instruction)
{
    if (!instruction_decode(address, instruction))
        return false;
    instruction_interpret(instruction);
    return instruction->operation != OP_UNKNOWN;
}
#else
#define FRAME_BASES (REGISTER_BIT(SP) | REGISTER_BIT(FP))
#define SPILL_BASES FRAME_BASES
#define ARGUMENTS (FIRST_EIGHT(0) | FIRST_EIGHT(FIRST_VECTOR))
#define LENGTH(in) sizeof(uint32_t)
#define TARGET(in, next) (in).target
#define HAS_CONSTANT_MASK(in) false

bool access_read_instruction(uintptr_t address, struct instruction *in)
{
    *in = aarch64_decode_at(address);
    if (in->operation == OP_BRANCH && in->form == FORM_AND) /* on one bit, so on no whole byte */
        in->bytes = 0;
    return in->operation != OP_UNKNOWN;
}
#endif

static bool is_at_offset_from(register_set bases, const struct instruction *in)
{
    return in->has_memory && REGISTER_BIT(in->base) & bases && in->index == NO_REGISTER;
}

/* Where a loaded value, and what has been computed from it, is now. */
struct trail {
    struct arch_access *access;
    register_set registers;
    uint8_t slot_base; /* of the last slot of the frame that it was stored in */
    int64_t slot_offset;
    bool is_computed, is_masked, is_stored, is_tested;
};

/* False where something else chooses whether the value counts, as in a conditional move. */
static bool advance(struct trail *trail, const struct instruction *in, bool is_first)
{
    bool is_slot = is_at_offset_from(FRAME_BASES, in) && in->base == trail->slot_base &&
                   in->displacement == trail->slot_offset;
    bool takes_value = is_first || in->sources & trail->registers || (is_slot && in->loads);
    bool is_decided = in->sources & trail->registers & REGISTER_BIT(FLAGS);
    if (address_registers(in) & trail->registers && (in->loads || in->stores))
        takes_value = trail->is_computed = true;
    trail->registers =
        takes_value ? trail->registers | in->targets : trail->registers & ~in->targets;
    if (!takes_value)
        return true;
    /* A conditional comparison joins two conditions, in whichever order suits the compiler. */
    if (in->operation == OP_SELECT && (!is_decided || in->targets & REGISTER_BIT(FLAGS)))
        return false;
    trail->is_tested |= is_decided || in->operation == OP_BRANCH;
    trail->is_computed |= in->operation == OP_COMPUTE;
    trail->is_masked |= in->operation == OP_AND && !HAS_CONSTANT_MASK(*in) && !trail->is_stored;
    if (in->operation == OP_PICK || in->operation == OP_AND ||
        (in->bytes < trail->access->bytes && !is_decided))
        trail->access->uses_all_bytes = false;
    if (in->stores && is_at_offset_from(FRAME_BASES, in)) {
        trail->slot_base = in->base;
        trail->slot_offset = in->displacement;
    }
    trail->is_stored |= in->stores && !is_at_offset_from(SPILL_BASES, in);
    return true;
}

/* A compiler moves no load of memory that MPI knows of across a call. So a load that was not in the
 * source at that point has a branch or a selection between it and the next call. */
static enum load_use follow(struct trail *trail, struct instruction in)
{
    struct arch_access *access = trail->access;
    bool is_indexed = in.index != NO_REGISTER; /* so the compiler cannot know that it is safe */
    uintptr_t next = access->instruction;
    for (int steps = 0; steps < STEPS_MAX; steps++) {
        if (!advance(trail, &in, steps == 0))
            return trail->is_stored ? LOAD_USED : LOAD_UNUSED;
        next += LENGTH(in);
        bool is_kept = trail->slot_base != NO_REGISTER || trail->is_tested;
        if (in.operation == OP_CALL || in.operation == OP_RETURN) {
            access->may_poll =
                is_kept || in.operation == OP_RETURN || !(trail->registers & ARGUMENTS);
            return LOAD_USED;
        }
        if (in.operation == OP_BRANCH) {
            bool ends_loop = TARGET(in, next) <= access->instruction;
            access->may_poll = is_kept || !trail->is_stored;
            return in.sources & trail->registers || trail->is_stored ||
                           (trail->is_computed && (ends_loop || is_indexed))
                       ? LOAD_USED
                       : LOAD_DOUBTFUL;
        }
        next = in.operation == OP_JUMP ? TARGET(in, next) : next;
        if (!access_read_instruction(next, &in))
            break;
    }
    return trail->is_stored ? LOAD_USED : LOAD_DOUBTFUL;
}

void load_use_judge(const struct instruction *load, struct arch_access *access)
{
    struct trail trail = {access, .slot_base = NO_REGISTER};
    access->use = follow(&trail, *load);
    if (trail.is_masked && access->use == LOAD_USED)
        access->use = LOAD_DOUBTFUL;
}
