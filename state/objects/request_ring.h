/* Several requests may have one value: those that the library completed at once, and one that a
 * thread has just completed whose value another thread has just received. They form a ring, whose
 * oldest member is in the table. All functions here need the table's lock held. */
#pragma once

#include "state/objects/request_array.h"
#include "state/objects/table.h"

/* How far from either end of a ring we look for the request that was returned to an address. */
enum { RING_SEARCH_LENGTH = 4 };

static inline struct request *ring_find(MPI_Request handle)
{
    return (struct request *)table_lookup(OBJECT_REQUEST, HANDLE_VALUE(handle));
}

static inline void ring_join(struct request *request, struct request *oldest)
{
    POKE(request->newer, oldest);
    request->older = oldest->older;
    POKE(oldest->older->newer, request);
    oldest->older = request;
}

static inline void ring_leave(struct request *request)
{
    struct request *newer = PEEK(request->newer);
    if (newer == request)
        return;
    newer->older = request->older;
    POKE(request->older->newer, newer);
    request->older = request;
    POKE(request->newer, request);
    if (request->object.is_in_table)
        table_replace(&request->object, &newer->object);
}

/* The unclaimed request that is nearest to `from`, newer ones having a head start; or NULL. */
static inline struct request *ring_find_unclaimed(struct request *from)
{
    struct request *forward = from, *backward = from->older;
    for (int step = 0; request_is_claimed(forward); step++) {
        if (step >= RING_SEARCH_LENGTH) {
            if (!request_is_claimed(backward))
                return backward;
            backward = backward->older;
        }
        if ((forward = PEEK(forward->newer)) == from)
            return NULL;
    }
    return forward;
}

/* Prefers the request whose handle was returned to the variable `home`, else an old one that no
 * call has claimed. `from` is the last request chosen in this ring, or else its oldest. */
static inline struct request *ring_choose(struct request *oldest, struct request *from,
                                          const MPI_Request *home)
{
    struct request *forward = from, *backward = oldest->older;
    for (int step = 0; step < RING_SEARCH_LENGTH; step++) {
        if (forward->home == home && !request_is_claimed(forward))
            return forward;
        if (backward->home == home && !request_is_claimed(backward))
            return backward;
        forward = PEEK(forward->newer);
        backward = backward->older;
    }
    return ring_find_unclaimed(from) ?: oldest;
}
