#include "interpose/replay/forced_wait.h"

#include "base/files.h"
#include "checks/deadlock/polling.h"
#include "checks/deadlock/survey.h"
#include "checks/deadlock/waiting_for.h"
#include "checks/wait.h"
#include "checks/watch/watcher.h"
#include "interpose/replay/replay.h"
#include "report/rank.h"
#include "state/lifecycle.h"
#include "state/thread.h"
#include "state/transport/channel.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

/* In seconds. How long a rank must have been in its call to count as blocked; the second is for
 * calls that may really be at work for that long. */
static const double QUIET_TIME = 2, QUIET_TIME_IN_LIBRARY = 15, VALGRIND_FACTOR = 3;
/* How long this rank waits once another has left the record, and if some cannot be asked. */
static const double TIME_AFTER_ANOTHER = 0.5, TIME_WITHOUT_ANSWERS = 30;
/* How long a thread has to notice that it should give up. */
static const double TIME_TO_NOTICE = 4;
/* A longer gap between two ticks means that this rank was suspended. */
static const double LONGEST_TICK = 1;

/* The watcher thread's. A rank gives up silently after another has, which has said why. */
enum decision { KEEP_WAITING, GIVE_UP, GIVE_UP_SILENTLY };

/* Of the other ranks. A later one outweighs an earlier one. */
enum activity { RANKS_BLOCKED, RANKS_UNSEEN, RANKS_WORKING, RANKS_PAUSED };

static atomic_uint progress;
static _Atomic(const struct outcome *) latest;
static _Atomic enum decision decision;

void forced_wait_begin(const struct outcome *outcome)
{
    latest = outcome;
    replay_awaited_count++;
    progress++;
}

void forced_wait_end(void)
{
    replay_awaited_count--;
    progress++;
}

/* The caller frees it. */
static char *describe_wait(const struct outcome *outcome)
{
    const char *site = script_site(&replay_script, outcome->site);
    return outcome->is_matched
               ? text_format("%s waited in vain for a message from rank %d with tag %d", site,
                             outcome->source, outcome->tag)
               : text_format("%s could not end as it did in the record", site);
}

void forced_wait_check(const struct outcome *outcome)
{
    if (LIKELY(decision == KEEP_WAITING))
        return;
    char *reason = describe_wait(outcome);
    replay_leave(decision == GIVE_UP ? "%s" : NULL, reason);
    free(reason);
}

void forced_wait_for(const struct outcome *outcome)
{
    static _Thread_local const struct outcome *awaited;
    if (outcome != awaited && awaited)
        forced_wait_end();
    if (outcome != awaited && outcome)
        forced_wait_begin(outcome);
    if ((awaited = outcome))
        forced_wait_check(outcome);
}

struct repetition {
    bool (*attempt)(void *subject);
    void *subject;
};

static bool repetition_is_over(struct wait *wait)
{
    const struct repetition *repetition = wait->subject;
    return repetition->attempt(repetition->subject);
}

void forced_wait_repeat(bool (*attempt)(void *subject), void *subject)
{
    enum { ATTEMPTS_WITHOUT_PAUSE = 1000, PAUSE_MICROSECONDS = 50 };
    if (channel_is_open()) {
        wait_run(&(struct wait){this_thread->current, repetition_is_over,
                                .subject = &(struct repetition){attempt, subject}});
        return;
    }
    for (unsigned count = 0; !attempt(subject); count++)
        if (count >= ATTEMPTS_WITHOUT_PAUSE)
            usleep(PAUSE_MICROSECONDS);
}

static enum activity activity_in(const struct blocked_call *call)
{
    const struct function *function = &functions[call->stack.tag];
    if (call->manner == MANNER_IN_LIBRARY && options.wait_for_debugger > 0)
        return RANKS_PAUSED;
    /* At level full, a rank that waits for another does so in our code. */
    bool moves_data =
        call->is_collective && function->id != FN_Barrier && function->id != FN_Finalize;
    bool may_work =
        call->manner == MANNER_IN_LIBRARY && (moves_data || options.level == LEVEL_FULL);
    double quiet_time = (may_work ? QUIET_TIME_IN_LIBRARY : QUIET_TIME) *
                        (lifecycle.is_under_valgrind ? VALGRIND_FACTOR : 1);
    bool does_io = function->subject == OBJECT_FILE && call->manner == MANNER_IN_LIBRARY;
    return does_io || call->seconds < quiet_time ? RANKS_WORKING : RANKS_BLOCKED;
}

