/* mpiguard diff: compares two records, job by job. */
#include "base/names.h"
#include "base/options.h"
#include "cli/command_line.h"
#include "cli/diff/difference.h"
#include "cli/diff/ignore.h"
#include "cli/diff/pairing.h"
#include "cli/subcommands.h"

#include <stdio.h>
#include <string.h>

enum { STATUS_ALIKE, STATUS_DIFFERENT };

/* The patterns of --ignore. */
static VECTOR(struct ignored {
    const char *pattern;
    bool has_matched;
}) ignored;

static bool add_ignored(const char *pattern)
{
    MUST_PUSH(&ignored, (struct ignored){.pattern = pattern});
    return *pattern || complain("--ignore needs a function, a file or FILE:LINE: --ignore=PLACE");
}

static bool parse(char **argv, const char *folders[2])
{
    int count = 0;
    for (bool takes_options = true; *argv; argv++) {
        if (takes_options)
            command_line_answer_query(*argv);
        if (!takes_options || **argv != '-') {
            if (count++ < 2)
                folders[count - 1] = *argv;
        } else if (strcmp(*argv, "--") == 0) {
            takes_options = false;
        } else if (!text_matches(*argv, "--ignore|--ignore=*")) {
            return complain("diff takes no option '%s'; see `mpiguard diff --help`", *argv);
        } else if (!add_ignored(strchr(*argv, '=') ? strchr(*argv, '=') + 1
                                : argv[1]          ? *++argv
                                                   : "")) {
            return false;
        }
    }
    return count == 2 || complain("diff takes the folders of two records: mpiguard diff DIR DIR");
}

static bool are_comparable(const struct run runs[2])
{
    if (runs[0].size != runs[1].size)
        return complain("cannot compare jobs of different sizes: %s has %d ranks, and %s has %d",
                        runs[0].folder, runs[0].size, runs[1].folder, runs[1].size);
    for (int rank = 0; rank < runs[0].size; rank++) {
        bool first_lacks = runs[0].ranks[rank].state == RECORD_MISSING;
        if (first_lacks != (runs[1].ranks[rank].state == RECORD_MISSING))
            return complain("%s is incomplete: the file of rank %d is missing",
                            runs[!first_lacks].folder, rank);
    }
    return true;
}

static int compare_job(const char *folders[2], int job, bool is_one_of_several)
{
    struct run runs[2] = {0};
    int status = STATUS_UNCHECKED;
    if (run_load(&runs[0], folders[0], job) && run_load(&runs[1], folders[1], job) &&
        are_comparable(runs)) {
        VECTOR_EACH (place, &ignored)
            for (int side = 0; side < 2; side++)
                place->has_matched |= run_ignore(&runs[side], place->pattern);
        runs_pair(runs);
        run_find_times(&runs[0]);
        run_find_times(&runs[1]);
        struct verdict verdict = runs_compare(runs);
        if (is_one_of_several)
            printf("Job %d. ", job);
        verdict_print(&verdict, runs);
        status = verdict_is_alike(&verdict) ? STATUS_ALIKE : STATUS_DIFFERENT;
    }
    run_free(&runs[0]);
    run_free(&runs[1]);
    return status;
}

int diff_main(int argc, char **argv)
{
    (void)argc;
    const char *folders[2] = {"", ""};
    int jobs[2], status = STATUS_ALIKE;
    if (!parse(argv, folders) || !(jobs[0] = run_count_jobs(folders[0])) ||
        !(jobs[1] = run_count_jobs(folders[1])))
        return STATUS_UNCHECKED;
    for (int job = 1; status == STATUS_ALIKE && job <= jobs[0] && job <= jobs[1]; job++)
        status = compare_job(folders, job, jobs[0] > 1 || jobs[1] > 1);
    if (status == STATUS_ALIKE && jobs[0] != jobs[1]) {
        printf("The first difference is in the number of jobs: %s has %d, and %s has %d.\n",
               folders[0], jobs[0], folders[1], jobs[1]);
        status = STATUS_DIFFERENT;
    }
    VECTOR_EACH (place, &ignored)
        if (!place->has_matched && status != STATUS_UNCHECKED)
            printf("note: --ignore=%s matches no call\n", place->pattern);
    return fflush(stdout) == 0 ? status : STATUS_UNCHECKED;
}
