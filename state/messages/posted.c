#include "state/messages/posted.h"

#include "state/abi/abi.h"
#include "state/transport/wait.h"

#include <utlist.h>

enum { POLL_INTERVAL = 64, MAX_DEFERRED = 1 << 15 };

struct posted_receive *posted_add(struct peer_group *group, const struct transfer *transfer)
{
    struct posted_receive *receive = pairing_new_receive();
    peer_group_retain(group);
    receive->group = group;
    receive->context = pairing_context(group, transfer->is_partitioned);
    receive->source = MPI_ANY_SOURCE;
    receive->tag = transfer->receive_tag;
    receive->is_wildcard = transfer->source == MPI_ANY_SOURCE || receive->tag == MPI_ANY_TAG;
    receive->bytes = BYTES_UNKNOWN;
    receive->posted_at = history.recorded;
    if (transfer->source != MPI_ANY_SOURCE) {
        receive->source = peer_group_target(group, transfer->source);
        struct peer *sender = peer_of(receive->source);
        receive->is_wildcard |= sender->messages.was_probed;
        sender->messages.was_probed = false;
    }
    DL_APPEND(group->posted, receive);
    return receive;
}

static bool is_too_long(const struct posted_receive *receive)
{
    return receive->type && receive->bytes > pairing_capacity(receive);
}

void posted_describe(struct posted_receive *receive, struct transfer *transfer)
{
    struct call *call = &transfer->call;
    receive->is_described = true;
    receive->function = call->function;
    receive->stack = call_stack(call);
    receive->type = call->is_misdescribed || call->is_unsound ? NULL : transfer->receive.type;
    receive->count = transfer->receive.count;
    datatype_retain(receive->type);
    receive->is_truncated = is_too_long(receive);
    if (receive->state == RECEIVE_PAIRED)
        pairing_offer(receive);
}

static bool may_take(const struct posted_receive *receive, int source, int tag)
{
    return (receive->source == source || receive->source == MPI_ANY_SOURCE ||
            source == MPI_ANY_SOURCE) &&
           (receive->tag == tag || receive->tag == MPI_ANY_TAG || tag == MPI_ANY_TAG);
}

static bool is_next_in_turn(const struct posted_receive *receive)
{
    for (const struct posted_receive *earlier = receive; earlier != receive->group->posted;) {
        earlier = earlier->prev;
        if (earlier->context == receive->context &&
            may_take(earlier, receive->source, receive->tag))
            return false;
    }
    return true;
}

/* Hands the deferred receives whose turn has come, from `first` on, to the pairing. */
static void add_deferred(struct peer_group *group, struct posted_receive *first)
{
    unsigned left = group->deferred_count;
    for (struct posted_receive *receive = first, *next; receive && left > 0; receive = next) {
        next = receive->next;
        if (receive->state != RECEIVE_DEFERRED)
            continue;
        left--;
        if (group->has_lost_track || is_next_in_turn(receive)) {
            group->deferred_count--;
            DL_DELETE(group->posted, receive);
            pairing_add_receive(receive);
        }
    }
}

static void take_turn(struct posted_receive *receive)
{
    struct peer_group *group = receive->group;
    struct posted_receive *later = receive->next;
    bool unblocks_others = receive->is_wildcard;
    receive->has_handle = false;
    if (LIKELY(is_next_in_turn(receive)) || group->has_lost_track) {
        DL_DELETE(group->posted, receive);
        pairing_add_receive(receive);
        unblocks_others = true;
    } else {
        receive->state = RECEIVE_DEFERRED;
        if (++group->deferred_count > MAX_DEFERRED) {
            pairing_lose_track(group, "too many wait for an earlier receive to be completed");
            later = group->posted;
            unblocks_others = true;
        }
    }
    if (UNLIKELY(group->deferred_count) && unblocks_others)
        add_deferred(group, later);
}

void posted_drop(struct posted_receive *receive)
{
    if (receive->state != RECEIVE_PENDING)
        return;
    struct posted_receive *later = receive->next;
    DL_DELETE(receive->group->posted, receive);
    receive->state = RECEIVE_DROPPED;
    add_deferred(receive->group, later);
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

static void resolve(struct posted_receive *receive, const MPI_Status *status, int error)
{
    struct peer_group *group = receive->group;
    int is_cancelled = 0, class = MPI_ERR_OTHER;
    if (UNLIKELY(receive->may_be_cancelled))
        PMPI_Test_cancelled(status, &is_cancelled);
    if (UNLIKELY(error != MPI_SUCCESS))
        PMPI_Error_class(error, &class);
    receive->is_truncated = class == MPI_ERR_TRUNCATE;
    if (UNLIKELY(is_cancelled)) {
        posted_drop(receive);
    } else if (UNLIKELY(error != MPI_SUCCESS && !receive->is_truncated)) {
        fail(receive, class);
    } else if (UNLIKELY(receive->has_no_status || status->MPI_SOURCE < 0 ||
                        status->MPI_SOURCE >= group->remote_size || status->MPI_TAG < 0)) {
        posted_assume(receive);
    } else {
        receive->source = peer_group_target(group, status->MPI_SOURCE);
        receive->tag = status->MPI_TAG;
        if (!receive->is_truncated) {
            receive->bytes = abi_status_bytes(status);
            receive->is_truncated = is_too_long(receive);
        }
        take_turn(receive);
    }
}

void posted_resolve(struct posted_receive *receive, const MPI_Status *status, int error)
{
    if (receive->state != RECEIVE_PENDING)
        return;
    resolve(receive, status, error);
    if (receive->state == RECEIVE_DEFERRED && receive->group->deferred_count % POLL_INTERVAL == 0)
        posted_poll(receive->group, receive->source, receive->tag, receive);
}

/* The program still owns a pending receive, so it survives while others around it are freed. */
static struct posted_receive *pending_from(struct posted_receive *receive)
{
    while (receive && receive->state != RECEIVE_PENDING)
        receive = receive->next;
    return receive;
}

/* A persistent request has an empty status once the call in progress has completed it. */
static bool is_empty(const MPI_Status *status)
{
    int is_cancelled = 0;
    PMPI_Test_cancelled(status, &is_cancelled);
    return status->MPI_SOURCE == MPI_ANY_SOURCE && !is_cancelled;
}

bool posted_poll(struct peer_group *group, int source, int tag, const struct posted_receive *end)
{
    bool has_any_left = false;
    struct posted_receive *receive = pending_from(group->posted);
    while (receive && (!end || receive->stamp < end->stamp)) {
        struct posted_receive *next = pending_from(receive->next);
        MPI_Status status;
        if (may_take(receive, source, tag)) {
            if (receive->has_handle && peers_peek(receive->handle, &status) && !is_empty(&status))
                resolve(receive, &status, status.MPI_ERROR);
            else
                has_any_left = true;
        }
        receive = next;
    }
    return has_any_left;
}

bool posted_any_is_receiving(void)
{
    for (struct peer_group *group = peer_groups; group; group = group->hh.next) {
        posted_poll(group, MPI_ANY_SOURCE, MPI_ANY_TAG, NULL);
        for (struct posted_receive *receive = pending_from(group->posted); receive;
             receive = pending_from(receive->next))
            if (pairing_find_arrival(receive->context, receive->source, receive->tag))
                return true;
    }
    return false;
}

const struct posted_receive *posted_may_take(const struct peer_group *group, int source, int tag)
{
    const struct posted_receive *receive = group->posted;
    while (receive && !may_take(receive, source, tag))
        receive = receive->next;
    return receive;
}
