/* The input is the files of two records of two ranks, one after another. They go to `mpiguard
 * diff`, and to the readers of --replay and --explore. */
#include "base/files.h"
#include "cli/explore/planning.h"
#include "cli/subcommands.h"
#include "report/replay/script.h"
#include "tests/fuzz/fuzz.h"

#include <unistd.h>

/* The readers take time and memory in proportion to these numbers. */
static bool is_costly(const struct record_entry *entry)
{
    enum { MOST = 20 };
    uint16_t thread = entry->kind == RECORD_THREAD    ? entry->fields[0]
                      : entry->kind == RECORD_OUTCOME ? step_thread(entry->outcome.step)
                                                      : 0;
    return thread > MOST ||
           (entry->kind == RECORD_PROCESS && entry->process.ranks > MOST &&
            entry->process.ranks <= INT_MAX) ||
           (entry->kind == RECORD_SITE && entry->site.number > MOST &&
            entry->site.number <= INT_MAX);
}

/* Random changes would hardly ever pass a checksum. One whose first byte is 0 is left wrong. */
static void mend_checksums(uint8_t *file, size_t size)
{
    static char text[RECORD_BODY_MAX + 1];
    uint32_t head;
    for (size_t at = RECORD_PREAMBLE_BYTES; at + sizeof head <= size;
         at += sizeof head + record_head_size(head)) {
        memcpy(&head, file + at, sizeof head);
        const uint8_t *body = file + at + sizeof head;
        size_t length = record_head_size(head);
        struct record_entry entry = {.kind = record_head_kind(head)};
        if (length > size - at - sizeof head)
            return;
        if (record_decode(body, length, &entry, text) && is_costly(&entry))
            head = 0;
        else if (file[at + 2])
            head = record_head(entry.kind, body, length, at);
        memcpy(file + at, &head, sizeof head);
    }
}

static void write_files(const char *bytes, size_t size)
{
    static const char *const names[] = {"a/job1-rank0.record", "a/job1-rank1.record",
                                        "b/job1-rank0.record", "b/job1-rank1.record"};
    const char *end = bytes + size;
    for (size_t i = 0; i < LENGTH_OF(names); i++) {
        if (bytes == end) {
            unlink(scratch_path(names[i]));
            continue;
        }
        const char *next =
            memmem(bytes + 1, end - bytes - 1, RECORD_MAGIC, strlen(RECORD_MAGIC)) ?: end;
        uint8_t *file = copy_of(bytes, next - bytes);
        mend_checksums(file, next - bytes);
        scratch_file(names[i], file, next - bytes);
        free(file);
        bytes = next;
    }
}

static void read_script(const char *folder, const replay_plan *plan)
{
    static struct record_reader reader;
    struct script script = {0};
    if (record_reader_open(&reader, folder, 1, 0))
        script_read(&script, &reader, plan);
    VECTOR_EACH (thread, &script.threads) {
        VECTOR_EACH (step, &thread->steps)
            assert(script_site(&script, step->site));
        VECTOR_FREE(&thread->steps);
        VECTOR_FREE(&thread->cancels);
    }
    VECTOR_EACH (site, &script.sites)
        free(*site);
    VECTOR_FREE(&script.sites);
    VECTOR_FREE(&script.threads);
}

/* Gives the last wildcard of rank 0 another message. */
static void explore(const char *folder)
{
    struct execution execution;
    if (!execution_read(&execution, folder, 1))
        return;
    const struct rank_execution *rank = execution.ranks.items;
    if (rank->wildcards.count) {
        const struct wildcard *last = &rank->wildcards.items[rank->wildcards.count - 1];
        replay_plan plan = plan_around(
            &execution, (struct plan_item){PLAN_CHANGE, 1, .number = last->step}, last->position);
        read_script(folder, &plan);
        VECTOR_FREE(&plan);
    }
    execution_free(&execution);
}

bool fuzz(const char *bytes, size_t size)
{
    static char *arguments[4];
    if (!*arguments) {
        folder_make(arguments[0] = strdup(scratch_path("a")));
        folder_make(arguments[1] = strdup(scratch_path("b")));
        arguments[2] = "--ignore=*:7";
    }
    write_files(bytes, size);
    read_script(arguments[0], NULL);
    explore(arguments[0]);
    int status = diff_main(0, arguments);
    arguments[2] = NULL; /* the pattern stays in force */
    return status != STATUS_UNCHECKED;
}
