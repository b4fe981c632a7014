#include "state/messages/posted.h"

#include "state/abi/abi.h"
#include "state/races/wildcards.h"
#include "state/transport/wait.h"

#include <utlist.h>

enum { POLL_INTERVAL = 64, MAX_DEFERRED = 1 << 15 };

/* What a receive leaves open, as bits. */
enum { ANY_SOURCE = 1, ANY_TAG = 2, WILDCARD_KINDS = 4 };

static unsigned pending_counts[WILDCARD_KINDS];

unsigned posted_handles_in_doubt;

static unsigned wildcards_of(const struct envelope *envelope)
{
    return (envelope->source == MPI_ANY_SOURCE ? ANY_SOURCE : 0) |
           (envelope->tag == MPI_ANY_TAG ? ANY_TAG : 0);
}

static ALWAYS_INLINE void describe(struct posted_receive *receive, struct transfer *transfer)
{
    struct call *call = &transfer->call;
    const struct datatype *type =
        call->is_misdescribed || call->is_unsound ? NULL : transfer->receive.type;
    receive->is_described = true;
    receive->function = call->function;
    receive->stack = call_stack(call);
    receive->type = type;
    receive->count = transfer->receive.count;
    receive->capacity =
        type ? region_bytes((struct region){.count = receive->count, .type = type}) : INT64_MAX;
    datatype_retain(type);
}

static NOINLINE void add_with_care(struct posted_receive *receive, struct transfer *transfer)
{
    unsigned wildcards = wildcards_of(receive->envelope);
    receive->is_wildcard = wildcards;
    pending_counts[wildcards] += wildcards != 0;
    wildcards_note_posting(receive, transfer);
}

ALWAYS_INLINE struct posted_receive *posted_add(struct peer_group *group, struct transfer *transfer)
{
    int source = transfer->source, tag = transfer->receive_tag;
    bool needs_care = true;
    if (source != MPI_ANY_SOURCE) {
        source = peer_group_target(group, source);
        needs_care = peer_of(source)->messages.needs_attention || tag == MPI_ANY_TAG;
    }
    envelopes_trim();
    struct envelope *envelope =
        envelope_of(pairing_context(group, transfer->is_partitioned), source, tag);

    struct posted_receive *receive = pairing_new_receive();
    peer_group_retain_locked(group);
    memset(&receive->state, 0,
           offsetof(struct posted_receive, handle) - offsetof(struct posted_receive, state));
    receive->group = group;
    receive->envelope = envelope;
    receive->source = source;
    receive->tag = tag;
    receive->references = 2;
    receive->bytes = BYTES_UNKNOWN;
    receive->stamp = ++pairing_last_stamp;
    receive->posted_at = history.recorded;
    receive->arrival = NULL;
    DL_APPEND(envelope->pending, receive);
    if (LIKELY(transfer->receive_mode == RECEIVE_POSTED)) {
        describe(receive, transfer);
    } else {
        receive->type = NULL;
        receive->capacity = INT64_MAX;
    }
    if (UNLIKELY(needs_care))
        add_with_care(receive, transfer);
    return receive;
}

static bool is_too_long(const struct posted_receive *receive)
{
    return receive->bytes > receive->capacity;
}

void posted_describe(struct posted_receive *receive, struct transfer *transfer)
{
    describe(receive, transfer);
    receive->is_truncated = is_too_long(receive);
    /* A synchronous send waits for this call, and the history has only the probe. */
    if (history.recorded > receive->step_position + 1 &&
        (!receive->arrival || receive->arrival->record.mode == SEND_SYNCHRONOUS))
        history_note_unseen();
    if (receive->state == RECEIVE_PAIRED)
        pairing_offer(receive);
}

static NOINLINE struct posted_receive *first_wildcard_or(struct posted_receive *first,
                                                         uint64_t context, int source, int tag)
{
    for (unsigned kind = 1; kind < WILDCARD_KINDS; kind++) {
        const struct envelope *envelope =
            pending_counts[kind]
                ? envelope_find(context, kind & ANY_SOURCE ? MPI_ANY_SOURCE : source,
                                kind & ANY_TAG ? MPI_ANY_TAG : tag)
                : NULL;
        if (envelope && envelope->pending && (!first || envelope->pending->stamp < first->stamp))
            first = envelope->pending;
    }
    return first;
}

