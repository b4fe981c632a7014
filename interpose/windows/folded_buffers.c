/* Once very many gets are under way, the buffers of those from one call site share an entry in the
 * index of pending buffers, with a datatype that lists them. If they are evenly spaced, little more
 * is left of each than its watched bytes. */
#include "checks/overlap/overlap.h"
#include "interpose/windows/steps.h"
#include "state/datatype/builder.h"
#include "state/datatype/payload.h"

#include <endian.h>
#include <string.h>

enum { FEWEST_MEMBERS = 4, CONTINUED_SITES = 4 };

struct folded_buffers {
    struct folded_buffers *next;
    struct pending_buffer *entry;
    struct region member;  /* the count and type of each; it holds a reference */
    struct region watched; /* the first `watch_length` bytes of each, if any; so does this */
    int64_t stride;        /* if not 0, those two regions have an item for each member */
    uint32_t member_count, watch_length;
    /* With room for FOLD_BATCH members: the watched bytes at the last look, and then a bit for each
     * of those that has changed. */
    unsigned char bytes[];
};

static size_t mask_bytes(uint32_t watch_length)
{
    return (watch_length + 7) / 8;
}

static unsigned char *seen_of(struct folded_buffers *folded, size_t member)
{
    return folded->bytes + member * folded->watch_length;
}

static unsigned char *mask_of(struct folded_buffers *folded, size_t member)
{
    return seen_of(folded, FOLD_BATCH) + member * mask_bytes(folded->watch_length);
}

static void save_watch(struct folded_buffers *folded, size_t member, const struct byte_watch *watch)
{
    memcpy(seen_of(folded, member), watch->seen, folded->watch_length);
    for (size_t i = 0; i < mask_bytes(folded->watch_length); i++)
        mask_of(folded, member)[i] = (unsigned char)(watch->changed >> 8 * i);
}

static struct byte_watch saved_watch(struct folded_buffers *folded, size_t member)
{
    struct byte_watch watch = {.length = (uint8_t)folded->watch_length};
    memcpy(watch.seen, seen_of(folded, member), folded->watch_length);
    for (size_t i = 0; i < mask_bytes(folded->watch_length); i++)
        watch.changed |= (uint32_t)mask_of(folded, member)[i] << 8 * i;
    return watch;
}

/* Judges a member as the entry of its own that it once was. */
static void check_member(struct call *call, struct folded_buffers *folded, size_t member)
{
    const struct pending_buffer *entry = folded->entry;
    struct element first;
    if (!region_element_at(folded->watched, (int64_t)(member * folded->watch_length), &first))
        return;
    struct pending_buffer alone = {.region = folded->member,
                                   .function = entry->function,
                                   .stack = entry->stack,
                                   .parameter = entry->parameter,
                                   .watch = saved_watch(folded, member)};
    alone.low = (uintptr_t)first.address;
    overlap_check_watched(call, &alone);
    save_watch(folded, member, &alone.watch);
}

void folded_buffers_check(struct call *call, struct folded_buffers *folded)
{
    static unsigned char now[FOLD_BATCH * WATCHED_BYTES];
    for (; folded; folded = folded->next) {
        size_t length = folded->watch_length, size = length * folded->member_count;
        if (size == 0 || folded->entry->is_gone || folded->entry->is_reported)
            continue;
        region_pack(folded->watched, 0, (int64_t)size, now);
        if (memcmp(now, folded->bytes, size) == 0)
            continue;
        for (size_t member = 0; member < folded->member_count; member++)
            if (memcmp(now + member * length, seen_of(folded, member), length) != 0)
                check_member(call, folded, member);
    }
}

static void free_folded(struct folded_buffers *folded)
{
    datatype_release(folded->member.type);
    datatype_release(folded->watched.type);
    free(folded);
}

NOINLINE void folded_buffers_end(struct call *call, struct origin_buffers *buffers)
{
    if (call)
        folded_buffers_check(call, buffers->folded);
    while (buffers->folded) {
        struct folded_buffers *folded = buffers->folded;
        buffers->folded = folded->next;
        pending_buffer_remove(folded->entry);
        free_folded(folded);
    }
}

