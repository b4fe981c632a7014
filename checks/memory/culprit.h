/* Traces unwritten data to the receive that was to have written it. */
#pragma once

#include "checks/memory/evidence.h"
#include "checks/memory/validation.h"
#include "report/finding.h"
#include "state/memory/receives.h"

enum cause {
    CAUSE_NOT_SET, /* no receive is involved */
    CAUSE_SHORT,
    CAUSE_EARLY,
    CAUSE_SHORT_OR_EARLY,
    CAUSE_SENDER, /* it was sent as spare capacity, by this rank or another */
};

struct culprit {
    enum cause cause;
    bool is_copy;           /* the data is no longer in that receive's buffer */
    struct receive receive; /* its stack is NULL if there is none */
};

/* For a buffer that MPI is about to fill, after its validation. Returns whether the site's other
 * buffers should be validated too, since they may hold unwritten memory as well. */
bool culprit_note_receive(struct call *call, const struct call *described,
                          const struct buffer *buffer, const struct validation *result);

/* `word` is the paint that was found, or 0. `address` is where, or 0 if it was passed by value. */
struct culprit culprit_find(struct call *call, uintptr_t address, uint32_t word);

/* Adds the receive, and the advice that goes with the cause. False for CAUSE_NOT_SET. */
bool culprit_describe(struct finding *finding, const struct culprit *culprit);
