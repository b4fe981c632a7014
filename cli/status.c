/* `mpiguard status`: finds the user's running jobs, and asks their ranks where they are. */
#include "base/files.h"
#include "base/names.h"
#include "base/options.h"
#include "cli/command_line.h"
#include "cli/output_file.h"
#include "cli/status_text.h"
#include "cli/subcommands.h"
#include "report/flight/overview.h"
#include "report/flight/questions.h"
#include "report/flight/reader.h"

#include <errno.h>
#include <fts.h>
#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

static const double ANSWER_SECONDS = 4;

static json_t *jobs;

/* False if the folder itself cannot be read. */
static bool find_recorders(json_t *paths, const char *folder)
{
    char *roots[] = {realpath(folder, NULL), NULL};
    FTS *walk = *roots ? fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL) : NULL;
    int error = walk ? 0 : errno;
    for (const FTSENT *entry; walk && (entry = fts_read(walk));) {
        if (!entry->fts_level && entry->fts_errno)
            error = entry->fts_errno;
        if (text_matches(entry->fts_name, "*" FLIGHT_SUFFIX))
            json_array_append_new(paths, json_string_nocheck(entry->fts_path));
    }
    if (walk)
        fts_close(walk);
    free(*roots);
    errno = error;
    return !error;
}

/* A rank with an mpiguard of its own shares with the others only the folder that the user named. */
static void add_log_folder(json_t *folders, const char *process, const char *settings)
{
    char folder[PATH_MAX], collector[16];
    options_peek(settings, "collector", collector, sizeof collector);
    if (!(strcmp(collector, "reads") == 0 &&
          options_peek(settings, "fallback-log-dir", folder, sizeof folder)) &&
        !options_peek(settings, "log-dir", folder, sizeof folder))
        return;
    char *path =
        *folder == '/' ? text_format("%s", folder) : text_format("%s/cwd/%s", process, folder);
    char *real = realpath(path, NULL);
    if (real)
        json_object_set_new_nocheck(folders, real, json_true());
    free(real);
    free(path);
}

/* A launcher and its ranks have the log folder in their environment. */
static void find_recorders_of_host(json_t *paths)
{
    static const char variable[] = "MPIGUARD_OPTIONS=";
    json_t *folders = json_object(), *unused;
    glob_t found = {0};
    glob("/proc/[1-9]*", GLOB_NOSORT, NULL, &found);
    for (size_t index = 0; index < found.gl_pathc; index++) {
        char *path = text_format("%s/environ", found.gl_pathv[index]);
        struct stat status;
        size_t size = 0;
        char *text =
            stat(path, &status) == 0 && status.st_uid == geteuid() ? file_read(path, &size) : NULL;
        for (const char *entry = text; entry && entry < text + size; entry += strlen(entry) + 1)
            if (text_starts_with(entry, variable))
                add_log_folder(folders, found.gl_pathv[index], entry + strlen(variable));
        free(text);
        free(path);
    }
    globfree(&found);
    const char *folder;
    json_object_foreach (folders, folder, unused)
        find_recorders(paths, folder);
    json_decref(folders);
}

static bool may_be_running(const json_t *ranks)
{
    JSON_EACH (rank, ranks)
        if (strcmp(json_get_text(rank, "condition"), "dead") != 0)
            return true;
    return false;
}

static json_t *describe_job(json_t *ranks)
{
    JSON_EACH (rank, ranks) {
        json_object_del(json_object_get(rank, "waiting"), "bytes");
        JSON_EACH (thread, json_object_get(rank, "threads"))
            json_object_del(thread, FLIGHT_STACK_KEY);
    }
    const json_t *first = json_array_get(ranks, 0);
    return json_pack("{ss sI so so sO}", "command", json_get_text(first, "command"), "ranks",
                     json_get_integer(first, "ranks"), "behind", overview_behind(ranks), "groups",
                     overview_groups(ranks), "processes", ranks);
}

