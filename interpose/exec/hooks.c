/* The calls that start programs. Each is examined, and then goes on unchanged. libc's own calls
 * among them do not come through here, so each needs a hook. */
#include "base/macros.h"
#include "interpose/exec/command.h"
#include "interpose/shim/dispatch.h"
#include "interpose/shim/unchecked.h"

#include <dlfcn.h>
#include <errno.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static struct {
    __typeof__(execve) *execve, *execvpe;
    __typeof__(posix_spawn) *spawn, *spawnp;
    __typeof__(system) *system;
    __typeof__(popen) *popen;
} next;

/* Done at load, since dlsym is not for a child of vfork. Other constructors may call us earlier. */
__attribute__((constructor)) static void find_next_definitions(void)
{
    if (next.popen)
        return;
    next.execve = dlsym(RTLD_NEXT, "execve");
    next.execvpe = dlsym(RTLD_NEXT, "execvpe");
    next.spawn = dlsym(RTLD_NEXT, "posix_spawn");
    next.spawnp = dlsym(RTLD_NEXT, "posix_spawnp");
    next.system = dlsym(RTLD_NEXT, "system");
    next.popen = dlsym(RTLD_NEXT, "popen");
}

static void examine(const char *file, bool searches, char *const *argv, char *const *environment)
{
    find_next_definitions();
    if (!file || !unchecked_has_collector())
        return;
    int saved_errno = errno;
    command_examine(file, searches ? getenv("PATH") ?: DEFAULT_PATH : "", argv, environment);
    errno = saved_errno;
}

static void examine_shell_text(const char *text)
{
    examine("/bin/sh", false, (char *const[]){"sh", "-c", (char *)text, NULL}, environ);
}

static int replace_process(const char *file, bool searches, char *const *argv,
                           char *const *environment)
{
    examine(file, searches, argv, environment);
    dispatch_leave(0);
    return (searches ? next.execvpe : next.execve)(file, argv, environment);
}

/* For the forms that take the arguments one by one, and perhaps the environment after them. */
static int replace_process_from_list(const char *file, bool searches, bool has_environment,
                                     const char *first, va_list rest)
{
    size_t count = 0;
    va_list counted;
    va_copy(counted, rest);
    for (const char *word = first; word; word = va_arg(counted, const char *))
        count++;
    va_end(counted);
    char *argv[count + 1];
    argv[0] = (char *)first;
    for (size_t index = 1; index <= count; index++)
        argv[index] = va_arg(rest, char *);
    return replace_process(file, searches, argv, has_environment ? va_arg(rest, char **) : environ);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved

EXPORTED int execve(const char *path, char *const argv[], char *const environment[])
{
    return replace_process(path, false, argv, environment);
}

EXPORTED int execv(const char *path, char *const argv[])
{
    return replace_process(path, false, argv, environ);
}

EXPORTED int execvpe(const char *file, char *const argv[], char *const environment[])
{
    return replace_process(file, true, argv, environment);
}

EXPORTED int execvp(const char *file, char *const argv[])
{
    return replace_process(file, true, argv, environ);
}

#define LIST_FORM(name, searches, has_environment)                                                 \
    EXPORTED int name(const char *file, const char *first, ...)                                    \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        int result = replace_process_from_list(file, searches, has_environment, first, rest);      \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

LIST_FORM(execl, false, false)
LIST_FORM(execlp, true, false)
LIST_FORM(execle, false, true)

EXPORTED int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                         const posix_spawnattr_t *attributes, char *const argv[],
                         char *const environment[])
{
    examine(path, false, argv, environment);
    return next.spawn(pid, path, actions, attributes, argv, environment);
}

EXPORTED int posix_spawnp(pid_t *pid, const char *file, const posix_spawn_file_actions_t *actions,
                          const posix_spawnattr_t *attributes, char *const argv[],
                          char *const environment[])
{
    examine(file, true, argv, environment);
    return next.spawnp(pid, file, actions, attributes, argv, environment);
}

EXPORTED int system(const char *text)
{
    examine_shell_text(text);
    return next.system(text);
}

EXPORTED FILE *popen(const char *text, const char *mode)
{
    examine_shell_text(text);
    return next.popen(text, mode);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
