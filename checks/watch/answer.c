#include "checks/watch/answer.h"

#include "base/files.h"
#include "checks/deadlock/waiting_for.h"
#include "checks/watch/stacks.h"
#include "report/flight/file.h"
#include "report/flight/questions.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

static void put_note(FILE *out, enum flight_note_kind kind, const void *data, size_t size)
{
    fwrite(&(struct flight_note){kind, .data_size = size}, sizeof(struct flight_note), 1, out);
    fwrite(data, size, 1, out);
}

/* The recorder's file, without the slots that are not in use. */
static bool put_recorder(FILE *out, const char *path)
{
    size_t size;
    struct flight *copy = (struct flight *)file_read(path, &size);
    bool is_whole = copy && size >= sizeof *copy;
    if (is_whole) {
        char *bytes = (char *)copy;
        struct flight_header header;
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        memcpy(&header, bytes, sizeof header);
        header.answer = now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
        header.notes_offset =
            offsetof(struct flight, threads[MIN(header.thread_count, FLIGHT_THREADS)]);
        memcpy(bytes, &header, sizeof header);
        fwrite(bytes, header.notes_offset, 1, out);
        fwrite(bytes + sizeof *copy, size - sizeof *copy, 1, out);
    }
    free(copy);
    return is_whole;
}

static void put_waiting(FILE *out, json_t *waiting)
{
    char *text = json_dumps(waiting, JSON_COMPACT);
    if (text)
        put_note(out, NOTE_WAITING, text, strlen(text) + 1);
    free(text);
    json_decref(waiting);
}

void answer_if_asked(void)
{
    const char *path = flight_path();
    if (!path || !question_take(path))
        return;
    flight_note_objects();
    for (const struct thread *thread = thread_first(); thread; thread = thread->next)
        if (!thread->has_ended)
            stacks_store(thread, STACK_ON_REQUEST);
    flight_samples others = {0};
    stacks_of_other_threads(&others);

    /* A reader sees a whole answer or none. */
    struct question_file draft = question_file(path, ".draft");
    FILE *out = file_write(draft.path, O_CREAT | O_EXCL, "", 0) ? fopen(draft.path, "we") : NULL;
    if (out) {
        bool is_whole = put_recorder(out, path);
        VECTOR_EACH (sample, &others)
            put_note(out, NOTE_SAMPLE, sample, sizeof *sample);
        put_waiting(out, waiting_for_describe());
        if (fclose(out) == 0 && is_whole)
            rename(draft.path, question_file(path, ANSWER_SUFFIX).path);
    }
    unlink(draft.path);
    VECTOR_FREE(&others);
}
