/* Finds the logs, and reads their records. */
#include "report/merge/merge.h"

#include "base/files.h"
#include "base/names.h"
#include "report/log.h"
#include "report/secrets.h"

#include <errno.h>
#include <fts.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

/* An mpiguard that runs inside this one moves its logs when it ends, perhaps between two reads. */
static struct rank_log *log_of_file(struct merge *merge, const char *path,
                                    const struct stat *status)
{
    uint64_t key = hash_text(hash_number(status->st_dev, status->st_ino), path_name(path));
    struct rank_log *log;
    HASH_FIND(hh, merge->logs, &key, sizeof key, log);
    if (!log) {
        size_t size = strlen(path) + 1;
        log = exit_if_null(calloc(1, sizeof *log + size));
        memcpy(log->path, path, size);
        log->file_key = key;
        log->index = (int)HASH_COUNT(merge->logs);
        HASH_ADD(hh, merge->logs, file_key, sizeof key, log);
    }
    return log;
}

static void hide_secret(json_t *text, bool is_secret)
{
    char hidden[LOG_TEXT_BYTES_MAX];
    secrets_hide(hidden, sizeof hidden, json_string_value(text), json_string_length(text));
    json_t *valid = exit_if_null(json_text(is_secret ? SECRET_MASK : hidden));
    json_string_set(text, json_string_value(valid));
    json_decref(valid);
}

/* Older versions wrote logs with the secrets in them. */
static void hide_secrets(json_t *record)
{
    static const char *const keys[] = {"command", "test"};
    for (size_t i = 0; i < LENGTH_OF(keys); i++)
        if (*json_get_text(record, keys[i]))
            hide_secret(json_object_get(record, keys[i]), false);
    json_t *settings = json_object_get(json_object_get(record, "properties"), "settings");
    const char *name;
    json_t *value;
    json_object_foreach (settings, name, value)
        if (json_is_string(value))
            hide_secret(value, secret_is_named(name, strlen(name)));
}

static void add_replay_record(struct merge *merge, json_t *record)
{
    const char *text = json_get_text(record, "text");
    if (*text)
        (json_is_true(json_object_get(record, "gap")) ? merge_gap : merge_remark)(merge, "%s",
                                                                                  text);
    else if (!merge->changed_call)
        merge->changed_call = json_incref(record);
}

/* False if the record is damaged. */
static bool add_record(struct merge *merge, struct rank_log *log, json_t *record)
{
    const char *type = json_get_text(record, "type");
    if (strcmp(type, "finding") == 0)
        return merge_add_finding(merge, log, record);
    if (strcmp(type, "repeat") == 0)
        return merge_add_repeat(merge, log, record);
    if (strcmp(type, "refused") == 0)
        return merge_add_refusal(merge, record);
    if (strcmp(type, "process") == 0 || strcmp(type, "identity") == 0) {
        if (!log->process)
            log->process = json_object();
        hide_secrets(record);
        json_object_update_recursive(log->process, record);
        log->has_aborted |=
            !log->position && strcmp(json_get_text(record, "phase"), LOG_PHASE_ABORTED) == 0;
    } else if (strcmp(type, "calls") == 0) {
        if (json_get_integer(record, "calls") > log->calls)
            log->calls = json_get_integer(record, "calls");
    } else if (strcmp(type, "note") == 0) {
        merge_add_note(merge, log, record);
    } else if (strcmp(type, "replay") == 0) {
        add_replay_record(merge, record);
    } else if (strcmp(type, "signal") == 0 || strcmp(type, "position") == 0) {
        json_decref(log->position);
        log->position = json_incref(record);
    } else if (strcmp(type, "death") == 0) {
        log->has_died = true;
    } else if (strcmp(type, "end") == 0) {
        log->has_ended = true;
        log->status = (int)(json_get_integer(record, "status") & UCHAR_MAX);
    } else if (*type) {
        log->unknown_lines++;
    }
    return *type;
}

/* Like getline, but a line of any length takes bounded memory: its start is dropped. Returns the
 * bytes consumed, and sets `size` to those kept. */
static long read_line(FILE *file, char *line, size_t *size)
{
    long start = ftell(file);
    *size = 0;
    for (long before = start; fgets_unlocked(line, MERGE_RECORD_BYTES_MAX, file);
         before += (long)*size) {
        *size = ftell(file) - before; /* strlen would stop at the zeros that a crash can leave */
        if (line[*size - 1] == '\n')
            break;
    }
    return ftell(file) - start;
}

static void read_records(struct merge *merge, struct rank_log *log, FILE *file)
{
    static char line[MERGE_RECORD_BYTES_MAX];
    size_t size;
    for (long consumed; (consumed = read_line(file, line, &size)) > 0;) {
        bool is_whole = line[size - 1] == '\n';
        while (size && strchr(" \t\r\n", line[size - 1]) && line[size - 1])
            size--;
        line[size] = '\0';
        if (!is_whole) {
            /* The rank may be writing it right now, unless only the newline is missing. */
            json_t *record = json_loadb(line, size, 0, NULL);
            log->is_cut = size && !record;
            json_decref(record);
            if (log->is_cut)
                return;
        }
        log->is_cut = false;
        log->offset += consumed;
        log->lines++;
        if (!size || merge_add_by_head(merge, log, line, size))
            continue;
        json_t *record = json_loadb(line, size, 0, NULL);
        if (!add_record(merge, log, record) && !log->damaged_lines++)
            log->first_damaged_line = log->lines;
        json_decref(record);
    }
}

static bool read_log(struct merge *merge, const char *path, const struct stat *status)
{
    struct rank_log *log = log_of_file(merge, path, status);
    if (status->st_size <= log->offset)
        return true;
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    static char buffer[1 << 16];
    setvbuf(file, buffer, _IOFBF, sizeof buffer);
    if (fseek(file, log->offset, SEEK_SET) == 0)
        read_records(merge, log, file);
    bool is_read = !ferror(file);
    fclose(file);
    return is_read;
}

/* A file that the user has named is a log, whatever its name. */
static bool read_file(struct merge *merge, const char *path, bool is_named)
{
    const char *name = path_name(path);
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    if (!S_ISREG(status.st_mode))
        return true;
    if (text_matches(name, "@(" MARKER_OF_PROCESS "|" MARKER_OF_RUN "|" MARKER_OF_LAUNCH
                           ")*" MARKER_SUFFIX))
        json_object_set_new_nocheck(merge->markers, path, json_true());
    else if (text_matches(name, "*" LOG_SUFFIX LOG_FAILURE_SUFFIX))
        merge_gap(merge, "a rank could not write all of its log, so findings may be missing");
    else if (is_named || text_matches(name, "*" LOG_SUFFIX))
        return read_log(merge, path, &status);
    return true;
}

static int compare_names(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* Links to folders are not followed below `path`, since they could lead to the same logs twice. */
bool merge_read(struct merge *merge, const char *path)
{
    char *roots[] = {path_absolute(NULL, path), NULL};
    FTS *walk = *roots ? fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT,
                                  compare_names)
                       : NULL;
    int error = walk ? 0 : errno;
    for (const FTSENT *entry; walk && (entry = fts_read(walk));) {
        errno = entry->fts_errno;
        if (!errno && read_file(merge, entry->fts_path, !entry->fts_level))
            continue;
        if (!entry->fts_level)
            error = errno;
        else if (errno != ENOENT)
            merge_gap(merge, "cannot read %s: %s", entry->fts_path, strerror(errno));
    }
    if (walk)
        fts_close(walk);
    free(*roots);
    errno = error;
    return !error;
}
