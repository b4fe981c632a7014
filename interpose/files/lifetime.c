/* Files as they are opened, synced, changed and closed. */
#include "checks/files/exchange.h"
#include "checks/files/stale_tail.h"
#include "interpose/files/files.h"
#include "interpose/files/pointers.h"
#include "interpose/order/piggyback.h"
#include "report/rule.h"
#include "state/files/contacts.h"
#include "state/files/recording.h"
#include "state/lifecycle.h"
#include "state/transport/channel.h"

#include <sys/param.h>

/* What the members of an open tell each other. Only member 0 asks the file system. */
struct opening {
    uint64_t identity;
    int64_t size;
    uint64_t flags;
};

enum { HAS_FAILED = 1, IS_DEVICE = 2, WANTS_RACES = 4, MAY_MEET_WRITES = 8 };

static void merge_openings(struct byte_buffer *into, const void *bytes, size_t size)
{
    (void)size;
    struct opening *ours = (struct opening *)into->bytes;
    const struct opening *theirs = bytes;
    ours->identity |= theirs->identity;
    ours->size |= theirs->size;
    ours->flags |= theirs->flags;
}

static bool has_writable_file(void)
{
    lock_acquire(&order_lock);
    const struct open_file *file = open_files;
    while (file && file->access_mode & MPI_MODE_RDONLY)
        file = file->next;
    lock_release(&order_lock);
    return file;
}

static struct opening agree_on_open(struct general *general, struct peer_group *parent, char **path)
{
    const struct file *made = (struct file *)general->created;
    struct opening opening = {.flags = HAS_FAILED};
    if (made && made->peers) {
        struct file_facts facts = {0};
        if (parent->self == 0)
            facts = file_facts_of(general_pointer(general, ARG_filename), path);
        bool may_meet_writes = !(made->access_mode & MPI_MODE_RDONLY) ||
                               parent->size < lifecycle.world_size || has_writable_file();
        opening = (struct opening){facts.identity, facts.size,
                                   (facts.is_device ? IS_DEVICE : 0) |
                                       (rule_enabled(RULE_IO_RACE) ? WANTS_RACES : 0) |
                                       (may_meet_writes ? MAY_MEET_WRITES : 0)};
    }
    file_reduce(&general->call, parent, STEP_OPEN, &opening, sizeof opening, merge_openings);
    return opening;
}

static void after_open(struct general *general, struct peer_group *parent)
{
    struct file *made = (struct file *)general->created;
    char *path = NULL;
    struct opening opening = agree_on_open(general, parent, &path);
    if (made)
        made->opened_by = parent->id;
    if (!made || opening.flags & (HAS_FAILED | IS_DEVICE)) {
        free(path);
        return;
    }
    const char *name = general_pointer(general, ARG_filename);
    size_t name_size = strlen(name) + 1;
    bool appends = made->access_mode & MPI_MODE_APPEND;
    bool is_judged = opening.flags & WANTS_RACES && opening.flags & MAY_MEET_WRITES;
    int64_t end = opening.identity ? opening.size : POSITION_UNKNOWN;
    struct open_file *file = peers_allocate(sizeof *file);
    *file = (struct open_file){.peers = made->peers,
                               .opened_by = parent->id,
                               .facts = {.identity = opening.identity, .size = opening.size},
                               .name = memcpy(peers_allocate(name_size), name, name_size),
                               .path = path,
                               .opened_at = call_stack(&general->call),
                               .access_mode = made->access_mode,
                               .is_judged = is_judged,
                               .is_partial = is_judged && parent->size < lifecycle.world_size,
                               .view.filetype = datatype_byte(),
                               .etype_size = 1,
                               .position = appends ? POSITION_UNKNOWN : 0,
                               .shared = {appends ? end : 0, .turn = 1},
                               .usage.low = FILE_SIZE_LIMIT};
    peer_group_retain(file->peers);
    if (is_judged)
        clock_piggyback_start(file->peers);
    struct peer_group *self = contacts_group_of_self();
    lock_acquire(&order_lock);
    open_file_add(file);
    open_file_sync(file);
    made->open = file;
    bool starts_watch = file->is_partial && self && contacts_watch(file);
    lock_release(&order_lock);
    if (starts_watch)
        clock_piggyback_start(self);
}

struct closing {
    struct file_usage usage;
    uint64_t threaded_count;
};

