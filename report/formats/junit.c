/* A test case for each finding, one for each job without any, and one in error that lists the gaps.
 */
#include "report/formats/formats.h"

#include "report/text.h"

static void write_finding(FILE *out, const json_t *finding, bool fails)
{
    const json_t *frame = json_array_get(json_object_get(finding, "stack"), 0);
    fputs("<testcase classname=\"mpiguard.", out);
    format_markup_text(out, json_get_text(finding, "rule"));
    fputs("\" name=\"", out);
    const char *call = json_get_text(finding, "call");
    format_markup_text(out, *call ? call : json_get_text(finding, "rule"));
    if (*json_get_text(frame, "function")) {
        fputs(" in ", out);
        format_markup_text(out, json_get_text(frame, "function"));
    }
    /* The name holds no line number, since CI systems follow a test by its name. */
    fprintf(out, " [%s]\">", json_get_text(finding, "fingerprint"));
    if (fails) {
        fputs("<failure type=\"", out);
        format_markup_text(out, json_get_text(finding, "rule"));
        fputs("\" message=\"", out);
        format_markup_text(out, json_get_text(finding, "message"));
        fputs("\">", out);
    } else {
        fputs("<system-out>", out);
    }
    format_markup_with(out, text_write_finding, finding);
    fputs(fails ? "</failure></testcase>\n" : "</system-out></testcase>\n", out);
}

static void write_lines(FILE *out, const json_t *lines)
{
    JSON_EACH (line, lines) {
        format_markup_text(out, json_string_value(line));
        fputc('\n', out);
    }
}

static void write_gaps(FILE *out, const struct merge *merge)
{
    fputs("<testcase classname=\"mpiguard\" name=\"the run was checked\">"
          "<error message=\"mpiguard could not check the whole run\">",
          out);
    write_lines(out, merge->gaps);
    fputs("</error></testcase>\n", out);
}

static bool is_complete(const json_t *job)
{
    return json_is_true(json_object_get(job, "complete"));
}

static void write_counts(FILE *out, const char *element, const struct merge *merge)
{
    size_t errors = !merge_is_complete(merge);
    size_t tests = errors;
    JSON_EACH (job, merge->jobs) {
        tests += !json_get_integer(job, "findings");
        errors += !json_get_integer(job, "findings") && !is_complete(job);
    }
    size_t failures = 0;
    for (enum severity severity = SEVERITY_WARNING; severity <= SEVERITY_ERROR; severity++) {
        tests += merge->kept[severity];
        failures += severity_fails_run(severity) ? merge->kept[severity] : 0;
    }
    fprintf(out, "<%s name=\"mpiguard\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\">\n", element,
            tests, failures, errors);
}

void format_junit(FILE *out, const struct merge *merge)
{
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n", out);
    write_counts(out, "testsuites", merge);
    write_counts(out, "testsuite", merge);
    MERGE_EACH_SHOWN (finding, merge) {
        json_t *value = merge_finding_json(merge, finding);
        write_finding(out, value, severity_fails_run(finding->severity));
        json_decref(value);
    }
    JSON_EACH (job, merge->jobs) {
        if (json_get_integer(job, "findings"))
            continue;
        fputs("<testcase classname=\"mpiguard.jobs\" name=\"", out);
        format_markup_text(out, merge_job_name(job));
        fputs(is_complete(job)
                  ? "\"/>\n"
                  : "\"><error message=\"the job was not fully checked\"/></testcase>\n",
              out);
    }
    if (!merge_is_complete(merge))
        write_gaps(out, merge);
    if (json_array_size(merge->remarks)) {
        fputs("<system-out>", out);
        write_lines(out, merge->remarks);
        fputs("</system-out>\n", out);
    }
    fputs("</testsuite>\n</testsuites>\n", out);
}
