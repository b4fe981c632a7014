#include "checks/verify/messages.h"

#include "checks/verify/checksum.h"
#include "checks/verify/post.h"
#include "checks/verify/verification.h"
#include "state/datatype/signature.h"
#include "state/lifecycle.h"
#include "state/transport/channel.h"
#include "symbols/stack_transport.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <utlist.h>

/* Damage to a nonblocking send's data is reported by its sender, who alone learns whether the
 * program changed the buffer. */
struct complaint {
    subject_word subject;
    struct seal seal;
    uint64_t checksum;
    int32_t receiver;
    bool was_pending;
    char function[40];
    char signature[SIGNATURE_TEXT_SIZE];
    uint32_t stack_size;
    char stack[STACK_EXPORT_MAX_BYTES];
};

static struct open_send *open_sends;
static uint64_t last_serial;
/* No complaint is heard about the sends up to this one. */
static uint64_t last_suspect_serial;

void message_load(struct transfer *transfer, struct byte_buffer *piggyback_data)
{
    struct verification *verification = transfer->call.verification;
    if (!verification || verification->alibi.is_broken || transfer->is_partitioned ||
        transfer->send.access == ACCESS_NONE || transfer->send.count == 0)
        return;
    struct region region = buffer_block(&transfer->send, 0);
    struct seal seal = {.bytes = region_bytes(region),
                        .traits = checksum_traits(region.type),
                        .sender = lifecycle.world_rank};
    seal.checksum = checksum_of(region, seal.bytes, seal.traits);
    if (!call_is_blocking(&transfer->call) && !verification->send.serial) {
        seal.serial = verification->send.serial = ++last_serial;
        DL_APPEND(open_sends, &verification->send);
    }
    byte_buffer_append(piggyback_data, &seal, sizeof seal);
}

void message_unload(struct transfer *transfer, const void *bytes, size_t size)
{
    if (transfer->call.verification && size == sizeof(struct seal))
        memcpy(&transfer->call.verification->arrived, bytes, size);
}

static COLD void report(const struct complaint *complaint, const struct stack *stack)
{
    struct finding *finding = finding_begin(RULE_WRONG_RESULT, complaint->function, stack);
    if (!finding)
        return;
    finding_add_rank(finding, complaint->receiver);
    finding_message(finding, "%s delivered other data than was sent", complaint->function);
    finding_detail(finding, "%" PRId64 " bytes from rank %d, received into %s",
                   complaint->seal.bytes, complaint->seal.sender, complaint->signature);
    finding_detail(finding, "their checksum was %016" PRIx64 " when sent, and is %016" PRIx64,
                   complaint->seal.checksum, complaint->checksum);
    blame_library(finding, complaint->was_pending
                               ? "it wrote to the receive buffer while the receive was pending"
                               : NULL);
}

static void uphold(const struct complaint *complaint)
{
    report(complaint, stack_import(complaint->stack, complaint->stack_size));
}

void message_hear_complaint(int receiver, const void *bytes, size_t size)
{
    (void)receiver;
    const struct complaint *complaint = bytes;
    struct open_send *send;
    DL_SEARCH_SCALAR(open_sends, send, serial, complaint->seal.serial);
    if (send)
        byte_buffer_append(&send->complaint, bytes, size);
    else if (complaint->seal.serial > last_suspect_serial)
        uphold(complaint);
}

static void close_send(struct open_send *send, bool is_clean)
{
    peers_lock();
    DL_DELETE(open_sends, send);
    if (!is_clean && send->serial > last_suspect_serial)
        last_suspect_serial = send->serial;
    peers_unlock();
    if (is_clean && send->complaint.size)
        uphold((const void *)send->complaint.bytes);
    byte_buffer_free(&send->complaint);
}

static COLD void complain_of_damage(struct transfer *transfer, struct region region,
                                    uint64_t checksum)
{
    struct call *call = &transfer->call;
    const struct verification *verification = call->verification;
    const struct stack *stack = verification->stack ? verification->stack : call_stack(call);
    struct complaint complaint = {.subject = SUBJECT_COMPLAINT,
                                  .seal = verification->arrived,
                                  .checksum = checksum,
                                  .receiver = lifecycle.world_rank,
                                  .was_pending = !call_is_blocking(call)};
    snprintf(complaint.function, sizeof complaint.function, "%s", call->function->name);
    signature_text(region.type, region.count, complaint.signature);
    if (!complaint.seal.serial) {
        report(&complaint, stack);
        return;
    }
    complaint.stack_size = (uint32_t)stack_export(stack, complaint.stack, sizeof complaint.stack);
    channel_send(complaint.seal.sender, TOPIC_VERIFY, &complaint, sizeof complaint);
}

static void compare(struct transfer *transfer, const struct seal *seal)
{
    struct region region = buffer_block(&transfer->receive, 0);
    if (seal->bytes > region_bytes(region) ||
        !checksums_are_comparable(seal->traits | checksum_traits(region.type)) ||
        (seal->traits & CHECKSUM_SKIPS_PADDING && !region.type->has_wide_reals))
        return;
    uint64_t checksum = checksum_of(region, seal->bytes, seal->traits);
    if (checksum != seal->checksum)
        complain_of_damage(transfer, region, checksum);
}

void message_finish(struct call *call, struct transfer *transfer)
{
    struct verification *verification = transfer->call.verification;
    bool is_clean = call && alibi_holds(&verification->alibi);
    if (verification->send.serial)
        close_send(&verification->send, is_clean);
    if (is_clean && verification->arrived.bytes > 0 && transfer->receive.access != ACCESS_NONE)
        compare(transfer, &verification->arrived);
}
