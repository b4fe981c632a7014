#pragma once

#include "report/finding.h"
#include "state/call.h"

/* Whether nothing is known that forbids calls by several threads at once. */
bool level_allows_overlap(void);

/* Begins a finding about a call that overlaps with the one that `other` is making. */
struct finding *level_begin_overlap(struct call *call, enum rule rule, const struct thread *other);
