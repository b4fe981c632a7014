#include "checks/arguments/bsend.h"

#include "checks/arguments/arguments.h"
#include "checks/arguments/fault.h"
#include "checks/arguments/steps.h"
#include "state/datatype/region.h"

enum { NOT_ATTACHED = -1 };

atomic_bool bsend_has_persistent_sends;
static _Atomic int64_t attached_bytes = NOT_ATTACHED;
/* Since MPI-4.1 a communicator or a session may have a buffer of its own. */
static atomic_bool has_other_buffers;

static bool is_automatic(const struct general *general)
{
    return library_buffer_is_automatic(general_pointer(general, ARG_buffer));
}

static bool check_size(struct general *general)
{
    struct call *call = &general->call;
    bool is_good = is_automatic(general) || CHECK_COUNT(call, general_value(general, ARG_size));
    call->is_unsound |= !is_good;
    return is_good;
}

void bsend_check_other_buffer(struct general *general)
{
    check_size(general);
}

void bsend_check_attach(struct general *general)
{
    struct call *call = &general->call;
    if (check_size(general) && attached_bytes > 0 && !lifecycle.has_used_sessions)
        fault_report(call, "a buffer is attached already, and a process can have only one");
}

void bsend_record_attach(struct general *general)
{
    attached_bytes = is_automatic(general) ? INT64_MAX : general_integer(general, ARG_size);
}

void bsend_record_detach(struct general *general)
{
    (void)general;
    attached_bytes = NOT_ATTACHED;
}

void bsend_record_other_buffer(struct general *general)
{
    (void)general;
    has_other_buffers = true;
}

void arguments_record_transfer(struct transfer *transfer)
{
    if (UNLIKELY(transfer->send_mode == SEND_BUFFERED) &&
        transfer->call.function->flags & FUNCTION_PERSISTENT)
        bsend_has_persistent_sends = true;
}

static int64_t message_bytes(const struct transfer *transfer)
{
    return region_bytes((struct region){NULL, transfer->send.count, transfer->send.type});
}

static bool is_buffered_send(const struct transfer *transfer)
{
    return transfer && transfer->send_mode == SEND_BUFFERED && transfer->send.type &&
           transfer->send.access != ACCESS_NONE && !transfer->call.is_unsound;
}

bool bsend_check_room(struct call *call, const struct transfer *transfer)
{
    if (!is_buffered_send(transfer) || has_other_buffers)
        return true;
    int64_t bytes = message_bytes(transfer), room = attached_bytes;
    if (LIKELY(bytes <= room - MPI_BSEND_OVERHEAD))
        return true;
    /* A later standard may have other calls that attach a buffer. */
    bool is_proven = bytes > room && bytes > 0 && loaded_library.standard <= LATEST_KNOWN_STANDARD;
    if (room == NOT_ATTACHED && is_proven)
        return fault_report(call, "the message has %" PRId64 " bytes, but no buffer is attached",
                            bytes);
    if (is_proven)
        return fault_report(
            call, "the message has %" PRId64 " bytes, but the attached buffer has only %" PRId64,
            bytes, room);
    fault_doubt(call,
                "the message may need %" PRId64 " bytes and %d more (MPI_BSEND_OVERHEAD), and "
                "MPI_Buffer_attach has given %" PRId64,
                bytes, MPI_BSEND_OVERHEAD, room == NOT_ATTACHED ? 0 : room);
    return true;
}

void bsend_check_starts(struct completion *completion)
{
    for (int index = 0; index < completion->count; index++) {
        const struct request *request = (struct request *)object_find_live(
            OBJECT_REQUEST, HANDLE_VALUE(completion->handles[index]));
        if (request && request->is_persistent && !request->is_active &&
            !bsend_check_room(&completion->call, request_transfer(request)))
            return;
    }
}

bool bsend_explain(struct call *call)
{
    const struct transfer *transfer = (struct transfer *)call;
    if (call->function->descriptor != DESCRIPTOR_TRANSFER || !is_buffered_send(transfer) ||
        has_other_buffers || attached_bytes == NOT_ATTACHED)
        return false;
    fault_report(call,
                 "the message has %" PRId64 " bytes, but earlier ones leave no room for it in the "
                 "attached buffer of %" PRId64,
                 message_bytes(transfer), attached_bytes);
    return true;
}
