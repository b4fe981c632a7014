#include "checks/messages/messages.h"

#include "checks/argument_source.h"
#include "checks/background.h"
#include "checks/deadlock/near_miss.h"
#include "state/datatype/signature.h"
#include "state/lifecycle.h"
#include "state/messages/posted.h"
#include "state/races/receive_site.h"
#include "state/transport/channel.h"
#include "state/transport/wait.h"

#include <inttypes.h>

/* For how long MPI_Finalize looks for unreceived messages in the library. */
static const double PROBE_TIME_LIMIT = 2;

struct phrase messages_envelope(const struct peer_group *group, const char *prefix, int tag)
{
    const char *name = group ? group->name : "another communicator";
    return tag == MPI_ANY_TAG ? phrase_of("%s with any tag on %s", prefix, name)
                              : phrase_of("%s with tag %d on %s", prefix, tag, name);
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
    finding_detail(finding, "%s, from %s in rank %d",
                   messages_envelope(receive->group, "the message", receive->tag).text,
                   arrival ? arrival->site->function->name : "a send", receive->source);
    if (receive->is_watched && receive->site->has_any_source && receive->group->remote_size > 2)
        finding_detail(
            finding,
            "this receive accepts any source, so the message may have been meant for another");
    if (arrival) {
        finding_related(finding, "sent here", arrival->sender,
                        stack_dictionary_read(&arrival->site->stack));
        finding_related(finding, "the sender's datatype created here", arrival->sender,
                        stack_dictionary_read(arrival->site->type_created_at));
    }
    background_add_datatype(finding, receive->type);
    background_add_groups(finding, receive->group->name);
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
                       receive->capacity);
        argument_source_show_transfer(finding, arrival->site->function,
                                      stack_dictionary_read(&arrival->site->stack),
                                      offsetof(struct transfer, send.count), "the send's");
    } else {
        finding_message(finding, "%s has room for %s, but rank %d sent more",
                        receive->function->name, room, receive->source);
    }
    argument_source_show_transfer(finding, receive->function, receive->stack,
                                  offsetof(struct transfer, receive.count), "the receive's");
    emit_with_sender(finding, receive);
}

/* A wrong type often makes the message too long as well, and is then the cause. */
COLD static void report_type_or_length(struct posted_receive *receive)
{
    const struct arrival *arrival = receive->arrival;
    const struct datatype *type = arrival->site->type;
    bool is_too_long = arrival->record.bytes > receive->capacity;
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
                       arrival->record.bytes, receive->capacity);
    emit_with_sender(finding, receive);
}

/* Findings about a send are made by the receiver, in the sender's name. */
static struct finding *begin_at_sender(enum rule rule, const struct arrival *arrival)
{
    struct finding *finding = finding_begin(rule, arrival->site->function->name,
                                            stack_dictionary_read(&arrival->site->stack));
    if (finding)
        finding_add_rank(finding, arrival->sender);
    return finding;
}

COLD static void report_ready_send(const struct posted_receive *receive)
{
    struct finding *finding = begin_at_sender(RULE_READY_SEND, receive->arrival);
    if (!finding)
        return;
    finding_message(finding, "%s started before rank %d had posted the receive",
                    receive->arrival->site->function->name, lifecycle.world_rank);
    finding_detail(finding, "%s",
                   messages_envelope(receive->group, "the message", receive->tag).text);
    finding_related(finding, "receive posted later, here", lifecycle.world_rank, receive->stack);
    background_add_groups(finding, receive->group->name);
    finding_emit(finding);
}

static ALWAYS_INLINE void check_pair(struct posted_receive *receive)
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
    if (UNLIKELY(sent.bytes > receive->capacity || !signature_fits(sent, receive->type)))
        report_type_or_length(receive);
}

void messages_check_offered(void)
{
    for (struct posted_receive *receive; (receive = pairing_take_next());) {
        check_pair(receive);
        pairing_release_receive(receive);
    }
}

static void on_records(int sender, const void *bytes, size_t size)
{
    pairing_add_arrivals(sender, bytes, size);
    messages_check_paired();
}

static void on_loaded_record(int sender, const void *bytes, size_t size)
{
    pairing_add_loaded_arrival(sender, bytes, size);
    messages_check_paired();
}

void messages_listen(void)
{
    pairing_listen();
    channel_listen(TOPIC_SEND, on_records);
    channel_listen(TOPIC_SEND_WITH_PIGGYBACKS, on_loaded_record);
}

COLD void messages_check_truncated(struct posted_receive *receive)
{
    messages_check_paired();
    /* If the sender's record shows that the message fits, the fault is the library's. */
    if (!receive->is_reported && !(receive->arrival && receive->arrival->site->type))
        report_truncation(receive);
}

COLD static void report_unreceived(const struct arrival *arrival, const struct peer_group *group)
{
    struct finding *finding = begin_at_sender(RULE_UNRECEIVED_MESSAGE, arrival);
    if (!finding)
        return;
    char sent[SIGNATURE_TEXT_SIZE];
    signature_text(arrival->site->type, sent_count(arrival), sent);
    finding_message(finding, "%s sent a message that rank %d never received",
                    arrival->site->function->name, lifecycle.world_rank);
    finding_detail(finding, "%s, %s", sent,
                   messages_envelope(group, "sent", arrival->record.tag).text);
    near_miss_show_for(finding, arrival);
    if (group)
        background_add_groups(finding, group->name);
    finding_emit(finding);
}

/* A call that we do not see may have received it, so the library is asked, if the communicator
 * still exists. */
static bool is_still_queued(const struct arrival *arrival, const struct peer_group *group,
                            double deadline)
{
    if (!group || group->handle == MPI_COMM_NULL)
        return true;
    int source = peer_group_member(group, arrival->sender) - group->remote_first;
    int is_queued = 0;
    do
        PMPI_Iprobe(source, arrival->record.tag, group->handle, &is_queued, MPI_STATUS_IGNORE);
    while (!is_queued && seconds_now() < deadline);
    return is_queued;
}

void messages_check_unreceived(void)
{
    double deadline = seconds_now() + PROBE_TIME_LIMIT;
    posted_poll_all();
    messages_check_paired();
    for (const struct peer *peer = peer_list; peer; peer = peer->next) {
        for (const struct arrival *arrival = peer->messages.arrivals; arrival;
             arrival = arrival->next) {
            const struct peer_group *group = peer_group_find(arrival->record.context);
            if (arrival->site->type && !arrival->record.is_partitioned &&
                !(group && (group->has_refused_receive ||
                            posted_may_take(group->id, arrival->sender, arrival->record.tag))) &&
                is_still_queued(arrival, group, deadline))
                report_unreceived(arrival, group);
        }
    }
}
