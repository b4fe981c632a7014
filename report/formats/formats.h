/* The merged report in each format. All of them come after merge_finish. */
#pragma once

#include "report/merge/merge.h"
#include "report/suppress.h"
#include "report/text.h"

typedef void format_writer(FILE *out, const struct merge *merge);

format_writer format_json;
format_writer format_sarif;
format_writer format_junit;
format_writer format_html;
format_writer format_annotations; /* GitHub's workflow commands */
format_writer format_summary;     /* GitHub's job summary; it adds to what `out` holds */
format_writer format_baseline;    /* suppressions */
format_writer format_updated_baseline;

/* The number of entries that format_updated_baseline leaves out. */
size_t baseline_count_dropped(void);

/* Writes the object `head`, and takes its reference, with one more member: an array of what
 * `convert` makes of each finding. Only one finding is in memory at a time. */
void format_object_with_findings(FILE *out, const struct merge *merge, json_t *head,
                                 const char *key, json_t *(*convert)(const json_t *finding));

/* For SARIF and annotations: text_write_summary, whose fault it is, and what has followed. */
text_writer format_write_message;

/* For XML and HTML: these escape text for an element or a quoted attribute. */
text_escaper markup_write;
void markup_fill(FILE *out, const json_t *value, const char *template);

/* The top of the HTML page, and the file or object under which it counts a finding. */
format_writer format_overview;
const char *overview_file_of(const json_t *finding);

/* A finding's "waits" as inline SVG: ranks on a circle, and an arrow for each wait. */
text_writer wait_graph_write;
