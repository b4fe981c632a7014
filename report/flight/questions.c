#include "report/flight/questions.h"

#include "base/files.h"
#include "report/flight/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { PAUSES_PER_SECOND = 10 };

struct asked_rank {
    const char *recorder;
    uint64_t earlier_answer;
    bool is_awaited, has_answered;
};

struct question_file question_file(const char *recorder, const char *suffix)
{
    struct question_file file;
    const char *name = path_name(recorder);
    snprintf(file.path, sizeof file.path, "%.*s.%s%s", (int)(name - recorder), recorder, name,
             suffix);
    return file;
}

/* NFS remembers that a name was missing, until it sees that the folder has changed. */
static void refresh_folder(const char *recorder)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", (int)(path_name(recorder) - recorder), recorder);
    statx(AT_FDCWD, folder, AT_STATX_FORCE_SYNC, STATX_MTIME, &(struct statx){0});
}

bool question_take(const char *recorder)
{
    struct question_file question = question_file(recorder, QUESTION_SUFFIX);
    struct stat status;
    refresh_folder(recorder);
    return lstat(question.path, &status) == 0 && unlink(question.path) == 0 &&
           status.st_uid == geteuid();
}

struct found_recorder {
    json_t *path;
    struct json_hash job;
    int rank;
};

/* Names start with the time, so the newest of a rank comes first. */
static int compare_recorders(const void *a, const void *b)
{
    const struct found_recorder *left = a, *right = b;
    return strcmp(left->job.text, right->job.text)
               ?: (left->rank > right->rank) - (left->rank < right->rank)
               ?: strcmp(path_name(json_string_value(right->path)),
                         path_name(json_string_value(left->path)));
}

json_t *questions_sort_by_job(const json_t *paths)
{
    json_t *jobs = json_object();
    struct found_recorder *found = calloc(json_array_size(paths) + 1, sizeof *found);
    if (!found)
        return jobs;
    size_t count = 0;
    JSON_EACH (path, paths) {
        struct flight_header header;
        struct stat status;
        if (stat(json_string_value(path), &status) == 0 && status.st_uid == geteuid() &&
            flight_read_header(json_string_value(path), &header))
            found[count++] = (struct found_recorder){path, flight_job_key(&header), header.rank};
    }
    qsort(found, count, sizeof *found, compare_recorders);
    for (size_t i = 0; i < count; i++)
        if (!i || found[i].rank != found[i - 1].rank ||
            strcmp(found[i].job.text, found[i - 1].job.text) != 0)
            json_append_to(jobs, found[i].job.text, json_incref(found[i].path));
    free(found);
    return jobs;
}

/* Why a process cannot answer, if that can be seen from this host. */
static const char *condition_of(const char *recorder)
{
    struct flight_header header;
    char host[sizeof header.host] = "", path[64], text[512];
    gethostname(host, sizeof host - 1);
    if (!flight_read_header(recorder, &header) || strcmp(host, header.host) != 0)
        return NULL;
    snprintf(path, sizeof path, "/proc/%d/stat", header.pid);
    if (file_read_start(path, text, sizeof text) < 0)
        return errno == ENOENT || errno == ESRCH ? "dead" : NULL;
    const char *end = strrchr(text, ')');
    int state = end && end[1] ? end[2] : '?';
    return state == 'Z' || state == 'X' ? "dead" : state == 'T' || state == 't' ? "stopped" : NULL;
}

static uint64_t latest_answer(const char *recorder)
{
    struct flight_header header;
    return flight_read_header(question_file(recorder, ANSWER_SUFFIX).path, &header) ? header.answer
                                                                                    : 0;
}

static struct asked_rank ask(const char *recorder)
{
    struct asked_rank rank = {recorder, .earlier_answer = latest_answer(recorder)};
    struct flight_header header;
    if (!flight_read_header(recorder, &header))
        return rank;
    /* A rank in a container has a pid that means nothing here, so even a dead one is asked. */
    rank.is_awaited =
        file_write(question_file(recorder, QUESTION_SUFFIX).path, O_CREAT | O_NOFOLLOW, "", 0);
    return rank;
}

static void await_answers(struct asked_rank *ranks, size_t count, double seconds,
                          void (*meanwhile)(void))
{
    /* A live rank takes its question away within a second, long before it may have an answer. */
    for (int pauses = 0, idle = 0; idle < seconds * PAUSES_PER_SECOND; pauses++, idle++) {
        if (meanwhile)
            meanwhile();
        bool is_any_awaited = false;
        for (struct asked_rank *rank = ranks; rank < ranks + count; rank++) {
            if (!rank->is_awaited)
                continue;
            refresh_folder(rank->recorder);
            uint64_t answer = latest_answer(rank->recorder);
            rank->has_answered = answer && answer != rank->earlier_answer;
            /* A killed process may take a while to die, so it is looked at each second. */
            bool is_hopeless =
                !rank->has_answered && pauses && pauses % PAUSES_PER_SECOND == 0 &&
                condition_of(rank->recorder) &&
                access(question_file(rank->recorder, QUESTION_SUFFIX).path, F_OK) == 0;
            rank->is_awaited =
                !rank->has_answered && !is_hopeless && access(rank->recorder, F_OK) == 0;
            is_any_awaited |= rank->is_awaited;
            idle = rank->has_answered ? 0 : idle;
        }
        if (!is_any_awaited)
            return;
        nanosleep(&(struct timespec){.tv_nsec = 1000000000 / PAUSES_PER_SECOND}, NULL);
    }
}

json_t *questions_ask(const json_t *recorders, double seconds, void (*meanwhile)(void))
{
    json_t *answers = json_array();
    size_t count = json_array_size(recorders);
    struct asked_rank *ranks = calloc(count + 1, sizeof *ranks);
    if (!ranks)
        return answers;
    JSON_EACH (recorder, recorders)
        ranks[recorder_index] = ask(json_string_value(recorder));
    await_answers(ranks, count, seconds, meanwhile);
    for (const struct asked_rank *rank = ranks; rank < ranks + count; rank++) {
        json_t *answer = rank->has_answered
                             ? flight_read(question_file(rank->recorder, ANSWER_SUFFIX).path)
                             : NULL;
        json_t *record = answer ?: flight_read(rank->recorder);
        json_object_set_new(record, "answered", json_boolean(answer));
        if (!answer) {
            json_set_text(record, "condition", condition_of(rank->recorder));
            unlink(question_file(rank->recorder, QUESTION_SUFFIX).path);
        }
        json_array_append_new(answers, record);
    }
    free(ranks);
    return answers;
}
