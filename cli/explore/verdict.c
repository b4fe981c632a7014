#include "cli/explore/verdict.h"

#include "base/files.h"
#include "base/names.h"
#include "base/option_table.h"
#include "cli/explore/input.h"
#include "report/identity.h"
#include "report/secrets.h"

#include <errno.h>
#include <fcntl.h>

#define PLAIN_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%"

static VECTOR(char *) user_options;

/* Which rank reports a deadlock or a stall, and so at which call, may differ from run to run. */
static bool is_known(const struct merged_finding *error, const struct merge *first)
{
    enum rule rule = error->node.rule;
    MERGE_EACH_LISTED (earlier, first)
        if ((rule == RULE_DEADLOCK || rule == RULE_STALL) && earlier->node.rule == rule)
            return true;
    return merge_finding_of_cause(first, error->cause);
}

bool verdict_is_explained(struct failure failure)
{
    static VECTOR(uint64_t) causes;
    if (!failure.error)
        return false;
    VECTOR_EACH (cause, &causes)
        if (*cause == failure.error->cause)
            return true;
    MUST_PUSH(&causes, failure.error->cause);
    return false;
}

struct failure verdict_on(const struct rerun *rerun, const struct first_run *first)
{
    bool has_known_error = false;
    MERGE_EACH_SHOWN (finding, &rerun->merge) {
        if (finding->severity != SEVERITY_ERROR || finding->is_third_party)
            continue;
        if (!is_known(finding, first->merge))
            return (struct failure){finding, true};
        has_known_error = true;
    }
    /* A launcher's status for a job that is cut short depends on which rank it sees end first. */
    int status = rerun->child.status;
    return (struct failure){NULL, status && status != first->status &&
                                      !(first->status && has_known_error)};
}

void verdict_remember_options(void)
{
    for (const struct option_setting *setting = option_settings; setting; setting = setting->next) {
        const struct option_row *row = setting->row;
        if (row->flags & OPTION_FOR_RANKS && !(row->flags & OPTION_INTERNAL) &&
            !text_matches(row->name, "record|replay|log-dir|update-suppressions"))
            MUST_PUSH(&user_options, text_format("--%s=%s", row->name, setting->value));
    }
}

static void write_word(FILE *out, const char *before, const char *word)
{
    fputs(before, out);
    if (*word && !word[strspn(word, PLAIN_LETTERS)]) {
        fputs(word, out);
        return;
    }
    fputc('\'', out);
    for (; *word; word++)
        *word == '\'' ? fputs("'\\''", out) : fputc(*word, out);
    fputc('\'', out);
}

char *verdict_replay_command(const struct rerun *rerun, struct failure failure, char **command)
{
    char *text;
    size_t size;
    FILE *out = exit_if_null(open_memstream(&text, &size));
    write_word(out, "", program_invocation_name);
    VECTOR_EACH (option, &user_options)
        write_word(out, " ", *option);
    if (failure.error && failure.error->node.rule == RULE_STALL)
        fprintf(out, " --halt-on-stall --stall-timeout=%.0f", options.stall_timeout);
    write_word(out, " --replay=", rerun->record);
    for (; *command; command++)
        write_word(out, " ", *command);
    if (input_path())
        write_word(out, " < ", input_path());
    fclose(out);
    size_t capacity = 2 * size + sizeof SECRET_MASK;
    char *shown = exit_if_null(malloc(capacity));
    secrets_hide(shown, capacity, text, size);
    free(text);
    return shown;
}

PRINTF_LIKE(1) static json_t *sentence(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_t *text = json_text_format(format, arguments);
    va_end(arguments);
    return text;
}

/* The first run's warning of the same wildcard, or NULL. The caller releases it. */
static json_t *find_warning(const struct merge *merge, const json_t *error)
{
    const json_t *frame = json_array_get(json_object_get(error, "stack"), 0);
    MERGE_EACH_LISTED (finding, merge) {
        if (finding->node.rule != RULE_MESSAGE_RACE || finding->severity != SEVERITY_WARNING)
            continue;
        json_t *warning = json_loads(finding->record, 0, NULL);
        if (frame && json_equal(frame, json_array_get(json_object_get(warning, "stack"), 0)))
            return warning;
        json_decref(warning);
    }
    return NULL;
}

