#include "cli/explore/rerun.h"

#include "base/files.h"
#include "base/seconds.h"
#include "cli/descendants.h"
#include "cli/environment.h"
#include "cli/explore/input.h"
#include "cli/launch_line.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <unistd.h>

enum { SECONDS_TO_END = 10 };

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

void folder_remove(const char *path)
{
    nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

bool rerun_set_plan(const char *folder, const replay_plan *plan)
{
    char *path = text_format("%s/plan", folder);
    bool is_set = file_write(path, O_CREAT | O_TRUNC, (const char *)plan->items,
                             plan->count * sizeof *plan->items)
                      ? options_set("", "replay-plan", path)
                      : complain("cannot write %s: %s", path, strerror(errno));
    free(path);
    return is_set;
}

static bool start_out_of_sight(struct rerun *rerun, char **command)
{
    char *path = text_format("%s/" OUTPUT_NAME, rerun->record);
    int output = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR);
    int input = input_open();
    bool is_started = output >= 0
                          ? child_start_with(&rerun->child, command, (int[]){input, output, output})
                          : complain("cannot write %s: %s", path, strerror(errno));
    close(input);
    close(output);
    free(path);
    return is_started;
}

/* False if the time has passed. */
static bool wait_up_to(struct child *child, double seconds)
{
    for (double until = seconds_now() + seconds; !child_wait(child, 1);)
        if (seconds_now() > until)
            return false;
    return true;
}

bool rerun(struct rerun *rerun, char **command, const char *followed, double time_limit)
{
    char *logs = text_format("%s/logs", rerun->record);
    bool is_started =
        (folder_make(logs) || complain("cannot write logs in %s: %s", logs, strerror(errno))) &&
        options_set("", "record", rerun->record) && options_set("", "replay", followed) &&
        environment_prepare_ranks(logs, "prints") &&
        start_out_of_sight(rerun, launch_line_keep_variables(command));
    rerun->is_timed_out = is_started && !wait_up_to(&rerun->child, time_limit);
    for (int number = SIGTERM; rerun->is_timed_out; number = SIGKILL) {
        descendants_signal(number);
        if (wait_up_to(&rerun->child, SECONDS_TO_END))
            break;
    }
    merge_start(&rerun->merge);
    merge_read(&rerun->merge, logs);
    rerun->merge.has_command_failed = rerun->child.status != 0;
    merge_finish(&rerun->merge);
    folder_remove(logs);
    free(logs);
    return is_started;
}
