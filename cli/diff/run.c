#include "cli/diff/run.h"

#include "base/options.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

enum { SITES_MAX = 1 << 24, EVENTS_MAX = INT32_MAX, PROBING_THREADS = 64 };

int run_count_jobs(const char *folder)
{
    struct record_survey survey;
    if (!record_folder_survey(folder, 0, &survey))
        return complain("cannot read the record %s: %s", folder, strerror(errno));
    if (!survey.last_job)
        complain("%s holds no record; make one with `mpiguard --record=DIR COMMAND`", folder);
    return survey.last_job;
}

static bool add_site(struct rank *rank, const struct record_entry *entry)
{
    if (entry->site.number <= 0 || entry->site.number > SITES_MAX)
        return false;
    while (rank->sites.count <= (size_t)entry->site.number)
        MUST_PUSH(&rank->sites, NULL);
    char **text = &rank->sites.items[entry->site.number];
    free(*text);
    *text = exit_if_null(strdup(entry->text));
    for (char *letter = *text; *letter; letter++)
        if ((unsigned char)*letter < ' ' && *letter != '\n' && *letter != '\t')
            *letter = '?';
    return true;
}

/* `probe` is the thread's latest one that no receive has followed. */
static void add_start(struct rank *rank, const struct record_entry *entry, uint32_t *probe)
{
    struct operation operation = {.kind = entry->start.operation,
                                  .thread = entry->thread,
                                  .peer = (int)entry->start.peer,
                                  .source = (int)entry->start.peer,
                                  .object = entry->start.object,
                                  .tag = entry->start.tag,
                                  .members_hash = entry->start.members_hash,
                                  .result_tag = (int)entry->start.tag,
                                  .start = {entry->start.site, entry->start.flags,
                                            rank->events.count, .bytes = entry->start.bytes,
                                            .hash = entry->start.hash}};
    if (operation.kind == RECORDED_PROBE) {
        *probe = rank->operations.count + 1;
    } else if (operation.kind == RECORDED_RECEIVE && *probe &&
               rank->operations.items[*probe - 1].object == operation.object) {
        operation.probe = operation.start.flags & RECORDED_WILDCARD ? 0 : *probe;
        *probe = 0;
    }
    MUST_PUSH(&rank->events, (struct event){rank->operations.count, false});
    MUST_PUSH(&rank->operations, operation);
}

static bool add_result(struct rank *rank, const struct record_entry *entry)
{
    if ((uint64_t)entry->result.starts_back >= rank->operations.count)
        return false;
    size_t index = rank->operations.count - 1 - entry->result.starts_back;
    struct operation *operation = &rank->operations.items[index];
    if (operation->has_result)
        return true;
    operation->has_result = true;
    operation->result = (struct step){entry->result.site, entry->result.flags, rank->events.count,
                                      .bytes = entry->result.bytes, .hash = entry->result.hash};
    operation->source = (int)entry->result.peer;
    operation->result_tag = (int)entry->result.tag;
    MUST_PUSH(&rank->events, (struct event){index, true});
    return true;
}

static bool load_rank(const struct run *run, struct rank *rank, struct record_reader *reader,
                      entry_visitor *visit, void *context)
{
    uint32_t probes[PROBING_THREADS] = {0};
    unsigned first_thread = 0;
    bool is_sound = true;
    for (struct record_entry entry; is_sound && record_read(reader, &entry);) {
        if (rank->events.count == EVENTS_MAX)
            return complain("%s has too many calls to compare", reader->path.text);
        if (entry.kind == RECORD_SITE) {
            is_sound = add_site(rank, &entry);
        } else if (entry.kind == RECORD_RESULT) {
            is_sound = add_result(rank, &entry);
        } else if (entry.kind == RECORD_START) {
            first_thread = first_thread ?: entry.thread;
            rank->has_threads |= entry.thread != first_thread;
            add_start(rank, &entry, &probes[entry.thread % PROBING_THREADS]);
        }
        if (visit)
            visit(run, rank, &entry, context);
    }
    rank->state = reader->state;
    if (!is_sound)
        return complain("%s is damaged: an entry refers to none", reader->path.text);
    return reader->state < RECORD_INCOMPLETE || complain("%s", reader->problem);
}

bool run_load(struct run *run, const char *folder, int job)
{
    return run_load_visiting(run, folder, job, NULL, NULL);
}

bool run_load_visiting(struct run *run, const char *folder, int job, entry_visitor *visit,
                       void *context)
{
    static struct record_reader reader;
    struct record_survey survey;
    record_folder_survey(folder, job, &survey);
    if (survey.first_rank == INT_MAX)
        return complain("%s is damaged: the files of job %d are missing", folder, job);
    if (!record_reader_open(&reader, folder, job, survey.first_rank))
        return complain("%s", reader.problem);
    int64_t key = reader.job_key;
    *run = (struct run){folder, .size = reader.ranks,
                        .ranks = exit_if_null(calloc(reader.ranks, sizeof *run->ranks))};
    memcpy(run->library, reader.library, sizeof run->library);
    RUN_EACH_RANK (rank, run) {
        rank->number = (int)(rank - run->ranks);
        bool is_open = record_reader_open(&reader, folder, job, rank->number);
        rank->state = reader.state;
        if (reader.state == RECORD_MISSING)
            continue;
        if (!is_open)
            return complain("%s", reader.problem);
        if (reader.ranks != run->size || reader.job_key != key)
            return complain("%s is of another run than the files beside it", reader.path.text);
        if (!load_rank(run, rank, &reader, visit, context))
            return false;
    }
    return true;
}

void run_free(struct run *run)
{
    RUN_EACH_RANK (rank, run) {
        VECTOR_EACH (text, &rank->sites)
            free(*text);
        VECTOR_FREE(&rank->sites);
        VECTOR_FREE(&rank->events);
        VECTOR_FREE(&rank->operations);
    }
    free(run->ranks);
}

const char *rank_site(const struct rank *rank, uint32_t number)
{
    return number < rank->sites.count && rank->sites.items[number] ? rank->sites.items[number]
                                                                   : "an MPI call";
}
