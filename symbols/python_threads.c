/* The frames come from the function behind Python's faulthandler, which takes no lock and changes
 * nothing. It may crash on a frame that has just ended, so it runs in a short-lived process that
 * shares our memory, and whose end raises no signal. */
#include "symbols/python_threads.h"

#include "base/files.h"
#include "base/macros.h"
#include "base/names.h"

#include <dlfcn.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <valgrind/valgrind.h>

static void *(*main_interpreter)(void);
static const char *(*dump_threads)(int file, void *interpreter, void *current_thread);

void python_threads_prepare(void)
{
    main_interpreter = dlsym(RTLD_DEFAULT, "PyInterpreterState_Main");
    dump_threads = dlsym(RTLD_DEFAULT, "_Py_DumpTracebackThreads");
    dlerror();
}

static void give_up(int number)
{
    syscall(SYS_exit, number);
}

static int dump(void *file)
{
    static const int ends[] = {SIGSEGV, SIGBUS, SIGABRT, SIGALRM};
    sigset_t unblocked;
    sigemptyset(&unblocked);
    for (size_t i = 0; i < LENGTH_OF(ends); i++) {
        sigaction(ends[i], &(struct sigaction){.sa_handler = give_up}, NULL);
        sigaddset(&unblocked, ends[i]);
    }
    sigprocmask(SIG_UNBLOCK, &unblocked, NULL);
    alarm(1);
    void *interpreter = main_interpreter();
    return interpreter && dump_threads(*(int *)file, interpreter, NULL);
}

/* For the caller to free; or NULL. */
static char *dump_as_text(void)
{
    static _Alignas(16) char stack[64 << 10];
    int file = memfd_create("mpiguard", MFD_CLOEXEC);
    if (file < 0)
        return NULL;
    int child = clone(dump, stack + sizeof stack, CLONE_VM | CLONE_VFORK | CLONE_FILES, &file);
    if (child > 0)
        waitpid(child, NULL, __WCLONE);
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    char *text = file_read(path, &(size_t){0});
    close(file);
    return text;
}

/* Python writes what is not ASCII as \xe9, \u20ac or \U0001f600. This makes UTF-8 of it. */
static char *unescape(char *text)
{
    char *end = text;
    for (const char *next = text; *next;) {
        size_t digits = *next != '\\'    ? 0
                        : next[1] == 'x' ? 2
                        : next[1] == 'u' ? 4
                                         : 8 * (next[1] == 'U');
        if (!digits || strspn(next + 2, "0123456789abcdef") < digits) {
            *end++ = *next++;
            continue;
        }
        char number[9] = "";
        unsigned long letter = strtoul(memcpy(number, next + 2, digits), NULL, 16);
        end = python_encode_letter(end, letter);
        next += 2 + digits;
    }
    *end = '\0';
    return text;
}

/* From:   File "solver.py", line 12 in step */
static const void *frame_of_line(char *line)
{
    static const char before_file[] = "  File \"", before_line[] = "\", line ";
    char *end = strstr(line, before_line), *function = end ? strstr(end, " in ") : NULL;
    if (!function || !text_starts_with(line, before_file))
        return NULL;
    *end = '\0';
    return python_frame_at(unescape(line + strlen(before_file)),
                           unescape(function + strlen(" in ")),
                           (int)strtol(end + strlen(before_line), NULL, 10));
}

unsigned python_threads_read(pthread_t thread, const void *frames[PYTHON_DEPTH_MAX])
{
    char heading[64];
    snprintf(heading, sizeof heading, "hread 0x%016lx ", (unsigned long)thread);
    char *text = dump_threads && main_interpreter && !RUNNING_ON_VALGRIND ? dump_as_text() : NULL;
    char *rest = text ? strstr(text, heading) : NULL;
    unsigned depth = 0;
    for (char *line; depth < PYTHON_DEPTH_MAX && (line = strsep(&rest, "\n")) && *line;)
        depth += (frames[depth] = frame_of_line(line)) != NULL;
    free(text);
    return depth;
}
