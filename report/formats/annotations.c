#include "report/formats/formats.h"

#include "report/formats/repository.h"
#include "report/text.h"

#include <stdlib.h>

/* GitHub shows no more than this of one job. */
enum { ANNOTATIONS_MAX = 50, REMARKS_MAX = 10 };

#define SPECIAL_IN_MESSAGE "%\r\n"
#define SPECIAL_IN_PROPERTY "%\r\n:,"

static void write_escaped(FILE *out, const char *text, const char *special)
{
    for (; *text; text++)
        fprintf(out, strchr(special, *text) ? "%%%02X" : "%c", *text);
}

static void write_annotation(FILE *out, const json_t *finding)
{
    fprintf(out, "::%s ", json_get_text(finding, "severity"));
    const json_t *frame = repository_finding_frame(finding);
    if (repository_path(frame)) {
        fputs("file=", out);
        write_escaped(out, repository_path(frame), SPECIAL_IN_PROPERTY);
        fprintf(out, ",line=%lld,", json_get_integer(frame, "line"));
    }
    fputs("title=mpiguard ", out);
    write_escaped(out, json_get_text(finding, "rule"), SPECIAL_IN_PROPERTY);
    fputs("::", out);
    char *summary = merge_need(text_render(text_write_summary, finding));
    write_escaped(out, summary, SPECIAL_IN_MESSAGE);
    free(summary);
    fputc('\n', out);
}

/* Returns how many it has written. */
static int write_remarks(FILE *out, const struct merge *merge, bool are_gaps, const char *head)
{
    int written = 0;
    JSON_EACH (remark, merge->remarks) {
        if (merge_is_gap(merge, remark) != are_gaps || written == REMARKS_MAX)
            continue;
        fputs(head, out);
        write_escaped(out, json_string_value(remark), SPECIAL_IN_MESSAGE);
        fputc('\n', out);
        written++;
    }
    return written;
}

void format_annotations(FILE *out, const struct merge *merge)
{
    int written = write_remarks(out, merge, true, "::error title=mpiguard incomplete::");
    written += write_remarks(out, merge, false, "::notice title=mpiguard note::");
    MERGE_EACH_SHOWN (finding, merge) {
        if (written++ == ANNOTATIONS_MAX)
            return;
        json_t *value = merge_finding_json(merge, finding);
        write_annotation(out, value);
        json_decref(value);
    }
}
