#include "state/files/recording.h"

#include "report/rank.h"
#include "state/files/contacts.h"
#include "state/lifecycle.h"

#include <sys/param.h>

/* A larger filetype is not kept after its file is closed. */
enum { PARTIAL_MAX_PARTS = 1 << 12 };

struct file_history partial_history;

static bool is_other_handle(const struct open_file *other, const struct open_file *file)
{
    return other != file && file->facts.identity && other->facts.identity == file->facts.identity;
}

bool open_file_is_followed(const struct open_file *file)
{
    bool is_followed = file->is_judged;
    for (const struct open_file *other = open_files; other && !is_followed; other = other->next)
        is_followed = other->is_judged && is_other_handle(other, file);
    return is_followed;
}

struct file_access open_file_begin_access(const struct open_file *file)
{
    uint64_t now = order_event(&order_process);
    return (struct file_access){.record = {.clock = order_process.known,
                                           .issued = now,
                                           .done = now,
                                           .origin = lifecycle.world_rank},
                                .view = file->view,
                                .handle = file->peers->id,
                                .synced_before = file->synced_at,
                                .clock_at_sync = file->clock_at_sync,
                                .synced_after = TIME_NEVER,
                                .identity = file->facts.identity,
                                .phase = file->is_partial ? contacts_phase() : 0,
                                .opened_by = file->opened_by,
                                .is_atomic = file->is_atomic};
}

void file_history_note_dropped(void)
{
    rank_note_limit(RULES(RULE_IO_RACE), "io-race",
                    "some accesses to a file were not compared: they were too many, or their "
                    "views too large");
}

static void add(struct file_history *history, const struct file_access *access, uint64_t since)
{
    if (!file_history_join(history, access, since) && !file_history_add(history, access))
        file_history_note_dropped();
}

void open_file_record(struct open_file *file, const struct file_access *access)
{
    bool may_join = access->is_blocking && !access->collective && !access->is_truncation;
    if (!may_join)
        file->joins_after = order_process.now;
    struct file_access copy = *access;
    copy.is_of_other_handle = true;
    for (struct open_file *other = open_files; other; other = other->next) {
        if (!is_other_handle(other, file))
            continue;
        /* Between two handles of one rank, it matters which access came first. */
        may_join = false;
        other->joins_after = order_process.now;
        if (other->is_judged)
            add(&other->history, &copy, TIME_NEVER);
    }
    uint64_t since = may_join ? MAX(file->joins_after, contacts_gave_order_at) : TIME_NEVER;
    if (file->is_judged)
        add(&file->history, access, since);
    /* A truncation counts as before the return of its call, which only its own handle knows. */
    if (file->is_partial && access->identity && !access->is_truncation &&
        contacts_may_prove_race(access->phase)) {
        if (access->view.filetype->total_parts > PARTIAL_MAX_PARTS)
            file_history_note_dropped();
        else
            add(&partial_history, access, since);
    }
}

void open_file_sync(struct open_file *file)
{
    file->joins_after = file->synced_at = order_event(&order_process);
    clock_release(file->clock_at_sync);
    file->clock_at_sync = clock_retain(order_process.known);
    for (struct open_file *other = open_files; other; other = other->next)
        if (other == file || is_other_handle(other, file))
            file_history_note_sync(&other->history, file->peers->id, file->synced_at);
}