static void describe_failure(json_t *error, struct rerun *rerun, struct failure failure,
                             const struct first_run *first)
{
    if (!failure.error) {
        json_append_to(error, "details",
                       sentence("that run's command ended with status %d, and the first's with %d",
                                rerun->child.status, first->status));
        return;
    }
    json_t *cause = merge_finding_json(&rerun->merge, failure.error);
    const char *rule = json_get_text(cause, "rule");
    json_append_to(error, "details",
                   sentence("that run had error[%s]: %s", rule, json_get_text(cause, "message")));
    if (json_array_size(json_object_get(cause, "stack")))
        json_append_to(error, "related",
                       json_pack("{so si sO}", "label", sentence("the %s in that run", rule),
                                 "rank", failure.error->record_rank, "stack",
                                 json_object_get(cause, "stack")));
    json_decref(cause);
}

static json_t *make_error(struct rerun *rerun, const struct trial *trial, struct failure failure,
                          const struct first_run *first)
{
    const json_t *changed = rerun->merge.changed_call;
    const char *call = json_get_text(changed, "call");
    const char *outcome = !failure.error                              ? "fails"
                          : failure.error->node.rule == RULE_DEADLOCK ? "deadlocks"
                          : failure.error->node.rule == RULE_CRASH    ? "crashes"
                          : failure.error->node.rule == RULE_STALL    ? "hangs"
                                                                      : "fails";
    json_t *error = exit_if_null(json_pack(
        "{ss ss s[i] si ss ss so ss so s[] s[] ss}", "type", "finding", "id", "", "ranks",
        trial->change.rank, "count", 1, "severity", "error", "rule",
        rule_table[RULE_MESSAGE_RACE].name, "message",
        sentence("the job %s if %s gets the message from rank %d with tag %d", outcome,
                 *call ? call : "a wildcard", trial->change.source, trial->change.tag),
        "call", call, "stack", json_incref(json_object_get(changed, "stack")) ?: json_array(),
        "related", "details", "help", rule_table[RULE_MESSAGE_RACE].help));
    json_object_set_new(error, "id", json_string(json_hash(finding_id(error)).text));
    json_append_to(error, "details",
                   trial->wildcard.is_matched
                       ? sentence("it had got the one from rank %d with tag %d, and a further run "
                                  "was made to take the other",
                                  trial->wildcard.source, trial->wildcard.tag)
                       : sentence("it had found none, and a further run was made to find it"));
    describe_failure(error, rerun, failure, first);
    json_t *warning = find_warning(first->merge, error);
    json_array_extend(json_object_get(error, "related"), json_object_get(warning, "related"));
    json_object_set(error, "help", json_object_get(warning, "help"));
    json_object_set(error, "replaces", json_object_get(warning, "id"));
    json_decref(warning);
    return error;
}

static const char *log_of_rank(const struct merge *merge, int rank)
{
    const struct rank_log *chosen = merge->logs;
    for (const struct rank_log *log = merge->logs; log; log = log->hh.next)
        if (json_get_integer(log->process, "rank") == rank)
            chosen = log;
    return chosen->path;
}

bool verdict_report(const struct first_run *first, struct rerun *rerun, const struct trial *trial,
                    struct failure failure, const char *replay_command)
{
    json_t *error = make_error(rerun, trial, failure, first);
    json_append_to(
        error, "details",
        sentence("its output is in %s/" OUTPUT_NAME "; this replays it:", rerun->record));
    json_append_to(error, "details", sentence("  %s", replay_command));
    json_object_set_new(error, "replay",
                        json_pack("{so so}", "record", json_text(rerun->record), "command",
                                  json_text(replay_command)));
    char *line = exit_if_null(json_dumps(error, JSON_COMPACT));
    char *text = text_format("\n%s\n", line); /* a crash may have cut the last line short */
    const char *log = log_of_rank(first->merge, trial->change.rank);
    size_t errors = merge_count(first->merge, SEVERITY_ERROR) + first->merge->third_party;
    if (!merge_finding_of_cause(first->merge, finding_cause(error)) &&
        !file_write(log, O_APPEND, text, strlen(text)))
        merge_gap(first->merge, "cannot add to %s that a race fails: %s", log, strerror(errno));
    merge_read(first->merge, first->log_folder);
    free(text);
    free(line);
    json_decref(error);
    return merge_count(first->merge, SEVERITY_ERROR) + first->merge->third_party > errors;
}
