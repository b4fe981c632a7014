/* One further run of the user's command, out of sight, which follows a record as a plan says. */
#pragma once

#include "cli/child.h"
#include "report/merge/merge.h"
#include "report/replay/plan.h"

struct rerun {
    char *record; /* a folder of its own, which also gets the file OUTPUT_NAME */
    struct child child;
    bool is_timed_out;
    struct merge merge;
};

#define OUTPUT_NAME "output"

/* Has the ranks of the next run, the first too, note their races and follow this plan. */
bool rerun_set_plan(const char *folder, const replay_plan *plan);

/* `rerun->record` must be set. False, with the cause printed, if it could not be started. */
bool rerun(struct rerun *rerun, char **command, const char *followed, double time_limit);

/* Like rm -r. */
void folder_remove(const char *path);
