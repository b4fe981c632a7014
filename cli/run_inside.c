/* Each rank has an mpiguard of its own here, and prints its own findings. If report files are asked
 * for, the ranks' log folders lie in one folder of the job, and whoever ends rewrites the files
 * from all of them. */
#include "cli/run.h"

#include "base/files.h"
#include "base/names.h"
#include "cli/child.h"
#include "cli/console.h"
#include "cli/log_folder.h"
#include "cli/outcome.h"
#include "cli/outer_record.h"
#include "cli/report_files.h"
#include "report/launcher.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

struct rank_run {
    const char *kept_in;
    char *own_folder;
    char job_folder[PATH_MAX]; /* "" if no file is asked for */
    int running;               /* every running rank holds a shared lock on this */
    int merges;                /* locked for a merge, each of which adds a byte to it */
    int failures;              /* each rank whose command fails adds a byte to it */
};

static bool join_job_folder(struct rank_run *run, const char *report_path)
{
    const char *parent = run->kept_in ? run->kept_in : report_path;
    int length = (int)(run->kept_in ? strlen(parent) : (size_t)(path_name(parent) - parent));
    snprintf(run->job_folder, sizeof run->job_folder, "%.*s/mpiguard-job-%s", length, parent,
             launcher_job_key().text);
    int folder = folder_make(run->job_folder)
                     ? open(run->job_folder, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
                     : -1;
    struct stat status;
    if (folder < 0 || fstat(folder, &status) != 0)
        return complain("cannot write logs in %s: %s", run->job_folder, strerror(errno));
    if (status.st_uid != geteuid())
        return complain("cannot write logs in %s: it is another user's", run->job_folder);
    int flags = O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC;
    run->running = openat(folder, ".presence", flags, S_IRUSR | S_IWUSR);
    run->merges = openat(folder, ".turns", flags, S_IRUSR | S_IWUSR);
    run->failures = openat(folder, ".failures", flags, S_IRUSR | S_IWUSR);
    close(folder);
    flock(run->running, LOCK_SH);
    return true;
}

static bool write_job_report(const struct rank_run *run)
{
    off_t merges_before = lseek(run->merges, 0, SEEK_END);
    flock(run->merges, LOCK_EX);
    flock(run->running, LOCK_UN);
    bool is_last = flock(run->running, LOCK_EX | LOCK_NB) == 0;
    bool is_written = true;
    /* A merge that began while we waited has seen all of our log. */
    if (is_last || lseek(run->merges, 0, SEEK_END) == merges_before) {
        file_write_all(run->merges, "+", 1);
        static struct merge merge;
        merge_start(&merge);
        merge.has_command_failed = true; /* if a rank has aborted: no suite is around it */
        merge_read(&merge, run->job_folder);
        merge_finish(&merge);
        is_written = report_files_write(&merge);
        if (is_last)
            is_written &=
                report_files_write_baseline(&merge, lseek(run->failures, 0, SEEK_END) > 0);
    }
    if (is_last)
        log_folder_close(run->job_folder, run->kept_in);
    flock(run->merges, LOCK_UN);
    return is_written;
}

static bool finish(const struct rank_run *run)
{
    if (*run->job_folder)
        return write_job_report(run);
    log_folder_close(run->own_folder, run->kept_in);
    return true;
}

/* A launcher ends a failed job with SIGKILL to each rank's process group, just when the report
 * matters. This process is outside of that group, and finishes in our place unless it is sent a
 * byte on the returned descriptor. */
static int start_watchdog(const struct rank_run *run)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    if (fork() == 0) {
        setsid();
        sigset_t all;
        sigfillset(&all);
        sigprocmask(SIG_BLOCK, &all, NULL);
        close(ends[1]);
        char byte;
        if (read(ends[0], &byte, 1) == 0)
            finish(run);
        _exit(EXIT_SUCCESS);
    }
    close(ends[0]);
    return ends[1];
}

/* For a rank that was killed alone, as for want of memory, and could not say where it was. */
static void print_position(const struct merge *merge)
{
    JSON_EACH (remark, merge->remarks)
        if (text_matches(json_string_value(remark), "* found rank *|the last calls *"))
            complain("note: %s", json_string_value(remark));
}

int run_inside(char **command)
{
    static struct rank_run run;
    run.kept_in = options.log_dir;
    if (report_files_first() && !join_job_folder(&run, report_files_first()))
        return STATUS_UNCHECKED;
    /* A lone task may be a suite, as in `srun -n 1 mpiguard ctest`, with ranks on other hosts. */
    bool is_lone = launcher_rank() == 0 && launcher_size() == 1;
    run.own_folder = *run.job_folder ? log_folder_create(run.job_folder)
                     : is_lone       ? log_folder_create_for(command)
                                     : log_folder_create(run.kept_in);
    if (!run.own_folder)
        return STATUS_UNCHECKED;
    int watchdog = start_watchdog(&run);

    struct child child = {.status = STATUS_UNCHECKED};
    bool is_started = outer_record_join(run.own_folder) &&
                      environment_prepare_ranks(run.own_folder, "reads") &&
                      child_start(&child, command, -1);
    while (is_started && !child_wait(&child, 3600))
        ;
    static struct merge own;
    merge_start(&own);
    own.is_of_one_rank = true;
    own.has_command_failed = child.status != 0;
    merge_read(&own, run.own_folder);
    size_t printed_by_rank = json_array_size(own.gaps);
    merge_finish(&own);
    /* When a launcher ends a job, all of its ranks would say the same. */
    if (child.fatal_signal == SIGKILL)
        print_position(&own);
    if (!child.interruption)
        console_print_gaps(&own, printed_by_rank);
    if (is_started)
        outcome_explain_if_unchecked(&own, run.own_folder);
    /* A rank gives the error status for its own findings. */
    bool is_for_findings = child.status == options.error_exitcode && HASH_COUNT(own.findings);
    if (*run.job_folder && child.status && !is_for_findings && !child.interruption)
        file_write_all(run.failures, "+", 1);
    bool is_written = finish(&run);
    file_write_all(watchdog, "", 1);
    return outcome_status(&own, child.status, is_written);
}
