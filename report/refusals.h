/* --expect-errors. A wrong call is logged before it is made, since it may crash. If the library
 * then refuses it, a second record takes that occurrence back. */
#pragma once

#include "report/repeats.h"
#include "report/rule.h"

struct json_t;

enum call_outcome {
    CALL_NOT_REFUSED, /* it has succeeded, or its error is fatal */
    CALL_REFUSED,
    CALL_TRUNCATED, /* refused, and the message may have been found too long in an earlier call */
    CALL_IS_LAST,   /* the process ends, so no call will be refused any more */
};

/* Whether the option is on, and a library may refuse what this rule finds. */
bool refusals_may_excuse(enum rule rule);

/* Notes an occurrence in the calling thread's call. False if memory has run out. */
bool refusals_await(struct repeat_counter *counter, enum rule rule);
/* Keeps a finding's record until one of its calls is not refused. False if memory has run out. */
bool refusals_hold_back(struct repeat_counter *counter, struct json_t *record);

/* Settles the occurrences of the calling thread's call. Returns the next record that has to be
 * shown after all; NULL once there is none. */
struct json_t *refusals_settle(enum call_outcome outcome);
