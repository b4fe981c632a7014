#include "state/messages/posted.h"

#include "state/abi/abi.h"
#include "state/datatype/region.h"
#include "state/transport/wait.h"

#include <utlist.h>

enum { HARVEST_INTERVAL = 64, MAX_DEFERRED = 1 << 15 };

struct posted_receive *posted_add(struct peer_group *group, const struct transfer *transfer)
{
    struct posted_receive *receive = ledger_new_receive();
    peer_group_retain(group);
    receive->group = group;
    receive->context = ledger_context(group, transfer->is_partitioned);
    receive->source = MPI_ANY_SOURCE;
    receive->tag = transfer->receive_tag;
    receive->is_owned = true;
    receive->is_wildcard = transfer->source == MPI_ANY_SOURCE || receive->tag == MPI_ANY_TAG;
    receive->bytes = BYTES_UNKNOWN;
    receive->posted_at = history.recorded;
    if (transfer->source != MPI_ANY_SOURCE) {
        receive->source = peer_group_target(group, transfer->source);
        struct peer *sender = peer_of(receive->source);
        receive->is_wildcard |= sender->ledger.was_probed;
        sender->ledger.was_probed = false;
    }
    DL_APPEND(group->posted, receive);
    return receive;
}

static bool is_too_long(const struct posted_receive *receive)
{
    return receive->type && receive->bytes > region_bytes((struct region){.count = receive->count,
                                                                          .type = receive->type});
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
        ledger_judge(receive);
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

/* Enters the deferred receives, from `first` on, whose turn has come. */
static void enter_deferred(struct peer_group *group, struct posted_receive *first)
{
    unsigned left = group->deferred_count;
    for (struct posted_receive *receive = first, *next; receive && left > 0; receive = next) {
        next = receive->next;
        if (receive->state != RECEIVE_DEFERRED)
            continue;
        left--;
        if (group->has_lost_count || is_next_in_turn(receive)) {
            group->deferred_count--;
            DL_DELETE(group->posted, receive);
            ledger_enter_receive(receive);
        }
    }
}

static void take_turn(struct posted_receive *receive)
{
    struct peer_group *group = receive->group;
    struct posted_receive *later = receive->next;
    bool frees_others = receive->is_wildcard;
    receive->has_handle = false;
    if (LIKELY(is_next_in_turn(receive)) || group->has_lost_count) {
        DL_DELETE(group->posted, receive);
        ledger_enter_receive(receive);
        frees_others = true;
    } else {
        receive->state = RECEIVE_DEFERRED;
        if (++group->deferred_count > MAX_DEFERRED) {
            ledger_lose_count(group, "too many wait for an earlier receive to be completed");
            later = group->posted;
            frees_others = true;
        }
    }
    if (UNLIKELY(group->deferred_count) && frees_others)
        enter_deferred(group, later);
}

void posted_drop(struct posted_receive *receive)
{
    if (receive->state != RECEIVE_PENDING)
        return;
    struct posted_receive *later = receive->next;
    DL_DELETE(receive->group->posted, receive);
    receive->state = RECEIVE_DROPPED;
    enter_deferred(receive->group, later);
}

void posted_assume(struct posted_receive *receive)
{
    if (receive->state != RECEIVE_PENDING)
        return;
    if (receive->source == MPI_ANY_SOURCE || receive->tag == MPI_ANY_TAG) {
        ledger_lose_count(receive->group, "no status tells what a wildcard receive got");
        posted_drop(receive);
    } else {
        take_turn(receive);
    }
}

static int class_of(int error)
{
    int class = MPI_ERR_OTHER;
    PMPI_Error_class(error, &class);
    return class;
}

/* A library checks the arguments before it looks for a message. */
static bool is_about_arguments(int class)
{
    return class == MPI_ERR_BUFFER || class == MPI_ERR_COUNT || class == MPI_ERR_TYPE ||
           class == MPI_ERR_TAG || class == MPI_ERR_RANK || class == MPI_ERR_ARG;
}

static COLD void fail(struct posted_receive *receive, int error)
{
    if (is_about_arguments(class_of(error)))
        receive->group->has_refused_receive = true;
    else
        ledger_lose_count(receive->group, "a receive failed, and may have taken a message");
    posted_drop(receive);
}

static void resolve(struct posted_receive *receive, const MPI_Status *status, int error)
{
    struct peer_group *group = receive->group;
    int is_cancelled = 0;
    if (UNLIKELY(receive->may_be_cancelled))
        PMPI_Test_cancelled(status, &is_cancelled);
    receive->is_truncated = error != MPI_SUCCESS && class_of(error) == MPI_ERR_TRUNCATE;
    if (UNLIKELY(is_cancelled)) {
        posted_drop(receive);
        return;
    }
    if (UNLIKELY(error != MPI_SUCCESS && !receive->is_truncated)) {
        fail(receive, error);
        return;
    }
    if (UNLIKELY(receive->has_no_status || status->MPI_SOURCE < 0 ||
                 status->MPI_SOURCE >= group->remote_size || status->MPI_TAG < 0)) {
        posted_assume(receive);
        return;
    }
    receive->source = peer_group_target(group, status->MPI_SOURCE);
    receive->tag = status->MPI_TAG;
    if (!receive->is_truncated) {
        receive->bytes = abi_status_bytes(status);
        receive->is_truncated = is_too_long(receive);
    }
    take_turn(receive);
}

void posted_resolve(struct posted_receive *receive, const MPI_Status *status, int error)
{
    if (receive->state != RECEIVE_PENDING)
        return;
    resolve(receive, status, error);
    if (receive->state == RECEIVE_DEFERRED &&
        receive->group->deferred_count % HARVEST_INTERVAL == 0)
        posted_harvest(receive->group, receive->source, receive->tag, receive);
}

void posted_disown(struct posted_receive *receive)
{
    posted_assume(receive);
    receive->is_owned = false;
    ledger_release_receive(receive);
}

/* Pending receives are owned, so they stay put while others around them are entered and freed. */
static struct posted_receive *pending_from(struct posted_receive *receive)
{
    while (receive && receive->state != RECEIVE_PENDING)
        receive = receive->next;
    return receive;
}

/* As is that of a persistent request which the call in progress has just completed. */
static bool is_empty(const MPI_Status *status)
{
    int is_cancelled = 0;
    PMPI_Test_cancelled(status, &is_cancelled);
    return status->MPI_SOURCE == MPI_ANY_SOURCE && !is_cancelled;
}

bool posted_harvest(struct peer_group *group, int source, int tag, const struct posted_receive *end)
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
    for (struct peer_group *group = peer_group_next(NULL); group; group = peer_group_next(group)) {
        posted_harvest(group, MPI_ANY_SOURCE, MPI_ANY_TAG, NULL);
        for (struct posted_receive *receive = pending_from(group->posted); receive;
             receive = pending_from(receive->next))
            if (ledger_find_arrival(receive->context, receive->source, receive->tag))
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
