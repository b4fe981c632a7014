/* Receives and probes. The checks may make other calls in place of the program's, such as probes
 * before its blocking one. Those are narrowed too, but only the call that fills in the program's
 * status takes the step. */
#include "interpose/messages/match.h"
#include "interpose/replay/forced_wait.h"
#include "interpose/replay/receives.h"

struct probe {
    const struct transfer *transfer;
    MPI_Message *message;
    MPI_Status *status;
    const struct outcome *expected;
    int is_found, result;
};

/* Open MPI's MPI_Sendrecv_replace calls its MPI_Sendrecv, which is no second step. */
static _Thread_local bool is_exchanging;

/* The program's call in progress, if it receives or probes on this communicator. */
static const struct transfer *transfer_on(MPI_Comm comm)
{
    const struct transfer *transfer = (struct transfer *)step_call_in_progress(DESCRIPTOR_TRANSFER);
    return transfer && !is_exchanging && transfer->call.communicator && transfer->comm == comm &&
                   transfer->receive_mode != RECEIVE_NONE &&
                   transfer->receive_mode != RECEIVE_MATCHED && transfer->source != MPI_PROC_NULL
               ? transfer
               : NULL;
}

static bool is_step(const struct transfer *transfer)
{
    return transfer->flag || is_wildcard(transfer->source, transfer->receive_tag);
}

static struct step_call step_of(const struct transfer *transfer)
{
    enum step_form form = transfer->receive_mode == RECEIVE_POSTED ? FORM_RECEIVE
                          : transfer->flag                         ? FORM_NONBLOCKING_PROBE
                                                                   : FORM_PROBE;
    return step_with_envelope(form, transfer->source, transfer->receive_tag);
}

static const struct outcome *expect(const struct transfer *transfer)
{
    const struct outcome *expected =
        is_step(transfer)
            ? step_expect_message(step_of(transfer), transfer->call.communicator->peer_count)
            : NULL;
    receives_poll();
    return expected;
}

static void note_message(const struct transfer *transfer, const struct outcome *expected,
                         const MPI_Status *status, int result)
{
    uint64_t step = is_step(transfer) ? step_note_posted(step_of(transfer), expected) : 0;
    if (status == MPI_STATUS_IGNORE || !library_has_set_status(result))
        return;
    if (step)
        step_note_matched(step, expected, status);
    receives_note_later_match(transfer->comm, status);
}

/* One look for the message that the call is to get. */
static bool probe_once(void *subject)
{
    struct probe *probe = subject;
    const struct transfer *transfer = probe->transfer;
    int source = transfer->source, tag = transfer->receive_tag;
    const struct outcome *expected = probe->expected = expect(transfer);
    outcome_narrow(expected, &source, &tag);
    probe->result =
        probe->message ? REAL(Improbe, source, tag, transfer->comm, &probe->is_found,
                              probe->message, probe->status)
                       : REAL(Iprobe, source, tag, transfer->comm, &probe->is_found, probe->status);
    bool is_over = probe->is_found || probe->result != MPI_SUCCESS;
    forced_wait_for(!is_over && expected && expected->is_matched ? expected : NULL);
    return is_over;
}

static bool is_found_or_free(void *subject)
{
    const struct probe *probe = subject;
    return probe_once(subject) || !probe->expected || !probe->expected->is_matched;
}

/* Until the message is there, which stays for the real call. The checks hold peers_lock across a
 * probe, and other threads must get on meanwhile. */
static const struct outcome *await_message(const struct transfer *transfer, bool (*is_over)(void *))
{
    struct probe probe = {transfer, .status = MPI_STATUS_IGNORE};
    bool holds_lock = transfer->call.match && transfer->call.match->holds_lock;
    if (is_over(&probe))
        return probe.expected;
    if (holds_lock)
        peers_unlock();
    forced_wait_repeat(is_over, &probe);
    if (holds_lock)
        peers_lock();
    return probe.expected;
}

/* For a blocking receive or probe: narrows its envelope to a message that is there by then. */
static const struct outcome *prepare_to_block(const struct transfer *transfer, int *source,
                                              int *tag)
{
    const struct outcome *expected = expect(transfer);
    if ((expected && expected->is_matched) || receives_are_open())
        expected = await_message(transfer, probe_once);
    outcome_narrow(expected, source, tag);
    return expected;
}

static int poll_for_message(const struct transfer *transfer, int *flag, MPI_Message *message,
                            MPI_Status *status)
{
    struct probe probe = {transfer, message, status, .expected = expect(transfer)};
    if (probe.expected == &outcome_nothing) {
        replay_has_failed_poll = true;
        probe.result = REAL(Iprobe, transfer->source, transfer->receive_tag, transfer->comm, flag,
                            MPI_STATUS_IGNORE); /* for the library's progress */
    } else {
        if (probe.expected && transfer->flag)
            await_message(transfer, is_found_or_free);
        probe_once(&probe);
    }
    *flag = probe.is_found;
    if (probe.is_found && status == transfer->status)
        note_message(transfer, probe.expected, status, probe.result);
    else if (!probe.is_found && transfer->flag)
        step_note_nothing();
    if (transfer->flag)
        forced_wait_for(NULL);
    return probe.result;
}

