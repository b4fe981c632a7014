#include "state/rma/records/shipment.h"

#include "state/datatype/transport.h"
#include "state/rma/records/sites.h"

#include <string.h>

/* Each piece but a record replaces what the records after it refer to. */
enum piece_kind { PIECE_RECORD, PIECE_WINDOW, PIECE_VIEW, PIECE_TYPE, PIECE_SITE };

struct piece {
    uint32_t kind, size;
};

struct site_piece {
    uint64_t name, position;
    char bytes[]; /* if the reader may not know it */
};

static size_t padded(size_t size)
{
    return (size + 7) & ~(size_t)7;
}

static void *piece_add(struct byte_buffer *byte_buffer, enum piece_kind kind, size_t size)
{
    struct piece *piece = byte_buffer_extend(byte_buffer, sizeof *piece + padded(size));
    *piece = (struct piece){kind, (uint32_t)size};
    memset((char *)(piece + 1) + size, 0, padded(size) - size);
    return piece + 1;
}

static void pack_type(struct byte_buffer *byte_buffer, const struct datatype *type)
{
    size_t size = datatype_export(type, NULL, 0);
    datatype_export(type, piece_add(byte_buffer, PIECE_TYPE, size), size);
}

static void pack_site(struct packer *packer, const struct stack *stack)
{
    const struct access_site *site = access_site_of(stack);
    size_t size = site && access_site_is_new_to(site, packer->world_rank) ? site->size : 0;
    struct site_piece *piece = piece_add(packer->byte_buffer, PIECE_SITE, sizeof *piece + size);
    *piece = site ? (struct site_piece){site->name, site->position} : (struct site_piece){0};
    if (size)
        memcpy(piece->bytes, site->bytes, size);
}

void shipment_pack(struct packer *packer, const struct access_record *record)
{
    struct byte_buffer *byte_buffer = packer->byte_buffer;
    if (!record->view)
        return;
    if (packer->window != record->window) {
        packer->window = record->window;
        *(uint64_t *)piece_add(byte_buffer, PIECE_WINDOW, sizeof(uint64_t)) = record->window->id;
    }
    if (packer->view != record->view) {
        packer->view = record->view;
        size_t size = timeline.slot_count * sizeof(uint64_t);
        memcpy(piece_add(byte_buffer, PIECE_VIEW, size), record->view->ticks, size);
    }
    if (record->type && packer->type != record->type) {
        packer->type = record->type;
        pack_type(byte_buffer, record->type);
    }
    if (packer->stack != record->stack) {
        packer->stack = record->stack;
        pack_site(packer, record->stack);
    }
    /* All ranks run the same back end. Of the pointers, the reader asks only if `type` is NULL. */
    memcpy(piece_add(byte_buffer, PIECE_RECORD, sizeof *record), record, sizeof *record);
}

struct reader {
    struct rma_window *window;
    struct view *view;
    const struct datatype *type;
    const struct stack *stack;
};

static void reader_take(struct reader *reader, const struct piece *piece)
{
    const void *contents = piece + 1;
    const struct site_piece *site = contents;
    switch (piece->kind) {
    case PIECE_WINDOW:
        reader->window = rma_window_find(*(const uint64_t *)contents);
        break;
    case PIECE_VIEW:
        view_release(reader->view);
        reader->view = view_new(contents, timeline.slot_count);
        break;
    case PIECE_TYPE:
        datatype_release(reader->type);
        reader->type = datatype_import(contents, piece->size);
        break;
    default:
        if (piece->size > sizeof *site)
            access_site_learn(site->name, site->position, site->bytes, piece->size - sizeof *site);
        reader->stack = access_site_stack(site->name);
    }
}

static bool reader_add(const struct reader *reader, struct access_record record,
                       struct records *into)
{
    /* With several threads, the window may be gone. */
    if (!reader->window || record.function >= function_count)
        return true;
    struct access_record *added =
        reader->view && (reader->type || !record.type) ? records_extend(into) : NULL;
    if (!added)
        return false;
    record.window = reader->window;
    record.view = reader->view;
    record.type = record.type ? reader->type : NULL;
    record.stack = reader->stack;
    if (record_has_bytes(&record)) {
        record.low += (intptr_t)reader->window->window->base;
        record.high += (intptr_t)reader->window->window->base;
    }
    record_retain(&record);
    *added = record;
    return true;
}

bool shipment_unpack(const void *bytes, size_t size, struct records *into, uint32_t limit)
{
    struct reader reader = {0};
    bool is_whole = true;
    for (size_t at = 0; at < size;) {
        const struct piece *piece = (const void *)((const char *)bytes + at);
        at += sizeof *piece + padded(piece->size);
        if (piece->kind != PIECE_RECORD)
            reader_take(&reader, piece);
        else if (into->count >= limit ||
                 !reader_add(&reader, *(const struct access_record *)(piece + 1), into))
            is_whole = false;
    }
    view_release(reader.view);
    datatype_release(reader.type);
    return is_whole;
}
