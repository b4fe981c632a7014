/* Finds the message that a receive was probably meant to take. */
#pragma once

#include "checks/deadlock/operations.h"

/* The one part of its envelope in which a message differs from a receive, the least telling first.
 * Ranks that receive in a fixed order often have messages from other sources waiting. */
enum difference {
    DIFFERS_NOT,
    DIFFERS_IN_DESTINATION,
    DIFFERS_IN_SOURCE,
    DIFFERS_IN_COMMUNICATOR,
    DIFFERS_IN_TAG
};

struct near_miss {
    enum difference difference;
    const struct operation *receive, *message;
    int receiver;            /* the rank of `receive` */
    int sender, destination; /* of `message` */
};

/* The most telling; its difference is DIFFERS_NOT if there is none. */
struct near_miss near_miss_find(const struct graph *graph);
/* Adds both operations, with their stacks. With `is_cause`, sets the headline and advice too. */
void near_miss_show(struct finding *finding, const struct near_miss *miss, bool is_cause);
/* For unreceived-message: this rank's pending receives, and the one that nearly fits. */
void near_miss_show_for(struct finding *finding, const struct arrival *arrival);
