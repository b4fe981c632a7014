#include "report/suppress.h"

#include "base/option_table.h"
#include "base/options.h"
#include "report/rule.h"

#include <stdlib.h>
#include <string.h>

static struct suppression *entries;

static bool read_file(struct suppression **list, const char *path)
{
    const char *rule_names[RULE_COUNT + 1] = {0};
    for (enum rule rule = 0; rule < RULE_COUNT; rule++)
        rule_names[rule] = rule_table[rule].name;
    return suppressions_read(list, path, rule_names);
}

bool suppress_count_entries(const char *path, size_t *count)
{
    struct suppression *list = NULL;
    bool is_read = read_file(&list, path);
    *count = 0;
    for (const struct suppression *entry = list; entry; entry = entry->next)
        ++*count;
    suppressions_free(list);
    return is_read;
}

bool suppress_configure(void)
{
    for (const struct option_setting *setting = option_settings; setting; setting = setting->next)
        if (strcmp(setting->row->name, "suppressions") == 0 && !read_file(&entries, setting->value))
            return false;
    return true;
}

static const char *either(const json_t *frame, const char *key, const char *other_key)
{
    return json_get_text(frame, *json_get_text(frame, key) ? key : other_key);
}

void suppress_finding(json_t *finding)
{
    if (!entries)
        return;
    const json_t *stack = json_object_get(finding, "stack");
    struct subject_frame *frames = calloc(json_array_size(stack) + 1, sizeof *frames);
    if (!frames)
        return;
    JSON_EACH (frame, stack) {
        frames[frame_index] = (struct subject_frame){
            json_get_text(frame, "function"), json_get_text(frame, "symbol"),
            either(frame, "path", "file"), either(frame, "object_path", "object"),
            (long)json_get_integer(frame, "line")};
    }
    struct subject subject = {json_get_text(finding, "rule"), json_get_text(finding, "call"),
                              json_get_text(finding, "severity"), frames, json_array_size(stack)};
    const struct suppression *entry = suppressions_match(entries, &subject);
    if (entry)
        json_set_text(finding, "suppressed", entry->name);
    free(frames);
}

const struct suppression *suppress_entries(void)
{
    return entries;
}
