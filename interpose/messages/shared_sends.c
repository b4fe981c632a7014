/* The libraries give one request value to all sends that were complete at once, which are just
 * those that were buffered. A wait for that value is a step in the history only if it is clear
 * which of the sends the program means. */
#include "interpose/messages/match.h"

enum { MAX_RING_SEARCHED = 32 };

static bool is_whole_ring_claimed(const struct request *request)
{
    const struct request *other = request->newer;
    while (other != request && other->claim == request->claim)
        other = other->newer;
    return other == request;
}

/* Whether the program passes the very variable that received this handle, and no other like it. */
static bool is_only_one_stored_at(const struct request *request, const MPI_Request *handle)
{
    const struct request *other = request->newer;
    for (int left = MAX_RING_SEARCHED; left > 0 && other->home != request->home; left--)
        other = other->newer;
    return request->home == handle && other == request;
}

/* The step is all that a plain send's match was kept for. */
static inline void add_steps(struct request *request)
{
    struct match *match = request->match;
    if (UNLIKELY(!request->is_plain || !request->sends)) {
        match_add_steps(match, request->call, false);
        return;
    }
    if (LIKELY(!match->has_steps && !match->may_be_cancelled))
        match_add_send_step(match, (struct transfer *)request->call, false);
    pool_give(&match_pool, match);
    request->match = NULL;
}

NOINLINE void shared_sends_add_steps(const struct completion *completion)
{
    if (peers_have_seen_threads())
        return;
    handle_value judged = HANDLE_VALUE(MPI_REQUEST_NULL);
    bool are_all_meant = false;
    struct request *const *requests = completion->requests;
    for (int i = 0, count = completion->count; i < count; i++) {
        struct request *request = requests[i];
        if (!request || !request->is_shared || !request->is_active || !request->match ||
            !(request->match->send_number || request->match->receive))
            continue;
        if (UNLIKELY(judged != request->object.value)) {
            judged = request->object.value;
            are_all_meant = is_whole_ring_claimed(request);
        }
        if (LIKELY(are_all_meant) || is_only_one_stored_at(request, &completion->handles[i]))
            add_steps(request);
    }
}