static void merge_closings(struct byte_buffer *into, const void *bytes, size_t size)
{
    (void)size;
    struct closing *ours = (struct closing *)into->bytes;
    const struct closing *theirs = bytes;
    ours->usage.low = MIN(ours->usage.low, theirs->usage.low);
    ours->usage.high = MAX(ours->usage.high, theirs->usage.high);
    ours->usage.bytes = MIN(ours->usage.bytes + theirs->usage.bytes, FILE_SIZE_LIMIT);
    ours->usage.writer_count += theirs->usage.writer_count;
    ours->usage.uses |= theirs->usage.uses;
    ours->threaded_count += theirs->threaded_count;
}

/* Another thread may be waiting for a member's clock. So there clocks go on travelling, for the
 * sake of one file of each communicator. */
static void stop_clocks(const struct open_file *file, bool has_threads)
{
    static VECTOR(uint64_t) kept;
    peers_lock();
    bool keeps = has_threads;
    VECTOR_EACH (by, &kept)
        keeps &= *by != file->opened_by;
    if (keeps)
        PEERS_PUSH(&kept, file->opened_by);
    else
        clock_piggyback_stop(file->peers);
    peers_unlock();
}

static void judge_at_close(struct call *call, struct open_file *file)
{
    struct closing closing = {.usage = file->usage, peers_may_be_concurrent()};
    if (file->is_judged)
        file_exchange_history(call, file, file->gave_order_at);
    if (file->is_judged || !(file->access_mode & MPI_MODE_RDONLY)) {
        pointers_end_turn(call, file);
        closing.usage = file->usage; /* which now covers the shared pointer's last turn */
        file_reduce(call, file->peers, STEP_USAGE, &closing, sizeof closing, merge_closings);
    }
    if (file->is_judged)
        stop_clocks(file, closing.threaded_count > 0);
    struct peer_group *peers = file->peers;
    lock_acquire(&order_lock);
    file->usage = closing.usage;
    if (file->access_mode & MPI_MODE_RDONLY)
        file->usage.uses |= FILE_READ;
    if (peers->self == 0)
        open_summaries_add(file);
    open_file_free(file);
    lock_release(&order_lock);
    peer_group_release(peers);
}

void files_before_general(struct general *general)
{
    struct open_file *file = general->file->open;
    if (file && call_is(&general->call, FN_File_set_size)) {
        files_note_truncation(general);
    } else if (file && call_is(&general->call, FN_File_close)) {
        lock_acquire(&order_lock);
        file->gave_order_at = contacts_gave_order_at;
        open_file_sync(file);
        lock_release(&order_lock);
    }
}

void files_after_general(struct general *general)
{
    struct call *call = &general->call;
    if (!channel_is_open())
        return;
    if (call_is(call, FN_File_open) && call->communicator && call->communicator->peers)
        after_open(general, call->communicator->peers);
    struct open_file *file = general->file ? general->file->open : NULL;
    if (!file)
        return;
    if (call_is(call, FN_File_close)) {
        general->file->open = NULL;
        judge_at_close(call, file);
    } else if (call_is(call, FN_File_seek)) {
        pointers_after_seek(general);
    } else if (call_is(call, FN_File_seek_shared)) {
        pointers_after_seek_shared(general);
    } else if (call_is(call, FN_File_set_view)) {
        pointers_after_set_view(general);
    } else {
        lock_acquire(&order_lock);
        if (call_is(call, FN_File_sync))
            open_file_sync(file);
        else if (call_is(call, FN_File_set_size) || call_is(call, FN_File_preallocate))
            file->usage.uses |= FILE_RESIZED;
        else if (call_is(call, FN_File_set_atomicity) && call->result == MPI_SUCCESS)
            file->is_atomic = general_integer(general, ARG_flag) != 0;
        lock_release(&order_lock);
    }
}

void files_record_destroyed(struct file *file)
{
    files_end_access(NULL, &file->split_access);
    datatype_release(file->etype);
}

/* Files that were never closed are judged here. */
void files_finalize(struct call *call)
{
    if (!channel_is_open())
        return;
    for (struct open_file *file = open_files; file; file = file->next) {
        if (file->is_judged)
            file_exchange_history(call, file, contacts_gave_order_at);
        lock_acquire(&order_lock);
        file->usage.uses |= FILE_WRITTEN_SOMEWHERE;
        if (file->peers->self == 0)
            open_summaries_add(file);
        lock_release(&order_lock);
    }
    file_exchange_opens(call, job_peers);
}
