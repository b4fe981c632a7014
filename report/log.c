/* The file is opened for each record. Records are rare, the program may close or reuse any
 * descriptor, and closing is what shows the data to other hosts over NFS. */
#include "report/log.h"

#include "base/files.h"
#include "base/options.h"
#include "config.h"
#include "report/launcher.h"
#include "report/secrets.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static char log_path[PATH_MAX];
static pid_t owner;
static bool is_out_of_reach;
static atomic_bool has_failed;

static json_t *without_secrets(const char *text, size_t size)
{
    char hidden[LOG_TEXT_BYTES_MAX];
    secrets_hide(hidden, sizeof hidden, text, size);
    return json_text(hidden);
}

json_t *log_command_line(void)
{
    /* More than is kept, since what follows a secret may be what marks it as one. */
    static char text[8 * LOG_TEXT_BYTES_MAX];
    ssize_t size = file_read_start("/proc/self/cmdline", text, sizeof text);
    return size > 0 ? without_secrets(text, size - 1) : json_text(program_invocation_name);
}

static json_t *process_record(const char *host)
{
    json_t *record = json_pack(
        "{ss si ss ss si si so so si}", "type", "process", "log", LOG_VERSION, "mpiguard",
        PACKAGE_VERSION, "job", launcher_job_key().text, "rank", launcher_rank(), "ranks",
        launcher_size(), "command", log_command_line(), "host", json_text(host), "pid", (int)owner);
    char directory[PATH_MAX];
    json_set_text(record, "directory", getcwd(directory, sizeof directory));
    const char *test = getenv("PYTEST_CURRENT_TEST");
    if (test)
        json_object_set_new(record, "test", without_secrets(test, strlen(test)));
    json_set_text(record, "level", options.level == LEVEL_FULL ? "full" : "local");
    json_set_text(record, "phase", LOG_PHASE_NOT_STARTED);
    return record;
}

/* Names sort by the time of the start. */
static bool create_file(const char *folder, const char *host)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    if (snprintf(log_path, sizeof log_path, "%s/%lld%06ld-%s-%d" LOG_SUFFIX, folder,
                 (long long)now.tv_sec, now.tv_nsec / 1000, path_name(host),
                 (int)owner) >= (int)sizeof log_path) {
        errno = ENAMETOOLONG;
        return false;
    }
    return file_write(log_path, O_CREAT | O_EXCL, "", 0);
}

bool log_open(void)
{
    owner = getpid();
    *log_path = '\0';
    const char *folder = options.log_dir;
    is_out_of_reach = options.collector != COLLECTOR_NONE && (!folder || access(folder, F_OK) != 0);
    if (is_out_of_reach)
        folder = options.fallback_log_dir;
    if (!folder)
        return true;
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    if (!folder_make(folder) || !create_file(folder, host)) {
        *log_path = '\0';
        has_failed = true;
        return complain("cannot write a log in %s: %s", folder, strerror(errno));
    }
    log_write(process_record(host));
    return !has_failed;
}

const char *log_file_path(void)
{
    return *log_path && !has_failed && log_belongs_to_this_process() ? log_path : NULL;
}

bool log_belongs_to_this_process(void)
{
    return owner == getpid();
}

/* A test suite may hide our message and our status, so the failure is also shown by an empty file,
 * which even a full disk can hold. */
static void mark_failure(void)
{
    int saved_errno = errno;
    has_failed = true;
    static char path[sizeof log_path + sizeof LOG_FAILURE_SUFFIX];
    stpcpy(stpcpy(path, log_path), LOG_FAILURE_SUFFIX);
    mknod(path, S_IFREG | S_IRUSR | S_IWUSR, 0); /* needs no descriptor, in case those ran out */
    errno = saved_errno;
}

void log_write_line(const char *line, size_t size)
{
    if (*log_path && !has_failed && log_belongs_to_this_process() &&
        !file_write(log_path, O_APPEND, line, size))
        mark_failure();
}

/* `text` has room for a newline after its `size` bytes, or is NULL if it could not be made. */
static void write_or_complain(char *text, size_t size)
{
    if (!*log_path || has_failed)
        return;
    if (text) {
        text[size] = '\n';
        log_write_line(text, size + 1);
    } else {
        mark_failure();
    }
    if (has_failed)
        complain("cannot write the log %s: %s", log_path, strerror(errno));
}

void log_write_plain(const char *format, ...)
{
    char line[512];
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    write_or_complain(size < sizeof line ? line : NULL, size);
}

void log_write(json_t *record)
{
    char *line = json_dumps(record, JSON_COMPACT);
    write_or_complain(line, line ? strlen(line) : 0);
    free(line);
    json_decref(record);
}

bool log_is_collected(void)
{
    return options.collector == COLLECTOR_PRINTS && *log_path && !is_out_of_reach && !has_failed &&
           log_belongs_to_this_process();
}

bool log_is_out_of_reach(void)
{
    return is_out_of_reach;
}

bool log_has_failed(void)
{
    return has_failed;
}
