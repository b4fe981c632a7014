#include "report/record/reader.h"

#include "base/macros.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static PRINTF_LIKE(3) bool stop(struct record_reader *reader, enum record_state state,
                                const char *format, ...)
{
    size_t length = snprintf(reader->problem, sizeof reader->problem, "%s ", reader->path.text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reader->problem + length, sizeof reader->problem - length, format, arguments);
    va_end(arguments);
    reader->state = state;
    return false;
}

static bool stop_at_damage(struct record_reader *reader, const char *how)
{
    return stop(reader, RECORD_DAMAGED, "is damaged: %s at byte %" PRIu64, how, reader->offset);
}

static bool load_block(struct record_reader *reader, uint64_t offset)
{
    int descriptor = open(reader->path.text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    ssize_t size =
        descriptor < 0 ? -1 : pread(descriptor, reader->block, sizeof reader->block, (off_t)offset);
    int error = errno;
    if (descriptor >= 0)
        close(descriptor);
    reader->block_offset = offset;
    reader->block_size = size < 0 ? 0 : size;
    return size >= 0 || stop(reader, error == ENOENT && !offset ? RECORD_MISSING : RECORD_DAMAGED,
                             "cannot be read: %s", strerror(error));
}

/* The next `size` bytes, or NULL. */
static const uint8_t *peek(struct record_reader *reader, size_t size)
{
    if (reader->offset + size > reader->block_offset + reader->block_size &&
        (!load_block(reader, reader->offset) ||
         (size > reader->block_size && !stop_at_damage(reader, "it is cut short"))))
        return NULL;
    return reader->block + (reader->offset - reader->block_offset);
}

/* A writer that was killed leaves at most one unfinished entry, and zeros from there on. */
static bool stop_at_zeros(struct record_reader *reader)
{
    for (uint64_t offset = reader->offset + RECORD_ENTRY_MAX; load_block(reader, offset);
         offset += reader->block_size) {
        if (!reader->block_size) {
            if (offset == reader->offset + RECORD_ENTRY_MAX)
                break;
            reader->state = RECORD_INTERRUPTED;
            return false;
        }
        if (reader->block[0] ||
            memcmp(reader->block, reader->block + 1, reader->block_size - 1) != 0)
            break;
    }
    return reader->state == RECORD_READING && stop_at_damage(reader, "entries are missing");
}

static bool read_any(struct record_reader *reader, struct record_entry *entry)
{
    uint32_t head;
    const uint8_t *bytes = reader->state == RECORD_READING ? peek(reader, sizeof head) : NULL;
    if (!bytes)
        return false;
    memcpy(&head, bytes, sizeof head);
    if (!head)
        return stop_at_zeros(reader);
    size_t size = record_head_size(head);
    if (!(bytes = peek(reader, sizeof head + size)))
        return false;
    entry->kind = record_head_kind(head);
    entry->thread = reader->thread;
    if (head != record_head(entry->kind, bytes + sizeof head, size, reader->offset) ||
        !record_decode(bytes + sizeof head, size, entry, reader->text))
        return stop_at_damage(reader, "an entry fails its checksum");
    reader->offset += sizeof head + size;
    return true;
}

bool record_read(struct record_reader *reader, struct record_entry *entry)
{
    while (read_any(reader, entry)) {
        if (entry->kind == RECORD_THREAD)
            reader->thread = entry->fields[0];
        else if (entry->kind == RECORD_END && entry->end.error)
            stop(reader, RECORD_INCOMPLETE, "is incomplete, since it could not be written: %s",
                 strerror((int)entry->end.error));
        else if (entry->kind == RECORD_END)
            reader->state = RECORD_FINISHED;
        else if (entry->kind < RECORD_KIND_COUNT)
            return true;
    }
    return false;
}

static const char *take_line(char *line, size_t capacity, const char *text)
{
    size_t length = strcspn(text, "\n");
    snprintf(line, capacity, "%.*s", (int)length, text);
    return text + length + (text[length] != '\0');
}

bool record_reader_open(struct record_reader *reader, const char *folder, int job, int rank)
{
    memset(reader, 0, sizeof *reader);
    reader->path = record_path(folder, job, rank);
    reader->thread = 1;
    if (!load_block(reader, 0))
        return false;
    const uint8_t *version = reader->block + strlen(RECORD_MAGIC);
    if (!reader->block_size)
        return stop(reader, RECORD_DAMAGED, "is empty; the disk may have been full");
    if (memcmp(reader->block, RECORD_MAGIC, strlen(RECORD_MAGIC)) != 0 || *version < '1' ||
        *version > '9' || version[1] != '\n')
        return stop(reader, RECORD_DAMAGED, "is damaged, or is no record of mpiguard's");
    if (*version - '0' != RECORD_VERSION)
        return stop(reader, RECORD_DAMAGED, "has version %c, and this mpiguard reads version %d",
                    *version, RECORD_VERSION);
    reader->offset = RECORD_PREAMBLE_BYTES;
    struct record_entry entry = {.text = ""};
    if (!read_any(reader, &entry) && reader->state == RECORD_DAMAGED)
        return false;
    if (reader->state != RECORD_READING || entry.kind != RECORD_PROCESS ||
        entry.process.rank != rank || entry.process.ranks <= rank || entry.process.ranks > INT_MAX)
        return stop(reader, RECORD_DAMAGED, "is damaged, or is not the record of rank %d", rank);
    reader->rank = rank;
    reader->ranks = (int)entry.process.ranks;
    reader->job_key = entry.process.job_key;
    const char *rest = take_line(reader->program, sizeof reader->program, entry.text);
    rest = take_line(reader->library, sizeof reader->library, rest);
    take_line(reader->command, sizeof reader->command, rest);
    return true;
}
