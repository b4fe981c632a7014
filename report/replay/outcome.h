/* What the RECORD_OUTCOME entries of a record mean.
 *
 * A step is a call whose result depends on timing: a wildcard receive, a probe, a test or an
 * any-wait. Each thread numbers its steps. A poll that finds nothing is a step too, but has no
 * entry of its own: RECORD_POLLS counts those. */
#pragma once

#include <stdint.h>

/* With their `values`. Sources are ranks in the call's communicator. */
enum outcome_kind {
    OUTCOME_POSTED = 1, /* enum step_form, source and tag as given, a hash of the communicator */
    OUTCOME_MATCHED,    /* of an earlier OUTCOME_POSTED: source, tag, whether a plan chose them */
    OUTCOME_FOUND,      /* enum step_form, the number of requests, and one index or NO_REQUEST */
    OUTCOME_CANCEL,     /* whether it worked; `step` counts the thread's nonblocking receives */
    OUTCOME_RACE,       /* the source and tag of another message for the step; enum suspicion */
    OUTCOME_START,      /* none; its site is the call that started MPI */
    OUTCOME_LEFT,       /* none; a replay gave up here */
};

enum step_form {
    FORM_RECEIVE = 1,
    FORM_PROBE,
    FORM_NONBLOCKING_PROBE,
    FORM_TEST, /* of one request, or of all */
    FORM_TEST_ANY,
    FORM_TEST_SOME, /* has an entry for each index, as FORM_WAIT_SOME does */
    FORM_WAIT_ANY,
    FORM_WAIT_SOME,
    FORM_TEST_WINDOW,
    FORM_TEST_PARTITION,
};

enum suspicion { RACE_AT_ONE_SITE, RACE_SEEMS_MEANT, RACE_IS_REPORTED };

enum { NO_REQUEST = -1 };

/* The upper bits of a step's number are its thread's. */
enum { STEP_COUNT_BITS = 44 };

static inline uint64_t step_base(unsigned thread)
{
    return (uint64_t)(thread - 1) << STEP_COUNT_BITS;
}

static inline unsigned step_thread(uint64_t step)
{
    return (unsigned)(step >> STEP_COUNT_BITS) + 1;
}

static inline uint64_t step_count(uint64_t step)
{
    return step - step_base(step_thread(step));
}
