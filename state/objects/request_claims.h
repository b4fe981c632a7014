/* How a call on requests finds their records, keeps them for its duration, and ends them. */
#pragma once

#include "state/objects/request.h"

struct claims {
    int repeated;      /* the index of a handle that was given twice, or -1 */
    bool are_ordinary; /* each handle is null, or names a live request without partitions */
};

/* Finds and claims the record of each handle. The record of a freed request is found too. Uses the
 * room at completion.requests, unless it sets completion.array. */
struct claims requests_claim(struct completion *completion);

/* The requests whose handles a call has set to null. */
struct ended_requests {
    int count;
    int unshared;         /* how many had a value of their own */
    int sends, receives;  /* the point-to-point ones among those */
    struct request *rest; /* those that the caller must unpin, linked by next_ended */
};

/* Gives up the claims, and ends those requests. */
struct ended_requests requests_unclaim(struct completion *completion);
