/* Reads and writes of files, from their calls to their records. */
#include "checks/files/exchange.h"
#include "checks/rma/threads/threads.h"
#include "interpose/files/files.h"
#include "interpose/files/pointers.h"
#include "report/rank.h"
#include "state/abi/abi.h"
#include "state/datatype/payload.h"
#include "state/files/recording.h"
#include "state/lifecycle.h"

#include <sys/param.h>
#include <valgrind/memcheck.h>

/* Two writes of the same bytes of a file count as alike if this much of their data is. */
enum { CHECKSUM_MAX_BYTES = 1 << 20 };

static struct region data_of(const struct local_access *access)
{
    return (struct region){access->data.address, access->data.count, access->data.type};
}

static int64_t bytes_of(const struct local_access *access)
{
    return access->call.is_unsound ? 0 : MIN(region_bytes(data_of(access)), FILE_SIZE_LIMIT);
}

void files_before_access(struct local_access *access)
{
    if (access->file->open)
        access->view_position = pointers_take(access, bytes_of(access));
}

static uint64_t checksum_of(const struct local_access *access)
{
    if (access->kind != LOCAL_FILE_WRITE || call_is_suspect(&access->call))
        return 0;
    uint64_t checksum = region_checksum(data_of(access), CHECKSUM_MAX_BYTES);
    if (lifecycle.is_under_valgrind)
        VALGRIND_MAKE_MEM_DEFINED(&checksum, sizeof checksum);
    return checksum;
}

static struct file_access begin(struct call *call, const struct open_file *file,
                                enum record_kind kind)
{
    struct file_access access = open_file_begin_access(file);
    access.record.stack = call->stack;
    access.record.function = (uint16_t)(call->function - functions);
    access.record.kind = kind;
    return access;
}

/* NULL for a call that is complete when it returns. */
static struct file_access **pending_slot(struct local_access *access)
{
    if (access->is_split_begin)
        return &access->file->split_access;
    return access->call.request ? &access->call.request->descriptor->local_access.pending : NULL;
}

static void record(struct local_access *access, int64_t bytes, uint64_t checksum)
{
    struct call *call = &access->call;
    struct open_file *file = access->file->open;
    struct file_access **slot = pending_slot(access);
    struct file_access made =
        begin(call, file, access->kind == LOCAL_FILE_WRITE ? RECORD_WRITE : RECORD_READ);
    made.range = (struct view_range){access->view_position, bytes, .count = 1};
    made.checksum = checksum;
    made.is_blocking = !slot;
    if (call->function->flags & FUNCTION_COLLECTIVE)
        made.collective = file->peers->collective_count;
    else if (access->uses_shared_pointer)
        made.shared_turn = file->shared.turn;
    if (!slot) {
        hybrid_note_file_access(&made);
        open_file_record(file, &made);
    } else if (!*slot && (*slot = malloc(sizeof made))) {
        file->joins_after = made.record.issued;
        file_access_retain(&made);
        **slot = made;
    }
}

static bool has_known_place(const struct local_access *access, int64_t bytes)
{
    const struct open_file *file = access->file->open;
    return file->view.filetype && access->view_position != POSITION_UNKNOWN &&
           view_offset(file->view, access->view_position + bytes - 1) >= 0;
}

static void note_usage(const struct local_access *access, int64_t bytes, bool is_placed)
{
    struct open_file *file = access->file->open;
    if (access->kind == LOCAL_FILE_READ) {
        file->usage.uses |= FILE_READ;
    } else if (!is_placed) {
        file->usage.uses |= FILE_WRITTEN_SOMEWHERE;
    } else {
        open_file_note_write(file, access->view_position, bytes);
        file->usage.bytes = MIN(file->usage.bytes + bytes, FILE_SIZE_LIMIT);
        file->usage.writer_count = 1;
    }
}

static void note_access(struct local_access *access, int64_t bytes)
{
    struct open_file *file = access->file->open;
    bool is_independent = !(access->call.function->flags & FUNCTION_COLLECTIVE);
    lock_acquire(&order_lock);
    bool is_placed = has_known_place(access, bytes), is_followed = open_file_is_followed(file);
    note_usage(access, bytes, is_placed);
    if (access->uses_shared_pointer && file->peers->size > 1 && is_independent)
        is_placed &= !file->shared.may_be_late && !file->shared.is_lost;
    lock_release(&order_lock);
    if (is_followed && !is_placed && access->uses_shared_pointer)
        rank_note_limit(RULES(RULE_IO_RACE), "io-race through shared file pointers",
                        "the place of some accesses depends on the other ranks");
    if (!is_followed || !is_placed)
        return;
    call_stack(&access->call);
    uint64_t checksum = checksum_of(access);
    lock_acquire(&order_lock);
    record(access, bytes, checksum);
    lock_release(&order_lock);
}

void files_after_access(struct local_access *access)
{
    struct call *call = &access->call;
    if (!access->file->open)
        return;
    int64_t bytes = bytes_of(access);
    bool has_run = call->result == MPI_SUCCESS && !call->is_unsound;
    bool may_be_short =
        access->kind == LOCAL_FILE_READ && bytes > 0 &&
        (access->status ? abi_status_bytes(access->status) != bytes : access->uses_shared_pointer);
    pointers_settle(access, bytes, has_run && !may_be_short);
    if (has_run && bytes > 0)
        note_access(access, bytes);
    if (call->function->flags & FUNCTION_COLLECTIVE && call_is_blocking(call))
        file_exchange_if_due(call, access->file->open);
}

void files_end_access(const struct file *file, struct file_access **pending)
{
    struct file_access *access = *pending;
    if (!access)
        return;
    *pending = NULL;
    lock_acquire(&order_lock);
    access->record.done = order_event(&order_process);
    if (file && file->open)
        open_file_record(file->open, access);
    file_access_release(access);
    lock_release(&order_lock);
    free(access);
}

/* Programs write right after this call, and libraries let them. So it counts as done on entry. */
void files_note_truncation(struct general *general)
{
    struct open_file *file = general->file->open;
    int64_t size = general_integer(general, ARG_size);
    MPI_Offset old_size;
    if (!file->is_judged || file->peers->self != 0 || general->call.has_error || size < 0 ||
        size >= FILE_SIZE_LIMIT ||
        PMPI_File_get_size(general->file->handle, &old_size) != MPI_SUCCESS)
        return;
    call_stack(&general->call);
    lock_acquire(&order_lock);
    struct file_access made = begin(&general->call, file, RECORD_WRITE);
    made.view = (struct view){0, datatype_byte()};
    made.range = (struct view_range){size, FILE_SIZE_LIMIT - size, .count = 1};
    made.old_size = old_size;
    made.is_truncation = made.is_blocking = true;
    open_file_record(file, &made);
    lock_release(&order_lock);
}
