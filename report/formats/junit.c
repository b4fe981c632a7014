/* A test case for each finding, one for each clean job, and one in error that lists the gaps. */
#include "report/formats/formats.h"

#include <stdlib.h>

static bool is_failure(const struct merged_finding *finding, const json_t *value)
{
    return severity_fails_run(finding->severity) && !finding_is_third_party(value);
}

static void write_finding(FILE *out, const json_t *finding, bool fails)
{
    const json_t *frame = json_array_get(json_object_get(finding, "stack"), 0);
    markup_fill(out, finding, "<testcase classname=\"mpiguard.{rule}\" name=\"");
    markup_fill(out, finding, *json_get_text(finding, "call") ? "{call}" : "{rule}");
    markup_fill(out, frame, *json_get_text(frame, "function") ? " in {function}" : "");
    /* The name holds no line number, since CI systems follow a test by its name. */
    markup_fill(out, finding, " [{fingerprint}]\">");
    if (finding_is_third_party(finding))
        markup_fill(out, finding, "<skipped message=\"in third-party code: {message}\"/>");
    markup_fill(out, finding,
                fails ? "<failure type=\"{rule}\" message=\"{message}\">" : "<system-out>");
    char *text = exit_if_null(text_render(text_write_finding, finding));
    markup_write(out, text);
    free(text);
    fputs(fails ? "</failure></testcase>\n" : "</system-out></testcase>\n", out);
}

static void write_lines(FILE *out, const char *open, const json_t *lines, const char *close)
{
    JSON_EACH (line, lines) {
        fputs(line_index ? "" : open, out);
        markup_fill(out, line, "{}\n");
    }
    fputs(json_array_size(lines) ? close : "", out);
}

static bool is_complete(const json_t *job)
{
    return json_is_true(json_object_get(job, "complete"));
}

static void write_counts(FILE *out, const struct merge *merge)
{
    size_t errors = !merge_is_complete(merge);
    size_t tests = errors;
    JSON_EACH (job, merge->jobs) {
        tests += !json_get_integer(job, "findings");
        errors += !json_get_integer(job, "findings") && !is_complete(job);
    }
    size_t failures = 0, skipped = 0;
    MERGE_EACH_SHOWN (finding, merge) {
        json_t *value = merge_finding_json(merge, finding);
        tests++;
        failures += is_failure(finding, value);
        skipped += finding_is_third_party(value);
        json_decref(value);
    }
    char *counts = text_format("name=\"mpiguard\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\"",
                               tests, failures, errors);
    fprintf(out, "<testsuites %s>\n<testsuite %s skipped=\"%zu\">\n", counts, counts, skipped);
    free(counts);
}

void format_junit(FILE *out, const struct merge *merge)
{
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n", out);
    write_counts(out, merge);
    MERGE_EACH_SHOWN (finding, merge) {
        json_t *value = merge_finding_json(merge, finding);
        write_finding(out, value, is_failure(finding, value));
        json_decref(value);
    }
    JSON_EACH (job, merge->jobs) {
        if (json_get_integer(job, "findings"))
            continue;
        fputs("<testcase classname=\"mpiguard.jobs\" name=\"", out);
        markup_write(out, merge_job_name(job));
        fputs(is_complete(job)
                  ? "\"/>\n"
                  : "\"><error message=\"the job was not fully checked\"/></testcase>\n",
              out);
    }
    write_lines(out,
                "<testcase classname=\"mpiguard\" name=\"the run was checked\">"
                "<error message=\"mpiguard could not check the whole run\">",
                merge->gaps, "</error></testcase>\n");
    write_lines(out, "<system-out>", merge->remarks, "</system-out>\n");
    fputs("</testsuite>\n</testsuites>\n", out);
}
