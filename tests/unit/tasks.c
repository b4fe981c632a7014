/* The order among threads: random programs against the transitive closure of their order, and what
 * a long run costs. One real thread plays all the threads. */
#include "state/order/team.h"

#include <malloc.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <unistd.h>

#include <cmocka.h>

enum { THREADS = 4, OBJECTS = 3, EVENTS = 64 };

static uint64_t seed = 1;

static unsigned below(unsigned limit)
{
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (seed >> 33) % limit;
}

static struct task_thread *new_thread(void)
{
    return task_thread = task_thread_make((struct task_origin){.kind = TASK_THREAD}, NULL);
}

/* A bit for each event. */
struct closure {
    uint64_t known, firm;
};

static void learn(struct closure *own, struct closure other, bool is_firm)
{
    own->known |= other.known;
    own->firm |= is_firm ? other.firm : 0;
}

static struct {
    struct task_thread *threads[THREADS];
    struct closure pasts[THREADS], semaphores[OBJECTS], locks[OBJECTS];
    struct task_event events[EVENTS];
    int lock_of[EVENTS]; /* or -1 */
    unsigned count;
    uintptr_t addresses;
} program;

static unsigned seen[TASKS_ORDERED + 1];

static void check_and_add_event(struct closure *past, int lock)
{
    for (unsigned i = 0; i < program.count; i++) {
        enum task_relation expected = past->firm >> i & 1                       ? TASKS_ORDERED
                                      : lock >= 0 && program.lock_of[i] == lock ? TASKS_EXCLUSIVE
                                      : past->known >> i & 1                    ? TASKS_HANDED_ON
                                                                                : TASKS_UNORDERED;
        assert_int_equal(task_relation(&program.events[i]), expected);
        seen[expected]++;
    }
    task_event(&program.events[program.count]);
    program.lock_of[program.count] = lock;
    learn(past, (struct closure){UINT64_C(1) << program.count, UINT64_C(1) << program.count}, true);
    program.count++;
}

static void take_step(void)
{
    unsigned thread = below(THREADS), object = below(OBJECTS);
    uintptr_t semaphore = program.addresses + 64 * object, lock = semaphore + 32;
    struct closure *past = &program.pasts[thread];
    task_thread = program.threads[thread];
    switch (below(5)) {
    case 0:
        task_release(semaphore);
        learn(&program.semaphores[object], *past, true);
        break;
    case 1:
        task_acquire(semaphore, ORDER_FIRM);
        learn(past, program.semaphores[object], true);
        break;
    case 2:
        task_lock(lock, false);
        learn(past, program.locks[object], false);
        if (below(2))
            check_and_add_event(past, (int)object);
        task_unlock(lock);
        learn(&program.locks[object], *past, true);
        break;
    default:
        check_and_add_event(past, -1);
    }
}

static void relations_are_those_of_the_closure(void **state)
{
    (void)state;
    for (int round = 0; round < 100; round++) {
        program = (__typeof__(program)){.addresses = 4096 * (round + 1UL)};
        for (int i = 0; i < THREADS; i++)
            program.threads[i] = new_thread();
        while (program.count < EVENTS)
            take_step();
        for (int i = 0; i < THREADS; i++)
            task_thread_discard(program.threads[i]);
    }
    for (int relation = 0; relation <= TASKS_ORDERED; relation++)
        assert_true(seen[relation] > 1000);
}

static void readers_do_not_exclude_each_other(void **state)
{
    (void)state;
    const enum task_relation expected[] = {TASKS_UNORDERED, TASKS_EXCLUSIVE};
    struct task_event event;
    for (int i = -1; i < 2; i++) {
        new_thread();
        task_lock(1 << 20, i < 1);
        if (i < 0)
            task_event(&event);
        else
            assert_int_equal(task_relation(&event), expected[i]);
        task_unlock(1 << 20);
    }
}

static struct team team;
static struct member member;