/* All jobs are asked at once, so that the waits for silent ranks do not add up. */
static void ask_jobs(const json_t *paths)
{
    json_t *recorders = questions_sort_by_job(paths), *all = json_array(),
           *ranks_by_job = json_object();
    const char *key;
    json_t *value;
    json_object_foreach (recorders, key, value)
        json_array_extend(all, value);
    json_t *answers = questions_ask(all, ANSWER_SECONDS, NULL);
    JSON_EACH (rank, answers)
        json_append_to(ranks_by_job, json_get_text(rank, "job"), json_incref(rank));
    jobs = json_array();
    json_object_foreach (ranks_by_job, key, value)
        if (may_be_running(value))
            json_array_append_new(jobs, describe_job(value));
    json_decref(answers);
    json_decref(ranks_by_job);
    json_decref(all);
    json_decref(recorders);
}

static void write_json(FILE *out, const struct merge *unused)
{
    (void)unused;
    JSON_EACH (job, jobs)
        JSON_EACH (group, json_object_get(job, "groups"))
            json_object_del(group, "members");
    json_t *whole = json_pack("{sO}", "jobs", jobs);
    json_dumpf(whole, out, JSON_REAL_PRECISION(9));
    fputc('\n', out);
    json_decref(whole);
}

static bool parse(char **argv, const char **folder, const char **json_path)
{
    for (bool takes_options = true; *argv; argv++) {
        if (takes_options)
            command_line_answer_query(*argv);
        if (takes_options && strcmp(*argv, "--") == 0)
            takes_options = false;
        else if (takes_options && text_matches(*argv, "--json|--json=*"))
            *json_path = strchr(*argv, '=') ? strchr(*argv, '=') + 1 : argv[1] ? *++argv : "";
        else if (takes_options && **argv == '-')
            return complain("status takes no option '%s'; see `mpiguard status --help`", *argv);
        else if (*folder)
            return complain("status takes one folder: mpiguard status [DIR]");
        else
            *folder = *argv;
    }
    return !*json_path || **json_path || complain("--json needs a file: --json=FILE");
}

static void explain_absence(const char *folder, const json_t *paths)
{
    struct stat status;
    if (!folder)
        complain("you have no job on this host that runs under mpiguard; name its --log-dir");
    else if (!json_array_size(paths))
        complain("no job is running in %s", folder);
    else if (stat(json_string_value(json_array_get(paths, 0)), &status) == 0 &&
             status.st_uid != geteuid())
        complain("no job of yours is running in %s; only a job's owner can ask it", folder);
    else
        complain("no job is running in %s; `mpiguard report` says where its ranks were", folder);
}

int status_main(int argc, char **argv)
{
    (void)argc;
    const char *folder = NULL, *json_path = NULL;
    if (!parse(argv, &folder, &json_path))
        return STATUS_UNCHECKED;
    json_t *paths = json_array();
    if (!folder) {
        find_recorders_of_host(paths);
    } else if (!find_recorders(paths, folder)) {
        complain("cannot read %s: %s", folder, strerror(errno));
        json_decref(paths);
        return STATUS_UNCHECKED;
    }
    ask_jobs(paths);
    if (!json_array_size(jobs))
        explain_absence(folder, paths);
    json_decref(paths);
    JSON_EACH (job, jobs) {
        fputs(job_index ? "\n" : "", stdout);
        status_write_job(stdout, job);
    }
    bool is_written = fflush(stdout) == 0;
    char *path = json_path ? path_absolute(NULL, json_path) : NULL;
    if (json_path &&
        !(path && output_file_prepare(path) && output_file_write(path, false, write_json, NULL)))
        is_written = complain("cannot write %s: %s", json_path, strerror(errno));
    free(path);
    return is_written && json_array_size(jobs) ? EXIT_SUCCESS : STATUS_UNCHECKED;
}
