/* An entry names the rule, the call, the function and its caller: nothing that an edit elsewhere or
 * a rebuild would change. Entries are sorted, so that a baseline under version control changes
 * little. */
#include "report/formats/formats.h"

#include "base/names.h"

#include <stdlib.h>

enum { PATTERN_BYTES_MAX = 2000 };

/* Bytes that would end the pattern or be trimmed from it become wildcards, as do the `special`. */
static void escape(FILE *out, const char *name, const char *special)
{
    for (size_t i = 0; name[i] && i < PATTERN_BYTES_MAX; i++) {
        bool is_risky_space = name[i] == ' ' && (!i || !name[i + 1] || name[i + 1] == '#');
        if (name[i] & 0x80 || name[i] == '?') /* how many characters it is depends on the locale */
            fputc('*', out);
        else if (name[i] < ' ' || is_risky_space || strchr(special, name[i]))
            fputc('?', out);
        else
            fprintf(out, strchr("*\\", name[i]) ? "\\%c" : "%c", name[i]);
    }
    fputs(strlen(name) > PATTERN_BYTES_MAX ? "*" : "", out);
}

/* Writes nothing if the member is missing. */
static bool write_pattern(FILE *out, const char *before, const json_t *object, const char *key)
{
    const char *name = json_get_text(object, key);
    fputs(*name ? before : "", out);
    escape(out, name,
           strcmp(key, "file") == 0 ? ":" : ""); /* there a colon starts the line number */
    return *name;
}

static void write_entry(FILE *out, const json_t *finding)
{
    const json_t *stack = json_object_get(finding, "stack"), *top = json_array_get(stack, 0);
    fprintf(out, "{\n   %s", json_get_text(finding, "rule"));
    write_pattern(out, " in ", top, "function");
    fprintf(out, "\n   mpiguard:%s", json_get_text(finding, "rule"));
    write_pattern(out, "\n   call:", finding, "call");
    if (strcmp(json_get_text(finding, "severity"), "warning") == 0)
        fputs("\n   severity:warning", out);
    if (write_pattern(out, "\n   fun:", top, "function")) {
        /* Every program has one of these, so the name alone would cover programs not yet written.
         */
        if (text_matches(json_get_text(top, "function"), "main|<module>"))
            write_pattern(out, " src:", top, "file");
        write_pattern(out, "\n   fun:", json_array_get(stack, 1), "function");
    } else {
        write_pattern(out, "\n   obj:", top, "object");
    }
    fputs("\n}\n", out);
}

static int compare_entries(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

void format_baseline(FILE *out, const struct merge *merge)
{
    char **entries = exit_if_null(calloc(HASH_COUNT(merge->findings) + 1, sizeof *entries));
    size_t count = 0;
    /* Findings that are joined to another have callers of their own, and so need entries too. */
    for (struct merged_finding *finding = merge->findings; finding; finding = finding->hh.next) {
        json_t *record = finding->record ? json_loads(finding->record, 0, NULL) : NULL;
        if (rule_find(json_get_text(record, "rule")) != RULE_COUNT)
            entries[count++] = exit_if_null(text_render(write_entry, record));
        json_decref(record);
    }
    qsort(entries, count, sizeof *entries, compare_entries);
    if (ftell(out) <= 0)
        fputs("# Known findings of mpiguard. Use with --suppressions=FILE.\n", out);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || strcmp(entries[i], entries[i - 1]) != 0)
            fprintf(out, "\n%s", entries[i]);
    while (count)
        free(entries[--count]);
    free(entries);
}
