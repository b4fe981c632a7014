#include "interpose/allocator/blocks.h"

#include "interpose/allocator/shadow.h"

enum { LEVEL_COUNT = 6, LEVEL_STEP_BITS = 3 };

struct record {
    _Atomic uintptr_t inverted_start; /* 0 while the record is empty or being written */
    _Atomic uint64_t size_and_flags;
    _Atomic heap_site site;
    _Atomic size_t unwritten_from;
};

#define SIZE_MASK (((uint64_t)1 << ADDRESS_BITS) - 1)
#define FLAG(number) ((uint64_t)1 << (ADDRESS_BITS + 2 + (number))) /* above the kind */
#define FLAG_LIBRARY FLAG(0)
#define FLAG_WATCHED FLAG(1)
#define FLAG_FRESH_PAGES FLAG(2)
#define FLAG_FREED FLAG(3)

/* Each level has an eighth of the records of the one before. */
enum { FIRST_LEVEL_RECORDS = 1 << (LEAF_BITS - SMALL_BITS) };
#define RECORDS_BEFORE(level)                                                                      \
    ((size_t)(FIRST_LEVEL_RECORDS - (FIRST_LEVEL_RECORDS >> LEVEL_STEP_BITS * (level))) / 7 * 8)
#define RECORDS_PER_LEAF (RECORDS_BEFORE(LEVEL_COUNT - 1) + 8)

/* The largest size that each level has held: how far back a search must look. */
static _Atomic size_t reach[LEVEL_COUNT];

static unsigned granule_bits_of(unsigned level)
{
    return SMALL_BITS + LEVEL_STEP_BITS * level;
}

static unsigned level_of(size_t size)
{
    unsigned level = (63 - __builtin_clzl(size) - SMALL_BITS) / LEVEL_STEP_BITS;
    return level < LEVEL_COUNT ? level : LEVEL_COUNT - 1;
}

static struct record *record_at(uintptr_t address, unsigned level)
{
    static const size_t first[LEVEL_COUNT] = {RECORDS_BEFORE(0), RECORDS_BEFORE(1),
                                              RECORDS_BEFORE(2), RECORDS_BEFORE(3),
                                              RECORDS_BEFORE(4), RECORDS_BEFORE(5)};
    mark *leaf = shadow_leaf(address);
    if (!leaf)
        return NULL;
    struct record *records = (void *)(leaf + ((size_t)1 << (LEAF_BITS - shadow.granule_bits)));
    return records + first[level] + ((address & ((1 << LEAF_BITS) - 1)) >> granule_bits_of(level));
}

static struct record *record_of(const struct block *block)
{
    return record_at(block->start, level_of(block->size));
}

static bool is_small(const struct block *block)
{
    return block->size_at_least < SMALL_LIMIT;
}

static void add_large(const struct block *block)
{
    _Atomic size_t *level_reach = &reach[level_of(block->size)];
    size_t known = PEEK(*level_reach);
    while (known < block->size && !atomic_compare_exchange_weak(level_reach, &known, block->size))
        continue;
    struct record *record = record_of(block);
    POKE(record->inverted_start, 0);
    atomic_thread_fence(memory_order_release);
    POKE(record->size_and_flags, block->size | (uint64_t)block->kind << ADDRESS_BITS |
                                     (block->is_library ? FLAG_LIBRARY : 0) |
                                     (block->has_fresh_pages ? FLAG_FRESH_PAGES : 0));
    POKE(record->unwritten_from, block->unwritten_from);
    POKE(record->site, block->allocated_at);
    atomic_store_explicit(&record->inverted_start, ~block->start, memory_order_release);
}

bool blocks_add(const struct block *block)
{
    mark *leaf = shadow_leaf(block->start);
    if (!leaf)
        leaf = shadow_leaf_create(block->start, RECORDS_PER_LEAF * sizeof(struct record));
    if (!leaf)
        return false;
    if (block->size < SMALL_LIMIT)
        shadow_add_small(leaf, block->start, block->size, block->kind, block->is_library,
                         block->allocated_at);
    else
        add_large(block);
    if (block->is_watched)
        blocks_watch(block);
    return true;
}

void blocks_remove(const struct block *block, heap_site freed_at)
{
    if (is_small(block)) {
        POKE(*shadow_mark(shadow_leaf(block->start), block->start), 0);
    } else {
        struct record *record = record_of(block);
        POKE(record->size_and_flags, PEEK(record->size_and_flags) | FLAG_FREED);
    }
    shadow_note_freed(block->start, freed_at);
}

void blocks_watch(const struct block *block)
{
    if (!is_small(block)) {
        atomic_fetch_or(&record_of(block)->size_and_flags, FLAG_WATCHED);
        return;
    }
    mark *place = shadow_mark(shadow_leaf(block->start), block->start);
    uint8_t value = PEEK(*place);
    if (value)
        atomic_compare_exchange_strong(place, &value, value | MARK_WATCHED);
}

void blocks_forget_fresh_pages(const struct block *block)
{
    atomic_fetch_and(&record_of(block)->size_and_flags, ~FLAG_FRESH_PAGES);
}

