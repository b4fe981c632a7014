#include "cli/doctor/supervisor.h"

#include "base/names.h"
#include "base/options.h"
#include "cli/doctor/capture.h"
#include "cli/doctor/cpus.h"
#include "cli/doctor/diagnosis.h"
#include "cli/doctor/faults.h"
#include "cli/install.h"
#include "cli/launch_line.h"
#include "cli/log_folder.h"
#include "cli/report_files.h"
#include "cli/run.h"

#include <stdlib.h>
#include <unistd.h>

/* Shares of the time that is left. A hang may come after the sweep has used its own. */
#define START_SHARE 0.6
#define SWEEP_SHARE 0.6
/* Of the whole time: a case that takes longer hangs. */
#define CASE_SHARE 0.15

struct session {
    json_t *faults, *hosts;
    char library[512];
    int ranks, parts, next_part;
    long cases_run;
    json_t *parts_cut;

    /* Of the current launch. */
    int starts;
    char part[128], last_case[256]; /* "" outside of a part */
};

static int number_of(const char *field)
{
    return (int)strtol(field, NULL, 10);
}

static void on_line(struct capture *capture, const char *const *fields)
{
    struct session *session = capture->context;
    const char *kind = fields[0];
    if (strcmp(kind, "case") == 0) {
        snprintf(session->last_case, sizeof session->last_case, "%s", fields[1]);
        session->cases_run++;
    } else if (strcmp(kind, "wrong") == 0) {
        faults_add(session->faults, fields + 1);
    } else if (strcmp(kind, "part") == 0) {
        session->next_part = number_of(fields[1]) + 1;
        snprintf(session->part, sizeof session->part, "%s", fields[2]);
        capture->line_count = 0;
    } else if (strcmp(kind, "done") == 0) {
        if (number_of(fields[1]) < number_of(fields[2]))
            json_array_append_new(session->parts_cut, json_text(session->part));
        *session->part = *session->last_case = '\0';
    } else if (strcmp(kind, "start") == 0) {
        session->starts++;
        session->ranks = number_of(fields[1]);
        session->parts = number_of(fields[2]);
        capture->line_timeout = CASE_SHARE * options.doctor_seconds;
    } else if (strcmp(kind, "loaded") == 0) {
        snprintf(session->library, sizeof session->library, "%s", fields[1]);
    } else if (strcmp(kind, "cpu") == 0) {
        cpus_add_rank(session->hosts, fields[1], fields[2]);
    }
}

static void launch(struct capture *capture, char *const *launch_line, const json_t *libraries)
{
    struct session *session = capture->context;
    size_t count = 0;
    while (launch_line[count])
        count++;
    char **words = exit_if_null(calloc(count + 2 * json_array_size(libraries) + 4, sizeof *words));
    char first_part[16], seconds[32];
    double left = capture->deadline - seconds_now();
    snprintf(first_part, sizeof first_part, "%d", session->next_part);
    snprintf(seconds, sizeof seconds, "%.1f", SWEEP_SHARE * left);
    char **word = mempcpy(words, launch_line, count * sizeof *words);
    char *starter = *word++ = install_library_path("mpiguard/doctor/start");
    *word++ = first_part;
    *word++ = seconds;
    JSON_EACH (library, libraries) {
        *word++ = (char *)json_get_text(library, "self_test");
        *word++ = (char *)json_get_text(library, "path");
    }
    session->starts = 0;
    *session->part = *session->last_case = '\0';
    capture->line_timeout = START_SHARE * left;
    char **command = exit_if_null(launch_line_keep_variables(words));
    capture_run(capture, command);
    free(command);
    free(starter);
    free(words);
}

/* Of the findings that have come since the last call. Wrong results have their own list. */
static size_t explain_findings(struct merge *merge, const char *folder, bool stand_alone)
{
    size_t count = 0;
    merge_read(merge, folder);
    MERGE_EACH_SHOWN (finding, merge) {
        json_t *value = merge_finding_json(merge, finding);
        const char *rule = json_get_text(value, "rule"), *message = json_get_text(value, "message");
        if (!finding->ranks_printed && strcmp(rule, "wrong-result") != 0) {
            if (stand_alone)
                diagnosis_state(HEALTH_WARNING, "%s: %s", rule, message);
            else
                diagnosis_explain("%s: %s", rule, message);
            finding->ranks_printed = 1;
            count++;
        }
        json_decref(value);
    }
    return count;
}

