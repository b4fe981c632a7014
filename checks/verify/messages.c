#include "checks/verify/messages.h"

#include "checks/verify/checksum.h"
#include "checks/verify/subjects.h"
#include "checks/verify/verification.h"
#include "state/datatype/signature.h"
#include "state/lifecycle.h"
#include "state/transport/channel.h"
#include "state/transport/stack_dictionary.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <utlist.h>

/* Damage to a nonblocking send's data is reported by its sender, who alone learns whether the
 * program changed the buffer. The receiver's stack follows. */
struct mismatch {
    subject_word subject;
    struct sent_checksum sent;
    uint64_t checksum;
    int32_t receiver;
    bool was_pending;
    char function[40];
    char signature[SIGNATURE_TEXT_SIZE];
};

static struct open_send *open_sends;
static uint64_t last_serial;
/* The program may have changed the buffers of sends up to this one, so they are not judged. */
static uint64_t last_suspect_serial;

void message_load(struct transfer *transfer, struct byte_buffer *piggyback_data)
{
    struct verification *verification = transfer->call.verification;
    if (!verification || verification->precondition.is_broken || transfer->is_partitioned ||
        transfer->send.access == ACCESS_NONE || transfer->send.count == 0)
        return;
    struct region region = buffer_block(&transfer->send, 0);
    struct sent_checksum sent = {.bytes = region_bytes(region),
                                 .traits = checksum_traits(region.type),
                                 .sender = lifecycle.world_rank};
    sent.checksum = checksum_of(region, sent.bytes, sent.traits);
    if (!call_is_blocking(&transfer->call) && !verification->send.serial) {
        sent.serial = verification->send.serial = ++last_serial;
        DL_APPEND(open_sends, &verification->send);
    }
    byte_buffer_append(piggyback_data, &sent, sizeof sent);
}

void message_unload(struct transfer *transfer, const void *bytes, size_t size)
{
    if (transfer->call.verification && size == sizeof(struct sent_checksum))
        memcpy(&transfer->call.verification->arrived, bytes, size);
}

static COLD void report(const struct mismatch *mismatch, const struct stack *stack)
{
    struct finding *finding = finding_begin(RULE_WRONG_RESULT, mismatch->function, stack);
    if (!finding)
        return;
    finding_add_rank(finding, mismatch->receiver);
    finding_message(finding, "%s delivered other data than was sent", mismatch->function);
    finding_detail(finding, "%" PRId64 " bytes from rank %d, received into %s",
                   mismatch->sent.bytes, mismatch->sent.sender, mismatch->signature);
    finding_detail(finding, "their checksum was %016" PRIx64 " when sent, and is %016" PRIx64,
                   mismatch->sent.checksum, mismatch->checksum);
    library_fault_emit(finding, mismatch->was_pending
                                    ? "it wrote to the receive buffer while the receive was pending"
                                    : NULL);
}

static void report_for_receiver(const void *bytes, size_t size)
{
    const struct mismatch *mismatch = bytes;
    report(mismatch,
           stack_dictionary_read(chunk_next(mismatch + 1, size - sizeof *mismatch, NULL)));
}

void message_receive_mismatch(int receiver, const void *bytes, size_t size)
{
    (void)receiver;
    const struct mismatch *mismatch = bytes;
    struct open_send *send;
    DL_SEARCH_SCALAR(open_sends, send, serial, mismatch->sent.serial);
    if (send)
        byte_buffer_append(&send->mismatch, bytes, size);
    else if (mismatch->sent.serial > last_suspect_serial)
        report_for_receiver(bytes, size);
}

static void close_send(struct open_send *send, bool is_clean)
{
    peers_lock();
    DL_DELETE(open_sends, send);
    if (!is_clean && send->serial > last_suspect_serial)
        last_suspect_serial = send->serial;
    peers_unlock();
    if (is_clean && send->mismatch.size)
        report_for_receiver(send->mismatch.bytes, send->mismatch.size);
    byte_buffer_free(&send->mismatch);
}

static COLD void handle_mismatch(struct transfer *transfer, struct region region, uint64_t checksum)
{
    struct call *call = &transfer->call;
    const struct verification *verification = call->verification;
    const struct stack *stack = verification->stack ? verification->stack : call_stack(call);
    struct mismatch mismatch = {.subject = SUBJECT_MISMATCH,
                                .sent = verification->arrived,
                                .checksum = checksum,
                                .receiver = lifecycle.world_rank,
                                .was_pending = !call_is_blocking(call)};
    snprintf(mismatch.function, sizeof mismatch.function, "%s", call->function->name);
    signature_text(region.type, region.count, mismatch.signature);
    if (!mismatch.sent.serial) {
        report(&mismatch, stack);
        return;
    }
    struct byte_buffer message = {0};
    byte_buffer_append(&message, &mismatch, sizeof mismatch);
    stack_dictionary_write(&message, 0, stack, STACK_IN_FULL);
    channel_send(mismatch.sent.sender, TOPIC_VERIFY, message.bytes, message.size);
    byte_buffer_free(&message);
}

static void compare(struct transfer *transfer, const struct sent_checksum *sent)
{
    struct region region = buffer_block(&transfer->receive, 0);
    if (sent->bytes > region_bytes(region) ||
        !checksums_are_comparable(sent->traits | checksum_traits(region.type)) ||
        (sent->traits & CHECKSUM_SKIPS_PADDING && !region.type->has_wide_reals))
        return;
    uint64_t checksum = checksum_of(region, sent->bytes, sent->traits);
    if (checksum != sent->checksum)
        handle_mismatch(transfer, region, checksum);
}

void message_finish(struct call *call, struct transfer *transfer)
{
    struct verification *verification = transfer->call.verification;
    bool is_clean = call && precondition_holds(&verification->precondition);
    if (verification->send.serial)
        close_send(&verification->send, is_clean);
    if (is_clean && verification->arrived.bytes > 0 && transfer->receive.access != ACCESS_NONE)
        compare(transfer, &verification->arrived);
}
