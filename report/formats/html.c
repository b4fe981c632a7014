/* The page is complete without its script, which only filters: some CI servers forbid scripts. */
#include "report/formats/formats.h"

#include "base/names.h"
#include "config.h"
#include "report/formats/wait_graph.h"
#include "report/text.h"
#include "symbols/source.h"

#include <stdlib.h>

enum { CONTEXT_LINES = 3 };

static const char page_style[] =
#include "page.css.inc"
    ;
static const char page_script[] =
#include "page.js.inc"
    ;

static void write_element(FILE *out, const char *open, const char *text, const char *close)
{
    fputs(open, out);
    format_markup_text(out, text);
    fputs(close, out);
}

static void write_excerpt(FILE *out, const json_t *frame)
{
    json_t *logged = json_object_get(frame, "source");
    long line = (long)json_get_integer(frame, "line");
    if (!json_is_string(logged) || line <= 0 || line > INT32_MAX)
        return;
    long first = line > CONTEXT_LINES ? line - CONTEXT_LINES : 1;
    json_t *lines = source_lines(json_get_text(frame, "path"), first, line + CONTEXT_LINES);
    if (!json_equal(json_array_get(lines, line - first), logged)) {
        /* The file is elsewhere, or has changed since the run. */
        json_array_clear(lines);
        json_array_append(lines, logged);
        first = line;
    }
    fputs("<pre class=\"source\">", out);
    JSON_EACH (text, lines) {
        long number = first + (long)text_index;
        fprintf(out, "<span%s><i>%ld</i>", number == line ? " class=\"here\"" : "", number);
        write_element(out, "", json_string_value(text), "\n</span>");
    }
    fputs("</pre>", out);
    json_decref(lines);
}

/* `related` is NULL for the finding's own stack. */
static void write_side(FILE *out, const json_t *finding, const json_t *related)
{
    const json_t *stack = json_object_get(related ? related : finding, "stack");
    if (!related && !json_array_size(stack))
        return;
    const char *call = *json_get_text(finding, "call") ? json_get_text(finding, "call") : "here";
    write_element(out, "<section class=\"side\"><h3>",
                  related ? json_get_text(related, "label") : call, "");
    if (related && text_related_needs_rank(finding, related))
        fprintf(out, " <span class=\"faint\">rank %lld</span>", json_get_integer(related, "rank"));
    fputs("</h3>", out);
    write_excerpt(out, json_array_get(stack, 0));
    fputs("<ol start=\"0\">", out);
    JSON_EACH (frame, stack) {
        write_element(out, "<li><code>", json_get_text(frame, "function"), "</code> ");
        write_element(out, "<span class=\"faint\" title=\"", json_get_text(frame, "path"), "\">");
        format_markup_with(out, text_write_short_position, frame);
        fputs("</span>", out);
    }
    fputs("</ol></section>\n", out);
}

static void write_facts(FILE *out, const struct merge *merge, const json_t *finding)
{
    fputs("<p class=\"faint\">", out);
    text_write_ranks(out, json_object_get(finding, "ranks"));
    json_int_t count = json_get_integer(finding, "count");
    fprintf(out, " &middot; %lld time%s</p>", count, plural(count));
    JSON_EACH (detail, json_object_get(finding, "details"))
        write_element(out, "<p>", json_is_string(detail) ? json_string_value(detail) : "", "</p>");
    if (json_array_size(merge->jobs) < 2)
        return;
    const json_t *jobs = json_object_get(finding, "jobs");
    fprintf(out, "<details><summary>in %zu job%s</summary><ul>", json_array_size(jobs),
            plural(json_array_size(jobs)));
    JSON_EACH (index, jobs)
        write_element(out, "<li><code>",
                      merge_job_name(json_array_get(merge->jobs, json_integer_value(index))),
                      "</code>");
    fputs("</ul></details>", out);
}