/* False if it is empty, in the other state, or changed meanwhile: it may be a neighbour's. */
static bool read_record(struct record *record, bool is_freed, struct block *block)
{
    uintptr_t start = record ? atomic_load(&record->inverted_start) : 0;
    if (!start)
        return false;
    uint64_t word = PEEK(record->size_and_flags);
    if (!!(word & FLAG_FREED) != is_freed)
        return false;
    *block = (struct block){.start = ~start,
                            .size = word & SIZE_MASK,
                            .size_at_least = word & SIZE_MASK,
                            .kind = (word >> ADDRESS_BITS) & 3,
                            .is_library = word & FLAG_LIBRARY,
                            .is_watched = word & FLAG_WATCHED,
                            .has_fresh_pages = word & FLAG_FRESH_PAGES,
                            .unwritten_from = PEEK(record->unwritten_from),
                            .allocated_at = PEEK(record->site)};
    atomic_thread_fence(memory_order_acquire);
    return PEEK(record->inverted_start) == start;
}

/* The last small block that started in this granule, if its details have not been replaced. */
static bool read_detail(uintptr_t granule, struct block *block)
{
    struct detail *detail = shadow_detail(granule);
    uint64_t word = PEEK(detail->block);
    uintptr_t start = word & SIZE_MASK;
    if (!word || start >> shadow.granule_bits != granule >> shadow.granule_bits)
        return false;
    size_t size = (word >> DETAIL_SIZE_SHIFT) & (SMALL_LIMIT - 1);
    *block = (struct block){.start = start,
                            .size = size,
                            .size_at_least = size,
                            .kind = (word >> DETAIL_KIND_SHIFT) & 3,
                            .is_library = (word >> DETAIL_LIBRARY_SHIFT) & 1,
                            .allocated_at = PEEK(detail->site)};
    return true;
}

static bool read_mark(uintptr_t address, struct block *block)
{
    mark *leaf = shadow_leaf(address);
    unsigned value = leaf ? PEEK(*shadow_mark(leaf, address)) : 0;
    if (!value)
        return false;
    uintptr_t granule_bytes = (uintptr_t)1 << shadow.granule_bits;
    uintptr_t start =
        (address & -granule_bytes) + (value & MARK_UPPER_HALF ? granule_bytes / 2 : 0);
    unsigned class = value & MARK_CLASS;
    if (!read_detail(start, block) || block->start != start || size_class(block->size) != class)
        *block = (struct block){.start = start,
                                .size = size_class_limit(class),
                                .size_at_least = class > 1 ? size_class_limit(class - 1) + 1 : 0};
    block->is_watched = value & MARK_WATCHED;
    return true;
}

static bool holds(const struct block *block, uintptr_t address)
{
    return address - block->start < block->size || address == block->start;
}

bool blocks_get(uintptr_t start, struct block *block)
{
    if (read_mark(start, block) && block->start == start)
        return true;
    for (unsigned level = 0; level < LEVEL_COUNT; level++)
        if (read_record(record_at(start, level), false, block) && block->start == start)
            return true;
    return false;
}

static bool find_large(uintptr_t address, bool is_freed, struct block *block)
{
    for (unsigned level = 0; level < LEVEL_COUNT; level++) {
        size_t distance = PEEK(reach[level]);
        if (!distance)
            continue;
        unsigned bits = granule_bits_of(level);
        uintptr_t lowest = (address > distance ? address - distance : 0) >> bits;
        for (uintptr_t granule = (address >> bits) + 1; granule-- > lowest;) {
            if (!read_record(record_at(granule << bits, level), is_freed, block))
                continue;
            if (holds(block, address))
                return true;
            if (!is_freed && block->start < address)
                break;
        }
    }
    return false;
}

static bool find_small(uintptr_t address, bool (*read)(uintptr_t, struct block *),
                       struct block *block)
{
    uintptr_t step = (uintptr_t)1 << shadow.granule_bits;
    for (uintptr_t back = 0; back <= SMALL_LIMIT && back <= address; back += step)
        if (read(address - back, block) && block->start <= address)
            return holds(block, address);
    return false;
}

bool blocks_find(uintptr_t address, struct block *block)
{
    if (address >> ADDRESS_BITS)
        return false;
    if (read_mark(address, block) && block->start == address)
        return true;
    return find_large(address, false, block) ||
           ((shadow_leaf(address) || shadow_leaf(address - SMALL_LIMIT)) &&
            find_small(address, read_mark, block));
}

static heap_site freed_site_of(uintptr_t start)
{
    struct freed_site *freed = shadow_freed_site(start);
    return PEEK(freed->inverted_start) == ~start ? PEEK(freed->site) : 0;
}

bool blocks_get_freed(uintptr_t start, size_t least, size_t limit, struct block *block)
{
    bool is_found = least < SMALL_LIMIT && read_detail(start, block) && block->start == start;
    for (unsigned level = 0; !is_found && least >= SMALL_LIMIT && level < LEVEL_COUNT; level++)
        is_found = read_record(record_at(start, level), true, block) && block->start == start &&
                   least <= block->size && block->size < limit;
    if (is_found)
        block->freed_at = freed_site_of(start);
    return is_found;
}

bool blocks_find_freed(uintptr_t address, struct block *block)
{
    struct block small;
    if (address >> ADDRESS_BITS || blocks_find(address, &small))
        return false;
    bool has_small = find_small(address, read_detail, &small);
    bool has_large = find_large(address, true, block);
    /* Both may have lain here in turn. A buffer is most often the start of its block. */
    if (has_small && (!has_large || block->start != address))
        *block = small;
    if (has_small || has_large)
        block->freed_at = freed_site_of(block->start);
    return has_small || has_large;
}
