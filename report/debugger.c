#include "report/debugger.h"

#include "base/files.h"
#include "base/options.h"
#include "report/launcher.h"
#include "report/log.h"
#include "report/rank.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <valgrind/valgrind.h>

enum { PAUSE_MICROSECONDS = 100000 };

#define HOST_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"
#define TRACER_FIELD "\nTracerPid:\t"

/* valgrind hides its debugger from us, so there the printed command sets this. */
static volatile int is_attached;

void debugger_announce(struct stopped_rank stopped)
{
    char thread[40] = "", command[160], remote[HOST_NAME_MAX + 40] = "";
    if (stopped.thread != stopped.pid)
        snprintf(thread, sizeof thread, ", in the thread with LWP %d", stopped.thread);
    if (stopped.flag)
        snprintf(command, sizeof command,
                 "gdb -ex 'target remote | vgdb --pid=%d' -ex 'set {int}%#" PRIxPTR " = 1'",
                 stopped.pid, stopped.flag);
    else
        snprintf(command, sizeof command, "gdb -p %d", stopped.pid);
    if (*stopped.host != '-' && !stopped.host[strspn(stopped.host, HOST_LETTERS)])
        snprintf(remote, sizeof remote, " (ssh %s)", stopped.host);
    complain("rank %d waits for a debugger on host %s, pid %d%s\n"
             "  on that host%s, run:\n    %s\n"
             "  `bt` shows the program's frames below mpiguard's; `continue` or `detach` goes on",
             stopped.rank, stopped.host, stopped.pid, thread, remote, command);
}

static bool is_traced(void)
{
    char status[1024];
    const char *field = file_read_start("/proc/self/status", status, sizeof status) > 0
                            ? strstr(status, TRACER_FIELD)
                            : NULL;
    return is_attached || (field && field[strlen(TRACER_FIELD)] != '0');
}

/* A rank whose debugger lets it go adds a byte to this file, and the others that wait go with it.
 * Else a fault on a thousand ranks would need a thousand debuggers. */
static void name_release_file(char path[PATH_MAX])
{
    const char *folder =
        options.collector == COLLECTOR_PRINTS ? options.log_dir : rank_kept_folder();
    *path = '\0';
    if (folder)
        snprintf(path, PATH_MAX, "%s/.debugger-%s", folder, launcher_job_key().text);
}

/* It opens the file, since NFS may answer stat from its cache. */
static off_t count_releases(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    off_t size = file < 0 ? 0 : lseek(file, 0, SEEK_END);
    if (file >= 0)
        close(file);
    return size;
}

static void log_stopped(struct stopped_rank stopped)
{
    char line[128];
    log_write_line(line, snprintf(line, sizeof line,
                                  "{\"type\":\"identity\",\"stopped\":{\"thread\":%d,\"flag\":"
                                  "%" PRIuPTR "}}\n",
                                  stopped.thread, stopped.flag));
}

/* With all signals blocked. An attaching debugger interrupts sigtimedwait, so we notice even one
 * that has detached by the time that we run again. */
static void sleep_until_released(const char *release_file, off_t releases)
{
    static const int ending[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    sigset_t awaited;
    sigemptyset(&awaited);
    for (size_t i = 0; i < LENGTH_OF(ending); i++) {
        struct sigaction action;
        if (sigaction(ending[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&awaited, ending[i]);
    }
    for (int waited = 0;
         waited < options.wait_for_debugger && count_releases(release_file) == releases; waited++) {
        double left = options.wait_for_debugger - waited;
        struct timespec pause = {left >= 1, left >= 1 ? 0 : (long)(left * 1e9)};
        int number = sigtimedwait(&awaited, NULL, &pause);
        if (number > 0) {
            raise(number);
            return;
        }
        if (errno == EINTR || is_traced()) {
            file_write(release_file, O_CREAT | O_APPEND, "+", 1);
            return;
        }
    }
}

static void hold_rank(void)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    struct stopped_rank stopped = {rank_number(), getpid(), gettid(), host,
                                   RUNNING_ON_VALGRIND ? (uintptr_t)&is_attached : 0};
    static char release_file[PATH_MAX];
    name_release_file(release_file);
    off_t releases = count_releases(release_file);
    /* Yama lets only ancestors attach otherwise. This is not undone, since the MPI library may have
     * set the same for its copies between ranks. */
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0, 0, 0);
    sigset_t all, kept;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &kept);
    log_stopped(stopped);
    if (!log_is_collected())
        debugger_announce(stopped);
    sleep_until_released(release_file, releases);
    log_stopped((struct stopped_rank){0});
    pthread_sigmask(SIG_SETMASK, &kept, NULL);
}

void debugger_wait(void)
{
    static _Atomic pid_t waiting_thread; /* -1 once the wait is over */
    if (options.wait_for_debugger <= 0)
        return;
    int saved_errno = errno;
    /* Debuggers stop at any signal, and unlike SIGTRAP this one is harmless under strace. */
    if (is_traced()) {
        raise(SIGCONT);
    } else if (atomic_compare_exchange_strong(&waiting_thread, &(pid_t){0}, gettid())) {
        hold_rank();
        waiting_thread = -1;
    }
    /* Another thread's error could end the job under the first. A forked child has no such thread.
     */
    for (pid_t other;
         (other = waiting_thread) > 0 && other != gettid() && tgkill(getpid(), other, 0) == 0;)
        usleep(PAUSE_MICROSECONDS);
    errno = saved_errno;
}