static size_t bytes_with_watches(uint32_t watch_length)
{
    return sizeof(struct folded_buffers) + FOLD_BATCH * (watch_length + mask_bytes(watch_length));
}

/* Lists a copy of `model`, whose entry will be like `first` but for its region. */
static struct folded_buffers *add_folded(struct origin_buffers *buffers,
                                         const struct folded_buffers *model,
                                         const struct pending_buffer *first, struct region all)
{
    struct folded_buffers *folded = malloc(bytes_with_watches(model->watch_length));
    if (!folded)
        return NULL;
    *folded = *model;
    struct call call = {
        .function = first->function, .thread = first->thread, .stack = first->stack};
    if (!pending_buffer_add(&folded->entry, PENDING_OPERATION, &call, first->parameter, all,
                            ACCESS_WRITE)) {
        free(folded);
        return NULL;
    }
    datatype_retain(folded->member.type);
    datatype_retain(folded->watched.type);
    folded->next = buffers->folded;
    buffers->bytes += bytes_with_watches(model->watch_length) + sizeof *first;
    return buffers->folded = folded;
}

/* The distance from each member up to the next, or 0 if there is no one such. */
static int64_t stride_of(struct pending_buffer *const *members, uint32_t count)
{
    int64_t stride = (int64_t)(members[1]->low - members[0]->low);
    for (uint32_t i = 2; i < count; i++)
        if ((int64_t)(members[i]->low - members[i - 1]->low) != stride)
            return 0;
    return stride > 0 ? stride : 0;
}

/* `each` is that of the first member. The caller releases the type, which may be NULL. */
static struct region region_of_all(struct pending_buffer *const *members, uint32_t count,
                                   int64_t stride, struct region each)
{
    struct builder builder = {0};
    for (uint32_t i = 0; i < (stride ? 1 : count); i++)
        builder_add(&builder, (int64_t)(members[i]->low - members[0]->low), each.count,
                    each.type->extent, each.type);
    return (struct region){each.address, stride ? count : 1, builder_finish(&builder, 0, stride)};
}

static size_t type_bytes(const struct datatype *type)
{
    return sizeof *type + (size_t)type->part_count * sizeof *type->parts;
}

/* Takes over the members, unless memory runs out. */
static bool fold(struct origin_buffers *buffers, struct pending_buffer *const *members,
                 uint32_t count)
{
    const struct pending_buffer *first = members[0];
    int64_t stride = stride_of(members, count);
    struct region all = region_of_all(members, count, stride, first->region);
    struct region start = {(char *)first->low, first->watch.length, datatype_byte()};
    bool watches_part = start.count > 0 && start.count < region_bytes(first->region);
    struct folded_buffers model = {
        .member = first->region,
        .watched = watches_part ? region_of_all(members, count, stride, start) : all,
        .stride = stride,
        .member_count = count,
        .watch_length = first->watch.length,
    };
    struct folded_buffers *folded =
        all.type && model.watched.type ? add_folded(buffers, &model, first, all) : NULL;
    if (folded)
        buffers->bytes += (1 + watches_part) * type_bytes(all.type) - count * sizeof *first;
    datatype_release(all.type);
    datatype_release(watches_part ? model.watched.type : NULL);
    for (uint32_t i = 0; folded && i < count; i++) {
        save_watch(folded, i, &members[i]->watch);
        /* Another thread may have freed it just now. */
        if (members[i]->is_gone)
            folded->entry->is_gone = true;
        pending_buffer_remove(members[i]);
    }
    return folded;
}

static bool is_continued_by(const struct folded_buffers *folded, struct rma_access *get)
{
    const struct pending_buffer *entry = folded->entry;
    uintptr_t next = (uintptr_t)entry->region.address + folded->member_count * folded->stride;
    return folded->stride && (uintptr_t)get->origin.address == next &&
           get->origin.type == folded->member.type && get->origin.count == folded->member.count &&
           get->call.function == entry->function && get->call.thread == entry->thread &&
           call_stack(&get->call) == entry->stack && !entry->is_gone && !entry->is_reported;
}

