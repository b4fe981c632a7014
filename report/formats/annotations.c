/* Workflow commands, which GitHub Actions shows at the lines of a pull request. */
#include "report/formats/formats.h"

#include "report/formats/repository.h"

#include <stdlib.h>

/* GitHub shows no more than this of one job. */
enum { ANNOTATIONS_MAX = 50, REMARKS_MAX = 10 };

static void escape_message(FILE *out, const char *text)
{
    for (; *text; text++)
        fprintf(out, strchr("%\r\n", *text) ? "%%%02X" : "%c", *text);
}

static void escape_property(FILE *out, const char *text)
{
    for (; *text; text++)
        fprintf(out, strchr("%\r\n:,", *text) ? "%%%02X" : "%c", *text);
}

static void write_annotation(FILE *out, const json_t *finding)
{
    fprintf(out, "::%s ", json_get_text(finding, "severity"));
    const json_t *frame = repository_finding_frame(finding);
    if (repository_path(frame)) {
        fputs("file=", out);
        escape_property(out, repository_path(frame));
        fprintf(out, ",line=%lld,", json_get_integer(frame, "line"));
    }
    text_fill(out, escape_property, finding, "title=mpiguard {rule}::");
    char *summary = exit_if_null(text_render(text_write_summary, finding));
    escape_message(out, summary);
    free(summary);
    fputc('\n', out);
}

/* Returns how many it has written. */
static int write_remarks(FILE *out, const struct merge *merge, bool are_gaps, const char *template)
{
    int written = 0;
    JSON_EACH (remark, merge->remarks) {
        if (merge_is_gap(merge, remark) == are_gaps && written < REMARKS_MAX) {
            text_fill(out, escape_message, remark, template);
            written++;
        }
    }
    return written;
}

void format_annotations(FILE *out, const struct merge *merge)
{
    int written = write_remarks(out, merge, true, "::error title=mpiguard incomplete::{}\n");
    written += write_remarks(out, merge, false, "::notice title=mpiguard note::{}\n");
    MERGE_EACH_SHOWN (finding, merge) {
        if (written++ == ANNOTATIONS_MAX)
            return;
        json_t *value = merge_finding_json(merge, finding);
        write_annotation(out, value);
        json_decref(value);
    }
}
