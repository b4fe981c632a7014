/* The callbacks for explicit tasks. */
#include "interpose/threads/ompt_tasks.h"

#include "base/arch/processor.h"
#include "interpose/threads/hooks.h"

#include <stdlib.h>

/* The numbers are those of the OpenMP standard. */
enum { IS_TASKWAIT = 0x10, IS_UNDEFERRED = 0x08000000, IS_UNTIED = 0x10000000 };
enum { STATUS_YIELD = 2, STATUS_EARLY_FULFIL = 5, STATUS_LATE_FULFIL, STATUS_SWITCH };
enum { TYPE_IN = 1, TYPE_MUTEXINOUTSET = 4, TYPE_SOURCE, TYPE_SINK, TYPE_INOUTSET, TYPE_ALL = 34 };

struct ompt_dependence {
    const void *address;
    int type;
};

struct explicit_task {
    struct explicit_task *next;
    struct task_store *store;
    struct task_creation creation;
    struct dependences dependences;
    struct dependence few_dependences[4];
    struct running_task running;
    bool is_deferred, has_begun;
};

/* Records go back to the thread that made them, since our heap has one lock for all threads. A
 * store serves the threads whose serials lead to it, which is mostly one. */
static struct task_store {
    _Alignas(64) struct lock lock;
    struct explicit_task *spare;
    _Alignas(64) _Atomic(struct explicit_task *) returned;
} stores[64];

/* The word of an implicit task points to its member. That of an explicit one has its lowest bit
 * set. */
static struct explicit_task *explicit_task_at(const tool_data *task)
{
    return task && (uintptr_t)*task & 1 ? (void *)((char *)*task - 1) : NULL;
}

void *ompt_allocate(size_t size)
{
    void *record = malloc(size);
    if (!record)
        tasks_give_up("memory ran out");
    return record;
}

static struct explicit_task *take_record(const struct task_thread *thread)
{
    struct task_store *store = &stores[thread->serial % LENGTH_OF(stores)];
    lock_acquire(&store->lock);
    struct explicit_task *record = store->spare ?: atomic_exchange(&store->returned, NULL);
    store->spare = record ? record->next : NULL;
    lock_release(&store->lock);
    if (record || (record = ompt_allocate(sizeof *record)))
        record->store = store;
    return record;
}

static void return_record(struct explicit_task *record)
{
    if (record->dependences.count > LENGTH_OF(record->few_dependences))
        free((void *)record->dependences.items);
    record->next = PEEK(record->store->returned);
    while (!atomic_compare_exchange_weak(&record->store->returned, &record->next, record))
        continue;
}

void ompt_on_task_create(tool_data *creator, const void *frames, tool_data *task, int flags,
                         int has_dependences, const void *site)
{
    (void)frames, (void)has_dependences;
    *task = NULL;
    struct task_thread *thread = flags & OMPT_IS_INITIAL ? NULL : hook_begin_in_team();
    if (!thread)
        return;
    if (flags & IS_UNTIED) { /* the runtime does not tell where each of its parts ends */
        tasks_give_up("a task is untied");
        return;
    }
    struct explicit_task *record = take_record(thread);
    if (!record)
        return;
    *task = (char *)record + 1;
    record->creation = team_create_task(thread->task->scope, (uintptr_t)creator, site);
    record->dependences = (struct dependences){0};
    record->is_deferred = !(flags & (IS_UNDEFERRED | IS_TASKWAIT));
    record->has_begun = false;
    if (record->is_deferred)
        record->creation.past = task_share(thread);
}

/* Those of a doacross loop come here too, and have hooks of their own. */
void ompt_on_dependences(tool_data *task, const struct ompt_dependence *list, int count)
{
    struct explicit_task *record = explicit_task_at(task);
    if (!record || count <= 0 || list->type == TYPE_SOURCE || list->type == TYPE_SINK)
        return;
    struct dependence *items = (size_t)count > LENGTH_OF(record->few_dependences)
                                   ? ompt_allocate(count * sizeof *items)
                                   : record->few_dependences;
    for (int i = 0; items && i < count; i++) {
        int type = list[i].type;
        bool is_of_set = type == TYPE_MUTEXINOUTSET || type == TYPE_INOUTSET;
        items[i] = (struct dependence){type >= TYPE_ALL ? NULL : list[i].address,
                                       type == TYPE_IN ? DEPENDS_IN
                                       : is_of_set     ? DEPENDS_IN_SET
                                                       : DEPENDS_OUT};
    }
    record->dependences = (struct dependences){items, items ? count : 0};
}

static void begin_task(struct task_thread *thread, struct explicit_task *record, const void *frame)
{
    record->has_begun = true;
    trail_begin(NULL, NULL, record->creation.site);
    if (record->is_deferred)
        team_begin_task(thread, &record->running, &record->creation, record->dependences, frame);
    else
        team_await_dependences(record->creation.family, record->dependences);
}

/* One that never began was cancelled, or stands for a wait for dependences. */
static void end_task(struct task_thread *thread, struct explicit_task *record)
{
    if (!record->has_begun)
        begin_task(thread, record, NULL);
    if (record->is_deferred)
        team_end_task(thread, &record->running, &record->creation, record->dependences);
    trail_end();
    return_record(record);
}

void ompt_on_task_schedule(tool_data *prior, int status, tool_data *next)
{
    struct task_thread *thread = task_thread_self();
    if (!thread || status == STATUS_EARLY_FULFIL || status == STATUS_LATE_FULFIL)
        return;
    bool is_switch = status == STATUS_SWITCH || status == STATUS_YIELD;
    tool_data *task = is_switch ? next : prior;
    struct explicit_task *record = explicit_task_at(task);
    if (record && !is_switch) {
        *task = NULL;
        end_task(thread, record);
    } else if (record && !record->has_begun) {
        begin_task(thread, record, THIS_FRAME);
    }
}
