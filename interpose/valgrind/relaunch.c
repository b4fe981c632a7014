/* --valgrind: a process that turns out to be a rank starts again under memcheck, before its main.
 * Launchers, shells and test drivers inherit the same preload, and are left alone. */
#include "base/files.h"
#include "base/macros.h"
#include "base/options.h"
#include "interpose/shim/unchecked.h"
#include "report/launcher.h"
#include "report/secrets.h"
#include "suppressions/bundled.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>
#include <valgrind/valgrind.h>

/* Holds the id of the process that was relaunched. */
#define RELAUNCHED "MPIGUARD_RELAUNCHED"

/* Holds DEBUGINFOD_URLS while valgrind starts. */
#define SAVED_DEBUGINFOD_URLS "MPIGUARD_DEBUGINFOD_URLS"

/* The back end relies on these. */
static const char *const required_options[] = {
    "--tool=memcheck", "--show-error-list=yes", "--error-limit=no",
    "--xml=no",        "--trace-children=no",
};

/* VALGRIND_OPTS overrides these. */
static const char *const default_options[] = {
    "--track-origins=yes",   "--leak-check=full",
    "--num-callers=40",      "--child-silent-after-fork=yes",
    "--read-inline-info=no", "--vgdb=no",
    "--fair-sched=try", /* or a rank that polls would starve our watcher thread */
};

static bool is_relaunched(void)
{
    const char *relaunched = getenv(RELAUNCHED);
    return relaunched && strtol(relaunched, NULL, 10) == getpid();
}

static bool is_python(void)
{
    return dlsym(RTLD_DEFAULT, "Py_Initialize");
}

/* Python loads MPI late, so there the launcher's environment has to tell. */
static bool is_rank(void)
{
    if (is_relaunched())
        return false;
    return dlsym(RTLD_NEXT, "PMPI_Init") ||
           (!getenv(RELAUNCHED) && launcher_is_present() && is_python());
}

static bool user_has_set(const char *option)
{
    const char *users = getenv("VALGRIND_OPTS");
    return users && memmem(users, strlen(users), option, strcspn(option, "=") + 1);
}

/* NULL without a log folder; memcheck then writes to standard error. */
static char *log_option(void)
{
    char host[HOST_NAME_MAX + 1] = "", *option;
    size_t size;
    if (!options.log_dir || !folder_make(options.log_dir) || access(options.log_dir, W_OK) != 0)
        return NULL;
    FILE *out = open_memstream(&option, &size);
    if (!out)
        return NULL;
    gethostname(host, sizeof host - 1);
    fputs("--log-file=", out);
    for (const char *letter = options.log_dir; *letter; letter++)
        fprintf(out, *letter == '%' ? "%%%c" : "%c", *letter);
    fprintf(out, "/memcheck.%s.%%p.txt", host);
    return fclose(out) == 0 ? option : NULL;
}

static char *suppressions_option(void)
{
    Dl_info shim;
    if (!dladdr((void *)suppressions_option, &shim))
        return NULL;
    char *path = path_beside(shim.dli_fname, BUNDLED_SUPPRESSIONS), *option;
    return path && access(path, R_OK) == 0 && asprintf(&option, "--suppressions=%s", path) >= 0
               ? option
               : NULL;
}

static bool is_this_executable(const char *path)
{
    struct stat named, running;
    return stat(path, &named) == 0 && stat("/proc/self/exe", &running) == 0 &&
           named.st_dev == running.st_dev && named.st_ino == running.st_ino;
}

/* valgrind takes the program and its argv[0] as one word. The name that was used is kept where it
 * can be, since a Python environment or a multi-call binary goes by it. */
static const char *program_name(const char *argv0)
{
    const char *executed = (const char *)getauxval(AT_EXECFN);
    if (argv0[0] != '-' && strchr(argv0, '/') && is_this_executable(argv0))
        return argv0;
    if (executed && executed[0] == '/' && is_this_executable(executed))
        return executed;
    return realpath("/proc/self/exe", NULL);
}

static void rename_variable(const char *from, const char *to)
{
    const char *value = getenv(from);
    if (value && setenv(to, value, 1) == 0)
        unsetenv(from);
}