/* Returns whether another launch makes sense. */
static bool judge_launch(const struct capture *capture, struct merge *merge, const char *folder)
{
    const struct session *session = capture->context;
    const char *fate = capture->has_hung ? "hangs" : "fails";
    bool is_out_of_time = capture->has_hung && seconds_now() > capture->deadline;
    if (session->starts > 1) {
        diagnosis_state(HEALTH_UNCHECKED, "each process became a job of its own");
        diagnosis_explain("the launcher does not belong to %s: name the right libmpi with "
                          "--doctor-library, or give srun the right --mpi",
                          session->library);
        return false;
    }
    if (*session->part && is_out_of_time) {
        json_array_append_new(session->parts_cut, json_text(session->part));
        return false;
    }
    if (*session->part) {
        diagnosis_state(HEALTH_WRONG, "the job %s while testing %s", fate, session->part);
        merge_remark(merge, "the self-test %s while testing %s", fate, session->part);
        if (*session->last_case)
            diagnosis_explain("rank 0 had got to %s; the rest of that part is left out",
                              session->last_case);
    } else if (session->starts && session->next_part == session->parts) {
        if (capture->status == 0 || is_out_of_time)
            return false;
        diagnosis_state(HEALTH_WRONG, "the job %s in MPI_Finalize or after it", fate);
    } else {
        diagnosis_state(HEALTH_UNCHECKED, "the job %s before its first test (status %d)", fate,
                        capture->status);
    }
    if (!explain_findings(merge, folder, false))
        capture_explain(capture);
    return *session->part && session->next_part < session->parts;
}

static void explain_coverage(const struct session *session)
{
    diagnosis_state(HEALTH_NOTE, "ran %ld cases on %d rank%s of %s", session->cases_run,
                    session->ranks, plural(session->ranks), session->library);
    if (session->ranks == 1)
        diagnosis_explain("nothing between ranks was tested: ask the launcher for 2 or more");
    cpus_examine_ranks(session->hosts);
    size_t cut = json_array_size(session->parts_cut) + session->parts - session->next_part;
    if (cut) {
        diagnosis_state(HEALTH_WARNING, "%zu of the %d parts were cut short or not run", cut,
                        session->parts);
        diagnosis_explain("for all cases, use fewer ranks or a larger --doctor-seconds");
    }
}

static void explain_verification(struct merge *merge, const struct session *session)
{
    size_t count = 0;
    MERGE_EACH_SHOWN (finding, merge) {
        if (finding->ranks_printed)
            continue;
        count++;
        json_t *value = merge_finding_json(merge, finding);
        if (!faults_cover(session->faults, json_get_text(value, "message")))
            diagnosis_state(HEALTH_WRONG, "%s", json_get_text(value, "message"));
        json_decref(value);
    }
    if (count) {
        diagnosis_state(HEALTH_NOTE, "--verify, which judges separately, has %zu finding%s", count,
                        plural(count));
        diagnosis_explain("--html=FILE has them; --log-dir=DIR keeps programs for a bug report");
    }
    if (!json_array_size(merge->jobs)) {
        diagnosis_state(HEALTH_UNCHECKED, "no rank's log has arrived here");
        diagnosis_explain("the launcher must pass on LD_PRELOAD and MPIGUARD_OPTIONS, and ranks on "
                          "other hosts need a --log-dir that all share");
    } else if (!merge_is_complete(merge)) {
        diagnosis_state(HEALTH_UNCHECKED, "--verify could not check all of the self-test");
        JSON_EACH (gap, merge->gaps)
            diagnosis_explain("%s", json_string_value(gap));
    }
}

/* --verify writes its programs into the current folder, unless it is told of a lasting one. */
static bool prepare_ranks(const char *folder)
{
    bool keeps_programs = options.log_dir || report_files_first();
    return (keeps_programs || options_set("", "fallback-log-dir", folder)) &&
           options_set("", "verify", NULL) && options_set("", "level", "full") &&
           environment_prepare_ranks(folder, "prints");
}

int supervisor_run(char *const *launch_line, const json_t *libraries, double deadline,
                   struct merge *merge)
{
    const char *kept_in = options.log_dir;
    char *folder = log_folder_create_for(launch_line);
    struct session session = {
        .faults = json_object(), .hosts = json_object(), .parts_cut = json_array()};
    struct capture capture = {0};
    bool goes_on = folder && prepare_ranks(folder);
    if (!goes_on)
        diagnosis_state(HEALTH_UNCHECKED, "the self-test cannot be set up");
    while (goes_on && seconds_now() < deadline) {
        capture = (struct capture){.on_line = on_line, .context = &session, .deadline = deadline};
        launch(&capture, launch_line, libraries);
        goes_on = !capture.interruption && judge_launch(&capture, merge, folder);
    }
    if (folder)
        explain_findings(merge, folder, true);
    merge_finish(merge);
    if (session.cases_run && session.starts <= 1) {
        faults_state(session.faults, merge);
        explain_verification(merge, &session);
        explain_coverage(&session);
    } else if (!diagnosis_count(HEALTH_UNCHECKED)) {
        diagnosis_state(HEALTH_UNCHECKED, "no case was run");
    }
    if (folder)
        log_folder_close(folder, kept_in);
    free(folder);
    json_decref(session.faults);
    json_decref(session.hosts);
    json_decref(session.parts_cut);
    return capture.interruption;
}
