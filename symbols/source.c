#include "symbols/source.h"

#include "base/files.h"
#include "base/hashing.h"

#include <sys/param.h>
#include <sys/stat.h>

enum { LINE_BYTES_MAX = 399, KEPT_FILES = 8 };

static struct source_file kept[KEPT_FILES]; /* the last used comes first */

static uint64_t version_of(const struct stat *status)
{
    const uint64_t facts[] = {status->st_dev,          status->st_ino,
                              status->st_size,         status->st_mtim.tv_sec,
                              status->st_mtim.tv_nsec, status->st_ctim.tv_sec,
                              status->st_ctim.tv_nsec};
    return XXH64(facts, sizeof facts, 0) | 1;
}

static void end_line(char *line, size_t length)
{
    /* A long line is cut, but not within a character. */
    if (length > LINE_BYTES_MAX)
        for (length = LINE_BYTES_MAX; length && line[length - 1] & 0x80;)
            length--;
    while (length && line[length - 1] == '\r')
        length--;
    line[length] = '\0';
}

static bool read_lines(struct source_file *file, const char *path)
{
    size_t size;
    if (!(file->text = file_read(path, &size)))
        return false;
    for (char *line = file->text, *end = line + size, *next; line < end; line = next + 1) {
        next = memchr(line, '\n', end - line) ?: end;
        end_line(line, strnlen(line, next - line));
        if (!VECTOR_PUSH(&file->lines, line))
            return false;
    }
    return true;
}

const struct source_file *source_open(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    uint64_t version = version_of(&status);
    size_t index = 0;
    while (index < KEPT_FILES - 1 && kept[index].version != version)
        index++;
    struct source_file file = kept[index];
    if (file.version != version) {
        free(file.text);
        VECTOR_FREE(&file.lines);
        file.written = status.st_mtim;
        file.version = read_lines(&file, path) ? version : 0;
    }
    memmove(kept + 1, kept, index * sizeof *kept);
    kept[0] = file;
    return file.version ? kept : NULL;
}

json_t *source_lines(const char *path, long first, long last)
{
    const struct source_file *file = source_open(path);
    json_t *lines = json_array();
    for (long number = MAX(first, 1); number <= last && source_line(file, number); number++)
        json_array_append_new(lines, json_text(source_line(file, number)));
    return lines;
}