static inline struct posted_receive *first_pending(const struct envelope *exact)
{
    if (!(pending_counts[ANY_SOURCE] | pending_counts[ANY_TAG] |
          pending_counts[ANY_SOURCE | ANY_TAG]))
        return exact->pending;
    return first_wildcard_or(exact->pending, exact->context, exact->source, exact->tag);
}

struct posted_receive *posted_may_take(uint64_t context, int source, int tag)
{
    const struct envelope *exact = envelope_find(context, source, tag);
    return first_wildcard_or(exact ? exact->pending : NULL, context, source, tag);
}

/* Receives mostly complete first to last, or last to first. */
static NOINLINE void defer(struct posted_receive *receive, struct envelope *envelope)
{
    struct posted_receive *first = envelope->deferred;
    receive->state = RECEIVE_DEFERRED;
    receive->envelope = envelope;
    receive->group->deferred_count++;
    if (receive->is_watched)
        wildcards_note_overtaking(receive);
    if (!first || receive->stamp < first->stamp) {
        DL_PREPEND(envelope->deferred, receive);
        return;
    }
    struct posted_receive *earlier = first->prev;
    while (earlier->stamp > receive->stamp)
        earlier = earlier->prev;
    DL_APPEND_ELEM(envelope->deferred, earlier, receive);
}

/* Only pending receives need be looked at: whichever holds up an earlier receive with this
 * envelope holds up this one too. */
static ALWAYS_INLINE void pair_or_defer(struct posted_receive *receive, struct envelope *exact)
{
    const struct posted_receive *first = first_pending(exact);
    if (UNLIKELY(first && first->stamp < receive->stamp) && !receive->group->has_lost_track)
        defer(receive, first->envelope);
    else
        pairing_add_receive(receive, exact);
}

/* Goes on with those that the envelope's pending receives no longer hold up. */
static NOINLINE void resume_deferred(struct envelope *envelope)
{
    for (struct posted_receive *receive; (receive = envelope->deferred);) {
        if (envelope->pending && envelope->pending->stamp < receive->stamp &&
            !receive->group->has_lost_track)
            return;
        DL_DELETE(envelope->deferred, receive);
        receive->group->deferred_count--;
        pair_or_defer(receive, envelope_of(envelope->context, receive->source, receive->tag));
    }
}

static COLD void give_up_deferred(struct peer_group *group)
{
    pairing_lose_track(group, "too many wait for an earlier receive to be completed");
    for (struct envelope *envelope = envelopes.all; envelope; envelope = envelope->next)
        resume_deferred(envelope);
}

/* Returns whether it was posted with a wildcard. */
static ALWAYS_INLINE bool unlist_pending(struct posted_receive *receive)
{
    unsigned wildcards = receive->is_wildcard ? wildcards_of(receive->envelope) : 0;
    if (wildcards)
        pending_counts[wildcards]--;
    DL_DELETE(receive->envelope->pending, receive);
    receive->has_handle = false;
    return wildcards;
}

static ALWAYS_INLINE void take_turn(struct posted_receive *receive)
{
    struct envelope *posted = receive->envelope;
    pair_or_defer(receive, unlist_pending(receive)
                               ? envelope_of(posted->context, receive->source, receive->tag)
                               : posted);
    if (UNLIKELY(posted->deferred))
        resume_deferred(posted);
    if (UNLIKELY(receive->group->deferred_count > MAX_DEFERRED))
        give_up_deferred(receive->group);
}

void posted_drop(struct posted_receive *receive)
{
    if (receive->state != RECEIVE_PENDING)
        return;
    if (receive->is_watched)
        wildcards_note_cancel(receive);
    unlist_pending(receive);
    receive->state = RECEIVE_DROPPED;
    resume_deferred(receive->envelope);
    pairing_release_receive(receive);
}

void posted_assume(struct posted_receive *receive)
{
    if (receive->state != RECEIVE_PENDING)
        return;
    if (receive->source == MPI_ANY_SOURCE || receive->tag == MPI_ANY_TAG) {
        pairing_lose_track(receive->group, "no status tells what a wildcard receive got");
        posted_drop(receive);
    } else {
        take_turn(receive);
    }
}