static void write_finding(FILE *out, const struct merge *merge, const json_t *finding)
{
    const char *severity = json_get_text(finding, "severity");
    const char *rule = json_get_text(finding, "rule");
    fprintf(out, "<article id=\"%s\" data-severity=\"%s\"", json_get_text(finding, "fingerprint"),
            severity);
    write_element(out, " data-rule=\"", rule, "\">");
    fprintf(out, "<h2><a class=\"badge\" href=\"#%s\">%s", json_get_text(finding, "fingerprint"),
            severity);
    write_element(out, " &middot; ", rule, "</a> ");
    write_element(out, "", json_get_text(finding, "message"), "</h2>\n");
    write_facts(out, merge, finding);
    wait_graph_write(out, json_object_get(finding, "waits"));
    fputs("<div class=\"sides\">", out);
    write_side(out, finding, NULL);
    JSON_EACH (related, json_object_get(finding, "related"))
        write_side(out, finding, related);
    write_element(out, "</div><p><b>Help:</b> ", json_get_text(finding, "help"), "; see ");
    write_element(out, "<code>mpiguard explain ", rule, "</code></p></article>\n");
}

/* A value that is no string is shown as JSON. */
static void write_properties(FILE *out, const json_t *job)
{
    json_t *properties = json_object_get(job, "properties");
    if (!json_object_size(properties))
        return;
    fputs("<details><summary>properties</summary><dl>", out);
    for (void *at = json_object_iter(properties); at; at = json_object_iter_next(properties, at)) {
        const json_t *value = json_object_iter_value(at);
        char *dump =
            json_is_string(value) ? NULL : json_dumps(value, JSON_INDENT(1) | JSON_ENCODE_ANY);
        write_element(out, "<dt>", json_object_iter_key(at), "<dd><pre>");
        write_element(out, "", dump ? dump : json_get_text(properties, json_object_iter_key(at)),
                      "</pre>");
        free(dump);
    }
    fputs("</dl></details>", out);
}

static void write_jobs(FILE *out, const struct merge *merge)
{
    fputs("<h2>Jobs</h2><div class=\"scroll\"><table><tr><th>job<th>MPI<th>ranks<th>calls"
          "<th>findings\n",
          out);
    JSON_EACH (job, merge->jobs) {
        write_element(out, "<tr><td><code>", merge_job_name(job), "</code>");
        write_properties(out, job);
        write_element(out, "<td>", json_get_text(job, "mpi"), "");
        fprintf(out, "<td>%lld<td>%lld<td>%lld\n", json_get_integer(job, "ranks"),
                json_get_integer(job, "calls"), json_get_integer(job, "findings"));
    }
    fputs("</table></div>\n", out);
}

static void write_header(FILE *out, const struct merge *merge)
{
    fprintf(out,
            "<!DOCTYPE html>\n<html lang=\"en\"><meta charset=\"utf-8\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<title>mpiguard report</title>\n<style>\n%s</style>\n"
            "<svg width=\"0\" height=\"0\"><marker id=\"arrow\" viewBox=\"0 0 10 10\" refX=\"8\" "
            "refY=\"5\" markerWidth=\"6\" markerHeight=\"6\" orient=\"auto\">"
            "<path d=\"M0 0L10 5L0 10z\"/></marker></svg>\n"
            "<header><h1>mpiguard report</h1><p id=\"totals\">",
            page_style);
    merge_write_totals(out, merge);
    fputs("</p>", out);
    JSON_EACH (gap, merge->gaps)
        write_element(out, "<p class=\"gap\"><b>Incomplete:</b> ", json_string_value(gap), "</p>");
    JSON_EACH (remark, merge->remarks) {
        if (!merge_is_gap(merge, remark))
            write_element(out, "<p class=\"note\">", json_string_value(remark), "</p>");
    }
    fputs("</header>\n<form id=\"filters\" hidden>"
          "<select id=\"severity\" aria-label=\"Severity\"><option value=\"\">all severities"
          "</select> <select id=\"rule\" aria-label=\"Rule\"><option value=\"\">all rules</select> "
          "<input id=\"search\" type=\"search\" aria-label=\"Search\" "
          "placeholder=\"file, function, call or test\"> <output id=\"shown\"></output></form>\n",
          out);
}

void format_html(FILE *out, const struct merge *merge)
{
    write_header(out, merge);
    fputs("<main>\n", out);
    MERGE_EACH_SHOWN (finding, merge) {
        json_t *value = merge_finding_json(merge, finding);
        write_finding(out, merge, value);
        json_decref(value);
    }
    fputs("</main>\n<footer>", out);
    write_jobs(out, merge);
    fprintf(out,
            "<p class=\"faint\">" PACKAGE_STRING "</p></footer>\n<script>\n%s</script>\n</html>\n",
            page_script);
}
