/* Findings about the call in progress. */
#pragma once

#include "checks/phrase.h"
#include "report/finding.h"
#include "state/call.h"

/* finding_begin at the call's stack. If the rule is an error, the call is marked as having one,
 * even when the result is NULL. */
struct finding *call_finding(struct call *call, enum rule rule);
struct finding *call_finding_as(struct call *call, enum rule rule, enum severity severity);

/* Adds where the object was made, and where it was freed if it was. */
void finding_object_history(struct finding *finding, const struct object *object);

/* What a simple finding has besides its headline. Each is optional, and so is the whole. */
struct finding_parts {
    bool is_warning;             /* although its rule is an error */
    const struct object *object; /* whose history is shown */
    const struct stack *started_at;
    const char *detail, *help;
};

/* Emits a finding whose headline is the function's name and then `format`. Returns false. */
COLD bool call_report(struct call *call, enum rule rule, const struct finding_parts *parts,
                      const char *format, ...) PRINTF_LIKE(4);
