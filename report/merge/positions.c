/* Where the ranks of a job were when it was ended from outside. */
#include "report/merge/merge.h"

#include "report/frames.h"
#include "report/text.h"

#include <stdlib.h>

static int compare_ranks(const struct rank_log *a, const struct rank_log *b)
{
    json_int_t left = json_get_integer(a->process, "rank"),
               right = json_get_integer(b->process, "rank");
    return (left > right) - (left < right);
}

static bool was_stopped(const struct rank_log *log)
{
    return log->position && (!log->has_ended || json_object_get(log->position, "final"));
}

/* `groups` has a record for each job and position, with all ranks that were there. */
static void add_to_group(json_t *groups, const struct rank_log *log)
{
    finding_resolve_places(log->position);
    json_object_set_new(log->position, "ranks", json_array());
    char *sentence = exit_if_null(text_render(text_write_position, log->position));
    struct json_hash key = json_hash(hash_text(log->job, sentence));
    free(sentence);
    if (!json_object_get(groups, key.text))
        json_object_set(groups, key.text, log->position);
    json_append_to(json_object_get(groups, key.text), "ranks",
                   json_integer(json_get_integer(log->process, "rank")));
}

void merge_remark_on_positions(struct merge *merge)
{
    /* Once a rank has died, the launcher's SIGTERM to the others is only its cleaning up. */
    bool *has_death = exit_if_null(calloc(json_array_size(merge->jobs) + 1, sizeof *has_death));
    for (const struct rank_log *log = merge->logs; log; log = log->hh.next)
        if (log->job >= 0 && log->has_died && !was_stopped(log))
            has_death[log->job] = true;
    HASH_SORT(merge->logs, compare_ranks);
    json_t *groups = json_object(), *record;
    for (const struct rank_log *log = merge->logs; log; log = log->hh.next)
        if (log->job >= 0 && was_stopped(log) && !has_death[log->job])
            add_to_group(groups, log);
    const char *key;
    json_object_foreach (groups, key, record) {
        char *sentence = exit_if_null(text_render(text_write_position, record));
        merge_remark(merge, "%s", sentence);
        free(sentence);
    }
    json_decref(groups);
    free(has_death);
}
