#include "state/replay/step.h"

#include "base/thread_block.h"
#include "report/record/writer.h"
#include "state/thread.h"

#include <sys/param.h>

bool steps_are_by_thread;
atomic_uint replay_awaited_count;
_Thread_local bool replay_has_failed_poll;

struct step_counter *step_counter(void)
{
    static struct step_counter shared;
    static _Thread_local struct step_counter *own;
    if (!steps_are_by_thread || !THREAD_BLOCK(own))
        return &shared;
    if (!own->is_ready) {
        own->last_step = own->last_receive = step_base(this_thread->number);
        own->is_ready = true;
    }
    return own;
}

uint64_t replay_step_of(const struct transfer *transfer)
{
    struct step_counter *counter = step_counter();
    if (transfer->receive_mode >= PROBE_PLAIN)
        return counter->last_step;
    if ((transfer->source != MPI_ANY_SOURCE && transfer->receive_tag != MPI_ANY_TAG) ||
        (transfer->send_mode && !call_is_blocking(&transfer->call)))
        return 0;
    if (transfer->call.function->flags & FUNCTION_PERSISTENT)
        return counter->promised = MAX(counter->promised, counter->last_step) + 1;
    return counter->last_step + 1;
}

void replay_note_race(uint64_t step, int source, int tag, enum suspicion suspicion)
{
    if (step && replay_wants_races())
        record_write(&(struct record_entry){
            RECORD_OUTCOME, .outcome = {0, OUTCOME_RACE, (int64_t)step, {source, tag, suspicion}}});
}
