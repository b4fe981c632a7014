/* The collective calls that led each side of a mismatch to it, and where their paths parted. */
#pragma once

#include "checks/collectives/rank_classes.h"
#include "report/finding.h"
#include "state/transport/exchange.h"

/* The exchange is the mismatch's own, and its value holds the classes of ranks. */

/* Adds this rank's earlier calls on the group to the one class that there is. */
void paths_attach(struct exchange *exchange);

/* Compares the culprit's path with that of the largest other class. */
void paths_describe(struct finding *finding, const struct exchange *exchange,
                    const struct rank_class *culprit);
