/* valgrind writes a monitor command's answer to its log, which may be a terminal. So for the
 * length of one command, the log's descriptor is pointed at a file in memory. */
#include "state/valgrind/monitor.h"

#include "base/arch/processor.h"
#include "base/lock.h"
#include "base/names.h"
#include "base/options.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <valgrind/valgrind.h>

enum { RESERVED_DESCRIPTORS = 12 };

struct monitor monitor;

static struct lock monitor_lock;
static int log_descriptor = -1;
static bool lists_errors;

/* valgrind refuses to let a program touch its descriptors, so this runs on the real CPU, where
 * there is no libc and no thread-local storage. */
__attribute__((no_stack_protector, no_sanitize("address", "thread", "undefined"))) static long
real_system_call(long thread, const long *words)
{
    (void)thread;
    long result;
    ARCH_SYSTEM_CALL(result, words);
    return result;
}

static long unseen_system_call(long number, long first, long second, long third)
{
    const long words[] = {number, first, second, third};
    return (long)VALGRIND_NON_SIMD_CALL1(real_system_call, words);
}

/* valgrind keeps its descriptors above the limit that it shows the program. The log is the first
 * that can be written and is not its substitute for a file in /proc. */
static int find_log(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return -1;
    for (int offset = 0; offset < RESERVED_DESCRIPTORS; offset++) {
        int descriptor = (int)limit.rlim_max + offset;
        char link[40], target[512] = "";
        (void)snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
        long flags = unseen_system_call(SYS_fcntl, descriptor, F_GETFL, 0);
        if (flags < 0 || readlink(link, target, sizeof target - 1) < 0 ||
            strstr(target, "/valgrind_proc_"))
            continue;
        if ((flags & O_ACCMODE) != O_RDONLY)
            return descriptor;
        if (text_starts_with(target, "pipe:")) /* its scheduler's, which is made after the log */
            return -1;
    }
    return -1;
}

static char *read_whole(int descriptor)
{
    off_t size = lseek(descriptor, 0, SEEK_END);
    char *text = size < 0 ? NULL : calloc(size + 1, 1);
    if (text && pread(descriptor, text, size, 0) != size) {
        free(text);
        return NULL;
    }
    return text;
}

char *monitor_ask(const char *format, ...)
{
    char command[PATH_MAX + 64];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(command, sizeof command, format, arguments);
    va_end(arguments);
    int answers = log_descriptor < 0 ? -1 : memfd_create("memcheck", MFD_CLOEXEC);
    if (answers < 0)
        return NULL;
    lock_acquire(&monitor_lock);
    long saved = unseen_system_call(SYS_fcntl, log_descriptor, F_DUPFD_CLOEXEC, 3);
    if (saved >= 0) {
        unseen_system_call(SYS_dup3, answers, log_descriptor, O_CLOEXEC);
        VALGRIND_MONITOR_COMMAND(command);
        unseen_system_call(SYS_dup3, saved, log_descriptor, O_CLOEXEC);
        unseen_system_call(SYS_close, saved, 0, 0);
    }
    lock_release(&monitor_lock);
    char *answer = saved >= 0 ? read_whole(answers) : NULL;
    close(answers);
    return answer;
}

static void match_option(const char *word, const char *prefix, const char *wanted, bool *matches)
{
    if (text_starts_with(word, prefix))
        *matches = strcmp(word + strlen(prefix), wanted) == 0;
}

bool monitor_option_is(const char *prefix, const char *wanted)
{
    bool matches = false;
    char *words = strdup(getenv("VALGRIND_OPTS") ?: ""), *word = NULL;
    for (char *rest = words; rest;)
        match_option(strsep(&rest, " \t\n"), prefix, wanted, &matches);
    free(words);

    /* valgrind shows the program's command line in /proc/self/cmdline, but its own here. */
    FILE *file = fopen("/proc/thread-self/cmdline", "re");
    if (!file)
        return matches;
    size_t capacity = 0;
    if (getdelim(&word, &capacity, '\0', file) > 0)
        while (getdelim(&word, &capacity, '\0', file) > 0 && word[0] == '-')
            match_option(word, prefix, wanted, &matches);
    free(word);
    (void)fclose(file);
    return matches;
}

/* The log's text, if it is a file of its own. */
static char *read_log(void)
{
    char path[40];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", log_descriptor);
    struct stat log, standard_error;
    if (stat(path, &log) != 0 || !S_ISREG(log.st_mode) ||
        (fstat(STDERR_FILENO, &standard_error) == 0 && standard_error.st_ino == log.st_ino))
        return NULL;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    lock_acquire(&monitor_lock);
    char *text = read_whole(descriptor);
    lock_release(&monitor_lock);
    close(descriptor);
    return text;
}

/* Turning --show-error-list on from here would crash valgrind 3.19. */
char *monitor_list_errors(void)
{
    if (lists_errors)
        return monitor_ask("v.info all_errors");
    char *text = read_log();
    return text ? text : monitor_ask("v.info last_error");
}

void monitor_start(void)
{
    /* Only the relaunch sets these two together. */
    monitor.is_relaunched = options.valgrind && monitor_option_is("--partial-loads-ok=", "no");
    if (monitor_option_is("--xml=", "yes"))
        return;
    lists_errors = monitor_option_is("-s", "") || monitor_option_is("--show-error-list=", "yes");
    log_descriptor = find_log();
    monitor.answers = monitor_count_distinct_errors() >= 0;
    if (!monitor.answers)
        log_descriptor = -1;
}

long monitor_count_distinct_errors(void)
{
    char *answer = monitor_ask("v.info n_errs_found");
    const char *field = answer ? strstr(answer, "n_errs_shown ") : NULL;
    long count = field ? strtol(field + strlen("n_errs_shown "), NULL, 10) : -1;
    free(answer);
    return count;
}
