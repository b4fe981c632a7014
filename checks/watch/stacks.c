#include "checks/watch/stacks.h"

#include "base/fence.h"
#include "base/files.h"
#include "base/names.h"
#include "base/own_memory.h"
#include "checks/crash/backtrace.h"
#include "report/flight/calls.h"
#include "state/recorder.h"
#include "state/transport/wait.h"
#include "symbols/place.h"
#include "symbols/python.h"
#include "symbols/python_threads.h"
#include "symbols/stack_record.h"
#include "symbols/thread_sample.h"

#include <dirent.h>
#include <stdio.h>
#include <sys/syscall.h>

/* A thread on a crowded core may have to wait that long for its turn. */
static const double SAMPLE_SECONDS = 0.4, OTHER_THREADS_SECONDS = 1;

#define CALL(name)                                                                                 \
    {                                                                                              \
        SYS_##name, #name                                                                          \
    }

static void describe_activity(struct flight_sample *sample, long number)
{
    static const struct {
        long number;
        const char *name;
    } calls[] = {
#ifdef SYS_pause
        CALL(pause),         CALL(poll),
        CALL(select),        CALL(epoll_wait),
        CALL(open),
#endif
        CALL(read),          CALL(write),
        CALL(readv),         CALL(writev),
        CALL(pread64),       CALL(pwrite64),
        CALL(openat),        CALL(close),
        CALL(fsync),         CALL(fdatasync),
        CALL(flock),         CALL(fcntl),
        CALL(ioctl),         CALL(futex),
        CALL(nanosleep),     CALL(clock_nanosleep),
        CALL(ppoll),         CALL(pselect6),
        CALL(epoll_pwait),   CALL(wait4),
        CALL(waitid),        CALL(connect),
        CALL(accept),        CALL(accept4),
        CALL(recvfrom),      CALL(recvmsg),
        CALL(sendto),        CALL(sendmsg),
        CALL(rt_sigsuspend), CALL(rt_sigtimedwait),
        CALL(semtimedop),    CALL(newfstatat)};
    snprintf(sample->activity, sizeof sample->activity,
             number == SAMPLE_IS_RUNNING ? "computing"
             : number < 0                ? "blocked in the kernel"
                                         : "blocked in system call %ld",
             number);
    for (size_t i = 0; i < LENGTH_OF(calls); i++)
        if (calls[i].number == number)
            snprintf(sample->activity, sizeof sample->activity, "blocked in %s", calls[i].name);
}

static bool is_in(const void *frame, const char *objects)
{
    return text_matches(path_name(place_of_frame(frame).path), objects);
}

static bool is_programs(const void *frame)
{
    return code_owner_of(frame) == CODE_OF_PROGRAM &&
           !is_in(frame, "lib@(gomp|omp|iomp|nvomp|event|*openblas)*");
}

/* The frames of libc and of thread pools only repeat what the activity says. Those of the script
 * take the place of the interpreter's. */
static void take_program_frames(struct flight_sample *sample, const struct thread_sample *taken,
                                const struct thread *script_of)
{
    const void *script[PYTHON_DEPTH_MAX];
    unsigned script_depth = script_of ? python_threads_read(script_of->id, script) : 0, first = 0;
    while (first < taken->depth && !is_programs(taken->frames[first]))
        first++;
    first = first < taken->depth ? first : 0;
    while (first < taken->depth && sample->depth < STACK_MAX_DEPTH - script_depth &&
           !(script_depth && is_in(taken->frames[first], "python|python[0-9]*|libpython[0-9]*")))
        sample->frames[sample->depth++] = taken->frames[first++];
    for (unsigned index = 0; index < script_depth; index++)
        sample->frames[sample->depth++] = script[index];
    describe_activity(sample, taken->system_call);
}

/* The call lies on its thread's stack, so what is read counts only if the call still runs. Its
 * stack may be unmapped by now. */
static const struct stack *stack_of_open_call(const struct thread *thread, uint64_t number)
{
    const struct call *call = thread->current;
    const struct stack *stack = NULL;
    if (!call)
        return NULL;
    fence_order_others_stores();
    own_memory_read(&stack, &call->stack, sizeof(void *));
    fence_order_others_stores();
    return thread->current == call && thread->call_count == number ? stack : NULL;
}

__attribute__((no_sanitize("thread"))) bool stacks_store(const struct thread *thread,
                                                         enum stack_effort effort)
{
    static struct thread_sample taken;
    struct flight_thread *slot = thread->flight;
    struct flight_call call;
    struct flight_sample sample = {.moment = flight_moment_of(slot, &call), .thread_id = slot->id};
    const struct stack *known = sample.moment.call == FLIGHT_POLLING ? call.stack
                                : sample.moment.call ? stack_of_open_call(thread, call.number)
                                                     : NULL;
    if (!known &&
        (effort == STACK_IF_KNOWN || (python_is_present && effort != STACK_ON_REQUEST) ||
         !thread_sample_take(slot->id, SAMPLE_SECONDS, effort == STACK_ON_REQUEST, &taken)))
        return false;
    if (known) {
        recorder_fill_sample(&sample, stack_acquire(known));
    } else if (!sample.moment.call) {
        take_program_frames(&sample, &taken, python_is_present ? thread : NULL);
    } else {
        for (unsigned index = 0; index < taken.depth && sample.depth < STACK_MAX_DEPTH; index++)
            if (sample.depth || taken.frames[index] == call.site)
                sample.frames[sample.depth++] = taken.frames[index];
    }
    if (!sample.depth || !flight_moments_are_equal(sample.moment, flight_moment_of(slot, &call)))
        return false;
    flight_store_sample(slot, &sample);
    return true;
}

__attribute__((no_sanitize("thread"))) static bool has_slot(int thread_id)
{
    for (unsigned index = 0; index < flight->header.thread_count; index++)
        if (flight->threads[index].id == thread_id)
            return true;
    return false;
}

/* Not one of the MPI library's own threads, or an idle member of a pool. */
static bool works_for_program(const struct thread_sample *taken)
{
    bool has_own_frame = false;
    for (unsigned index = 0; index < taken->depth; index++) {
        if (code_owner_of(taken->frames[index]) == CODE_OF_MPI)
            return false;
        has_own_frame |= is_programs(taken->frames[index]);
    }
    return has_own_frame;
}

void stacks_of_other_threads(flight_samples *samples)
{
    static struct thread_sample taken;
    DIR *folder = opendir("/proc/self/task");
    if (!folder)
        return;
    double until = seconds_now() + OTHER_THREADS_SECONDS;
    for (const struct dirent *entry; (entry = readdir(folder)) && seconds_now() < until;) {
        struct flight_sample sample = {.thread_id = (int)strtol(entry->d_name, NULL, 10)};
        if (!sample.thread_id || sample.thread_id == gettid() || has_slot(sample.thread_id) ||
            !thread_sample_take(sample.thread_id, SAMPLE_SECONDS, true, &taken) ||
            !works_for_program(&taken))
            continue;
        take_program_frames(&sample, &taken, NULL);
        (void)VECTOR_PUSH(samples, sample);
    }
    closedir(folder);
}
