#include "base/arch/step.h"

bool step_apply(const struct step *step, int64_t *operand)
{
    int64_t masked = *operand & step->immediate;
    switch (step->kind) {
    case STEP_ADD:
        *operand = (int64_t)((uint64_t)*operand + step->immediate);
        return true;
    case STEP_AND:
        *operand = masked;
        return true;
    case STEP_XOR:
        *operand ^= step->immediate;
        return true;
    case STEP_CONDITION:
    case STEP_BRANCH:
        *operand = !!(step->condition & (masked < 0 ? IF_NEGATIVE
                                         : masked   ? IF_POSITIVE
                                                    : IF_ZERO));
        return step->condition;
    default:
        return false;
    }
}

bool constants_step(struct constants *constants, const struct step *step, int64_t *result)
{
    bool is_known = false;
    if (step->kind == STEP_CONSTANT) {
        *result = step->immediate;
        is_known = true;
    } else if (step->kind == STEP_ADDRESS) {
        *result = step->displacement;
        is_known = step->base == STEP_NO_REGISTER && step->index == STEP_NO_REGISTER;
    } else if (step->sources & constants->known && !step->loads) {
        *result = constants->values[first_register(step->sources)];
        is_known = step_apply(step, result);
    }
    constants->known &= step->kind == STEP_CALL ? STEP_KEPT_BY_CALLS : ~step->targets;
    for (register_set rest = is_known ? step->targets : 0; rest; rest &= rest - 1)
        constants->values[first_register(rest)] = *result;
    constants->known |= is_known ? step->targets : 0;
    return is_known;
}
