#include "interpose/threads/connect.h"

#include "interpose/threads/entries.h"
#include "interpose/threads/hooks.h"
#include "interpose/threads/imports.h"
#include "interpose/threads/ompt.h"
#include "interpose/threads/tracking.h"

static struct thread_link *shim;

/* Stands for the record of a thread of the MPI library's, or ours. A thread with no record at all
 * gets one at its first hook. */
static char not_the_programs;

static void *prepare_thread(const void *routine, const void *return_address, const void *frame)
{
    if (hook_is_inside_mpi() || task_thread_is_ignored())
        return &not_the_programs;
    if (!tracking_is_allowed())
        return NULL;
    struct task_thread *thread;
    struct elf_object object;
    bool is_in_object = elf_object_at(&object, routine);
    if (is_in_object && imports_is_openmp_runtime(&object)) {
        if ((thread = task_thread_make((struct task_origin){.kind = TASK_EARLY}, NULL)))
            thread->is_unchecked = true; /* except in the regions that we follow */
        return thread;
    }
    struct task_thread *creator = tracking_turn_on() ? hook_begin(POINT_SYNC) : NULL;
    if (!creator)
        return NULL;
    struct task_origin origin = {TASK_THREAD, .stack = stack_capture(return_address, frame)};
    if ((thread = task_thread_make(origin, task_share(creator)))) {
        thread->is_unchecked = creator->is_unchecked;
        thread->starts_in_sanitizer = is_in_object && elf_object_symbol(&object, "pthread_create");
        task_tracking.threads_created++;
        tracking_begin_concurrency();
    }
    return thread;
}

/* This can run before ThreadSanitizer has learnt of the thread. */
__attribute__((no_sanitize_thread)) static void begin_thread(void *prepared, const void *routine,
                                                             const void *argument)
{
    struct task_thread *thread = prepared == &not_the_programs ? NULL : prepared;
    if (prepared)
        task_thread_begin(thread);
    if (!thread || thread->own.origin.kind != TASK_THREAD)
        return;
    tracking_note_thread();
    if (!thread->starts_in_sanitizer)
        trail_begin(routine, argument, NULL);
}

static void end_routine(void)
{
    if (task_thread)
        trail_end();
}

static void discard_thread(void *prepared)
{
    struct task_thread *thread = prepared;
    if (!prepared || prepared == &not_the_programs)
        return;
    if (thread->own.origin.kind == TASK_THREAD)
        tracking_end_concurrency();
    task_thread_discard(thread);
}

static void bind_late_object(const struct elf_object *object)
{
    if (tracking_is_allowed())
        imports_bind_late_object(object);
}

static void connect_ompt(ompt_set_callback_function *set_callback)
{
    if (tracking_is_allowed())
        ompt_connect(shim, set_callback);
}

void threads_connect(struct thread_link *link)
{
    static const struct thread_client client = {prepare_thread, begin_thread,     discard_thread,
                                                end_routine,    bind_late_object, connect_ompt};
    shim = link;
    entries_define_hooks();
    imports_connect(link);
    link->client = &client;
}

static void follow_early_caller(void)
{
    if (tracking_turn_on())
        tracking_begin_concurrency();
}

void threads_start_following(void)
{
    if (tracking_is_allowed())
        return;
    /* LLVM's and Intel's runtimes define this too. */
    bool has_openmp = elf_find_symbol("GOMP_barrier");
    task_tracking.skips_early_threads = has_openmp;
    tracking_allow();
    if (has_openmp)
        imports_bind_all(IMPORTS_OF_REGIONS);
    for (int i = 0; i < MAX_OMPT_RUNTIMES; i++)
        if (shim->ompt[i])
            connect_ompt(shim->ompt[i]);
    if (thread_count > 1)
        follow_early_caller();
}

/* A thread that is older than MPI counts as concurrent from here. Others have been counted
 * already. */
void threads_note_caller(void)
{
    if (!task_thread_is_ignored() && !pthread_equal(pthread_self(), task_tracking.main_thread) &&
        (!task_thread ||
         (task_thread->own.origin.kind == TASK_EARLY && !task_thread->is_unchecked)))
        follow_early_caller();
}
