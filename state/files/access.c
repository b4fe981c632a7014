#include "state/files/access.h"

#include "base/hash_mix.h"

enum { JOIN_LOOK_BACK = 8 };

void file_access_retain(const struct file_access *access)
{
    record_retain(&access->record);
    datatype_retain(access->view.filetype);
    clock_retain(access->clock_at_sync);
}

void file_access_release(const struct file_access *access)
{
    record_release(&access->record);
    datatype_release(access->view.filetype);
    clock_release(access->clock_at_sync);
}

bool file_access_locate(struct file_access *access)
{
    struct region region = view_region(access->view, access->range);
    datatype_release(access->view.filetype);
    access->view.filetype = NULL;
    uintptr_t low = 0, high = 0;
    bool has_span = region.type && region_span(region, &low, &high) && high <= FILE_SIZE_LIMIT;
    access->record.low = (int64_t)low;
    access->record.high = (int64_t)high;
    access->record.count = region.count;
    if (has_span && !region_is_run(region))
        access->record.type = region.type;
    else
        datatype_release(region.type);
    return has_span;
}

static bool is_same_loop(const struct file_access *a, const struct file_access *b)
{
    return a->record.stack == b->record.stack && a->record.function == b->record.function &&
           a->record.clock == b->record.clock && a->view.filetype == b->view.filetype &&
           a->view.displacement == b->view.displacement && a->handle == b->handle &&
           a->shared_turn == b->shared_turn && a->is_atomic == b->is_atomic;
}

bool file_history_join(struct file_history *history, const struct file_access *access,
                       uint64_t since)
{
    size_t count = history->accesses.count;
    for (size_t back = 1; back <= JOIN_LOOK_BACK && back <= count; back++) {
        struct file_access *known = &history->accesses.items[count - back];
        if (known->record.done > since && is_same_loop(known, access) &&
            view_range_extend(known->view, &known->range, access->range.from,
                              access->range.bytes)) {
            known->record.done = access->record.done;
            known->checksum = hash_pair(known->checksum, access->checksum);
            return true;
        }
    }
    return false;
}

bool file_history_add(struct file_history *history, const struct file_access *access)
{
    size_t count = history->accesses.count;
    const struct datatype *type = access->view.filetype;
    bool is_new_type = count == 0 || history->accesses.items[count - 1].view.filetype != type;
    if (count >= FILE_HISTORY_MAX_ACCESSES ||
        (is_new_type && history->parts >= FILE_HISTORY_MAX_PARTS) ||
        !VECTOR_PUSH(&history->accesses, *access))
        return false;
    file_access_retain(access);
    history->parts += is_new_type ? type->total_parts : 0;
    return true;
}

void file_history_note_sync(struct file_history *history, uint64_t handle, uint64_t time)
{
    for (size_t i = history->accesses.count; i-- > 0;) {
        struct file_access *access = &history->accesses.items[i];
        if (access->handle != handle)
            continue;
        if (access->synced_after != TIME_NEVER)
            return;
        access->synced_after = time;
    }
}

void file_history_free(struct file_history *history)
{
    VECTOR_EACH (access, &history->accesses)
        file_access_release(access);
    VECTOR_FREE(&history->accesses);
    history->parts = 0;
}
