/* Whether a further run has failed where the first did not, and the finding that says so. */
#pragma once

#include "cli/explore/candidates.h"
#include "cli/explore/rerun.h"

struct first_run {
    struct merge *merge;
    const char *log_folder;
    int status;
};

struct failure {
    struct merged_finding *error; /* NULL if only the exit status tells */
    bool has_failed;
};

struct failure verdict_on(const struct rerun *rerun, const struct first_run *first);

/* Whether an earlier call was given the same error. The free part of a run may meet a race that is
 * known to fail, and its own changed match is then not to blame. */
bool verdict_is_explained(struct failure failure);

/* Before any option is set for the ranks: remembers the user's, for the next function. */
void verdict_remember_options(void);

/* What a shell takes to replay the run. The caller frees it. */
char *verdict_replay_command(const struct rerun *rerun, struct failure failure, char **command);

/* Adds the error to the first run's logs, in place of any warning of that race. False if it is
 * there already, or is not to be shown. */
bool verdict_report(const struct first_run *first, struct rerun *rerun, const struct trial *trial,
                    struct failure failure, const char *replay_command);
