#include "state/datatype/byte_map.h"

#include "base/hash_mix.h"
#include "base/macros.h"

#include <stdlib.h>
#include <sys/param.h>

enum { WORD_BITS = 64, PAGE_BYTES = 4096, PAGE_WORDS = PAGE_BYTES / WORD_BITS, FIRST_BITS = 6 };

#define COST_LIMIT (INT64_C(1) << 36)

struct map_page {
    uintptr_t number;
    uint64_t *words; /* NULL if this place in the table is free */
};

static inline struct map_page *place_of(const struct byte_map *map, uintptr_t number)
{
    size_t place = hash_slot(number, map->bits);
    while (UNLIKELY(map->pages[place].number != number) && map->pages[place].words)
        place = (place + 1) & (((size_t)1 << map->bits) - 1);
    return &map->pages[place];
}

static bool grow(struct byte_map *map)
{
    struct byte_map larger = *map;
    larger.bits = map->pages ? map->bits + 1 : FIRST_BITS;
    larger.pages = calloc((size_t)1 << larger.bits, sizeof *larger.pages);
    if (!larger.pages)
        return false;
    for (size_t i = 0; map->pages && i < (size_t)1 << map->bits; i++)
        if (map->pages[i].words)
            *place_of(&larger, map->pages[i].number) = map->pages[i];
    free(map->pages);
    *map = larger;
    return true;
}

static NOINLINE uint64_t *add_page(struct byte_map *map, uintptr_t number)
{
    bool has_room = map->page_count < ((size_t)1 << map->bits) / 4 || grow(map);
    uint64_t *words = has_room ? calloc(PAGE_WORDS, sizeof *words) : NULL;
    if (!words) {
        map->has_failed = true;
        return NULL;
    }
    *place_of(map, number) = (struct map_page){number, words};
    map->page_count++;
    return words;
}

enum operation { ADD, REMOVE, TEST };

/* These three return the bits that were members. */
static ALWAYS_INLINE uint64_t apply_to_word(enum operation operation, struct byte_map *map,
                                            uintptr_t address, uint64_t mask)
{
    uint64_t *words = place_of(map, address / PAGE_BYTES)->words;
    if (UNLIKELY(!words) && (operation != ADD || !(words = add_page(map, address / PAGE_BYTES))))
        return 0;
    uint64_t *word = &words[address / WORD_BITS % PAGE_WORDS], members = *word & mask;
    if (operation != TEST)
        *word = operation == ADD ? *word | mask : *word & ~mask;
    return members;
}

static ALWAYS_INLINE uint64_t apply_to_run(enum operation operation, struct byte_map *map,
                                           uintptr_t address, uint64_t bytes)
{
    uint64_t members = 0;
    while (UNLIKELY(address % WORD_BITS + bytes > WORD_BITS)) {
        members |= apply_to_word(operation, map, address, UINT64_MAX << address % WORD_BITS);
        bytes -= WORD_BITS - address % WORD_BITS;
        address += WORD_BITS - address % WORD_BITS;
    }
    uint64_t mask = UINT64_MAX >> (WORD_BITS - bytes) << address % WORD_BITS;
    return members | apply_to_word(operation, map, address, mask);
}

static ALWAYS_INLINE uint64_t apply_to_batch(enum operation operation, struct byte_map *map,
                                             struct batch batch)
{
    uint64_t members = 0;
    for (int64_t i = 0; i < batch.count; i++)
        members |= apply_to_run(operation, map, batch_address(&batch, i), batch_bytes(&batch, i));
    return members;
}

struct visit {
    enum operation operation;
    struct byte_map *map;
    bool has_met;
};

static bool visit_batch(const struct batch *batch, void *context)
{
    struct visit *visit = context;
    if (visit->operation == TEST)
        return !(visit->has_met = apply_to_batch(TEST, visit->map, *batch));
    if (visit->operation == ADD)
        visit->has_met |= apply_to_batch(ADD, visit->map, *batch) != 0;
    else
        apply_to_batch(REMOVE, visit->map, *batch);
    return !visit->map->has_failed;
}

static bool apply(enum operation operation, struct byte_map *map, struct region region)
{
    struct visit visit = {operation, map, false};
    if (map->pages && !map->has_failed)
        region_walk_batches(region, 0, WALK_EVERYTHING, visit_batch, &visit);
    return visit.has_met || map->has_failed;
}

bool byte_map_add(struct byte_map *map, struct region region)
{
    if (!map->pages && !grow(map))
        map->has_failed = true;
    return apply(ADD, map, region);
}

void byte_map_remove(struct byte_map *map, struct region region)
{
    apply(REMOVE, map, region);
}

bool byte_map_meets(struct byte_map *map, struct region region)
{
    return apply(TEST, map, region);
}

void byte_map_clear(struct byte_map *map)
{
    for (size_t i = 0; map->pages && i < (size_t)1 << map->bits; i++)
        free(map->pages[i].words);
    free(map->pages);
    *map = (struct byte_map){0};
}

int64_t byte_map_cost(struct region region)
{
    int64_t runs = 1;
    if (!region_is_run(region) &&
        __builtin_mul_overflow(region.count, MAX(region.type->run_count, 1), &runs))
        return COST_LIMIT;
    return MIN(runs, COST_LIMIT) + MIN(region_bytes(region) / WORD_BITS, COST_LIMIT);
}
