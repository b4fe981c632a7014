/* What can end a wait without any other rank: a signal handler, or another thread. Under
 * MPI_THREAD_MULTIPLE any thread might yet send, even one that has never called MPI. */
#include "base/files.h"
#include "base/names.h"
#include "base/own_memory.h"
#include "checks/deadlock/proof.h"
#include "checks/report.h"
#include "state/memory/mappings.h"
#include "state/signals.h"
#include "symbols/place.h"

#include <dirent.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>
#include <utlist.h>

typedef VECTOR(unsigned long) thread_ids;

static bool is_ignoring;
static thread_ids earlier_threads, ignored_threads;
static sighandler_t earlier_handlers[NSIG], ignored_handlers[NSIG];

static bool list_threads(thread_ids *ids)
{
    DIR *folder = opendir("/proc/self/task");
    if (!folder)
        return false;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            PEERS_PUSH(ids, strtoul(entry->d_name, NULL, 10));
    closedir(folder);
    return true;
}

static bool contains(const thread_ids *ids, unsigned long id)
{
    VECTOR_EACH (listed, ids)
        if (*listed == id)
            return true;
    return false;
}

/* NULL if there is none. */
static sighandler_t handler_of(int number)
{
    struct sigaction action = signal_visible_action(number);
    return action_has_handler(&action) ? action.sa_handler : NULL;
}

void wakeups_begin_ignoring(void)
{
    earlier_threads.count = 0;
    is_ignoring = true;
    list_threads(&earlier_threads);
    for (int number = 1; number < NSIG; number++)
        earlier_handlers[number] = handler_of(number);
}

void wakeups_end_ignoring(void)
{
    if (!is_ignoring)
        return;
    is_ignoring = false;
    thread_ids threads = {0};
    if (earlier_threads.count)
        list_threads(&threads);
    peers_lock();
    VECTOR_EACH (id, &threads)
        if (!contains(&earlier_threads, *id))
            PEERS_PUSH(&ignored_threads, *id);
    peers_unlock();
    VECTOR_FREE(&threads);
    for (int number = 1; number < NSIG; number++)
        if (handler_of(number) != earlier_handlers[number])
            ignored_handlers[number] = handler_of(number);
}

/* The start of the file, until the next call. It is empty if the file cannot be read. */
static char *read_proc_file(const char *path)
{
    static char text[8192];
    file_read_start(path, text, sizeof text);
    return text;
}

/* A thread that does nothing cannot raise these. */
static bool is_synchronous(int number)
{
    return number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL ||
           number == SIGTRAP || number == SIGSYS || number == SIGABRT || number == SIGPIPE ||
           number == SIGXFSZ;
}

/* These runtimes install handlers unasked, which only report or end the process. */
static bool is_of_a_runtime(int number, sighandler_t handler)
{
    static const struct {
        const char *prefix;
        int number; /* 0 for any */
    } runtimes[] = {
        {"libgfortran", 0}, {"libifcore", 0},   {"libpetsc", 0},       {"libucs", 0},
        {"libpsm", 0},      {"python", SIGINT}, {"libpython", SIGINT}, {"libinfinipath", 0},
    };
    const char *name = path_name(place_of_frame((const char *)handler + 1).path);
    for (size_t i = 0; i < LENGTH_OF(runtimes); i++)
        if (text_starts_with(name, runtimes[i].prefix))
            return runtimes[i].number == 0 || runtimes[i].number == number;
    return false;
}

static bool is_handled(int number)
{
    sighandler_t handler = is_synchronous(number) ? NULL : handler_of(number);
    return handler && handler != ignored_handlers[number] && !is_of_a_runtime(number, handler);
}

/* Whether the program handles a signal that may come from outside. */
static bool has_signal_handlers(void)
{
    for (int number = 1; number < NSIG; number++)
        if (is_handled(number))
            return true;
    return false;
}

bool wakeups_timer_is_due(double seconds)
{
    struct itimerval timer = {0};
    getitimer(ITIMER_REAL, &timer);
    if (timerisset(&timer.it_value) && (double)timer.it_value.tv_sec < seconds &&
        is_handled(SIGALRM))
        return true;
    return seconds > 0 && *read_proc_file("/proc/self/timers") && has_signal_handlers();
}