static struct task_thread *enter_team(void)
{
    struct task_thread *thread = new_thread();
    task_stamp();
    team_fork(thread, &team, NULL);
    team_enter(thread, &team, &member, 2, NULL);
    return thread;
}

/* Returns how it stands to `earlier`, and then makes its own event there. */
static enum task_relation run_task(struct task_event *earlier, struct dependence dependence)
{
    struct task_thread *thread = task_thread;
    struct dependences dependences = {&dependence, dependence.address != NULL};
    struct task_creation creation = team_create_task(&member.scope, member.scope.family, NULL);
    struct running_task running;
    creation.past = task_share(thread);
    team_begin_task(thread, &running, &creation, dependences, NULL);
    enum task_relation relation = earlier ? task_relation(earlier) : TASKS_ORDERED;
    if (earlier)
        task_event(earlier);
    team_end_task(thread, &running, &creation, dependences);
    return relation;
}

static void work_is_unordered_though_one_thread_runs_it(void **state)
{
    (void)state;
    struct task_thread *thread = enter_team();
    struct task_event event;
    team_begin_work(thread, (struct task_origin){.kind = TASK_SECTION}, NULL);
    task_event(&event);
    team_begin_work(thread, (struct task_origin){.kind = TASK_SECTION}, NULL);
    assert_int_equal(task_relation(&event), TASKS_UNORDERED);
    team_end_work(thread);
    assert_int_equal(task_relation(&event), TASKS_ORDERED);

    assert_int_equal(run_task(&event, (struct dependence){0}), TASKS_ORDERED);
    assert_int_equal(run_task(&event, (struct dependence){&team, DEPENDS_IN}), TASKS_UNORDERED);
    assert_int_equal(run_task(&event, (struct dependence){&team, DEPENDS_IN}), TASKS_UNORDERED);
    assert_int_equal(run_task(&event, (struct dependence){&team, DEPENDS_OUT}), TASKS_ORDERED);
    assert_int_equal(run_task(&event, (struct dependence){&seed, DEPENDS_OUT}), TASKS_UNORDERED);
    assert_int_equal(task_relation(&event), TASKS_UNORDERED);
    team_await_children(member.scope.family);
    assert_int_equal(task_relation(&event), TASKS_ORDERED);
}

static void synchronisation_without_news_takes_no_global_lock(void **state)
{
    (void)state;
    struct task_thread *thread = enter_team();
    alarm(60); /* for the deadlock */
    for (int round = 0; round < 3; round++) {
        if (round == 2)
            lock_acquire(&order_lock);
        task_lock(2 << 20, false);
        task_unlock(2 << 20);
        run_task(NULL, (struct dependence){&team, DEPENDS_OUT});
        team_enter_barrier(thread);
        team_leave_barrier(thread);
    }
    lock_release(&order_lock);
    alarm(0);
    assert_int_equal(thread->locks.count, 0);
}

static void many_tasks_threads_and_locks_take_bounded_memory(void **state)
{
    (void)state;
    struct task_thread *thread = enter_team();
    struct task_event event = {0};
    size_t bytes = 0;
    for (uintptr_t i = 0; i < 100000; i++) {
        run_task(&event, (struct dependence){0});
        assert_true(event.stamp.time > 0 && event.stamp.actor < 100);
        new_thread();
        task_stamp();
        task_unlock(i * 64);
        task_thread_discard(task_thread);
        task_thread = thread;
        if (i == 50000)
            bytes = mallinfo2().uordblks;
    }
    assert_true(mallinfo2().uordblks < 2 * bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(readers_do_not_exclude_each_other),
        cmocka_unit_test(work_is_unordered_though_one_thread_runs_it),
        cmocka_unit_test(synchronisation_without_news_takes_no_global_lock),
        cmocka_unit_test(relations_are_those_of_the_closure),
        cmocka_unit_test(many_tasks_threads_and_locks_take_bounded_memory),
    };
    task_tracking.is_on = true;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
