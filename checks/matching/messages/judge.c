#include "checks/matching/messages/judge.h"

#include "checks/matching/match.h"
#include "report/finding.h"
#include "state/datatype/signature.h"
#include "state/transport/channel.h"

#include <inttypes.h>

static const double RECORD_TIME_LIMIT = 2;

struct record_wait {
    struct wait wait;
    struct posted_receive *receive;
};

static int64_t capacity_of(const struct posted_receive *receive)
{
    return region_bytes((struct region){.count = receive->count, .type = receive->type});
}

static int64_t sent_count(const struct arrival *arrival)
{
    int64_t size = arrival->site->type->size;
    return size ? arrival->record.bytes / size : 0;
}

static struct finding *begin(enum rule rule, struct posted_receive *receive)
{
    receive->is_reported = true;
    return finding_begin(rule, receive->function->name, receive->stack);
}

static void emit_with_sender(struct finding *finding, const struct posted_receive *receive)
{
    const struct arrival *arrival = receive->arrival;
    char envelope[WAIT_EDGE_TEXT_SIZE];
    match_describe_envelope(envelope, sizeof envelope, "the message", receive->tag, receive->group);
    finding_detail(finding, "%s, from %s in rank %d", envelope,
                   arrival ? arrival->site->function : "a send", receive->source);
    if (arrival)
        finding_related(finding, "sent here", arrival->sender, sender_site_stack(arrival->site));
    finding_emit(finding);
}

COLD static void report_truncation(struct posted_receive *receive)
{
    struct finding *finding = begin(RULE_TRUNCATION, receive);
    if (!finding)
        return;
    const struct arrival *arrival = receive->arrival;
    char room[SIGNATURE_TEXT_SIZE], sent[SIGNATURE_TEXT_SIZE];
    signature_text(receive->type, receive->count, room);
    if (arrival && arrival->site->type) {
        finding_message(finding, "%s has room for %s, but rank %d sent %s", receive->function->name,
                        room, receive->source,
                        signature_text(arrival->site->type, sent_count(arrival), sent));
        finding_detail(finding, "%" PRId64 " bytes do not fit into %" PRId64, arrival->record.bytes,
                       capacity_of(receive));
    } else {
        finding_message(finding, "%s has room for %s, but rank %d sent more",
                        receive->function->name, room, receive->source);
    }
    emit_with_sender(finding, receive);
}

/* A wrong type often makes the message too long as well, and is then the cause. */
COLD static void report_misfit(struct posted_receive *receive)
{
    const struct arrival *arrival = receive->arrival;
    const struct datatype *type = arrival->site->type;
    bool is_too_long = arrival->record.bytes > capacity_of(receive);
    struct signature_difference difference;
    if (!signature_first_difference(type, sent_count(arrival), receive->type, receive->count,
                                    &difference)) {
        if (is_too_long)
            report_truncation(receive);
        return;
    }
    struct finding *finding = begin(RULE_TYPE_MISMATCH, receive);
    if (!finding)
        return;
    char expected[SIGNATURE_TEXT_SIZE], sent[SIGNATURE_TEXT_SIZE];
    finding_message(finding, "%s expects %s, but rank %d sent %s", receive->function->name,
                    signature_text(receive->type, receive->count, expected), receive->source,
                    signature_text(type, sent_count(arrival), sent));
    finding_detail(finding, "element %" PRId64 " is sent as %s and received as %s",
                   difference.index, difference.a->name, difference.b->name);
    if (is_too_long)
        finding_detail(finding, "its %" PRId64 " bytes do not fit into %" PRId64 " either",
                       arrival->record.bytes, capacity_of(receive));
    emit_with_sender(finding, receive);
}

/* Findings about a send are made by the receiver, in the sender's name. */
static struct finding *begin_at_sender(enum rule rule, const struct arrival *arrival)
{
    struct finding *finding =
        finding_begin(rule, arrival->site->function, sender_site_stack(arrival->site));
    if (finding)
        finding_add_rank(finding, arrival->sender);
    return finding;
}

static int own_rank(void)
{
    int rank;
    PMPI_Comm_rank(channel_communicator(), &rank);
    return rank;
}

