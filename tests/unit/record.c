/* Writes seeded random entries and reads them back: whole, as a kill leaves them, and damaged. */
#include "base/files.h"
#include "base/options.h"
#include "report/record/reader.h"
#include "report/record/writer.h"

#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

enum { ENTRIES = 3000, DAMAGES = 300 };

static char folder[] = "/tmp/mpiguard-unit-XXXXXX", letters[RECORD_TEXT_MAX + 1];
static struct record_entry written[ENTRIES];
static struct record_reader reader;
static char *unfinished, *finished;
static size_t unfinished_size, finished_size;

static void write_entry(struct record_entry *entry, const struct record_entry *last)
{
    entry->thread = 1 + random() % 3;
    entry->text = "";
    /* Polls that follow their thread's last polls would join them. */
    if (last && last->kind != RECORD_POLLS && random() % 5 == 0) {
        entry->kind = RECORD_POLLS;
        entry->thread = last->thread;
        for (int64_t count = entry->polls.count = 1 + random() % 200; count > 0; count--)
            record_count_poll(entry->thread);
        return;
    }
    entry->kind = random() % 2 ? RECORD_START : RECORD_OUTCOME;
    for (int index = 0; index < RECORD_FIELDS; index++)
        if (random() % 2)
            entry->fields[index] = (int64_t)((uint64_t)random() << 33 ^ random()) >> random() % 64;
    if (random() % 100 == 0)
        entry->text = letters + random() % sizeof letters;
    record_write(entry);
}

static int write_record(void **state)
{
    (void)state;
    srandom(1);
    memset(letters, 'x', sizeof letters - 1);
    options.record = mkdtemp(folder);
    record_open(0, 1, "Test MPI");
    for (int index = 0; index < ENTRIES; index++)
        write_entry(&written[index], index ? &written[index - 1] : NULL);
    unfinished = file_read(record_path(folder, 1, 0).text, &unfinished_size);
    record_close();
    finished = file_read(record_path(folder, 1, 0).text, &finished_size);
    return !unfinished || !finished;
}

static int remove_record(void **state)
{
    (void)state;
    free(unfinished);
    free(finished);
    return unlink(record_path(folder, 1, 0).text) || rmdir(folder);
}

/* Whatever the reader gives must be what was written. Returns how many entries that is. */
static int read_back(const char *bytes, size_t size)
{
    assert_true(file_write(record_path(folder, 1, 0).text, O_TRUNC, bytes, size));
    int count = 0;
    record_reader_open(&reader, folder, 1, 0);
    for (struct record_entry entry; record_read(&reader, &entry); count++) {
        assert_true(count < ENTRIES);
        assert_int_equal(entry.kind, written[count].kind);
        assert_int_equal(entry.thread, written[count].thread);
        assert_memory_equal(entry.fields, written[count].fields, sizeof entry.fields);
        assert_string_equal(entry.text, written[count].text);
    }
    return count;
}

static void all_entries_come_back(void **state)
{
    (void)state;
    assert_int_equal(read_back(finished, finished_size), ENTRIES);
    assert_int_equal(reader.state, RECORD_FINISHED);
    assert_string_equal(reader.library, "Test MPI");
    assert_int_equal(read_back(unfinished, unfinished_size), ENTRIES);
    assert_int_equal(reader.state, RECORD_INTERRUPTED);
}

static void an_entry_without_its_head_is_the_end(void **state)
{
    (void)state;
    read_back(unfinished, unfinished_size);
    memset(unfinished + reader.offset + RECORD_HEAD_BYTES, 0xff, RECORD_BODY_MAX);
    assert_int_equal(read_back(unfinished, unfinished_size), ENTRIES);
    assert_int_equal(reader.state, RECORD_INTERRUPTED);
}

static void damage_is_noticed(void **state)
{
    (void)state;
    char *copy = malloc(finished_size);
    for (int round = 0; round < DAMAGES; round++) {
        size_t size = finished_size, at = random() % (round % 8 < 4 ? 200 : size - 1);
        size_t length = 1 + random() % (size - at);
        memcpy(copy, finished, size);
        if (round % 4 == 0)
            copy[at] = (char)(copy[at] ^ 1 << random() % 8);
        else if (round % 4 == 1)
            size = at;
        else if (round % 4 == 2)
            memset(copy + at, 0, length < size - at ? length : length - 1);
        else
            memmove(copy + at, copy + at + length, (size -= length) - at);
        read_back(copy, size);
        assert_int_equal(reader.state, RECORD_DAMAGED);
        assert_non_null(strstr(reader.problem, folder));
    }
    free(copy);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_entries_come_back),
        cmocka_unit_test(an_entry_without_its_head_is_the_end),
        cmocka_unit_test(damage_is_noticed),
    };
    return cmocka_run_group_tests(tests, write_record, remove_record);
}
