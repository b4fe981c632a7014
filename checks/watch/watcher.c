#include "checks/watch/watcher.h"

#include "base/files.h"
#include "base/options.h"
#include "checks/watch/answer.h"
#include "checks/watch/stacks.h"
#include "report/flight/calls.h"
#include "report/flight/file.h"
#include "report/flight/questions.h"
#include "report/flight/reader.h"
#include "report/rank.h"
#include "state/transport/wait.h"
#include "symbols/python.h"
#include "symbols/python_threads.h"
#include "symbols/symbols.h"

#include <glob.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/param.h>
#include <unistd.h>

static const double PERIOD = 0.25;
/* A thread that gets no further is sampled after this long, and then less and less often. */
static const double FIRST_SAMPLE = 1, LONGEST_SAMPLE_PERIOD = 16;
/* A loop may sleep this long between its polls. */
static const double POLLING_GAP = 1.5;

/* What the watcher last saw of a thread. */
struct seen_thread {
    struct flight_moment moment;
    uint64_t call_count;
    double since, polled_at, sample_at;
};

static pthread_t watcher;
static void (*on_tick)(double now);
static pid_t watched_process;
static sem_t stop_request;
static VECTOR(struct seen_thread) seen_threads; /* by their place in the list, from its end */

/* A child must not be forked while the watcher has the loader's lock, which it would never get. */
static pthread_mutex_t work_mutex = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local bool holds_work_mutex;

static struct timespec time_in(double seconds)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    long nanoseconds = now.tv_nsec + (long)(seconds * 1e9);
    return (struct timespec){now.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
}

static void before_fork(void)
{
    struct timespec until = time_in(2);
    holds_work_mutex = pthread_mutex_timedlock(&work_mutex, &until) == 0;
}

static void after_fork(void)
{
    if (holds_work_mutex)
        pthread_mutex_unlock(&work_mutex);
}

static void after_fork_in_child(void)
{
    pthread_mutex_init(&work_mutex, NULL);
}

__attribute__((no_sanitize("thread"))) static void look_at(const struct thread *thread,
                                                           struct seen_thread *seen, double now)
{
    struct flight_thread *slot = thread->flight;
    uint64_t position = slot->position;
    struct flight_call call = flight_repeated_poll(slot);
    if (call.number > seen->call_count)
        seen->polled_at = now;
    seen->call_count = thread->call_count;
    slot->is_polling = call.number && now - seen->polled_at < POLLING_GAP;
    slot->watched_position = position;

    struct flight_moment moment = flight_moment_of(slot, &call);
    if (!flight_moments_are_equal(moment, seen->moment)) {
        seen->moment = moment;
        seen->since = now;
        seen->sample_at = now + FIRST_SAMPLE;
        stacks_store(thread, STACK_IF_KNOWN);
    } else if (now >= seen->sample_at) {
        seen->sample_at = now + MIN(now - seen->since, LONGEST_SAMPLE_PERIOD);
        stacks_store(thread, STACK_IF_SILENT);
    }
    slot->tenths = (uint32_t)((now - seen->since) * 10);
    slot->timed_moment = moment;
}

static void keep_recorder(void)
{
    static unsigned rounds;
    double now = seconds_now();
    pthread_mutex_lock(&work_mutex);
    flight_note_objects();
    const struct thread *first = thread_first();
    size_t count = 0;
    for (const struct thread *thread = first; thread; thread = thread->next)
        count++;
    while (seen_threads.count < count &&
           VECTOR_PUSH(&seen_threads, (struct seen_thread){.since = now}))
        continue;
    for (const struct thread *thread = first; thread && flight_path(); thread = thread->next)
        if (--count < seen_threads.count && !thread->has_ended)
            look_at(thread, &seen_threads.items[count], now);
    if (rounds++ % 2) /* each look is a request to a file server */
        answer_if_asked();
    pthread_mutex_unlock(&work_mutex);
}

static void *watch(void *unused)
{
    symbols_prepare_thread();
    stack_prepare_thread();
    for (struct timespec until; until = time_in(PERIOD), sem_timedwait(&stop_request, &until);) {
        keep_recorder();
        on_tick(seconds_now());
    }
    return unused;
}

void watcher_start(void (*tick)(double now))
{
    if (watched_process == getpid())
        return;
    if (python_is_present)
        python_threads_prepare();
    sigset_t blocked, kept;
    sigfillset(&blocked);        /* the program's signals are not for this thread */
    sigdelset(&blocked, SIGBUS); /* but it stores to the recorder's file too */
    on_tick = tick;
    sem_init(&stop_request, 0, 0);
    pthread_sigmask(SIG_SETMASK, &blocked, &kept);
    bool is_started = pthread_create(&watcher, NULL, watch, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &kept, NULL);
    if (!is_started) {
        rank_note_unchecked(RULES(RULE_STALL), "stalls inside the library",
                            "no thread could be started");
        return;
    }
    static bool has_fork_handlers;
    if (!has_fork_handlers)
        has_fork_handlers = pthread_atfork(before_fork, after_fork, after_fork_in_child) == 0;
    watched_process = getpid();
    pthread_setname_np(watcher, "mpiguard");
}

void watcher_stop(void)
{
    if (watched_process != getpid())
        return;
    watched_process = 0;
    sem_post(&stop_request);
    pthread_join(watcher, NULL);
}

/* The paths of this job's recorders, by rank. A rank with an mpiguard of its own has a folder of
 * its own, beside those of the others. */
static json_t *recorders_of_job(void)
{
    const char *own = flight_path();
    if (!own)
        return json_array();
    char pattern[2 * PATH_MAX + 32], *end = pattern;
    for (const char *letter = own; letter < path_name(own); *end++ = *letter++)
        if (strchr("*?[\\", *letter))
            *end++ = '\\';
    stpcpy(end, options.collector == COLLECTOR_READS ? "../mpiguard-*/*" FLIGHT_SUFFIX
                                                     : "*" FLIGHT_SUFFIX);
    glob_t found = {0};
    json_t *paths = json_array();
    glob(pattern, 0, NULL, &found);
    for (size_t index = 0; index < found.gl_pathc; index++)
        json_array_append_new(paths, json_string_nocheck(found.gl_pathv[index]));
    globfree(&found);
    json_t *jobs = questions_sort_by_job(paths);
    json_t *job = json_incref(json_object_get(jobs, flight_job_key(&flight->header).text));
    json_decref(jobs);
    json_decref(paths);
    return job ?: json_array();
}

json_t *watcher_survey(double seconds)
{
    json_t *recorders = recorders_of_job();
    json_t *answers = questions_ask(recorders, seconds, keep_recorder);
    json_decref(recorders);
    return answers;
}

const char *watcher_job_prefix(void)
{
    static struct question_file prefix;
    const char *own = flight_path();
    if (*prefix.path || !own)
        return *prefix.path ? prefix.path : NULL;
    json_t *recorders = options.collector == COLLECTOR_READS ? recorders_of_job() : NULL;
    const char *first = json_string_value(json_array_get(recorders, 0)) ?: own;
    snprintf(prefix.path, sizeof prefix.path, "%.*s.%s", (int)(path_name(first) - first), first,
             flight_job_key(&flight->header).text);
    json_decref(recorders);
    return prefix.path;
}
