#include "checks/evidence/evidence.h"
#include "checks/rma/threads/parts.h"

const char *threads_lack_order(const struct thread_call *earlier, const struct moment *later)
{
    return moment_follows(later, earlier)
               ? NULL
               : evidence_of_no_order(&earlier->trail, &later->call.trail);
}

/* A step that began before the access may still have been under way, and have completed it. */
static uint64_t first_step_for(const struct thread_access *access)
{
    enum { LOOK_BACK = 4 };
    uint64_t number = access->first_step;
    while (access->first_step - number < LOOK_BACK && window_step_at(number - 1))
        number--;
    return number;
}

/* Any thread's flush completes an access, but only one that is ordered between the two counts. */
struct missing_order threads_find_missing_order(const struct thread_access *access,
                                                const struct moment *later)
{
    const struct thread_call *call = &access->moment.call;
    if (!access->ended_by)
        return (struct missing_order){threads_lack_order(call, later), NULL, access->record.done};
    if (later->call.skipped_until > call->began ||
        (access->first_step < window_step_count && !window_step_at(access->first_step)))
        return (struct missing_order){0};

    struct missing_order missing = {0};
    /* Evidence costs much more than clocks, so it gets a round of its own. */
    for (int asks_evidence = false; asks_evidence <= true; asks_evidence++) {
        const struct window_step *step;
        for (uint64_t number = first_step_for(access); (step = window_step_at(number)); number++) {
            if (!window_step_acts_on(step, access->window, access->rank, access->ended_by))
                continue;
            if (number < access->first_step && moment_follows(&access->moment, &step->moment.call))
                continue;
            missing.done = missing.done ? missing.done : step->time;
            const struct thread_call *completion = &step->moment.call;
            if (moment_follows(&step->moment, call) && moment_follows(later, completion))
                return (struct missing_order){.done = missing.done};
            if (!asks_evidence)
                continue;
            const char *evidence = threads_lack_order(call, &step->moment);
            evidence = evidence ? evidence : threads_lack_order(completion, later);
            if (!evidence)
                return (struct missing_order){.done = missing.done};
            if (!missing.evidence)
                missing = (struct missing_order){evidence, completion, missing.done};
        }
    }
    /* If the two are ordered and nothing completes the first, the rank's own checks say so. */
    if (!missing.done)
        missing.evidence = threads_lack_order(call, later);
    return missing;
}
