#include "state/files/contacts.h"

#include "state/order/calls.h"
#include "state/rma/order/unseen.h"
#include "state/rma/window_group.h"

uint64_t contacts_gave_order_at;
struct phases phases_with_contact;
bool contacts_are_watched;

/* No clock travels with a partition, which may be sent long after its MPI_Start. */
static bool has_used_partitions;

static struct {
    bool is_mixed; /* of opens by several groups, so contact within one orders it with another */
    uint64_t opened_by;
    int size;
    uint64_t last_phase; /* in which a partial open was live */
} watch;

struct peer_group *contacts_group_of_self(void)
{
    const struct object *object = object_find(OBJECT_COMM, HANDLE_VALUE(MPI_COMM_SELF));
    return object ? ((const struct communicator *)object)->peers : NULL;
}

uint64_t contacts_phase(void)
{
    return job_peers ? job_peers->collective_count : 0;
}

bool contacts_are_unseen(void)
{
    return has_used_partitions || window_groups || unseen_orders() & UNSEEN_SHARED_MEMORY;
}

static void note_contact(uint64_t phase)
{
    phases_with_contact.words[phase / 64 % LENGTH_OF(phases_with_contact.words)] |= UINT64_C(1)
                                                                                    << phase % 64;
}

bool contacts_may_prove_race(uint64_t phase)
{
    if (!contacts_are_watched || watch.is_mixed || contacts_are_unseen())
        note_contact(phase);
    return !phases_have(&phases_with_contact, phase);
}

/* The id of the communicator that the call is on, or that opened its file; or 0. */
static uint64_t communicator_of(const struct call *call, int *size)
{
    const struct file *file = NULL;
    if (call->function->descriptor == DESCRIPTOR_LOCAL_ACCESS)
        file = ((const struct local_access *)call)->file;
    else if (call->function->descriptor == DESCRIPTOR_GENERAL)
        file = ((const struct general *)call)->file;
    const struct peer_group *group = file ? file->peers : call_group(call);
    *size = group ? group->size : 0;
    return file ? file->opened_by : group ? group->id : 0;
}

static void watch_call(const struct call *call, uint64_t id)
{
    if (!contacts_are_watched || call_is(call, FN_Finalize) || call_is(call, FN_Session_finalize) ||
        (id == watch.opened_by && !watch.is_mixed))
        return;
    bool starts_phase = call_group(call) == job_peers && !call_is_message(call);
    if (starts_phase && call_is_blocking(call))
        return;
    note_contact(contacts_phase());
    if (starts_phase)
        note_contact(contacts_phase() - 1);
}

static void note_call(const struct call *call, bool may_lack_clock, int world_rank)
{
    int size;
    uint64_t id = communicator_of(call, &size);
    if (size == 1)
        return;
    has_used_partitions |= call_is_message(call) && ((const struct transfer *)call)->is_partitioned;
    /* Ranks outside a file's group need not carry clocks. */
    for (struct open_file *file = open_files; file; file = file->next)
        file->may_lack_order |=
            may_lack_clock || window_groups ||
            (file->is_partial && id != file->opened_by &&
             (world_rank < 0 || peer_group_member(file->peers, world_rank) < 0));
    watch_call(call, id);
}

void contacts_note_leaving(const struct call *call)
{
    if (!call_gives_order(call))
        return;
    const struct transfer *send = call_is_message(call) ? (const void *)call : NULL;
    contacts_gave_order_at = order_process.now;
    /* A synchronous send ends after its receive has begun, but no clock travels that way. */
    note_call(call, send && send->send_mode == SEND_SYNCHRONOUS,
              send ? call_world_rank(call, send->destination) : -1);
}

void contacts_note_arrived(const struct call *call, const MPI_Status *status, bool has_clock)
{
    if (status)
        contacts_gave_order_at = order_process.now; /* to a synchronous sender */
    for (struct open_file *file = open_files; file; file = file->next)
        file->shared.may_be_late = true;
    note_call(call, !has_clock, status ? call_world_rank(call, status->MPI_SOURCE) : -1);
}

bool contacts_watch(const struct open_file *file)
{
    bool is_new = !contacts_are_watched;
    watch.is_mixed = !is_new && (watch.is_mixed || (file->opened_by != watch.opened_by &&
                                                    file->peers->size + watch.size > 2));
    contacts_are_watched = true;
    watch.opened_by = file->opened_by;
    watch.size = file->peers->size;
    watch.last_phase = contacts_phase();
    if (watch.is_mixed)
        note_contact(watch.last_phase);
    return is_new;
}

bool contacts_end_watch(void)
{
    if (!contacts_are_watched)
        return false;
    uint64_t phase = contacts_phase();
    for (const struct open_file *file = open_files; file; file = file->next) {
        if (file->is_partial) {
            watch.last_phase = phase;
            return false;
        }
    }
    contacts_are_watched = phase == watch.last_phase && !phases_have(&phases_with_contact, phase);
    return !contacts_are_watched;
}