static COLD void fail(struct posted_receive *receive, int class)
{
    /* A library checks the arguments before it looks for a message. */
    if (class == MPI_ERR_BUFFER || class == MPI_ERR_COUNT || class == MPI_ERR_TYPE ||
        class == MPI_ERR_TAG || class == MPI_ERR_RANK || class == MPI_ERR_ARG)
        receive->group->has_refused_receive = true;
    else
        pairing_lose_track(receive->group, "a receive failed, and may have taken a message");
    posted_drop(receive);
}

static bool names_a_message(const struct posted_receive *receive, const MPI_Status *status)
{
    return !receive->has_no_status && status->MPI_SOURCE >= 0 &&
           status->MPI_SOURCE < receive->group->remote_size && status->MPI_TAG >= 0;
}

static ALWAYS_INLINE void take_envelope(struct posted_receive *receive, const MPI_Status *status)
{
    if (receive->is_wildcard) {
        receive->source = peer_group_target(receive->group, status->MPI_SOURCE);
        receive->tag = status->MPI_TAG;
        if (receive->is_watched)
            wildcards_note_match(receive);
    }
}

/* Returns false if it got a whole message after all. */
static NOINLINE bool resolve_mishap(struct posted_receive *receive, const MPI_Status *status,
                                    int error)
{
    int is_cancelled = 0, class = MPI_ERR_OTHER;
    if (receive->may_be_cancelled)
        PMPI_Test_cancelled(status, &is_cancelled);
    if (error != MPI_SUCCESS)
        PMPI_Error_class(error, &class);
    receive->is_truncated = class == MPI_ERR_TRUNCATE;
    if (is_cancelled) {
        posted_drop(receive);
    } else if (error != MPI_SUCCESS && !receive->is_truncated) {
        fail(receive, class);
    } else if (!names_a_message(receive, status)) {
        posted_assume(receive);
    } else if (receive->is_truncated) {
        take_envelope(receive, status);
        take_turn(receive);
    } else {
        return false;
    }
    return true;
}

static ALWAYS_INLINE void resolve(struct posted_receive *receive, const MPI_Status *status,
                                  int error)
{
    if (UNLIKELY(error != MPI_SUCCESS || receive->may_be_cancelled ||
                 !names_a_message(receive, status)) &&
        resolve_mishap(receive, status, error))
        return;
    take_envelope(receive, status);
    receive->bytes = abi_status_bytes(status);
    receive->is_truncated = is_too_long(receive);
    take_turn(receive);
}

void posted_resolve(struct posted_receive *receive, const MPI_Status *status, int error)
{
    if (receive->state != RECEIVE_PENDING)
        return;
    resolve(receive, status, error);
    if (UNLIKELY(receive->state == RECEIVE_DEFERRED) &&
        receive->group->deferred_count % POLL_INTERVAL == 0)
        posted_poll(receive->envelope->context, receive->source, receive->tag, receive);
}

/* A persistent request has an empty status once the call in progress has completed it. */
static bool is_empty(const MPI_Status *status)
{
    int is_cancelled = 0;
    PMPI_Test_cancelled(status, &is_cancelled);
    return status->MPI_SOURCE == MPI_ANY_SOURCE && !is_cancelled;
}

static NOINLINE bool resolve_if_complete(struct posted_receive *receive)
{
    MPI_Status status;
    if (!receive->has_handle || posted_handles_in_doubt || !peers_peek(receive->handle, &status) ||
        is_empty(&status))
        return false;
    resolve(receive, &status, status.MPI_ERROR);
    return true;
}

NOINLINE bool posted_poll(uint64_t context, int source, int tag, const struct posted_receive *end)
{
    for (struct posted_receive *first; (first = posted_may_take(context, source, tag));) {
        if (end && first->stamp > end->stamp)
            break;
        if (!resolve_if_complete(first))
            return true;
    }
    return false;
}

void posted_poll_all(void)
{
    for (struct envelope *envelope = envelopes.all; envelope; envelope = envelope->next) {
        struct posted_receive *receive, *next;
        DL_FOREACH_SAFE (envelope->pending, receive, next)
            resolve_if_complete(receive);
    }
}

bool posted_any_is_receiving(void)
{
    posted_poll_all();
    for (const struct envelope *envelope = envelopes.all; envelope; envelope = envelope->next)
        if (envelope->arrivals && first_pending(envelope))
            return true;
    return false;
}
