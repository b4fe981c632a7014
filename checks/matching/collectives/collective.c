#include "checks/matching/collectives/collective.h"

#include "checks/matching/collectives/agreement.h"
#include "checks/matching/deadlock/stall.h"
#include "state/abi/library.h"
#include "state/transport/channel.h"
#include "state/transport/piggyback.h"

/* An agreement in the background moves only while all members make MPI calls, so the program's own
 * wait cannot depend on it. */
static const double PIGGYBACK_DATA_TIME_LIMIT = 0.02, EXPLANATION_TIME_LIMIT = 2;

/* The job goes on after such a dispute, since libraries often get through. But they may hang. */
static bool may_hang(const struct agreement *agreement)
{
    return agreement->dispute == DISPUTE_BYTES || agreement->dispute == TERM_ARGUMENTS;
}

/* Open MPI's constructors begin with a nonblocking collective, and progress before that would start
 * those of a pending MPI_Comm_idup first, on some ranks only. */
static bool must_not_wait(const struct call *call)
{
    return library_has(QUIRK_CONSTRUCTORS_ARE_NONBLOCKING) &&
           call->function->descriptor == DESCRIPTOR_GENERAL && call->communicator &&
           call_is_blocking(call) && !channel_may_drive_progress();
}

static unsigned options_of(const struct call *call, bool is_local)
{
    if (is_local)
        return AGREEMENT_OPTIONAL;
    if (call->function->flags & FUNCTION_PERSISTENT)
        return 0;
    if (UNLIKELY(must_not_wait(call)))
        return AGREEMENT_HAS_PIGGYBACKS | AGREEMENT_UNATTENDED;
    return AGREEMENT_HAS_PIGGYBACKS | (call_is_blocking(call) ? AGREEMENT_BLOCKS : 0);
}

void collective_before(struct call *call, struct peer_group *group, bool is_local)
{
    call_stack(call);
    if (!group || !channel_is_open())
        return;
    unsigned options = options_of(call, is_local);
    peers_lock();
    wait_serve_in_passing(false);
    struct match *match = call->match = match_create();
    match->key = hash_pair(group->id, ++group->collective_count);
    struct agreement *agreement = match->agreement =
        agreement_start(call, group, match->key, options);
    peers_unlock();
    if (!(options & AGREEMENT_BLOCKS))
        return;

    agreement_await(call, agreement, 0);
    if (UNLIKELY(agreement->dispute != DISPUTE_NONE))
        call->is_faulted = true;
    if (UNLIKELY(may_hang(agreement)))
        stall_end_job_if_stuck();
    if (UNLIKELY(agreement->piggyback_data.size)) {
        peers_lock();
        piggybacks_preview(call, agreement->piggyback_data.bytes, agreement->piggyback_data.size);
        peers_unlock();
    }
}

void collective_finish(struct call *call, struct match *match, struct call *origin, int error)
{
    struct agreement *agreement = match ? match->agreement : NULL;
    if (agreement && !(agreement->options & AGREEMENT_HAS_PIGGYBACKS))
        return;
    if (agreement && origin != call && (error != MPI_SUCCESS || piggybacks_enabled))
        agreement_await(call, agreement,
                        error != MPI_SUCCESS ? EXPLANATION_TIME_LIMIT : PIGGYBACK_DATA_TIME_LIMIT);
    peers_lock();
    const struct byte_buffer *piggyback_data =
        agreement && agreement->is_finished && agreement->has_all_piggyback_data
            ? &agreement->piggyback_data
            : NULL;
    if (agreement && agreement->dispute != DISPUTE_NONE)
        call->is_faulted = origin->is_faulted = true;
    if (error == MPI_SUCCESS && (piggybacks_enabled || (piggyback_data && piggyback_data->size)))
        piggybacks_unload(origin, NULL, piggyback_data, UNLOAD_ALL);
    peers_unlock();
}

void collective_after(struct call *call)
{
    struct match *match = call->match;
    if (!channel_is_open())
        return;
    if (call_is_blocking(call)) {
        collective_finish(call, match, call, call->result);
    } else if (match && call->result == MPI_SUCCESS && call->request) {
        peers_lock();
        if (call->function->flags & FUNCTION_PERSISTENT)
            match_reset(match);
        match->is_opaque = call->function->descriptor == DESCRIPTOR_LOCAL_ACCESS;
        peers_unlock();
        call->request->match = match;
        call->match = NULL;
    }
    match_destroy(&call->match);
}

/* Persistent collectives may be started in any order, so each counts its own starts. */
void collective_start(struct request *request)
{
    struct match *match = request->match;
    match->key = hash_pair(match->key, 1);
    match->agreement = agreement_start(request->call, call_peers(request->call), match->key,
                                       AGREEMENT_UNJUDGED | AGREEMENT_HAS_PIGGYBACKS);
}

void collective_still_pending(const struct match *match)
{
    channel_poll_once();
    if (may_hang(match->agreement) && match->agreement->is_finished)
        stall_end_job_if_stuck();
}
