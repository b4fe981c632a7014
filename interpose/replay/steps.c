#include "interpose/replay/steps.h"

#include "base/files.h"
#include "base/lock.h"
#include "report/flight/layout.h"
#include "report/frames.h"
#include "report/log.h"
#include "report/record/writer.h"
#include "state/lifecycle.h"
#include "state/thread.h"

bool steps_are_started;
struct script replay_script;
atomic_bool replay_is_following;
const struct outcome outcome_nothing;

struct call *step_call_in_progress(enum descriptor descriptor)
{
    struct call *call = this_thread && steps_are_started ? PEEK(this_thread->current) : NULL;
    return call && call->function->descriptor == descriptor && !call->is_unsound &&
                   !call->is_untimely
               ? call
               : NULL;
}

void replay_tell(char *text, bool is_failure)
{
    log_write(
        json_pack("{ss so sb}", "type", "replay", "text", json_text(text), "gap", is_failure));
    if (!log_is_collected())
        complain("%s%s", is_failure ? "" : "note: ", text);
    free(text);
}

static void write_outcome(uint64_t step, int64_t site, enum outcome_kind kind, int64_t a, int64_t b,
                          int64_t c, int64_t d)
{
    /* Only the entries of a step's own thread end its run of polls. */
    bool is_step = kind == OUTCOME_POSTED || kind == OUTCOME_FOUND;
    record_write(&(struct record_entry){RECORD_OUTCOME, is_step ? step_thread(step) : 0,
                                        .outcome = {site, kind, (int64_t)step, {a, b, c, d}}});
}

