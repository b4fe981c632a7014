/* The hooks on libgomp's tasks. libgomp gives each task a copy of a block of data, so a header of
 * ours in front of the program's data comes to the thread that runs the task. */
#include "base/arch/processor.h"
#include "interpose/threads/hooks.h"

#include "base/hash_mix.h"

#include <string.h>
#include <sys/param.h>

/* The places of the arguments. GOMP_task and GOMP_taskloop share the first five. */
enum { BODY, DATA, COPY, DATA_SIZE, DATA_ALIGNMENT };
enum { TASK_IF = 5, TASK_FLAGS, TASK_DEPEND };
enum { LOOP_FLAGS = 5, LOOP_TASKS, LOOP_START = 8, LOOP_END, LOOP_STEP };
enum { TARGET_DEPEND = 7, TARGET_DATA_DEPEND = 6 };

enum {
    FLAG_FINAL = 1 << 1,
    FLAG_DEPEND = 1 << 3,
    FLAG_GRAINSIZE = 1 << 9,
    FLAG_IF = 1 << 10,
    FLAG_NOGROUP = 1 << 11,
    FLAG_REDUCTION = 1 << 12,
    FLAG_DETACH = 1 << 13,
};

/* libgomp may put all of a loop's copies on the stack, where our headers must not take too much. */
enum { MAX_COPIED_LOOP_TASKS = 4096 };

typedef void copy_function(void *to, void *from);

/* The dependences follow it, and then the program's data. */
struct header {
    /* libgomp takes these for the program's first words: it stores a loop's bounds or a task's
     * event in the first two, and finds a loop's reductions in the third. */
    uintptr_t words[3];
    void (*body)(void *data);
    struct task_creation creation;
    uint64_t loop_key; /* holds the past of a loop's tasks, whose number only libgomp knows */
    uint32_t data_offset, dependence_count;
    uint8_t stored_words;
    bool is_deferred;
};

/* For data that the program copies itself, this stands in its place. */
struct source {
    copy_function *copy;
    void *data;
};

static size_t count_dependences(void *const *depend)
{
    return depend ? (uintptr_t)depend[0] ?: (uintptr_t)depend[1] : 0;
}

/* The array has the counts of each kind, and then their addresses; and last any depend objects. */
static struct dependences read_dependences(void *const *depend, struct dependence *items)
{
    enum { OBJECT_IN = 1, OBJECT_OUT, OBJECT_INOUT };
    size_t count = count_dependences(depend);
    if (count == 0)
        return (struct dependences){0};
    const uintptr_t *counts = (const uintptr_t *)depend;
    bool is_short = counts[0] != 0;
    size_t outs = counts[is_short ? 1 : 2], sets = is_short ? outs : outs + counts[3];
    size_t ins = is_short ? count : sets + counts[4];
    for (size_t i = 0; i < count; i++) {
        const void *entry = depend[(is_short ? 2 : 5) + i];
        items[i] = (struct dependence){entry, i < outs   ? DEPENDS_OUT
                                              : i < sets ? DEPENDS_IN_SET
                                                         : DEPENDS_IN};
        if (i < ins)
            continue;
        const uintptr_t *object = entry;
        items[i] = (struct dependence){(const void *)object[0], object[1] == OBJECT_IN ? DEPENDS_IN
                                                                : object[1] <= OBJECT_INOUT
                                                                    ? DEPENDS_OUT
                                                                    : DEPENDS_IN_SET};
    }
    return (struct dependences){items, count};
}

/* An undeferred task is a part of its creator. */
static void run_in_place(struct task_thread *thread, const struct header *header, void *data,
                         struct dependences dependences)
{
    struct task_scope *scope = thread->task->scope;
    bool was_final = scope->is_final;
    team_await_dependences(header->creation.family, dependences);
    scope->is_final = header->creation.scope.is_final;
    header->body(data);
    scope->is_final = was_final;
}

static void run_task(void *block)
{
    const struct header *header = block;
    TAKEN_OVER(run_task);
    void *data = (char *)block + header->data_offset;
    if (header->stored_words)
        memcpy(data, header->words, header->stored_words * sizeof *header->words);
    struct dependences dependences = {(const void *)(header + 1), header->dependence_count};
    struct task_thread *thread = task_thread_self();
    trail_begin(header->body, data, NULL);
    if (!thread) {
        header->body(data);
    } else if (!header->is_deferred) {
        run_in_place(thread, header, data, dependences);
    } else {
        struct running_task running;
        team_begin_task(thread, &running, &header->creation, dependences, THIS_FRAME);
        if (header->loop_key)
            task_acquire(header->loop_key, ORDER_FIRM);
        header->body(data);
        if (task_thread_self())
            team_end_task(thread, &running, &header->creation, dependences);
    }
    trail_end();
    HANDED_OVER(run_task); /* libgomp reuses the block */
}

static void copy_block(void *to, void *from)
{
    const struct header *header = from;
    const struct source *source = (const void *)((char *)from + header->data_offset);
    memcpy(to, from, header->data_offset);
    if (header->stored_words == 1) /* the event, where the program's function takes it from */
        memcpy(source->data, header->words, sizeof *header->words);
    ((struct header *)to)->stored_words &= ~1;
    source->copy((char *)to + header->data_offset, source->data);
}

