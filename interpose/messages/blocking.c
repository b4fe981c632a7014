/* Blocking sends, receives and probes. A rank that blocks in the library can neither answer other
 * ranks nor be part of a deadlock proof, so whatever may take long is done by nonblocking calls. */
#include "interpose/messages/match.h"
#include "state/abi/abi.h"
#include "state/lifecycle.h"
#include "state/messages/seen_set.h"

#include <limits.h>

/* Every library sends this much without waiting for the receive. */
enum { EAGER_BYTES = 256 };

struct probe {
    MPI_Message *message;
    MPI_Status *status;
    int result;
};

struct requests {
    MPI_Request send, receive;
    bool is_sent, is_received;
    int send_error, receive_error;
};

static int64_t buffer_bytes(const struct buffer *buffer)
{
    return buffer->type
               ? region_bytes((struct region){.count = buffer->count, .type = buffer->type})
               : INT64_MAX;
}

static bool is_replacing(const struct transfer *transfer)
{
    return transfer->send.is_in_place && transfer->destination != MPI_PROC_NULL;
}

static bool can_be_done_here(const struct transfer *transfer)
{
    const struct match *match = transfer->call.match;
    bool has_bad_half =
        (transfer->send_mode && !match->send_number && transfer->destination != MPI_PROC_NULL) ||
        (transfer->receive_mode && !match->receive && transfer->source != MPI_PROC_NULL);
    return !transfer->call.is_unsound && !has_bad_half && transfer->send.count <= INT_MAX &&
           transfer->receive.count <= INT_MAX && (transfer->status || !transfer->receive_mode) &&
           (!is_replacing(transfer) || buffer_bytes(&transfer->receive) < INT_MAX / 2);
}

static inline bool is_eager(const struct transfer *transfer)
{
    const struct communicator *communicator = transfer->call.communicator;
    return transfer->send_mode != SEND_SYNCHRONOUS &&
           buffer_bytes(&transfer->send) <= EAGER_BYTES &&
           (transfer->destination != communicator->rank || communicator->is_inter) &&
           !peers_may_be_concurrent();
}

static bool returns_at_once(const struct transfer *transfer)
{
    const struct match *match = transfer->call.match;
    return !match->receive &&
           (!match->send_number || transfer->send_mode == SEND_BUFFERED || is_eager(transfer));
}

ALWAYS_INLINE bool blocking_can_post_late(const struct transfer *transfer)
{
    static struct seen_set sends;
    if (transfer->send_mode != SEND_STANDARD || peers_allow_threads || piggybacks_enabled ||
        transfer->call.is_unsound || !is_eager(transfer))
        return false;
    uint64_t data = transfer->send.type->serial << 32 | (uint32_t)transfer->send.count;
    uint64_t place =
        (uintptr_t)transfer->call.return_address + ((uint64_t)transfer->destination << 48);
    return !seen_set_add(&sends, hash_pair(place, data));
}

static bool probe_is_over(struct wait *wait)
{
    const struct transfer *transfer = (const struct transfer *)wait->call;
    struct probe *probe = wait->subject;
    int is_found = 0;
    if (probe->message)
        probe->result = PMPI_Improbe(transfer->source, transfer->receive_tag, transfer->comm,
                                     &is_found, probe->message, probe->status);
    else
        probe->result = PMPI_Iprobe(transfer->source, transfer->receive_tag, transfer->comm,
                                    &is_found, probe->status);
    if (!is_found && probe->result == MPI_SUCCESS)
        return false;
    peers_lock(); /* so that no other thread posts a receive before the caller has */
    return true;
}

static void list_probe_edges(struct wait *wait, struct wait_edges *edges)
{
    const struct transfer *transfer = (const struct transfer *)wait->call;
    const struct peer_group *group = call_peers(wait->call);
    int source = transfer->source;
    match_add_message_edge(edges, group,
                           source == MPI_ANY_SOURCE ? source : peer_group_target(group, source),
                           transfer->receive_tag);
}

int blocking_probe(struct transfer *transfer, MPI_Message *message, MPI_Status *status)
{
    struct probe probe = {message, status, MPI_SUCCESS};
    wait_run(&(struct wait){&transfer->call, probe_is_over, list_probe_edges, .subject = &probe});
    return probe.result;
}

/* To probe first lets the program's own MPI_Recv be forwarded, but sends the message through the
 * library's slower path. That is worth it for a tool below us, which should see the program's own
 * call, and on MPICH, which raises the errors of a request on the wrong communicator. */
static bool should_probe_first(const struct transfer *transfer)
{
    if (!library_has(QUIRK_MISDIRECTS_REQUEST_ERRORS) && !lifecycle.has_tool_below)
        return false;
    return transfer->send_mode == SEND_NONE && !peers_may_be_concurrent();
}

static void answer(struct call *call, int result)
{
    call->is_answered = true;
    call->result = result;
}

static void probe_then_forward(struct transfer *transfer)
{
    struct call *call = &transfer->call;
    const struct buffer *buffer = &transfer->receive;
    MPI_Status status;
    peers_unlock();
    int result = blocking_probe(transfer, NULL, &status);
    call->match->holds_lock = true;
    if (UNLIKELY(result != MPI_SUCCESS)) {
        answer(call, result);
        return;
    }
    if (LIKELY(abi_status_bytes(&status) <= buffer_bytes(buffer)))
        return;

    /* A wildcard might now find another message than the one that is reported. */
    match_resolve(call->match, &status, MPI_SUCCESS);
    late_records_check_truncation(call, call->match->receive);
    if (transfer->source == MPI_ANY_SOURCE)
        answer(call,
               PMPI_Recv(buffer->address, (int)buffer->count, buffer->type_handle,
                         status.MPI_SOURCE, status.MPI_TAG, transfer->comm, transfer->status));
}

