/* What the RECORD_OUTCOME entries of a record mean.
 *
 * A step is a call whose result depends on timing: a wildcard receive, a probe, a test or an
 * any-wait. Each thread numbers its steps. A poll that finds nothing is a step too, but has no entry
 * of its own: RECORD_POLLS counts those. */
#pragma once

#include <stdint.h>

/* With their `values`. Sources are ranks in the call's communicator. */
enum outcome_kind {
    OUTCOME_POSTED = 1, /* enum step_form, then the source and tag as given, or RECORDED_ANY */
    OUTCOME_MATCHED,    /* the source and tag of the message that an earlier OUTCOME_POSTED got */
    OUTCOME_FOUND,      /* enum step_form, the number of requests, and one index or NO_REQUEST */
    OUTCOME_CANCEL,     /* whether it worked; `step` counts the thread's nonblocking receives */
    OUTCOME_RACE,       /* the source and tag of another message for the step; enum suspicion */
};

enum step_form {
    STEP_RECEIVE = 1,
    STEP_PROBE,
    STEP_NONBLOCKING_PROBE,
    STEP_TEST, /* of one request, or of all */
    STEP_TEST_ANY,
    STEP_TEST_SOME, /* has an entry for each index, as STEP_WAIT_SOME does */
    STEP_WAIT_ANY,
    STEP_WAIT_SOME,
    STEP_TEST_WINDOW,
    STEP_TEST_PARTITION,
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
