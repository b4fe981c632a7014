/* The job summary of GitHub Actions. It is Markdown, but all of it stands in HTML blocks without a
 * blank line, and users' text in <code>, where GitHub makes no link, mention or emoji of it. */
#include "report/formats/formats.h"

#include "base/names.h"
#include "report/formats/repository.h"

#include <stdlib.h>

/* GitHub drops the whole summary of a step that has more than this. */
enum { STEP_BYTES_MAX = 1 << 20 };
enum { CLOSING_BYTES = 512, FINDING_BYTES_MAX = 32 << 10, REMARKS_MAX = 20, FINDINGS_MAX = 200 };

static void escape(FILE *out, const char *text)
{
    char *copy = exit_if_null(strdup(text));
    for (char *rest = copy; rest;) {
        markup_write(out, strsep(&rest, "\n"));
        fputs(rest ? "&#10;" : "", out);
    }
    free(copy);
}

static void write_rendered(FILE *out, text_writer *write, const json_t *value)
{
    char *text = exit_if_null(text_render(write, value));
    if (strlen(text) > FINDING_BYTES_MAX)
        *(char *)(memrchr(text, ' ', FINDING_BYTES_MAX) ?: text) = '\0';
    escape(out, text);
    free(text);
}

static void write_place(FILE *out, const json_t *frame)
{
    const char *server = getenv("GITHUB_SERVER_URL"), *repository = getenv("GITHUB_REPOSITORY"),
               *commit = getenv("GITHUB_SHA");
    bool has_link =
        server && repository && commit && repository_has_frame(frame) && repository_path(frame);
    if (has_link) {
        fputs("<a href=\"", out);
        escape(out, server);
        char *path = text_format("/%s/blob/%s/%s", repository, commit, repository_path(frame));
        repository_write_uri(out, path);
        free(path);
        text_fill(out, escape, frame, "#L{line}\">");
    }
    fputs("<code>", out);
    write_rendered(out, repository_write_location, frame);
    fputs(has_link ? "</code></a>" : "</code>", out);
}

static void write_finding(FILE *out, const json_t *finding)
{
    text_fill(out, escape, finding, "<details><summary><b>{severity}</b> <code>{rule}</code>");
    const json_t *frame = repository_finding_frame(finding);
    if (frame) {
        fputs(" at ", out);
        write_place(out, frame);
    }
    fputs(finding_is_third_party(finding) ? " (third party)" : "", out);
    text_fill(out, escape, finding, ": <code>{message}</code></summary><pre>");
    write_rendered(out, text_write_finding, finding);
    fputs("</pre></details>\n", out);
}

static void write_gap(FILE *out, const json_t *gap)
{
    text_fill(out, escape, gap, "<p><b>Incomplete:</b> <code>{}</code></p>\n");
}

static void write_note(FILE *out, const json_t *note)
{
    text_fill(out, escape, note, "<p>Note: <code>{}</code></p>\n");
}

static bool write_if_it_fits(FILE *out, text_writer *write, const json_t *value)
{
    char *text = exit_if_null(text_render(write, value));
    bool fits = ftell(out) + strlen(text) + CLOSING_BYTES <= STEP_BYTES_MAX;
    fputs(fits ? text : "", out);
    free(text);
    return fits;
}

void format_summary(FILE *out, const struct merge *merge)
{
    if (ftell(out) + 2L * CLOSING_BYTES > STEP_BYTES_MAX)
        return;
    fputs("\n\n<h3>mpiguard: ", out);
    merge_write_totals(out, merge);
    fputs("</h3>\n", out);
    size_t left_out = 0, findings = 0, notes = 0;
    JSON_EACH (gap, merge->gaps)
        left_out += gap_index >= REMARKS_MAX || !write_if_it_fits(out, write_gap, gap);
    for (int third_party = 0; third_party < 2; third_party++) {
        MERGE_EACH_SHOWN (finding, merge) {
            json_t *value = merge_finding_json(merge, finding);
            if (finding_is_third_party(value) == third_party)
                left_out +=
                    findings++ >= FINDINGS_MAX || !write_if_it_fits(out, write_finding, value);
            json_decref(value);
        }
    }
    JSON_EACH (remark, merge->remarks)
        if (!merge_is_gap(merge, remark))
            left_out += notes++ >= REMARKS_MAX || !write_if_it_fits(out, write_note, remark);
    if (left_out)
        fprintf(out, "<p>This leaves out %zu more item%s; <code>--html</code> has all.</p>\n",
                left_out, plural(left_out));
    fputc('\n', out);
}
