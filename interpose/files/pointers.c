#include "interpose/files/pointers.h"

#include "checks/arguments/shared.h"
#include "checks/files/exchange.h"
#include "checks/wait.h"
#include "report/rank.h"
#include "state/files/recording.h"

#include <sys/param.h>

static int64_t moved_by(int64_t position, int64_t count, int64_t unit)
{
    int64_t bytes;
    if (position == POSITION_UNKNOWN || __builtin_mul_overflow(count, unit, &bytes) ||
        __builtin_add_overflow(position, bytes, &position) || position < 0 ||
        position >= FILE_SIZE_LIMIT)
        return POSITION_UNKNOWN;
    return position;
}

static bool is_ordered(const struct local_access *access)
{
    return access->uses_shared_pointer && access->call.function->flags & FUNCTION_COLLECTIVE;
}

/* Which of the ranks' calls gets the shared pointer first is up to the library. Unless something
 * orders this rank's after another's, they may be the first, and that is the case that we judge. */
static int64_t take_shared(struct shared_pointer *shared, int64_t bytes)
{
    int64_t start = moved_by(shared->position, shared->moved, 1);
    shared->moved = MIN(shared->moved + bytes, FILE_SIZE_LIMIT);
    return start;
}

int64_t pointers_take(struct local_access *access, int64_t bytes)
{
    struct open_file *file = access->file->open;
    if (access->has_offset)
        return moved_by(0, access->offset, file->etype_size);
    if (is_ordered(access))
        return POSITION_UNKNOWN;
    MPI_Offset asked = -1;
    lock_acquire(&order_lock);
    bool asks = !access->uses_shared_pointer && file->position == POSITION_UNKNOWN &&
                file->view.filetype && !access->call.has_error && open_file_is_followed(file);
    lock_release(&order_lock);
    if (asks && PMPI_File_get_position(access->file_handle, &asked) != MPI_SUCCESS)
        asked = -1;
    lock_acquire(&order_lock);
    int64_t start = asks ? moved_by(0, asked, file->etype_size) : file->position;
    if (access->uses_shared_pointer)
        start = take_shared(&file->shared, bytes);
    else
        file->position = moved_by(start, bytes, 1);
    lock_release(&order_lock);
    return start;
}

/* The sum of `bytes` over the members before this one, in log(size) rounds. */
static int64_t sum_before(struct call *call, const struct peer_group *group, int64_t bytes)
{
    uint64_t key = file_step_key(group, STEP_PREFIX), sum = (uint64_t)bytes;
    for (int step = 1; step < group->size; step *= 2) {
        if (group->self + step < group->size)
            mailbox_send(peer_group_world_rank(group, group->self + step), key, &sum, sizeof sum);
        if (group->self < step)
            continue;
        struct byte_buffer part = mailbox_await(
            call, peer_group_world_rank(group, group->self - step), key, "to finish the same call");
        sum += *(const uint64_t *)part.bytes;
        byte_buffer_free(&part);
    }
    return (int64_t)(sum - (uint64_t)bytes);
}

struct moves {
    uint64_t independent, ordered, lost_count;
};

static void merge_moves(struct byte_buffer *into, const void *bytes, size_t size)
{
    (void)size;
    struct moves *ours = (struct moves *)into->bytes;
    const struct moves *theirs = bytes;
    ours->independent += theirs->independent;
    ours->ordered += theirs->ordered;
    ours->lost_count += theirs->lost_count;
}

/* Returns where the ordered accesses start. */
static int64_t end_turn(struct call *call, struct open_file *file, int64_t bytes, bool is_whole)
{
    struct shared_pointer *shared = &file->shared;
    struct moves moves = {(uint64_t)shared->moved, (uint64_t)bytes, shared->is_lost};
    file_reduce(call, file->peers, STEP_POINTER, &moves, sizeof moves, merge_moves);
    lock_acquire(&order_lock);
    int64_t start = moves.lost_count ? POSITION_UNKNOWN
                                     : moved_by(shared->position, (int64_t)moves.independent, 1);
    /* A job that has read the file is not asked where its writes end. */
    if (moves.independent > 0 && start != POSITION_UNKNOWN && file->view.filetype)
        open_file_note_write(file, shared->position, start - shared->position);
    *shared = (struct shared_pointer){moved_by(start, (int64_t)moves.ordered, 1), shared->turn + 1,
                                      .is_lost = !is_whole};
    lock_release(&order_lock);
    return start;
}

void pointers_end_turn(struct call *call, struct open_file *file)
{
    end_turn(call, file, 0, true);
}

void pointers_settle(struct local_access *access, int64_t bytes, bool is_whole)
{
    struct open_file *file = access->file->open;
    if (is_ordered(access)) {
        int64_t before = sum_before(&access->call, file->peers, bytes);
        access->view_position = moved_by(end_turn(&access->call, file, bytes, is_whole), before, 1);
    } else if (!is_whole && !access->has_offset) {
        /* The libraries differ in how far a read past the end moves a pointer. */
        lock_acquire(&order_lock);
        if (access->uses_shared_pointer)
            file->shared.is_lost = true;
        else
            file->position = POSITION_UNKNOWN;
        lock_release(&order_lock);
    }
}

static void seek(struct general *general, int64_t *position)
{
    int64_t whence = general_integer(general, ARG_whence);
    lock_acquire(&order_lock);
    if (general->call.result != MPI_SUCCESS || general->call.has_error || whence == MPI_SEEK_END)
        *position = POSITION_UNKNOWN;
    else
        *position = moved_by(whence == MPI_SEEK_SET ? 0 : *position,
                             general_integer(general, ARG_offset), general->file->open->etype_size);
    lock_release(&order_lock);
}

void pointers_after_seek(struct general *general)
{
    seek(general, &general->file->open->position);
}

void pointers_after_seek_shared(struct general *general)
{
    pointers_end_turn(&general->call, general->file->open);
    seek(general, &general->file->open->shared.position);
}

/* Other representations may give each type another size in the file. */
static bool is_native(const char *representation)
{
    if (strcasecmp(representation, "native") == 0)
        return true;
    rank_note_limit(RULES(RULE_IO_RACE, RULE_STALE_FILE_TAIL), "io-race through some views",
                    "their data representation is not native");
    return false;
}

void pointers_after_set_view(struct general *general)
{
    struct call *call = &general->call;
    struct open_file *file = general->file->open;
    const struct datatype *etype = general->file->etype;
    struct view view = {general_integer(general, ARG_disp), NULL};
    if (call->result == MPI_SUCCESS && etype && view.displacement >= 0 &&
        view.displacement < FILE_SIZE_LIMIT && is_native(general_pointer(general, ARG_datarep)))
        view.filetype = datatypes_model_of(general, ARG_filetype);
    if (view.filetype && (view.filetype->size == 0 || view.filetype->extent <= 0))
        view.filetype = NULL;
    datatype_retain(view.filetype);
    lock_acquire(&order_lock);
    datatype_release(file->view.filetype);
    file->view = view;
    file->etype_size = etype ? etype->size : 1;
    file->position = 0;
    if (file->shared.moved > 0)
        file->usage.uses |= FILE_WRITTEN_SOMEWHERE;
    file->shared = (struct shared_pointer){.turn = file->shared.turn + 1};
    lock_release(&order_lock);
}