COLD static void report_ready_send(const struct posted_receive *receive)
{
    struct finding *finding = begin_at_sender(RULE_READY_SEND, receive->arrival);
    if (!finding)
        return;
    char envelope[WAIT_EDGE_TEXT_SIZE];
    match_describe_envelope(envelope, sizeof envelope, "the message", receive->tag, receive->group);
    finding_message(finding, "%s started before rank %d had posted the receive",
                    receive->arrival->site->function, own_rank());
    finding_detail(finding, "%s", envelope);
    finding_related(finding, "receive posted later, here", own_rank(), receive->stack);
    finding_emit(finding);
}

void judge_pair(struct posted_receive *receive)
{
    const struct arrival *arrival = receive->arrival;
    const struct datatype *sent_type = arrival->site->type;
    if (!sent_type)
        return;
    if (UNLIKELY(arrival->record.mode == SEND_READY) && arrival->stamp < receive->stamp)
        report_ready_send(receive);
    if (!receive->type || receive->is_reported)
        return;
    struct signature sent = {sent_type->signature_hash, arrival->record.bytes};
    if (UNLIKELY(sent.bytes > capacity_of(receive) || !signature_fits(sent, receive->type)))
        report_misfit(receive);
}

static bool record_has_come(struct wait *wait)
{
    struct posted_receive *receive = ((struct record_wait *)wait)->receive;
    if (receive->state == RECEIVE_DEFERRED)
        posted_harvest(receive->group, receive->source, receive->tag, receive);
    return receive->state >= RECEIVE_PAIRED;
}

COLD void judge_misfit_now(struct call *call, struct posted_receive *receive)
{
    if (!receive->is_reported && receive->type && receive->source != MPI_ANY_SOURCE) {
        struct record_wait wait = {
            {.call = call, .is_over = record_has_come, .time_limit = RECORD_TIME_LIMIT}, receive};
        ledger_request_flush(receive->source);
        wait_run(&wait.wait);
        peers_lock();
        /* If the record shows that the message fits, the fault is the library's. */
        if (!receive->is_reported && !(receive->arrival && receive->arrival->site->type))
            report_truncation(receive);
        peers_unlock();
    }
    call->is_faulted |= receive->is_reported || !receive->type;
}

COLD static void report_unreceived(const struct arrival *arrival, const struct peer_group *group)
{
    struct finding *finding = begin_at_sender(RULE_UNRECEIVED_MESSAGE, arrival);
    if (!finding)
        return;
    char sent[SIGNATURE_TEXT_SIZE], envelope[WAIT_EDGE_TEXT_SIZE];
    signature_text(arrival->site->type, sent_count(arrival), sent);
    match_describe_envelope(envelope, sizeof envelope, "sent", arrival->record.tag, group);
    finding_message(finding, "%s sent a message that rank %d never received",
                    arrival->site->function, own_rank());
    finding_detail(finding, "%s, %s", sent, envelope);
    finding_emit(finding);
}

/* A call that we do not see may have received it. Where it still can, the library confirms. */
static bool is_still_queued(const struct arrival *arrival, const struct peer_group *group,
                            double deadline)
{
    if (!group || group->handle == MPI_COMM_NULL)
        return true;
    int source = peer_group_member(group, arrival->sender) - group->remote_first;
    int is_queued = 0;
    do
        PMPI_Iprobe(source, arrival->record.tag, group->handle, &is_queued, MPI_STATUS_IGNORE);
    while (!is_queued && peers_clock() < deadline);
    return is_queued;
}

void judge_unreceived(void)
{
    double deadline = peers_clock() + RECORD_TIME_LIMIT;
    for (struct peer_group *group = peer_group_next(NULL); group; group = peer_group_next(group))
        posted_harvest(group, MPI_ANY_SOURCE, MPI_ANY_TAG, NULL);
    for (const struct peer *peer = peer_first(); peer; peer = peer->next) {
        for (const struct arrival *arrival = peer->ledger.arrivals; arrival;
             arrival = arrival->next) {
            const struct peer_group *group = peer_group_find(arrival->record.context);
            if (arrival->site->type && !arrival->record.is_partitioned &&
                !(group && (group->has_refused_receive ||
                            posted_may_take(group, arrival->sender, arrival->record.tag))) &&
                is_still_queued(arrival, group, deadline))
                report_unreceived(arrival, group);
        }
    }
}
