#include "cli/console.h"

#include "base/names.h"
#include "base/options.h"
#include "report/formats/formats.h"
#include "report/text.h"

#include <stdlib.h>

enum { FINDINGS_PRINTED_MAX = 200, LINES_LISTED_MAX = 20 };

static size_t printed[2]; /* by severity */

void console_print_findings(struct merge *merge, size_t limit)
{
    for (struct merged_finding *finding = merge->findings; finding && limit--;
         finding = finding->hh.next) {
        if (!finding->record || finding->joined_to || finding->ranks_printed ||
            printed[finding->severity] == FINDINGS_PRINTED_MAX)
            continue;
        json_t *value = merge_finding_json(merge, finding);
        text_print_finding(value);
        json_decref(value);
        finding->ranks_printed = finding->ranks.count ? finding->ranks.count : 1;
        printed[finding->severity]++;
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
    fputs("mpiguard: in the end, ", out);
    text_write_plain(out, json_get_text(value, "rule"));
    if (frame) {
        fputs(" at ", out);
        text_write_position(out, frame);
    }
    fprintf(out, " came up %lld time%s (", (long long)finding->count, plural(finding->count));
    text_write_ranks(out, json_object_get(value, "ranks"));
    fputs(")\n", out);
    text_write_tests(out, value);
    json_decref(value);
}

static void write_remark(FILE *out, const json_t *remark)
{
    text_write_plain(out, json_string_value(remark));
}

static void write_unused(FILE *out, const json_t *entry)
{
    text_write_plain(out, json_get_text(entry, "file"));
    fprintf(out, ":%lld: unused suppression '", json_get_integer(entry, "line"));
    text_write_plain(out, json_get_text(entry, "name"));
    fputc('\'', out);
}

static void write_list(FILE *out, const char *label, const json_t *items,
                       void (*write)(FILE *, const json_t *))
{
    JSON_EACH (item, items) {
        if (item_index == LINES_LISTED_MAX) {
            fprintf(out, "mpiguard: %s: and %zu more, which --json lists\n", label,
                    json_array_size(items) - item_index);
            return;
        }
        fprintf(out, "mpiguard: %s: ", label);
        write(out, item);
        fputc('\n', out);
    }
}

static void print_notes(const struct merge *merge)
{
    json_t *notes = json_array();
    JSON_EACH (remark, merge->remarks) {
        if (!merge_is_gap(merge, remark))
            json_array_append(notes, remark);
    }
    write_list(stderr, "note", notes, write_remark);
    json_decref(notes);
}

void console_print_gaps(const struct merge *merge, size_t first)
{
    json_t *gaps = json_array();
    JSON_EACH (gap, merge->gaps) {
        /* The caller explains this one. */
        if (gap_index >= first && strcmp(json_string_value(gap), MERGE_NOTHING_CHECKED) != 0)
            json_array_append(gaps, gap);
    }
    setlinebuf(stderr);
    write_list(stderr, "incomplete", gaps, write_remark);
    json_decref(gaps);
}

static bool wants_annotations(void)
{
    const char *is_there = getenv("GITHUB_ACTIONS");
    return options.annotations == WHEN_AUTO ? is_there && strcmp(is_there, "true") == 0
                                            : options.annotations == WHEN_ALWAYS;
}

void console_print_rest(struct merge *merge)
{
    setlinebuf(stderr);
    MERGE_EACH_SHOWN (finding, merge) {
        if (finding->ranks_printed)
            write_update(stderr, merge, finding);
    }
    console_print_findings(merge, SIZE_MAX);
    if (wants_annotations())
        format_annotations(stderr, merge);
    size_t unprinted = merge->kept[SEVERITY_ERROR] + merge->kept[SEVERITY_WARNING] -
                       printed[SEVERITY_ERROR] - printed[SEVERITY_WARNING];
    if (unprinted)
        complain("note: %zu more finding%s would follow; --json and --html have them", unprinted,
                 plural(unprinted));
    print_notes(merge);
    console_print_gaps(merge, 0);
    if (!json_array_size(merge->jobs))
        return;
    write_list(stderr, "note", merge->unused_suppressions, write_unused);
    fputs("mpiguard: ", stderr);
    merge_write_totals(stderr, merge);
    fputc('\n', stderr);
}