static const struct transfer *transfer_with(int source, int tag, MPI_Comm comm)
{
    const struct transfer *transfer = transfer_on(comm);
    return transfer && transfer->source == source && transfer->receive_tag == tag ? transfer : NULL;
}

int replayed_Iprobe(ENVELOPE, int *flag, MPI_Status *status)
{
    const struct transfer *transfer = transfer_with(source, tag, comm);
    return transfer ? poll_for_message(transfer, flag, NULL, status)
                    : REAL(Iprobe, source, tag, comm, flag, status);
}

int replayed_Improbe(ENVELOPE, int *flag, MPI_Message *message, MPI_Status *status)
{
    const struct transfer *transfer = transfer_with(source, tag, comm);
    return transfer ? poll_for_message(transfer, flag, message, status)
                    : REAL(Improbe, source, tag, comm, flag, message, status);
}

/* The body of a function that blocks until it has a message. */
#define RETURN_ONCE_MATCHED(name, ...)                                                             \
    const struct transfer *transfer = transfer_on(comm);                                           \
    const struct outcome *expected = transfer ? prepare_to_block(transfer, &source, &tag) : NULL;  \
    int result = REAL(name, __VA_ARGS__);                                                          \
    if (transfer)                                                                                  \
        note_message(transfer, expected, status, result);                                          \
    return result

int replayed_Probe(ENVELOPE, MPI_Status *status)
{
    RETURN_ONCE_MATCHED(Probe, source, tag, comm, status);
}

int replayed_Mprobe(ENVELOPE, MPI_Message *message, MPI_Status *status)
{
    RETURN_ONCE_MATCHED(Mprobe, source, tag, comm, message, status);
}

/* Its send may have to go first, so it cannot wait for its message, nor give that up. At level full
 * the checks have mostly made two nonblocking calls of it instead. */
#define RETURN_ONCE_EXCHANGED(name, ...)                                                           \
    const struct transfer *transfer = transfer_on(comm);                                           \
    const struct outcome *expected = transfer ? expect(transfer) : NULL;                           \
    if (outcome_narrow(expected, &source, &tag))                                                   \
        forced_wait_for(expected);                                                                 \
    is_exchanging = true;                                                                          \
    int result = REAL(name, __VA_ARGS__);                                                          \
    is_exchanging = false;                                                                         \
    forced_wait_for(NULL);                                                                         \
    if (transfer)                                                                                  \
        note_message(transfer, expected, status, result);                                          \
    return result

#define RECEIVE buffer, count, type, source, tag, comm

/* NOLINTBEGIN(bugprone-macro-parentheses): `count_type` is a type */
#define DEFINE_COUNTED(c, count_type)                                                              \
    int replayed_Recv##c(void *buffer, count_type count, MPI_Datatype type, ENVELOPE,              \
                         MPI_Status *status)                                                       \
    {                                                                                              \
        RETURN_ONCE_MATCHED(Recv##c, RECEIVE, status);                                             \
    }                                                                                              \
    int replayed_Irecv##c(void *buffer, count_type count, MPI_Datatype type, ENVELOPE,             \
                          MPI_Request *handle)                                                     \
    {                                                                                              \
        const struct transfer *transfer = transfer_with(source, tag, comm);                        \
        return transfer ? receives_post((struct receive_arguments){RECEIVE},                       \
                                        !call_is_blocking(&transfer->call), handle)                \
                        : REAL(Irecv##c, RECEIVE, handle);                                         \
    }                                                                                              \
    int replayed_Recv_init##c(void *buffer, count_type count, MPI_Datatype type, ENVELOPE,         \
                              MPI_Request *handle)                                                 \
    {                                                                                              \
        return transfer_with(source, tag, comm)                                                    \
                   ? receives_prepare((struct receive_arguments){RECEIVE}, handle)                 \
                   : REAL(Recv_init##c, RECEIVE, handle);                                          \
    }                                                                                              \
    int replayed_Sendrecv##c(const void *data, count_type send_count, MPI_Datatype send_type,      \
                             int destination, int send_tag, void *buffer, count_type count,        \
                             MPI_Datatype type, ENVELOPE, MPI_Status *status)                      \
    {                                                                                              \
        RETURN_ONCE_EXCHANGED(Sendrecv##c, data, send_count, send_type, destination, send_tag,     \
                              RECEIVE, status);                                                    \
    }                                                                                              \
    int replayed_Sendrecv_replace##c(void *buffer, count_type count, MPI_Datatype type,            \
                                     int destination, int send_tag, ENVELOPE, MPI_Status *status)  \
    {                                                                                              \
        RETURN_ONCE_EXCHANGED(Sendrecv_replace##c, buffer, count, type, destination, send_tag,     \
                              source, tag, comm, status);                                          \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_COUNTED(, int)
DEFINE_COUNTED(_c, MPI_Count)