/* An error is only noted, since the finding that explains it must come first. */
static inline bool test_quietly(MPI_Request *request, MPI_Status *status, int *error)
{
    int is_complete = 0;
    peers_is_peeking = true;
    *error = PMPI_Test(request, &is_complete, status);
    peers_is_peeking = false;
    return is_complete || *error != MPI_SUCCESS;
}

static ALWAYS_INLINE bool transfer_is_over(struct wait *wait)
{
    struct requests *ours = wait->subject;
    MPI_Status *status = ((const struct transfer *)wait->call)->status;
    /* If the wait ends here and all is well, the after step is soon enough to resolve it. */
    if (!ours->is_received &&
        (ours->is_received = test_quietly(&ours->receive, status, &ours->receive_error)) &&
        (!ours->is_sent || ours->receive_error != MPI_SUCCESS || peers_allow_threads))
        match_resolve(wait->call->match, status, ours->receive_error);
    if (!ours->is_sent)
        ours->is_sent = test_quietly(&ours->send, MPI_STATUS_IGNORE, &ours->send_error);
    return ours->is_received && ours->is_sent;
}

static void list_transfer_edges(struct wait *wait, struct wait_edges *edges)
{
    struct match rest = *wait->call->match;
    if (((const struct requests *)wait->subject)->is_sent)
        rest.send_number = 0;
    match_list_wait_edges(&rest, wait->call, edges);
}

static int start_send(const struct transfer *transfer, const struct buffer *buffer,
                      MPI_Request *request)
{
    __typeof__(PMPI_Isend) *start = transfer->send_mode == SEND_SYNCHRONOUS ? PMPI_Issend
                                    : transfer->send_mode == SEND_READY     ? PMPI_Irsend
                                                                            : PMPI_Isend;
    return start(buffer->address, (int)buffer->count, buffer->type_handle, transfer->destination,
                 transfer->send_tag, transfer->comm, request);
}

static int start_receive(struct transfer *transfer, MPI_Request *request)
{
    const struct buffer *buffer = &transfer->receive;
    if (transfer->source == MPI_PROC_NULL)
        return PMPI_Recv(buffer->address, (int)buffer->count, buffer->type_handle, MPI_PROC_NULL,
                         transfer->receive_tag, transfer->comm, transfer->status);
    return PMPI_Irecv(buffer->address, (int)buffer->count, buffer->type_handle, transfer->source,
                      transfer->receive_tag, transfer->comm, request);
}

/* For MPI_Sendrecv_replace. The caller frees copy->address. */
static int pack_copy(const struct transfer *transfer, struct buffer *copy)
{
    const struct buffer *buffer = &transfer->receive;
    int size = 0, position = 0;
    int result = PMPI_Pack_size((int)buffer->count, buffer->type_handle, transfer->comm, &size);
    *copy = (struct buffer){.address = malloc((size_t)size + 1), .type_handle = MPI_PACKED};
    if (result == MPI_SUCCESS && copy->address && size > 0)
        result = PMPI_Pack(buffer->address, (int)buffer->count, buffer->type_handle, copy->address,
                           size, &position, transfer->comm);
    copy->count = position;
    return result;
}

static int start_both(struct transfer *transfer, const struct buffer *outgoing,
                      struct requests *ours)
{
    int result = transfer->receive_mode ? start_receive(transfer, &ours->receive) : MPI_SUCCESS;
    if (result != MPI_SUCCESS || ours->is_sent)
        return result;
    result = start_send(transfer, outgoing, &ours->send);
    if (result != MPI_SUCCESS && !ours->is_received) {
        PMPI_Cancel(&ours->receive);
        PMPI_Wait(&ours->receive, MPI_STATUS_IGNORE);
    }
    return result;
}

static int start_and_wait(struct transfer *transfer, const struct buffer *outgoing)
{
    struct call *call = &transfer->call;
    struct match *match = call->match;
    struct requests ours = {.is_sent = !match->send_number, .is_received = !match->receive};
    int result = start_both(transfer, outgoing, &ours);
    if (LIKELY(result == MPI_SUCCESS))
        transfer_set_handle(match, ours.receive);
    peers_unlock();
    if (UNLIKELY(result != MPI_SUCCESS))
        return result;

    wait_run(&(struct wait){call, transfer_is_over, list_transfer_edges, .subject = &ours});
    if (match->receive)
        late_records_check_truncation(call, match->receive);
    result = ours.send_error != MPI_SUCCESS ? ours.send_error : ours.receive_error;
    if (UNLIKELY(result != MPI_SUCCESS))
        PMPI_Comm_call_errhandler(transfer->comm, result);
    return result;
}

static void forward_unwatched(void)
{
    channel_flush_all();
    peers_unlock();
}

static NOINLINE void replace(struct transfer *transfer)
{
    struct buffer copy;
    int result = pack_copy(transfer, &copy);
    if (!copy.address) {
        forward_unwatched();
    } else if (result == MPI_SUCCESS) {
        answer(&transfer->call, start_and_wait(transfer, &copy));
    } else {
        answer(&transfer->call, result);
        peers_unlock();
    }
    free(copy.address);
}

NOINLINE void blocking_run(struct transfer *transfer)
{
    struct match *match = transfer->call.match;
    transfer_post(match, transfer);
    if (UNLIKELY(!can_be_done_here(transfer)))
        forward_unwatched();
    else if (returns_at_once(transfer))
        match->holds_lock = true;
    else if (should_probe_first(transfer))
        probe_then_forward(transfer);
    else if (is_replacing(transfer))
        replace(transfer);
    else
        answer(&transfer->call, start_and_wait(transfer, &transfer->send));
}
