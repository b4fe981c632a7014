#include "interpose/shim/unchecked.h"

#include "base/files.h"
#include "base/hashing.h"
#include "report/launcher.h"
#include "report/marker.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

static char log_folder[PATH_MAX];
static bool has_collector;
static char start_marker[PATH_MAX];
static char failure_sign[PATH_MAX]; /* starts with a dot, so that it is neither read nor kept */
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
    /* A lone rank has no others to speak for it, and an earlier job may have had its key. */
    leave_marker(sentence, launcher_size() > 1 ? job.text : NULL);
}

/* A launcher does not know the key of its job, so this marker goes by the name of the program. */
static bool name_launch_marker(char path[PATH_MAX], const char *program, const char *tag)
{
    return snprintf(path, PATH_MAX, "%s/" MARKER_OF_LAUNCH "%.200s%s" MARKER_SUFFIX, log_folder,
                    path_name(program), tag) < PATH_MAX;
}

/* If the launcher of an earlier marker has ended, no rank of that job is still to come. The marker
 * then gets a name that the ranks of later jobs leave alone. */
static void keep_if_abandoned(const char *path, const char *program, const char *host)
{
    char text[MARKER_BYTES_MAX], kept[PATH_MAX];
    const char *owner = file_read_start(path, text, sizeof text) > 0 ? strstr(text, host) : NULL;
    if (owner && kill((pid_t)strtol(owner + strlen(host), NULL, 10), 0) != 0 && errno == ESRCH &&
        name_launch_marker(kept, program, "-abandoned"))
        rename(path, kept);
}

void unchecked_note_launch(const char *program, bool launcher_waits)
{
    char path[PATH_MAX], sentence[MARKER_BYTES_MAX], host[24], owner[40];
    struct utsname system;
    if (!name_launch_marker(path, program, "") || uname(&system) != 0)
        return;
    snprintf(host, sizeof host, "%016" PRIx64 "-", hash_text(0, system.nodename));
    snprintf(owner, sizeof owner, "%s%d", host, (int)getpid());
    keep_if_abandoned(path, program, host);
    snprintf(sentence, sizeof sentence,
             "%.500s was given to a launcher, and no log of it arrived; it did not start, was not "
             "passed LD_PRELOAD and MPIGUARD_OPTIONS, or ran on hosts that need a shared --log-dir",
             program);
    marker_write(path, sentence, launcher_waits ? owner : NULL);
}

/* A job has one marker. Every rank makes sure that it is there, since any may be the first to die,
 * and the launcher then kills the others wherever they are. The launcher also does so if a rank
 * exits with a failure, which is no gap; that rank leaves a sign for those that start late. */
static void write_start_marker(void)
{
    struct job_key job = launcher_job_key();
    if (snprintf(start_marker, PATH_MAX, "%s/" MARKER_OF_PROCESS "%s" MARKER_SUFFIX, log_folder,
                 job.text) >= PATH_MAX ||
        snprintf(failure_sign, PATH_MAX, "%s/.failed-%s", log_folder, job.text) >= PATH_MAX)
        return;
    start_marker_owner = getpid();
    char sentence[MARKER_BYTES_MAX];
    snprintf(sentence, sizeof sentence, "%.500s was killed, or crashed, before its first MPI call",
             program_invocation_name);
    if (access(start_marker, F_OK) != 0 && access(failure_sign, F_OK) != 0 &&
        marker_write(start_marker, sentence, job.text) && access(failure_sign, F_OK) == 0)
        unlink(start_marker);
}

void unchecked_mark_start(bool has_mpi)
{
    if (!unchecked_has_collector() || !launcher_is_present())
        return;
    int saved_errno = errno;
    if (has_mpi)
        write_start_marker();
    /* In this order, a rank that is killed at any moment leaves one of the two markers. Every rank
     * tries, since any may be the only one that gets this far. */
    char path[PATH_MAX];
    const char *program = (const char *)getauxval(AT_EXECFN);
    if (program && name_launch_marker(path, program, ""))
        unlink(path);
    errno = saved_errno;
}

void unchecked_clear_start(int status)
{
    if (!start_marker_owner || start_marker_owner != getpid())
        return;
    start_marker_owner = 0;
    int saved_errno = errno;
    if (status & UCHAR_MAX)
        mknod(failure_sign, S_IFREG | S_IRUSR | S_IWUSR, 0);
    unlink(start_marker);
    errno = saved_errno;
}
