#include "report/suppress.h"

#include "base/files.h"
#include "base/names.h"
#include "base/options.h"
#include "report/blame.h"
#include "report/own_code.h"
#include "report/rule.h"
#include "report/text.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static struct suppression *entries, *known_issues;
static char *text_to_update;

static bool read_known_issues(void)
{
    static char text[] =
#include "known_issues.supp.inc"
        ;
    return suppressions_parse(&known_issues, text, sizeof text - 1, "known issues", rule_names);
}

/* The first run makes the file. */
static bool read_file_to_update(const char *path)
{
    if (access(path, F_OK) != 0 && errno == ENOENT)
        return true;
    text_to_update = file_read(path, &(size_t){0});
    return suppressions_read(&entries, path, rule_names);
}

bool suppress_configure(void)
{
    const char *updated = options.update_suppressions;
    if (updated && !read_file_to_update(updated))
        return false;
    for (const struct option_setting *setting = option_settings; setting; setting = setting->next)
        if (setting->field == &options.suppressions && strcmp(setting->value, updated ?: "") != 0 &&
            !suppressions_read(&entries, setting->value, rule_names))
            return false;
    return own_code_configure() && (!options.known_issues || read_known_issues());
}

bool suppress_needs_whole_stacks(void)
{
    bool are_logs_kept =
        options.collector == COLLECTOR_NONE ? options.log_dir : options.fallback_log_dir;
    return are_logs_kept || entries || options.own || options.gen_suppressions ||
           options.update_suppressions;
}

void suppress_finding(json_t *finding)
{
    const struct suppression *entry = suppressions_match(entries, finding);
    if (entry)
        json_set_text(finding, "suppressed", entry->name);
}

void suppress_judge(json_t *finding)
{
    suppress_finding(finding);
    bool was_by_own = finding_is_third_party(finding) && !json_object_get(finding, "known_issue");
    json_object_del(finding, "third_party");
    json_object_del(finding, "known_issue");
    if (!json_object_get(finding, "suppressed")) {
        const struct suppression *issue = suppressions_match(known_issues, finding);
        if (issue)
            json_set_text(finding, "known_issue", issue->name);
        if (issue || (options.own ? blame_is_third_party(finding) : was_by_own))
            json_object_set_new(finding, "third_party", json_true());
    }
    blame_drop_needless_evidence(finding);
}

static void write_third_party(FILE *out, const json_t *finding)
{
    if (*json_get_text(finding, "known_issue")) {
        text_fill_plain(out, finding, "mpiguard: known issue [{rule}]: {known_issue}\n");
        return;
    }
    const json_t *frame = json_array_get(json_object_get(finding, "stack"), 0);
    text_fill_plain(out, finding, "mpiguard: third-party {severity} [{rule}]: {message}");
    if (frame) {
        text_fill_plain(out, frame,
                        *json_get_text(frame, "function") ? ", in {function} at " : ", at ");
        text_write_location(out, frame);
    }
    text_fill_plain(out, finding, " ({ranks})\n");
}

void suppress_print_third_party(const json_t *finding)
{
    char *line = text_render(write_third_party, finding);
    if (line)
        file_write_all(STDERR_FILENO, line, strlen(line));
    free(line);
}

const struct suppression *suppress_entries(void)
{
    return entries;
}

bool suppress_is_unused(const struct suppression *entry)
{
    for (enum rule rule = 0; rule < RULE_COUNT && !entry->is_used; rule++)
        if (text_matches(rule_table[rule].name, entry->rules) && rule_enabled(rule))
            return true;
    return false;
}

const char *suppress_text_to_update(void)
{
    return text_to_update ?: "";
}
