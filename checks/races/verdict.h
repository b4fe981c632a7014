/* Whether a race is meant, and the finding if it is not. Hold peers_lock. */
#pragma once

#include "state/races/suspects.h"

enum harm {
    HARM_NONE,
    HARM_LENGTH,          /* the message has another length than the wildcard expects */
    HARM_NEXT_PHASE,      /* it was sent after a collective that the wildcard's rank had not left */
    HARM_NEXT_ROUND,      /* the wildcard's loop takes one message from each sender */
    HARM_NAMED,           /* a later receive names its sender, and needs it */
    HARM_OTHER_SEND_SITE, /* it comes from a call site whose messages go elsewhere */
    HARM_SWAPPED,         /* likewise, but the two receives have in fact got some of each other's */
};

/* Without `is_final`, the call sites may yet take more messages. */
enum harm message_race_harm(const struct suspect *race, bool is_final);
void message_race_report(const struct suspect *race, enum harm harm);
