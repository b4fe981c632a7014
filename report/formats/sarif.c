/* SARIF 2.1.0, for code scanning. */
#include "report/formats/formats.h"

#include "config.h"
#include "report/formats/repository.h"
#include "report/frames.h"

#include <stdlib.h>

static json_t *uri_of(const char *scheme, const char *path)
{
    char *uri = NULL;
    size_t size;
    FILE *out = exit_if_null(open_memstream(&uri, &size));
    fputs(scheme, out);
    repository_write_uri(out, path);
    fclose(out);
    json_t *value = json_string(uri);
    free(uri);
    return value;
}

/* NULL for an empty or missing member, which the '*' of json_pack then leaves out. */
static const char *optional(const json_t *frame, const char *key)
{
    return *json_get_text(frame, key) ? json_get_text(frame, key) : NULL;
}

static json_t *artifact_of(const json_t *frame, bool has_line)
{
    if (has_line && repository_path(frame))
        return json_pack("{so ss}", "uri", uri_of("", repository_path(frame)), "uriBaseId",
                         "%SRCROOT%");
    const char *path = json_get_text(frame, has_line ? "path" : "object_path");
    return *path == '/' ? json_pack("{so}", "uri", uri_of("file://", path)) : NULL;
}

/* json_pack returns NULL if a value that has no '*' is NULL. */
static json_t *location_of(const json_t *frame)
{
    json_int_t line = json_get_integer(frame, "line");
    json_t *region = line <= 0 ? NULL
                               : json_pack("{sI so*}", "startLine", line, "snippet",
                                           json_pack("{ss}", "text", optional(frame, "source")));
    return json_pack(
        "{so* so*}", "physicalLocation",
        json_pack("{so so*}", "artifactLocation", artifact_of(frame, line > 0), "region", region),
        "logicalLocations",
        json_pack("[{ss ss}]", "fullyQualifiedName", optional(frame, "function"), "kind",
                  "function"));
}

static json_t *message_of(const char *text)
{
    return json_pack("{ss}", "text", text);
}

static void add_stack(json_t *result, const char *label, const json_t *frames)
{
    json_t *stack = json_pack("{so s[]}", "message", message_of(label), "frames");
    JSON_EACH (frame, frames)
        if (!frame_is_hidden(frame))
            json_append_to(stack, "frames",
                           json_pack("{so ss}", "location", location_of(frame), "module",
                                     json_get_text(frame, "object")));
    /* The schema wants the stacks of a result to differ. */
    bool is_wanted = json_array_size(frames);
    JSON_EACH (earlier, json_object_get(result, "stacks"))
        is_wanted = is_wanted && !json_equal(earlier, stack);
    if (is_wanted)
        json_append_to(result, "stacks", json_incref(stack));
    json_decref(stack);
}

static void add_location(json_t *result, const char *label, const json_t *stack)
{
    json_t *location = location_of(repository_best_frame(stack));
    size_t earlier = json_array_size(json_object_get(result, "relatedLocations"));
    json_object_set_new(location, "id", json_integer((json_int_t)earlier + 1));
    json_object_set_new(location, "message", message_of(label));
    json_append_to(result, "relatedLocations", location);
    add_stack(result, label, stack);
}

static void add_related(json_t *result, const json_t *finding)
{
    JSON_EACH (related, json_object_get(finding, "related"))
        add_location(result, json_get_text(related, "label"), json_object_get(related, "stack"));
    JSON_EACH (consequence, json_object_get(finding, "consequences")) {
        char *label = text_format("led to %s: %s", json_get_text(consequence, "rule"),
                                  json_get_text(consequence, "message"));
        add_location(result, label, json_object_get(consequence, "stack"));
        free(label);
    }
}

static json_t *result_of(const json_t *finding)
{
    char *summary = exit_if_null(text_render(format_write_message, finding));
    json_t *result = exit_if_null(
        json_pack("{sO sO so sO s{sO} s{sO sO sO}}", "ruleId", json_object_get(finding, "rule"),
                  "level", json_object_get(finding, "severity"), "message", message_of(summary),
                  "occurrenceCount", json_object_get(finding, "count"), "partialFingerprints",
                  "mpiguard/v1", json_object_get(finding, "fingerprint"), "properties", "call",
                  json_object_get(finding, "call"), "ranks", json_object_get(finding, "ranks"),
                  "jobs", json_object_get(finding, "jobs")));
    free(summary);
    enum rule rule = rule_find(json_get_text(finding, "rule"));
    if (rule != RULE_COUNT)
        json_object_set_new(result, "ruleIndex", json_integer(rule));
    const json_t *frame = repository_finding_frame(finding);
    if (frame)
        json_append_to(result, "locations", location_of(frame));
    add_stack(result, "found here", json_object_get(finding, "stack"));
    add_related(result, finding);
    if (finding_is_third_party(finding)) { /* at the level that fails no check of a pull request */
        json_set_text(result, "level", "note");
        json_object_set_new(json_object_get(result, "properties"), "third_party", json_true());
    }
    return result;
}

static json_t *tool_description(void)
{
    json_t *driver = json_pack("{ss ss}", "name", PACKAGE_NAME, "semanticVersion", PACKAGE_VERSION);
    for (const struct rule_row *row = rule_table; row < rule_table + RULE_COUNT; row++)
        json_append_to(
            driver, "rules",
            json_pack("{ss so so s{so} s{ss}}", "id", row->name, "shortDescription",
                      message_of(row->summary), "fullDescription", message_of(row->summary), "help",
                      "text", json_sprintf("%s; see `mpiguard explain %s`", row->help, row->name),
                      "defaultConfiguration", "level", severity_name(row->severity)));
    return json_pack("{so}", "driver", driver);
}

static json_t *invocation_of(const struct merge *merge)
{
    json_t *invocation = json_pack("{sb}", "executionSuccessful", merge_is_complete(merge));
    JSON_EACH (note, merge->remarks)
        json_append_to(invocation, "toolExecutionNotifications",
                       json_pack("{ss s{sO}}", "level",
                                 merge_is_gap(merge, note) ? "error" : "warning", "message", "text",
                                 note));
    return invocation;
}

void format_sarif(FILE *out, const struct merge *merge)
{
    fputs("{\"$schema\": \"https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/"
          "sarif-schema-2.1.0.json\", \"version\": \"2.1.0\", \"runs\": [",
          out);
    format_object_with_findings(out, merge,
                                json_pack("{so s[o] s{sO}}", "tool", tool_description(),
                                          "invocations", invocation_of(merge), "properties", "jobs",
                                          merge->jobs),
                                "results", result_of);
    fputs("]}\n", out);
}