/* The fields of /proc/self/task/ID/syscall, for a futex call. */
enum { NUMBER, ADDRESS, OPERATION, VALUE, TIME_LIMIT, STACK_POINTER = 7, COUNTER, FIELD_COUNT };

/* The futex of pthread_join is not marked private, but holds a thread's id, in memory that no other
 * process has. */
static bool is_joining(const unsigned long *fields, const thread_ids *all_ids)
{
    struct mapping mapping;
    return contains(all_ids, fields[VALUE]) &&
           mappings_find(fields[ADDRESS], &mapping) == MAPPING_FOUND && mapping.is_anonymous;
}

/* Whether the innermost code outside libc is a thread pool's. Another thread's stack cannot be
 * unwound from here, so its top is searched for an address in any object. */
static bool is_idle_in_pool(const unsigned long *fields)
{
    static const char *const pools[] = {"libgomp",  "libomp",      "libiomp",
                                        "libnvomp", "libopenblas", "libscipy_openblas"};
    unsigned long words[64] = {fields[COUNTER]};
    /* The thread may end meanwhile. */
    own_memory_read(words + 1, (const void *)fields[STACK_POINTER], sizeof words - sizeof *words);
    for (size_t i = 0; i < LENGTH_OF(words); i++) {
        const char *name = path_name(place_of_frame((const void *)words[i]).path);
        if (!*name || text_starts_with(name, "libc.so") || text_starts_with(name, "libpthread"))
            continue;
        for (size_t pool = 0; pool < LENGTH_OF(pools); pool++)
            if (text_starts_with(name, pools[pool]))
                return true;
        break;
    }
    return false;
}

/* In a futex wait with no time limit, that only another thread of this process can end. A signal
 * handler can post a semaphore or interrupt a wait, so if there is one, only pthread_join and the
 * idle workers of a thread pool are sure to sleep on. */
static bool is_parked(unsigned long id, const thread_ids *all_ids)
{
    char *rest = read_proc_file(phrase_of("/proc/self/task/%lu/syscall", id).text);
    unsigned long fields[FIELD_COUNT];
    for (int i = 0; i < FIELD_COUNT; i++)
        fields[i] = strtoul(rest, &rest, 0);
    int command = (int)fields[OPERATION] & FUTEX_CMD_MASK;
    if (fields[NUMBER] != SYS_futex || fields[TIME_LIMIT] != 0 ||
        (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET))
        return false;
    if (!(fields[OPERATION] & FUTEX_PRIVATE_FLAG))
        return is_joining(fields, all_ids);
    return !has_signal_handlers() || is_idle_in_pool(fields);
}

static bool add_context_switches(unsigned long id, uint64_t *sum)
{
    static const char label[] = "\nvoluntary_ctxt_switches:";
    const char *line =
        strstr(read_proc_file(phrase_of("/proc/self/task/%lu/status", id).text), label);
    if (line)
        *sum += hash_pair(id, strtoull(line + strlen(label), NULL, 10));
    return line != NULL;
}

static bool is_waiting(unsigned long id)
{
    const struct wait *wait;
    LL_SEARCH_SCALAR(wait_list, wait, thread_id, (int)id);
    return wait != NULL;
}

/* Such a thread may sleep on a futex too, but the library will wake it. */
static bool is_any_inside_library(void)
{
    int count = 0;
    for (const struct thread *thread = thread_first(); thread; thread = thread->next)
        count += !thread->has_ended && PEEK(thread->current);
    for (const struct wait *wait = wait_list; wait; wait = wait->next)
        count--;
    return count > 0;
}

bool wakeups_threads_are_parked(uint64_t *activity)
{
    thread_ids ids = {0};
    bool are_parked = !is_any_inside_library() && list_threads(&ids);
    VECTOR_EACH (id, &ids)
        if (are_parked && !contains(&ignored_threads, *id) && !is_waiting(*id))
            are_parked = is_parked(*id, &ids) && add_context_switches(*id, activity);
    VECTOR_FREE(&ids);
    return are_parked;
}

bool wakeups_has_one_thread(void)
{
    thread_ids ids = {0};
    int count = 0;
    list_threads(&ids);
    VECTOR_EACH (id, &ids)
        count += !contains(&ignored_threads, *id);
    VECTOR_FREE(&ids);
    return count == 1;
}
