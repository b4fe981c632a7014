#include "cli/diff/ignore.h"

#include "base/files.h"
#include "base/names.h"
#include "base/options.h"
#include "report/record/site_text.h"

#include <string.h>

static bool site_matches(const char *site, const char *pattern)
{
    for (struct site_frame frame; site_next_frame(&site, &frame);) {
        if (text_matches(frame.function, pattern) || text_matches(frame.place, pattern) ||
            text_matches(path_name(frame.place), pattern))
            return true;
        char *line = strrchr(frame.place, ':');
        if (line)
            *line = '\0';
        if (text_matches(frame.place, pattern) || text_matches(path_name(frame.place), pattern))
            return true;
    }
    return false;
}

bool run_ignore(struct run *run, const char *pattern)
{
    bool has_matched = false;
    RUN_EACH_RANK (rank, run) {
        bool *matches = exit_if_null(calloc(rank->sites.count + 1, sizeof *matches));
        for (size_t number = 0; number < rank->sites.count; number++)
            has_matched |= matches[number] = site_matches(rank_site(rank, number), pattern);
        VECTOR_EACH (operation, &rank->operations)
            operation->is_ignored |=
                operation->start.site < rank->sites.count && matches[operation->start.site];
        free(matches);
    }
    return has_matched;
}