static uintptr_t forward_with(struct hook_call *call, struct header header, void *const *depend)
{
    struct source source = {(copy_function *)call->words[COPY], (void *)call->words[DATA]};
    size_t size = call->words[DATA_SIZE], count = count_dependences(depend);
    size_t alignment = MAX(call->words[DATA_ALIGNMENT], _Alignof(struct header));
    header.body = (void (*)(void *))call->words[BODY];
    header.dependence_count = count;
    header.data_offset = roundup(sizeof header + count * sizeof(struct dependence), alignment);

    char room[header.data_offset + (source.copy ? sizeof source : size) + alignment];
    char *block = room + (-(uintptr_t)room & (alignment - 1));
    memcpy(block, &header, sizeof header);
    read_dependences(depend, (void *)(block + sizeof header));
    if (source.copy)
        memcpy(block + header.data_offset, &source, sizeof source);
    else if (size > 0)
        memcpy(block + header.data_offset, source.data, size);

    call->words[BODY] = (uintptr_t)run_task;
    call->words[DATA] = (uintptr_t)block;
    call->words[COPY] = source.copy ? (uintptr_t)copy_block : 0;
    call->words[DATA_SIZE] = header.data_offset + size;
    call->words[DATA_ALIGNMENT] = alignment;
    HANDED_OVER(run_task);
    return hook_forward(call);
}

static struct header header_for(const struct task_thread *thread, const struct hook_call *call,
                                unsigned flags, bool may_defer)
{
    const struct task_scope *scope = thread->task->scope;
    struct header header = {.creation = team_create_task(scope, scope->family, call->site),
                            .is_deferred = may_defer && !scope->is_final};
    header.creation.scope.is_final = scope->is_final || flags & FLAG_FINAL;
    return header;
}

uintptr_t hook_task(struct hook_call *call)
{
    struct task_thread *thread = hook_begin_in_team();
    if (!thread)
        return hook_forward(call);
    unsigned flags = call->words[TASK_FLAGS];
    struct header header = header_for(thread, call, flags, (uint8_t)call->words[TASK_IF]);
    header.stored_words = flags & FLAG_DETACH && call->words[DATA];
    if (header.is_deferred)
        header.creation.past = task_share(thread);
    return forward_with(call, header,
                        flags & FLAG_DEPEND ? (void *const *)call->words[TASK_DEPEND] : NULL);
}

static unsigned long count_loop_tasks(const uintptr_t *words)
{
    if (!(words[LOOP_FLAGS] & FLAG_GRAINSIZE) || !words[LOOP_STEP] || !words[LOOP_TASKS])
        return words[LOOP_TASKS];
    return (long)(words[LOOP_END] - words[LOOP_START]) / (long)words[LOOP_STEP] / words[LOOP_TASKS];
}

uintptr_t hook_taskloop(struct hook_call *call)
{
    struct task_thread *thread = hook_begin_in_team();
    bool is_too_long =
        thread && call->words[COPY] && count_loop_tasks(call->words) > MAX_COPIED_LOOP_TASKS;
    if (is_too_long)
        tasks_give_up("a taskloop has very many tasks with objects of their own");
    if (!thread || is_too_long)
        return hook_forward(call);
    struct task_scope *scope = thread->task->scope;
    unsigned flags = call->words[LOOP_FLAGS];
    if (!(flags & FLAG_NOGROUP))
        team_begin_group(scope);
    struct header header = header_for(thread, call, flags, flags & FLAG_IF);
    header.stored_words = 2;
    if (flags & FLAG_REDUCTION)
        header.words[2] = ((const uintptr_t *)call->words[DATA])[2];
    task_release(header.loop_key = hash_mix(task_next_serial(thread)));
    uintptr_t result = forward_with(call, header, NULL);
    if (!(flags & FLAG_NOGROUP))
        team_end_group(scope);
    return result;
}

uintptr_t hook_taskwait(struct hook_call *call)
{
    struct task_thread *thread = hook_begin_in_team();
    uintptr_t result = hook_forward(call);
    if (thread)
        team_await_children(thread->task->scope->family);
    return result;
}

static uintptr_t forward_and_await(struct hook_call *call, void *const *depend)
{
    struct task_thread *thread = depend ? hook_begin_in_team() : NULL;
    if (!thread)
        return hook_forward(call);
    struct dependence items[count_dependences(depend) + 1];
    struct dependences dependences = read_dependences(depend, items);
    uintptr_t result = hook_forward(call);
    team_await_dependences(thread->task->scope->family, dependences);
    return result;
}

uintptr_t hook_taskwait_depend(struct hook_call *call)
{
    return forward_and_await(call, (void *const *)call->words[0]);
}

/* These make tasks that run no function of ours, and may yet link two others. */
static uintptr_t forward_unseen(struct hook_call *call, uintptr_t depend)
{
    if (depend)
        team_note_unseen_dependences();
    return forward_and_await(call, (void *const *)depend);
}

uintptr_t hook_taskwait_nowait(struct hook_call *call)
{
    return forward_unseen(call, call->words[0]);
}

uintptr_t hook_target_region(struct hook_call *call)
{
    return forward_unseen(call, call->words[TARGET_DEPEND]);
}

uintptr_t hook_target_data(struct hook_call *call)
{
    return forward_unseen(call, call->words[TARGET_DATA_DEPEND]);
}

uintptr_t hook_begin_group(struct hook_call *call)
{
    struct task_scope *scope = team_scope(hook_thread());
    if (scope)
        team_begin_group(scope);
    return hook_forward(call);
}

uintptr_t hook_end_group(struct hook_call *call)
{
    struct task_thread *thread = hook_begin_in_team();
    uintptr_t result = hook_forward(call);
    if (thread)
        team_end_group(thread->task->scope);
    return result;
}