static enum activity activity_of(const struct survey *survey, int rank)
{
    const json_t *answer = survey_answer(survey, rank);
    const struct node *node = graph_find(&survey->graph, rank);
    if (!answer)
        return RANKS_UNSEEN;
    if (!node)
        return strcmp(json_get_text(answer, "condition"), "dead") ? RANKS_PAUSED : RANKS_BLOCKED;
    enum activity activity = node_call(node, 0) ? RANKS_BLOCKED : RANKS_WORKING;
    STATE_EACH (struct blocked_call, call, node, STATE_CALL)
        activity = MAX(activity, activity_in(call));
    JSON_EACH (thread, json_object_get(answer, "threads"))
        if (json_get_integer(thread, "number") &&
            strcmp(json_get_text(thread, "state"), "outside") == 0 &&
            strcmp(json_get_text(thread, "activity"), "computing") == 0)
            activity = MAX(activity, RANKS_WORKING);
    return activity;
}

static enum activity activity_of_job(void)
{
    struct survey survey = survey_take();
    enum activity activity = RANKS_BLOCKED;
    for (int rank = 0; rank < lifecycle.world_size; rank++)
        activity = MAX(activity, activity_of(&survey, rank));
    survey_free(&survey);
    return activity;
}

/* A rank that has left the record leaves a mark, so that the others need not each wait in turn.
 * One that is older than this process is an earlier job's. */
static bool share_mark(bool sets_it)
{
    static time_t started_at;
    char path[PATH_MAX];
    struct stat status;
    const char *prefix = watcher_job_prefix();
    started_at = started_at ?: time(NULL) - 1;
    if (!prefix || snprintf(path, sizeof path, "%s.left", prefix) >= (int)sizeof path)
        return false;
    return sets_it ? file_write(path, O_CREAT | O_APPEND, "\n", 1)
                   : stat(path, &status) == 0 && status.st_mtime >= started_at;
}

/* For how long the longest call, or spell of polling, has lasted. */
static double seconds_blocked(double now)
{
    double seconds = 0;
    watched_calls *calls = waiting_for_watch(now);
    VECTOR_EACH (watched, calls)
        seconds = MAX(seconds, MAX(watched->seconds, polling_of(watched->thread).seconds));
    return seconds;
}

/* Its thread is inside the library, where we cannot take back what we have forced. */
static _Noreturn void end_job(void)
{
    char *reason = describe_wait(latest);
    replay_tell(text_format("rank %d has left the record, and cannot go on: %s",
                            lifecycle.world_rank, reason),
                true);
    replay_leave(NULL);
    rank_note_abort();
    _exit(STATUS_UNCHECKED);
}

void replay_watch(double now)
{
    static double watched_at, idle, since_decision;
    static unsigned progress_seen, round;
    static bool is_marked;
    if (!options.replay || !steps_are_started)
        return;
    double elapsed = MIN(now - watched_at, LONGEST_TICK);
    watched_at = now;
    idle = replay_awaited_count && progress == progress_seen ? idle + elapsed : 0;
    if (!idle)
        decision = KEEP_WAITING;
    since_decision = decision != KEEP_WAITING ? since_decision + elapsed : 0;
    progress_seen = progress;
    double blocked = MIN(idle, seconds_blocked(now));
    if (!is_marked && !replay_is_following)
        is_marked = share_mark(true);
    else if (decision == KEEP_WAITING && share_mark(false) && blocked >= TIME_AFTER_ANOTHER)
        decision = GIVE_UP_SILENTLY;
    if (blocked < QUIET_TIME || (decision != KEEP_WAITING && since_decision < TIME_TO_NOTICE) ||
        !survey_is_chosen("replay", &round, blocked / 4))
        return;
    enum activity activity = activity_of_job();
    if (activity == RANKS_PAUSED)
        idle = 0;
    if (activity == RANKS_PAUSED || progress != progress_seen ||
        (activity == RANKS_UNSEEN && blocked < TIME_WITHOUT_ANSWERS) ||
        (activity == RANKS_WORKING && blocked < options.stall_timeout))
        return;
    if (decision != KEEP_WAITING && (activity == RANKS_BLOCKED ||
                                     (activity == RANKS_UNSEEN && blocked > options.stall_timeout)))
        end_job();
    decision = GIVE_UP;
}
