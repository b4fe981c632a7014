#include "checks/verify/verify.h"

#include "base/options.h"
#include "checks/verify/collectives/rounds.h"
#include "checks/verify/subjects.h"
#include "checks/verify/verification.h"
#include "checks/verify/windows/epochs.h"
#include "report/rank.h"
#include "state/transport/channel.h"
#include "state/transport/piggyback.h"

#include <stdlib.h>

static bool is_transfer(const struct call *call)
{
    return call->function->descriptor == DESCRIPTOR_TRANSFER;
}

static bool is_collective(const struct call *call)
{
    return call->function->descriptor == DESCRIPTOR_COLLECTIVE;
}

/* Do all ranks verify, and talk to each other? */
static bool is_job_wide(void)
{
    return options.level == LEVEL_FULL && piggyback_is_enabled(PIGGYBACK_CHECKSUM);
}

static void load(struct call *call, struct byte_buffer *piggyback_data)
{
    epochs_note_communication();
    if (is_transfer(call))
        message_load((struct transfer *)call, piggyback_data);
    else if (is_collective(call))
        plan_load((struct collective *)call, piggyback_data);
}

static void unload(struct call *call, const MPI_Status *status, const void *bytes, size_t size)
{
    (void)status;
    if (is_transfer(call))
        message_unload((struct transfer *)call, bytes, size);
    else if (is_collective(call))
        plan_unload((struct collective *)call, bytes, size);
}

static void receive(int sender, const void *bytes, size_t size)
{
    static channel_handler *const handlers[] = {
        [SUBJECT_MISMATCH] = message_receive_mismatch,
        [SUBJECT_CONTRIBUTION] = review_receive_contribution,
        [SUBJECT_VERDICT] = review_receive_verdict,
    };
    handlers[*(const subject_word *)bytes](sender, bytes, size);
}

void verify_start(void)
{
    static const struct piggyback piggyback = {.load = load, .merge = plan_merge, .unload = unload};
    if (options.level != LEVEL_FULL) {
        rank_note_unchecked(RULES(RULE_WRONG_RESULT), "verification of results",
                            "it needs --level=full on every rank");
        return;
    }
    piggyback_enable(PIGGYBACK_CHECKSUM, &piggyback, NULL);
    channel_listen(TOPIC_VERIFY, receive);
}

void verify_finalize(struct call *call)
{
    if (is_job_wide())
        reviews_finish(call);
}

/* `call` starts the operation that `described` describes. */
static void begin(struct call *call, struct call *described)
{
    epochs_note_communication();
    bool is_local = is_collective(described) &&
                    ((struct collective *)described)->kind == COLLECTIVE_REDUCE_LOCAL;
    if (!is_job_wide() && !is_local)
        return;
    if (described->communicator && !described->communicator->peers)
        rank_note_limit(RULES(RULE_WRONG_RESULT), "verification on some communicators",
                        "their ranks cannot compare notes");
    struct verification *verification = described->verification = calloc(1, sizeof *verification);
    if (!verification) {
        rank_note_unchecked(RULES(RULE_WRONG_RESULT), "verification of results", "out of memory");
        return;
    }
    if (described->is_opaque && !described->has_error && !call->has_error)
        verify_note_unreadable();
    verification->precondition = precondition_begin(call);
    verification->precondition.is_broken |= call_is_suspect(described);
    if (!call_is_blocking(described))
        verification->stack = call_stack(described);
    if (is_collective(described))
        plan_prepare((struct collective *)described);
}

/* `call` completed the operation; NULL if we will not see it complete. */
static void finish(struct call *call, struct call *described, bool has_failed)
{
    if (!described->verification)
        return;
    described->verification->precondition.is_broken |= has_failed || described->has_error;
    if (is_transfer(described))
        message_finish(call, (struct transfer *)described);
    else
        plan_finish(call, (struct collective *)described);
    free(described->verification);
    described->verification = NULL;
}

void verify_before_call(struct call *call)
{
    if (!(call->function->flags & FUNCTION_PERSISTENT))
        begin(call, call);
}

void verify_after_call(struct call *call)
{
    /* A request's copy of the descriptor has taken the verification over. */
    if (!call->request)
        finish(call_is_blocking(call) ? call : NULL, call, call->result != MPI_SUCCESS);
}

void verify_request_starts(struct call *call, struct request *request)
{
    if (!request->call->verification &&
        (is_transfer(request->call) || is_collective(request->call)))
        begin(call, request->call);
}

void verify_request_completed(struct call *call, struct request *request, const MPI_Status *status)
{
    bool has_failed = call->result != MPI_SUCCESS && (!status || status->MPI_ERROR != MPI_SUCCESS);
    finish(call, request->call, has_failed);
}

void verify_after_access(struct rma_access *access)
{
    if (is_job_wide())
        epochs_after_access(access);
}

void verify_before_sync(struct window_sync *sync)
{
    if (is_job_wide())
        epochs_before_sync(sync);
}

void verify_after_sync(struct window_sync *sync)
{
    if (is_job_wide())
        epochs_after_sync(sync);
}

void verify_object_destroyed(struct object *object)
{
    if (object->kind == OBJECT_WIN)
        epochs_window_destroyed((struct window *)object);
    else if (object->kind == OBJECT_REQUEST && ((struct request *)object)->call)
        finish(NULL, ((struct request *)object)->call, false);
}
