#include "cli/child.h"

#include "base/files.h"
#include "base/options.h"
#include "cli/subcommands.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static sigset_t awaited, first_mask;

static void block_signals(void)
{
    static bool are_blocked;
    static const int passed_on[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};
    if (are_blocked)
        return;
    are_blocked = true;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    for (size_t i = 0; i < LENGTH_OF(passed_on); i++) {
        struct sigaction action;
        if (sigaction(passed_on[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&awaited, passed_on[i]); /* so nohup keeps its effect */
    }
    sigset_t blocked = awaited;
    sigaddset(&blocked, SIGPIPE); /* a closed standard error must not cost the report files */
    sigprocmask(SIG_BLOCK, &blocked, &first_mask);
    signal(SIGCHLD, SIG_DFL);
}

bool child_start(struct child *child, char **argv, int errors_to)
{
    return child_start_with(child, argv, (int[]){-1, -1, errors_to});
}

bool child_start_with(struct child *child, char **argv, const int streams[3])
{
    block_signals();
    int errors[2];
    *child = (struct child){.pid = pipe2(errors, O_CLOEXEC) == 0 ? fork() : -1,
                            .status = STATUS_UNCHECKED};
    if (child->pid < 0)
        return complain("cannot start %s: %s", argv[0], strerror(errno));
    if (child->pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM); /* killing mpiguard ends the job too */
        sigprocmask(SIG_SETMASK, &first_mask, NULL);
        for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
            if (streams[stream] >= 0)
                dup2(streams[stream], stream);
        execvp(argv[0], argv);
        file_write_all(errors[1], (const char *)&errno, sizeof errno);
        _exit(STATUS_NOT_FOUND);
    }
    close(errors[1]);
    int error;
    bool has_failed = read(errors[0], &error, sizeof error) == sizeof error;
    close(errors[0]);
    if (has_failed) {
        waitpid(child->pid, NULL, 0);
        child->status = command_failure(argv[0], error);
    }
    return !has_failed;
}

bool child_wait(struct child *child, double seconds)
{
    struct timespec limit = {(time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9)};
    siginfo_t cause;
    int number = sigtimedwait(&awaited, &cause, &limit);
    if (number > 0 && number != SIGCHLD) {
        if (number != SIGUSR1 && number != SIGUSR2)
            child->interruption = number;
        /* The terminal has sent Ctrl-C to the child too, and a second one makes launchers quit
         * without ending their ranks. */
        if (cause.si_code != SI_KERNEL || number == SIGHUP)
            kill(child->pid, number);
    }
    int status;
    if (waitpid(child->pid, &status, WNOHANG) != child->pid)
        return false;
    child->fatal_signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    child->status =
        child->fatal_signal ? STATUS_SIGNAL_BASE + child->fatal_signal : WEXITSTATUS(status);
    if (!child->status && child->interruption)
        child->status = STATUS_SIGNAL_BASE + child->interruption;
    return true;
}

int child_pending_interruption(void)
{
    for (int number; (number = sigtimedwait(&awaited, NULL, &(struct timespec){0})) > 0;)
        if (number != SIGCHLD && number != SIGUSR1 && number != SIGUSR2)
            return number;
    return 0;
}

char *command_find_in(const char *name, const char *folders)
{
    char path[PATH_MAX];
    return path_search(path, sizeof path, name, folders, NULL, X_OK) ? path_absolute(NULL, path)
                                                                     : NULL;
}

char *command_find(const char *name)
{
    return command_find_in(name, getenv("PATH") ?: "");
}

int command_failure(const char *name, int error)
{
    complain("cannot run %s: %s", name, strerror(error));
    return error == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE;
}
