/* Many ranks at a glance. `ranks` is an array of what flight_read gives, sorted by rank. */
#pragma once

#include "base/json.h"

/* A new array of the groups of ranks that are in the same place, with the odd ones out first. Each
 * has "ranks", and its first rank's "state", "call", "stack", "last_calls", "signal" and
 * "condition". "members" has the ranks' own records. */
json_t *overview_groups(const json_t *ranks);

/* A new array of sentences, one for each communicator on which some ranks are behind. */
json_t *overview_behind(const json_t *ranks);