void replay_leave(const char *format, ...)
{
    if (!atomic_exchange(&replay_is_following, false))
        return;
    write_outcome(0, 0, OUTCOME_LEFT, 0, 0, 0, 0);
    if (!format)
        return;
    char reason[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    replay_tell(text_format("rank %d has left the record, and goes on freely: %s",
                            lifecycle.world_rank, reason),
                false);
}

/* "MPI_Recv at halo.c:52". The caller frees it. */
static char *describe_call(struct call *call)
{
    json_t *frames = frames_of_stack(call_stack(call));
    char *text = NULL;
    JSON_EACH (frame, frames)
        if (!text && !frame_is_hidden(frame) && json_get_integer(frame, "line"))
            text = text_format("%s at %s:%lld", call->function->name,
                               path_name(json_get_text(frame, "file")),
                               json_get_integer(frame, "line"));
    json_decref(frames);
    return text ?: text_format("%s", call->function->name);
}

COLD void replay_leave_here(const char *fault, const struct outcome *expected)
{
    char *here = describe_call(this_thread->current);
    replay_leave("%s %s%s", here, fault,
                 expected ? script_site(&replay_script, expected->site) : "");
    free(here);
}

static uint32_t hash_communicator(void)
{
    const struct communicator *communicator = PEEK(this_thread->current)->communicator;
    return steps_are_by_thread && communicator && communicator->flight
               ? (uint32_t)communicator->flight->id
               : 0;
}

static bool calls_are_alike(struct step_call a, struct step_call b)
{
    return a.form == b.form && a.source == b.source && a.tag == b.tag;
}

/* Threads are numbered as they first call MPI, in an order that may differ from run to run. So a
 * thread takes the steps of the recorded one that began most like it. */
static struct script_thread *script_of_thread(struct step_counter *counter, struct step_call asked)
{
    static struct script_thread none;
    static struct lock lock;
    if (counter->script)
        return counter->script;
    long same_number = step_thread(counter->last_step) - 1;
    int best = -1;
    lock_acquire(&lock);
    counter->script = &none;
    VECTOR_EACH (thread, &replay_script.threads) {
        const struct outcome *first = thread->steps.count ? thread->steps.items : &outcome_nothing;
        bool is_alike = calls_are_alike(first->asked, asked);
        int score = 4 * (is_alike && first->asked.communicator == hash_communicator()) +
                    2 * is_alike + (thread - replay_script.threads.items == same_number);
        if (!thread->is_taken && (thread->step_count || thread->cancels.count) && score > best) {
            best = score;
            counter->script = thread;
        }
    }
    counter->script->is_taken = true;
    lock_release(&lock);
    return counter->script;
}

static bool is_poll(enum step_form form)
{
    return form != FORM_RECEIVE && form != FORM_PROBE && form != FORM_WAIT_ANY &&
           form != FORM_WAIT_SOME;
}

/* NULL if the call can have that outcome. */
static const char *describe_mismatch(const struct outcome *expected, struct step_call asked)
{
    if (expected->asked.form != asked.form)
        return "comes where the record has ";
    if (!calls_are_alike(expected->asked, asked) && !(expected->is_changed && !expected->site))
        return asked.form <= FORM_NONBLOCKING_PROBE
                   ? "has another source or tag than the record's "
                   : "has another number of requests than the record's ";
    return NULL;
}

const struct outcome *step_expect(struct step_call asked)
{
    if (!PEEK(replay_is_following))
        return NULL;
    struct step_counter *counter = step_counter();
    struct script_thread *thread = script_of_thread(counter, asked);
    uint64_t number = step_count(counter->last_step) + 1;
    if (number > thread->step_count) {
        if (replay_script.is_whole)
            replay_leave_here("comes after the record's last wildcard, probe, test or any-wait",
                              NULL);
        return NULL;
    }
    const outcome_list *steps = &thread->steps;
    thread->last_asked = number;
    while (thread->next_step < steps->count && steps->items[thread->next_step].number < number)
        thread->next_step++;
    if (thread->next_step == steps->count || steps->items[thread->next_step].number > number) {
        if (is_poll(asked.form))
            return &outcome_nothing;
        replay_leave_here("comes where the record has a probe or test that found nothing", NULL);
        return NULL;
    }
    const struct outcome *expected = &steps->items[thread->next_step];
    const char *fault = describe_mismatch(expected, asked);
    if (fault)
        replay_leave_here(fault, expected);
    return fault ? NULL : expected;
}

const struct outcome *step_expect_message(struct step_call asked, int peer_count)
{
    const struct outcome *expected = step_expect(asked);
    if (!expected || !expected->is_matched ||
        (expected->source >= 0 && expected->source < peer_count && expected->tag >= 0))
        return expected;
    replay_leave_here("has another communicator than the record's ", expected);
    return NULL;
}

/* One sender's messages do not overtake each other, so its rank decides the tag too, unless it has
 * threads. To force a tag could skip a message that no library would. */
bool outcome_narrow(const struct outcome *expected, int *source, int *tag)
{
    if (!expected || !expected->is_matched)
        return false;
    bool sets_source = *source == MPI_ANY_SOURCE;
    bool sets_tag = *tag == MPI_ANY_TAG && steps_are_by_thread;
    *source = sets_source ? expected->source : *source;
    *tag = sets_tag ? expected->tag : *tag;
    return sets_source || sets_tag;
}

int64_t step_site(void)
{
    struct call *call = PEEK(this_thread->current);
    return record_is_on && call ? record_site(call->function->name, call_stack(call)) : 0;
}

/* For the finding of --explore, if the run should fail. */
static COLD void log_changed_call(struct call *call)
{
    const char *name = call->function->name;
    log_write(json_pack("{ss ss so}", "type", "replay", "call", name, "stack",
                        frames_of_call(call_stack(call), name)));
}

uint64_t step_note_posted(struct step_call asked, const struct outcome *expected)
{
    if (expected && expected->is_changed)
        log_changed_call(this_thread->current);
    uint64_t step = ++step_counter()->last_step;
    write_outcome(step, step_site(), OUTCOME_POSTED, asked.form, asked.source, asked.tag,
                  hash_communicator());
    return step;
}

void step_note_found(struct step_call asked, const int *indices, int count)
{
    uint64_t step = ++step_counter()->last_step;
    int64_t site = step_site();
    for (int done = 0; done < (count ?: 1); done++)
        write_outcome(step, site, OUTCOME_FOUND, asked.form, asked.source,
                      count ? indices[done] : NO_REQUEST, 0);
}

void step_note_nothing(void)
{
    record_count_poll(step_thread(++step_counter()->last_step));
}

void step_note_matched(uint64_t step, const struct outcome *expected, const MPI_Status *status)
{
    int source = status->MPI_SOURCE, tag = status->MPI_TAG;
    bool is_forced = expected && expected->is_matched;
    bool differs = is_forced && (source != expected->source || tag != expected->tag);
    write_outcome(step, 0, OUTCOME_MATCHED, source, tag,
                  is_forced && !differs && expected->is_changed, 0);
    if (differs)
        replay_leave("%s got a message from rank %d with tag %d, where the record has one from "
                     "rank %d with tag %d",
                     script_site(&replay_script, expected->site), source, tag, expected->source,
                     expected->tag);
}

const struct outcome *step_count_receive(uint64_t *number)
{
    struct step_counter *counter = step_counter();
    *number = ++counter->last_receive;
    if (!PEEK(replay_is_following))
        return NULL;
    unsigned same_number = step_thread(*number) - 1;
    const struct script_thread *thread = counter->script;
    if (!thread && same_number < replay_script.threads.count)
        thread = &replay_script.threads.items[same_number];
    return thread ? outcome_find(&thread->cancels, step_count(*number)) : NULL;
}

void step_note_cancel(uint64_t number, int64_t site, bool is_cancelled)
{
    write_outcome(number, site, OUTCOME_CANCEL, is_cancelled, 0, 0, 0);
}

void steps_finish(void)
{
    if (!PEEK(replay_is_following) || options.replay_plan)
        return;
    VECTOR_EACH (thread, &replay_script.threads)
        VECTOR_EACH (outcome, &thread->steps)
            if (outcome->number > thread->last_asked) {
                replay_leave_here("comes where the record has ", outcome);
                return;
            }
}
