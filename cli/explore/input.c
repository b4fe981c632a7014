#include "cli/explore/input.h"

#include "base/files.h"
#include "base/options.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static off_t first_offset = -1; /* of a file */
static char *path;
static pid_t copier;

static _Noreturn void copy(int to_command, int to_file)
{
    static char bytes[1 << 16];
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (ssize_t size; (size = read(STDIN_FILENO, bytes, sizeof bytes)) > 0;) {
        file_write_all(to_file, bytes, size);
        if (!file_write_all(to_command, bytes, size))
            break;
    }
    _exit(EXIT_SUCCESS);
}

void input_begin_first_run(const char *folder)
{
    struct stat status;
    int ends[2];
    if (fstat(STDIN_FILENO, &status) != 0)
        return;
    if (S_ISREG(status.st_mode)) {
        first_offset = lseek(STDIN_FILENO, 0, SEEK_CUR);
        path = realpath("/proc/self/fd/0", NULL);
    }
    if ((!S_ISFIFO(status.st_mode) && !S_ISSOCK(status.st_mode)) || pipe2(ends, O_CLOEXEC) != 0)
        return;
    path = text_format("%s/input", folder);
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if ((copier = fork()) == 0) {
        close(ends[0]);
        copy(ends[1], file);
    }
    if (copier > 0)
        dup2(ends[0], STDIN_FILENO);
    close(file);
    close(ends[0]);
    close(ends[1]);
}

/* The pipe may stay open for ever, and the first run has had all that it wanted. */
void input_end_first_run(void)
{
    struct stat status;
    if (copier <= 0)
        return;
    kill(copier, SIGKILL);
    waitpid(copier, NULL, 0);
    if (stat(path, &status) == 0 && status.st_size > 0)
        return;
    unlink(path);
    free(path);
    path = NULL;
}

int input_open(void)
{
    if (first_offset < 0)
        return open(path ?: "/dev/null", O_RDONLY | O_CLOEXEC);
    lseek(STDIN_FILENO, first_offset, SEEK_SET);
    return fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
}

const char *input_path(void)
{
    return path;
}
