#include "cli/github.h"

#include "cli/log_folder.h"
#include "report/formats/formats.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/file.h>

static bool is_wanted(void)
{
    const char *is_there = getenv("GITHUB_ACTIONS");
    return options.annotations == WHEN_AUTO ? is_there && strcmp(is_there, "true") == 0
                                            : options.annotations == WHEN_ALWAYS;
}

/* The step's other commands share the file and its limit, and some may run at the same time. */
static bool add_to_summary(const char *path, const struct merge *merge)
{
    FILE *out = fopen(path, "ae");
    if (!out)
        return false;
    flock(fileno(out), LOCK_EX);
    if (fseek(out, 0, SEEK_END) == 0)
        format_summary(out, merge);
    return fclose(out) == 0;
}

void github_report(const struct merge *merge)
{
    /* An mpiguard around this one reports the same findings, and the step's slots are few. */
    if (!is_wanted() || (log_folder_has_outer() && options.annotations == WHEN_AUTO))
        return;
    format_annotations(stderr, merge);
    const char *path = getenv("GITHUB_STEP_SUMMARY");
    if (path && *path && !add_to_summary(path, merge))
        complain("note: cannot write the job summary %s: %s", path, strerror(errno));
}
