#include "cli/console.h"

#include "base/names.h"
#include "cli/github.h"
#include "report/suppress.h"
#include "report/text.h"

#include <stdlib.h>

enum { FINDINGS_PRINTED_MAX = 200, LINES_LISTED_MAX = 20 };

static size_t printed[2]; /* by severity */

static void print_cause(const struct merge *merge, struct merged_finding *finding)
{
    json_t *value = merge_finding_json(merge, finding);
    text_print_finding(value);
    json_decref(value);
    finding->ranks_printed = finding->ranks.count ? finding->ranks.count : 1;
    printed[finding->severity]++;
    while ((finding = finding->next_consequence))
        finding->is_mentioned = true;
}

/* For a consequence that has come after its cause was printed. */
static void print_consequence(const struct merge *merge, struct merged_finding *finding)
{
    static size_t count;
    finding->is_mentioned = true;
    if (count++ >= FINDINGS_PRINTED_MAX)
        return;
    json_t *value = merge_finding_json(merge, finding);
    json_t *cause = json_loads(finding->folded_into->record, 0, NULL);
    text_print_consequence(value, cause);
    json_decref(value);
    json_decref(cause);
}

/* Only the end of the run tells whether --expect-errors excuses these. */
static bool may_be_expected(const struct merged_finding *finding)
{
    return finding->expected || (options.expect_errors && finding->node.rule == RULE_CRASH);
}

void console_print_findings(struct merge *merge, size_t limit)
{
    bool is_final = limit == SIZE_MAX;
    if (!is_final)
        merge_fold(merge);
    for (struct merged_finding *finding = merge->findings; finding && limit--;
         finding = finding->hh.next) {
        if (!finding->record || finding->joined_to || finding->is_third_party ||
            finding->ranks_printed ||
            (is_final ? merge_is_expected(finding) : may_be_expected(finding)))
            continue;
        if (!finding->folded_into && printed[finding->severity] < FINDINGS_PRINTED_MAX)
            print_cause(merge, finding);
        else if (finding->folded_into && finding->folded_into->ranks_printed &&
                 !finding->is_mentioned)
            print_consequence(merge, finding);
    }
}

/* A finding that was printed while the command ran may have spread since. */
static void write_update(FILE *out, const struct merge *merge, struct merged_finding *finding)
{
    int_set_settle(&finding->ranks);
    if (finding->ranks.count <= finding->ranks_printed && json_array_size(merge->jobs) < 2)
        return;
    json_t *value = merge_finding_json(merge, finding);
    const json_t *frame = json_array_get(json_object_get(value, "stack"), 0);
    text_fill_plain(out, value, "mpiguard: in the end, {rule}");
    if (frame) {
        fputs(" at ", out);
        text_write_location(out, frame);
    }
    fprintf(out, " came up %lld time%s", (long long)finding->count, plural(finding->count));
    text_fill_plain(out, value, " ({ranks})\n");
    text_write_tests(out, value);
    json_decref(value);
}

/* Prints the `index`th of a list, unless that has grown too long. */
static void print_item(const char *label, size_t index, const json_t *item, const char *template)
{
    if (index < LINES_LISTED_MAX) {
        fprintf(stderr, "mpiguard: %s: ", label);
        text_fill_plain(stderr, item, template);
    }
}

static void end_list(const char *label, size_t count)
{
    if (count > LINES_LISTED_MAX)
        complain("%s: and %zu more, which --json lists", label, count - LINES_LISTED_MAX);
}

void console_print_gaps(const struct merge *merge, size_t first)
{
    setlinebuf(stderr);
    size_t count = 0;
    JSON_EACH (gap, merge->gaps) {
        /* The caller explains this one. */
        if (gap_index >= first && strcmp(json_string_value(gap), MERGE_NOTHING_CHECKED) != 0)
            print_item("incomplete", count++, gap, "{}\n");
    }
    end_list("incomplete", count);
}

/* A known issue gets one line, however many findings it has. */
static void print_third_party(const struct merge *merge)
{
    json_t *issues = json_object();
    size_t count = 0;
    MERGE_EACH_SHOWN (finding, merge) {
        json_t *value = finding->is_third_party ? merge_finding_json(merge, finding) : NULL;
        const char *issue = json_get_text(value, "known_issue");
        if (*issue ? !json_object_get(issues, issue) : value && count++ < LINES_LISTED_MAX)
            suppress_print_third_party(value);
        json_object_set_new(issues, issue, json_true());
        json_decref(value);
    }
    end_list("third party", count);
    json_decref(issues);
}

void console_print_rest(struct merge *merge)
{
    setlinebuf(stderr);
    MERGE_EACH_SHOWN (finding, merge) {
        if (finding->ranks_printed)
            write_update(stderr, merge, finding);
    }
    console_print_findings(merge, SIZE_MAX);
    github_report(merge);
    size_t unprinted = 0;
    MERGE_EACH_SHOWN (finding, merge)
        unprinted += !finding->ranks_printed && !finding->is_third_party;
    if (unprinted)
        complain("note: %zu more finding%s would follow; --json and --html have them", unprinted,
                 plural(unprinted));
    print_third_party(merge);
    size_t notes = 0;
    JSON_EACH (remark, merge->remarks) {
        if (!merge_is_gap(merge, remark))
            print_item("note", notes++, remark, "{}\n");
    }
    end_list("note", notes);
    console_print_gaps(merge, 0);
    if (!json_array_size(merge->jobs))
        return;
    size_t unused = 0;
    JSON_EACH (entry, merge->unused_suppressions)
        if (strcmp(json_get_text(entry, "file"), options.update_suppressions ?: "") != 0)
            print_item("note", unused++, entry, "{file}:{line}: unused suppression '{name}'\n");
    end_list("note", unused);
    fputs("mpiguard: ", stderr);
    merge_write_totals(stderr, merge);
    fputc('\n', stderr);
}
