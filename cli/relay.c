#include "cli/relay.h"

#include "base/files.h"
#include "report/log.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

/* A phrase may be split between two reads, so this much of each is seen again with the next. */
enum { OVERLAP = 64, CHUNK = 1 << 16 };

static bool contains(const char *bytes, size_t size, const char *phrase)
{
    return memmem(bytes, size, phrase, strlen(phrase));
}

static void *relay_run(void *argument)
{
    struct relay *relay = argument;
    static char bytes[OVERLAP + CHUNK];
    struct pollfd sources[] = {{relay->pipe[0], POLLIN, 0}, {relay->stop[0], POLLIN, 0}};
    while (poll(sources, 2, -1) > 0 && sources[0].revents) {
        ssize_t size = read(relay->pipe[0], bytes + OVERLAP, CHUNK);
        if (size <= 0)
            break;
        file_write_all(STDERR_FILENO, bytes + OVERLAP, size);
        relay->heard_rank |= contains(bytes, OVERLAP + size, LOG_OUT_OF_REACH);
        /* The second forms are those in colour. */
        relay->heard_error |= contains(bytes, OVERLAP + size, "mpiguard: error[") ||
                              contains(bytes, OVERLAP + size, "mpiguard: \033[1;31m");
        relay->heard_warning |= contains(bytes, OVERLAP + size, "mpiguard: warning[") ||
                                contains(bytes, OVERLAP + size, "mpiguard: \033[1;33m");
        memmove(bytes, bytes + size, OVERLAP);
    }
    return NULL;
}

int relay_start(struct relay *relay)
{
    *relay = (struct relay){0};
    if (pipe2(relay->pipe, O_CLOEXEC) != 0 || pipe2(relay->stop, O_CLOEXEC) != 0)
        return -1;
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &previous);
    int error = pthread_create(&relay->thread, NULL, relay_run, relay);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return error ? -1 : relay->pipe[1];
}

/* It does not wait for the end of the pipe, which a daemon of the launcher may hold open. */
void relay_stop(struct relay *relay)
{
    close(relay->stop[1]);
    pthread_join(relay->thread, NULL);
}