/* Returns the one that has the new member as its last, or NULL. */
static struct folded_buffers *add_member(struct origin_buffers *buffers,
                                         struct folded_buffers *folded)
{
    if (folded->member_count < FOLD_BATCH) {
        if (!pending_buffer_grow(folded->entry, folded->member_count + 1))
            return NULL;
        folded->watched.count = ++folded->member_count;
        return folded;
    }
    int64_t distance = FOLD_BATCH * folded->stride;
    struct region all = {folded->entry->region.address + distance, 1, folded->entry->region.type};
    struct folded_buffers model = *folded;
    model.entry = NULL;
    model.watched.address += distance;
    model.watched.count = model.member_count = 1;
    return add_folded(buffers, &model, folded->entry, all);
}

/* Copies a word, and returns a bit for each of its bytes that differs from `before`. */
static unsigned char look_at_word(unsigned char *seen, const char *now, const char *before)
{
    const uint64_t low_bits = 0x7f7f7f7f7f7f7f7f;
    uint64_t word, old_word;
    memcpy(&word, now, sizeof word);
    memcpy(&old_word, before, sizeof word);
    memcpy(seen, &word, sizeof word);
    uint64_t difference = le64toh(word ^ old_word);
    uint64_t top_bits = (((difference & low_bits) + low_bits) | difference) & ~low_bits;
    return (unsigned char)(top_bits * 0x0002040810204081 >> 56);
}

bool folded_buffers_continue(struct origin_buffers *buffers, struct rma_access *get,
                             const struct byte_watch *before)
{
    struct folded_buffers *folded = buffers->folded;
    for (int looks = 1; folded && !is_continued_by(folded, get); looks++)
        folded = looks < CONTINUED_SITES ? folded->next : NULL;
    if (!folded || call_is_suspect(&get->call) || before->length != folded->watch_length ||
        !(folded = add_member(buffers, folded)))
        return false;
    uniform_ranges_expire();
    /* This is the first look, at which no byte can have changed twice. */
    size_t member = folded->member_count - 1;
    const char *now = (const char *)(folded->entry->low + member * folded->stride);
    unsigned char *seen = seen_of(folded, member), *mask = mask_of(folded, member);
    size_t at = 0, length = before->length;
    for (; at + 8 <= length; at += 8)
        *mask++ = look_at_word(seen + at, now + at, before->seen + at);
    if (at < length)
        *mask = 0;
    for (; at < length; at++) {
        seen[at] = (unsigned char)now[at];
        *mask |= (seen[at] != (unsigned char)before->seen[at]) << at % 8;
    }
    return true;
}

static bool may_fold(const struct pending_buffer *pending)
{
    return pending->access == ACCESS_WRITE && !pending->frame_slot && !pending->is_gone &&
           !pending->is_reported;
}

static bool are_alike(const struct pending_buffer *a, const struct pending_buffer *b)
{
    return a->stack == b->stack && a->function == b->function && a->thread == b->thread &&
           a->region.type == b->region.type && a->region.count == b->region.count &&
           a->watch.length == b->watch.length;
}

void folded_buffers_add(struct origin_buffers *buffers)
{
    struct pending_buffer *batch[FOLD_BATCH], *members[FOLD_BATCH];
    struct pending_buffer **oldest = batch + FOLD_BATCH, **end = oldest;
    for (; oldest > batch && buffers->pending_buffers; buffers->pending_buffers = (*oldest)->next)
        *--oldest = buffers->pending_buffers;

    for (; oldest < end; oldest++) {
        if (!*oldest)
            continue;
        uint32_t count = 0;
        members[count++] = *oldest;
        for (struct pending_buffer **later = oldest + 1; later < end && may_fold(*oldest);
             later++) {
            if (*later && may_fold(*later) && are_alike(*oldest, *later)) {
                members[count++] = *later;
                *later = NULL;
            }
        }
        if (count >= FEWEST_MEMBERS && fold(buffers, members, count))
            continue;
        for (uint32_t i = 0; i < count; i++) {
            members[i]->next = buffers->pending_buffers;
            buffers->pending_buffers = members[i];
        }
    }
}
