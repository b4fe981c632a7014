#include "interpose/shim/unchecked.h"

#include "base/files.h"
#include "report/launcher.h"
#include "report/marker.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static char log_folder[PATH_MAX];
static bool has_collector;
static char start_marker[PATH_MAX];
static pid_t start_marker_owner;

bool unchecked_names_collector(const char *settings)
{
    char collector[32];
    return options_peek(settings, "collector", collector, sizeof collector) &&
           strcmp(collector, "none") != 0;
}

/* At load, since the program may change its environment. */
__attribute__((constructor)) static void read_settings(void)
{
    static bool is_read;
    if (is_read)
        return;
    is_read = true;
    const char *settings = getenv("MPIGUARD_OPTIONS");
    has_collector = options_peek(settings, "log-dir", log_folder, sizeof log_folder) &&
                    unchecked_names_collector(settings);
}

const char *unchecked_log_folder(void)
{
    read_settings();
    return log_folder;
}

bool unchecked_has_collector(void)
{
    read_settings();
    return has_collector;
}

static void leave_marker(const char *reason, const char *job)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/" MARKER_OF_PROCESS "%lld%06ld-%d" MARKER_SUFFIX,
                 log_folder, (long long)now.tv_sec, now.tv_nsec / 1000,
                 (int)getpid()) < (int)sizeof path)
        marker_write(path, reason, job);
}

void unchecked_report(const char *format, ...)
{
    char reason[MARKER_BYTES_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    fprintf(stderr, "mpiguard: %s is not checked: %s\n", program_invocation_short_name, reason);
    if (*unchecked_log_folder() && (has_collector || folder_make(log_folder)))
        leave_marker(reason, NULL);
}

void unchecked_note_program(const char *program, const char *reason)
{
    char sentence[MARKER_BYTES_MAX];
    snprintf(sentence, sizeof sentence, "%.500s %s", program, reason);
    struct job_key job = launcher_job_key();
    leave_marker(sentence, launcher_is_present() ? job.text : NULL);
}

void unchecked_mark_start(void)
{
    if (!unchecked_has_collector() || !launcher_is_present())
        return;
    struct job_key job = launcher_job_key();
    /* One for the job, which any rank clears: if one exits early, the launcher kills the rest. */
    if (snprintf(start_marker, sizeof start_marker, "%s/" MARKER_OF_PROCESS "%s" MARKER_SUFFIX,
                 log_folder, job.text) >= (int)sizeof start_marker)
        return;
    start_marker_owner = getpid();
    if (launcher_rank() != 0)
        return;
    int saved_errno = errno;
    char sentence[MARKER_BYTES_MAX];
    snprintf(sentence, sizeof sentence, "%.500s was killed, or crashed, before its first MPI call",
             program_invocation_name);
    marker_write(start_marker, sentence, job.text);
    errno = saved_errno;
}

void unchecked_clear_start(void)
{
    if (!start_marker_owner || start_marker_owner != getpid())
        return;
    start_marker_owner = 0;
    int saved_errno = errno;
    unlink(start_marker);
    errno = saved_errno;
}
