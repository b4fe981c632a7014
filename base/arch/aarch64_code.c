#ifdef __aarch64__

/* Machine code is not followed on this processor. These answers never lead to a finding. */
#include "base/arch/paths.h"
#include "base/arch/step.h"

bool arch_runs_straight_to(uintptr_t start, uintptr_t goal, bool may_test_result)
{
    (void)start, (void)goal, (void)may_test_result;
    return false;
}

uintptr_t arch_next_call_if_false(uintptr_t start)
{
    (void)start;
    return 0;
}

struct step arch_step_at(uintptr_t address)
{
    (void)address;
    return (struct step){.kind = STEP_OPAQUE};
}

#endif
