/* The JSON report, which docs/report.schema.json describes. */
#include "report/formats/formats.h"

#include "config.h"

void format_object_with_findings(FILE *out, const struct merge *merge, json_t *head,
                                 const char *key, json_t *(*convert)(const json_t *finding))
{
    fputc('{', out);
    json_dumpf(exit_if_null(head), out, JSON_EMBED);
    json_decref(head);
    fprintf(out, ",\n\"%s\": [", key);
    const char *separator = "\n";
    MERGE_EACH_SHOWN (finding, merge) {
        json_t *value = merge_finding_json(merge, finding);
        json_t *converted = convert ? convert(value) : json_incref(value);
        fputs(separator, out);
        json_dumpf(converted, out, 0);
        json_decref(converted);
        json_decref(value);
        separator = ",\n";
    }
    fputs("]}", out);
}

void format_json(FILE *out, const struct merge *merge)
{
    json_t *head = json_pack(
        "{si ss sb sI sI sI sI sO sO sO sO}", "schema", 1, "mpiguard", PACKAGE_VERSION, "complete",
        merge_is_complete(merge), "errors", (json_int_t)merge_count(merge, SEVERITY_ERROR),
        "warnings", (json_int_t)merge_count(merge, SEVERITY_WARNING), "suppressed",
        (json_int_t)merge->suppressed, "omitted", (json_int_t)merge_omitted(merge), "gaps",
        merge->gaps, "notes", merge->remarks, "unused_suppressions", merge->unused_suppressions,
        "jobs", merge->jobs);
    json_add_integer(head, "third_party", (json_int_t)merge->third_party);
    json_add_integer(head, "folded", (json_int_t)merge->folded);
    json_add_integer(head, "expected", (json_int_t)merge->expected);
    json_object_set(head, "exploration", merge->exploration);
    format_object_with_findings(out, merge, head, "findings", NULL);
    fputc('\n', out);
}
