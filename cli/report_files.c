#include "cli/report_files.h"

#include "base/files.h"
#include "base/names.h"
#include "cli/output_file.h"
#include "report/formats/formats.h"
#include "suppressions/suppression.h"

#include <errno.h>

static const struct report_file {
    const char *option, *kind;
    const char *const *path;
    format_writer *write;
    const char *marks[2]; /* what the start of such a file holds */
} report_files[] = {
    {"json", "a JSON report", &options.json, format_json, {"\"schema\":", "\"mpiguard\":"}},
    {"sarif", "a SARIF report", &options.sarif, format_sarif, {"sarif-schema", "\"mpiguard\""}},
    {"junit", "a JUnit report", &options.junit, format_junit, {"<testsuites name=\"mpiguard\""}},
    {"html", "an HTML report", &options.html, format_html, {"<title>mpiguard report</title>"}},
    {"gen-suppressions", "a suppression file", &options.gen_suppressions, format_baseline, {0}},
    {"update-suppressions",
     "a suppression file",
     &options.update_suppressions,
     format_updated_baseline,
     {0}},
};

static const struct report_file *const updated = &report_files[LENGTH_OF(report_files) - 1],
                                       *const baseline = &report_files[LENGTH_OF(report_files) - 2];

#define EACH_ASKED_FOR(file)                                                                       \
    for (const struct report_file *(file) = report_files; (file) <= updated; (file)++)             \
        if (*(file)->path)

enum content { CONTENT_NONE, CONTENT_SAME_KIND, CONTENT_OTHER };

static bool is_read_as_suppressions(const char *path)
{
    for (const struct option_setting *setting = option_settings; setting; setting = setting->next)
        if (setting->field == &options.suppressions && output_file_is_same(setting->value, path))
            return true;
    return false;
}

/* A file that has entries for valgrind alone is not ours to replace. */
static bool is_baseline(const char *path, const char *head)
{
    struct suppression *entries = NULL;
    bool is_ours =
        is_read_as_suppressions(path) ||
        (suppressions_read(&entries, path, rule_names) && (entries || !strchr(head, '{')));
    suppressions_free(entries);
    return is_ours;
}

static enum content content_of(const struct report_file *file)
{
    if (output_file_is_stream(*file->path))
        return CONTENT_NONE;
    char head[4096];
    ssize_t size = file_read_start(*file->path, head, sizeof head);
    if (size < 0)
        return errno == ENOENT ? CONTENT_NONE : CONTENT_OTHER;
    const char *start = head + (text_starts_with(head, "\xef\xbb\xbf") ? 3 : 0);
    start += strspn(start, " \t\r\n");
    if (size + 1 < (ssize_t)sizeof head && start == head + size)
        return CONTENT_NONE;
    bool is_same_kind = strlen(head) == (size_t)size &&
                        (file == baseline ? is_baseline(*file->path, head)
                                          : strchr("{<", *start) && strstr(head, file->marks[0]) &&
                                                strstr(head, file->marks[1] ?: ""));
    return is_same_kind ? CONTENT_SAME_KIND : CONTENT_OTHER;
}

static bool may_write(const struct report_file *file)
{
    if (!output_file_prepare(*file->path))
        return complain("cannot write %s: %s", *file->path, strerror(errno));
    /* The file to update has been read as suppressions, and keeps what else it has. */
    return file == updated || content_of(file) != CONTENT_OTHER ||
           complain("--%s will not overwrite %s, which is not %s of mpiguard's; name another file, "
                    "as in --%s=FILE",
                    file->option, *file->path, file->kind, file->option);
}

bool report_files_check(void)
{
    EACH_ASKED_FOR (file) {
        if (!may_write(file))
            return false;
        for (const struct report_file *other = report_files; other < file; other++)
            if (*other->path && !output_file_is_stream(*file->path) &&
                output_file_is_same(*other->path, *file->path))
                return complain("--%s and --%s name the same file, %s", other->option, file->option,
                                *file->path);
    }
    return true;
}

const char *report_files_first(void)
{
    EACH_ASKED_FOR (file)
        return *file->path;
    return NULL;
}

static bool write_file(const struct report_file *file, const struct merge *merge)
{
    /* The command may have made a file of this name. */
    if (!may_write(file))
        return false;
    /* A baseline that is in use is added to, since its entries hide their findings from us. */
    bool appends = file == baseline && is_read_as_suppressions(*file->path);
    return output_file_write(*file->path, appends, file->write, merge) ||
           complain("cannot write %s: %s", *file->path, strerror(errno));
}

void report_files_invalidate(const char *reason)
{
    static struct merge merge;
    merge_start(&merge);
    merge_gap(&merge, "%s", reason);
    EACH_ASKED_FOR (file) {
        if (file < baseline && content_of(file) == CONTENT_SAME_KIND)
            write_file(file, &merge);
    }
}

bool report_files_write(const struct merge *merge)
{
    bool is_written = true;
    EACH_ASKED_FOR (file) {
        if (file < baseline && !write_file(file, merge))
            is_written = false;
    }
    return is_written;
}

static bool update_baseline(const struct merge *merge, bool has_command_failed)
{
    if (has_command_failed || !merge->has_run_to_end) {
        complain("%s is not updated, since %s; --gen-suppressions with a new file gives this run's "
                 "entries",
                 *updated->path,
                 has_command_failed         ? "the command failed"
                 : merge_is_complete(merge) ? "a job did not run to its end"
                                            : "the run was not fully checked");
        return true;
    }
    if (!write_file(updated, merge))
        return false;
    size_t added = json_object_size(merge->baseline);
    complain("%s: %zu %s added, %zu removed", *updated->path, added,
             added == 1 ? "entry" : "entries", baseline_count_dropped());
    return true;
}

bool report_files_write_baseline(const struct merge *merge, bool has_command_failed)
{
    if (*updated->path && !update_baseline(merge, has_command_failed))
        return false;
    if (!*baseline->path)
        return true;
    if ((has_command_failed || !merge_is_complete(merge)) &&
        content_of(baseline) == CONTENT_SAME_KIND) {
        complain("%s is kept as it was, since %s; name a new file to get this run's entries",
                 *baseline->path,
                 has_command_failed ? "the command failed" : "the run was not fully checked");
        return true;
    }
    return write_file(baseline, merge);
}