static void prepare_environment(void)
{
    char pid[16];
    (void)snprintf(pid, sizeof pid, "%d", (int)getpid());
    setenv(RELAUNCHED, pid, 1);
    /* This part of hwloc switches itself off under valgrind, with three lines from every rank. */
    setenv("HWLOC_COMPONENTS", "-x86", 0);
    /* valgrind would ask these servers about every library, and wait for each answer. It reads the
     * variable once, before the program runs. */
    rename_variable("DEBUGINFOD_URLS", SAVED_DEBUGINFOD_URLS);
}

/* valgrind has begun its log with the command line, and the log may be kept. It goes on writing at
 * its own offset, so the line keeps its length. */
static void hide_secrets_in_log(int argc, char **argv)
{
    static const char label[] = "== Command: ";
    char host[HOST_NAME_MAX + 1] = "", path[PATH_MAX + sizeof host + 32];
    gethostname(host, sizeof host - 1);
    (void)snprintf(path, sizeof path, "%s/memcheck.%s.%d.txt", unchecked_log_folder(), host,
                   (int)getpid());
    size_t size;
    char *text = *unchecked_log_folder() ? file_read(path, &size) : NULL;
    char *start = text ? strstr(text, label) : NULL;
    char *parent = start ? strstr(start, "== Parent PID: ") : NULL;
    char *end = parent ? memrchr(start, '\n', parent - start) : NULL;
    int file = end ? open(path, O_WRONLY | O_CLOEXEC) : -1;
    if (file >= 0) {
        start += strlen(label);
        secrets_hide(start, end - start + 1, argv[0], strchr(argv[argc - 1], '\0') - argv[0]);
        size_t length = strlen(start);
        memset(start + length, ' ', end - start - length);
        if (pwrite(file, start, end - start, start - text) < 0)
            complain("cannot write %s: %s", path, strerror(errno));
        close(file);
    }
    free(text);
}

static void run_under_memcheck(int argc, char **argv)
{
    enum { OTHER_WORDS = 7 };
    const char **words =
        calloc(argc + LENGTH_OF(required_options) + LENGTH_OF(default_options) + OTHER_WORDS,
               sizeof *words);
    const char *program = program_name(argv[0]);
    if (words && program) {
        size_t count = 0;
        words[count++] = "valgrind";
        for (size_t i = 0; i < LENGTH_OF(required_options); i++)
            words[count++] = required_options[i];
        for (size_t i = 0; i < LENGTH_OF(default_options); i++)
            if (!user_has_set(default_options[i]))
                words[count++] = default_options[i];
        if (options.wait_for_debugger > 0)
            words[count++] = "--vgdb=yes";
        words[count] = options.library_errors ? "--keep-debuginfo=yes" : suppressions_option();
        count += words[count] != NULL;
        if ((words[count] = log_option())) {
            count++;
            words[count++] = "--partial-loads-ok=no"; /* see checks/valgrind/pending_access.c */
        }
        words[count++] = program;
        memcpy(&words[count], &argv[1], argc * sizeof *argv);
        prepare_environment();
        execvp(words[0], (char **)words);
    }
    complain("--valgrind: cannot run valgrind: %s; is the package valgrind installed?",
             strerror(errno));
    _exit(STATUS_UNCHECKED);
}

/* glibc passes main's arguments to constructors too. */
__attribute__((constructor(101))) static void relaunch(int argc, char **argv)
{
    const char *settings = getenv("MPIGUARD_OPTIONS");
    if (!settings || !strcasestr(settings, "valgrind") || argc < 1)
        return;
    if (RUNNING_ON_VALGRIND) {
        rename_variable(SAVED_DEBUGINFOD_URLS, "DEBUGINFOD_URLS");
        if (is_relaunched())
            hide_secrets_in_log(argc, argv);
        return;
    }
    /* AddressSanitizer and valgrind cannot share a process; the back end will say so. */
    bool is_wanted = is_rank() && !dlsym(RTLD_DEFAULT, "__asan_init");
    dlerror();
    if (!is_wanted)
        return;
    if (!options_read_environment())
        _exit(STATUS_UNCHECKED);
    if (options.valgrind)
        run_under_memcheck(argc, argv);
}
