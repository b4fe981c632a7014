/* The steps that every collective call goes through. */
#include "interpose/messages/collective.h"

#include "checks/collectives/comparison.h"
#include "checks/deadlock/deadlock.h"
#include "interpose/messages/match.h"
#include "state/abi/library.h"
#include "state/races/collective_log.h"
#include "state/rma/rma_window.h"
#include "state/thread.h"

/* A comparison in the background advances only while all members make MPI calls. So the program's
 * wait may wait for it only briefly: for piggyback data, or to explain an error. */
static const double PIGGYBACK_DATA_TIME_LIMIT = 0.02, EXPLANATION_TIME_LIMIT = 2;

/* The job goes on after such a mismatch, since libraries often get through. But they may hang. */
static bool may_hang(const struct comparison *comparison)
{
    return comparison->mismatch == MISMATCH_BYTES || comparison->mismatch == MISMATCH_ARGUMENTS;
}

/* Open MPI's constructors begin with a nonblocking collective, and progress before that would start
 * those of a pending MPI_Comm_idup first, on some ranks only. */
static bool must_not_wait(const struct call *call)
{
    return library_has(QUIRK_CONSTRUCTORS_ARE_NONBLOCKING) &&
           call->function->descriptor == DESCRIPTOR_GENERAL && call->communicator &&
           call_is_blocking(call) && !channel_may_drive_progress();
}

static unsigned options_of(const struct call *call)
{
    if (collective_is_local_in_practice(call))
        return COMPARISON_OPTIONAL;
    if (call->function->flags & FUNCTION_PERSISTENT)
        return 0;
    if (UNLIKELY(must_not_wait(call)))
        return COMPARISON_HAS_PIGGYBACKS | COMPARISON_CANNOT_WAIT;
    return COMPARISON_HAS_PIGGYBACKS | (call_is_blocking(call) ? COMPARISON_BLOCKS : 0);
}

static uint64_t next_key(const struct peer_group *group)
{
    return hash_pair(group->id, group->collective_count + 1);
}

/* No member can leave an allreduce before this one has entered it, so none gets far ahead of a
 * finding that this one is yet to make. */
void matching_announce_allreduce(struct call *call)
{
    const struct peer_group *group = call_peers(call);
    if (!group || !channel_is_open() || piggybacks_enabled || peers_allow_threads)
        return;
    peers_lock(); /* the history must have the step of a receive that was put off */
    comparison_send_ahead(call, group, next_key(group));
    peers_unlock();
}

/* Whether a blocking call leaves nothing for matching_after_collective. */
static bool is_settled(const struct call *call, const struct comparison *comparison)
{
    return call->function->descriptor == DESCRIPTOR_COLLECTIVE && !piggybacks_enabled &&
           comparison->mismatch == MISMATCH_NONE && comparison->piggyback_data.size == 0;
}

void matching_before_collective(struct call *call, struct peer_group *group)
{
    call_stack(call);
    if (!group || !channel_is_open())
        return;
    unsigned options = options_of(call);
    peers_lock();
    wait_serve_in_passing(false);
    uint64_t key = next_key(group);
    group->collective_count++;
    struct comparison *comparison = comparison_start(call, group, key, options);
    peer_group_note_collective(group, call->function, call->stack);
    if (options & COMPARISON_BLOCKS) {
        peers_unlock();
        comparison_await(call, comparison, 0);
        peers_lock();
        if (LIKELY(is_settled(call, comparison))) {
            comparison_disown(comparison);
            peers_unlock();
            return;
        }
    } else if (call->function->flags & FUNCTION_NONBLOCKING) {
        collective_log_add_start(call, group, key);
    }
    call->match = match_create();
    call->match->key = key;
    call->match->comparison = comparison;
    peers_unlock();
    if (!(options & COMPARISON_BLOCKS))
        return;

    if (UNLIKELY(comparison->mismatch != MISMATCH_NONE))
        call->has_error = true;
    if (UNLIKELY(may_hang(comparison)))
        stall_end_job_if_stuck();
    if (UNLIKELY(comparison->piggyback_data.size)) {
        peers_lock();
        piggybacks_preview(call, &comparison->piggyback_data);
        peers_unlock();
    }
}

void collective_finish(struct call *call, struct match *match, struct call *origin, int error)
{
    struct comparison *comparison = match ? match->comparison : NULL;
    if (comparison && !(comparison->options & COMPARISON_HAS_PIGGYBACKS))
        return;
    if (comparison && origin != call && (error != MPI_SUCCESS || piggybacks_enabled))
        comparison_await(call, comparison,
                         error != MPI_SUCCESS ? EXPLANATION_TIME_LIMIT : PIGGYBACK_DATA_TIME_LIMIT);
    peers_lock();
    if (comparison && origin != call)
        collective_log_add_end(origin, comparison->exchange.group, match->key);
    const struct byte_buffer *piggyback_data =
        comparison && comparison->stage == STAGE_FINISHED && comparison->has_all_piggyback_data
            ? &comparison->piggyback_data
            : NULL;
    if (comparison && comparison->mismatch != MISMATCH_NONE)
        call->has_error = origin->has_error = true;
    if (error == MPI_SUCCESS && (piggybacks_enabled || (piggyback_data && piggyback_data->size)))
        piggybacks_unload(origin, NULL, piggyback_data, false);
    peers_unlock();
}

void matching_after_collective(struct call *call)
{
    struct match *match = call->match;
    if ((!match && !piggybacks_enabled) || !channel_is_open())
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
    collective_log_add_start(request->call, call_peers(request->call), match->key);
    match->comparison = comparison_start(request->call, call_peers(request->call), match->key,
                                         COMPARISON_UNJUDGED | COMPARISON_HAS_PIGGYBACKS);
}

void collective_still_pending(const struct match *match)
{
    channel_poll_once();
    if (may_hang(match->comparison) && match->comparison->stage == STAGE_FINISHED)
        stall_end_job_if_stuck();
}

/* One-sided libraries flush all their windows in turn, and most have nothing to wait for. */
static inline bool is_idle_flush(const struct window_sync *sync)
{
    return (sync->kind == SYNC_FLUSH_ALL || sync->kind == SYNC_FLUSH_LOCAL_ALL) &&
           thread_count == 1 && sync->window->rma && !sync->window->rma->busy_targets;
}

void matching_before_window_sync(struct window_sync *sync)
{
    if (sync->kind == SYNC_FENCE) {
        matching_before_collective(&sync->call, sync->window->peers);
        matching_after_collective(&sync->call);
    } else if (channel_is_open()) {
        if (!is_idle_flush(sync))
            call_stack(&sync->call); /* for the report of a hang inside the library */
        peers_lock();
        wait_serve_in_passing(false);
        peers_unlock();
    }
}
