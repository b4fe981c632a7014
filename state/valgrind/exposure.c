#include "state/valgrind/exposure.h"

#include "base/lock.h"
#include "report/rank.h"
#include "state/valgrind/definedness.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>
#include <valgrind/memcheck.h>

/* Looking costs time at every synchronisation, so the bytes looked at are rationed. When the
 * allowance runs low, only bytes known to be undefined are watched. When it runs out, they count as
 * written, which can hide an error but never makes one. */
enum {
    MAX_FILLED_BYTES = 16 << 20,
    FIRST_ALLOWANCE = 256 << 20,
    LOW_ALLOWANCE = FIRST_ALLOWANCE / 2,
    ALLOWANCE_PER_LOOK = 16 << 10,
};

/* None of these bytes occurs in UTF-8 text. */
static const union {
    unsigned char bytes[4];
    uint32_t word;
} pattern = {{0xc1, 0xf5, 0xc0, 0xf9}};

struct exposure {
    char *base;
    size_t size;
    const void *window;
    char *low, *high; /* around the bytes that were still undefined at the last look */
    struct exposure *next;
};

static struct lock exposures_lock;
static struct exposure *exposures;
static int64_t allowance = FIRST_ALLOWANCE;

static void keep_watching(struct exposure *exposure, char *address, size_t size)
{
    if (!exposure->low)
        exposure->low = address;
    exposure->high = address + size;
}

static bool find_undefined(char *address, size_t size, enum definedness state, void *exposure)
{
    if (state == BYTES_PARTLY_DEFINED) /* it cannot be filled */
        VALGRIND_MAKE_MEM_DEFINED_IF_ADDRESSABLE(address, size);
    else if (state == BYTES_UNDEFINED)
        keep_watching(exposure, address, size);
    return true;
}

/* The bytes up to the end of the aligned word, or of the stretch. */
static size_t piece_length(const char *at, const char *end)
{
    size_t length = sizeof pattern - (uintptr_t)at % sizeof pattern;
    return length < (size_t)(end - at) ? length : (size_t)(end - at);
}

/* The pattern is made to depend on the old contents, in a way that memcheck cannot see through, so
 * the bytes stay undefined and keep their origin. */
static unsigned char as_undefined_as(unsigned char value, unsigned char old)
{
    volatile unsigned char copy = old;
    return value ^ old ^ copy;
}

static bool fill_undefined(char *address, size_t size, enum definedness state, void *context)
{
    (void)context;
    if (state == BYTES_UNDEFINED)
        for (char *at = address; at < address + size; at++)
            *at = (char)as_undefined_as(pattern.bytes[(uintptr_t)at % sizeof pattern], *at);
    return true;
}

static bool holds_pattern(const char *at, size_t length)
{
    uint32_t word;
    if (length == sizeof word) {
        memcpy(&word, at, sizeof word);
        return word == pattern.word;
    }
    return memcmp(at, pattern.bytes + (uintptr_t)at % sizeof pattern, length) == 0;
}

/* A written byte may equal the pattern's by chance, so a whole word goes by any change in it. */
static bool define_changed(char *address, size_t size, enum definedness state, void *exposure)
{
    if (state != BYTES_UNDEFINED)
        return true;
    char *end = address + size;
    for (char *from = address, *to; from < end; from = to) {
        bool is_unchanged = holds_pattern(from, piece_length(from, end));
        to = from + piece_length(from, end);
        while (to < end && holds_pattern(to, piece_length(to, end)) == is_unchanged)
            to += piece_length(to, end);
        if (is_unchanged)
            keep_watching(exposure, from, to - from);
        else
            VALGRIND_MAKE_MEM_DEFINED_IF_ADDRESSABLE(from, to - from);
    }
    return true;
}

static void give_up(struct exposure *exposure)
{
    VALGRIND_MAKE_MEM_DEFINED_IF_ADDRESSABLE(exposure->low, exposure->high - exposure->low);
    exposure->low = exposure->high = NULL;
    rank_note_limit(RULES(RULE_MEMCHECK, RULE_UNINIT_PAYLOAD), "unwritten window memory",
                    "there is too much of it to keep watching");
}

static void walk_quietly(char *address, size_t size, definedness_visitor *visit, void *context)
{
    VALGRIND_DISABLE_ERROR_REPORTING;
    definedness_walk(address, size, visit, context);
    VALGRIND_ENABLE_ERROR_REPORTING;
}

/* Looking at the whole also covers undefined data that the program stored, and a Put replaced. */
static void look(struct exposure *exposure, bool at_whole)
{
    char *low = at_whole ? exposure->base : exposure->low;
    size_t size = at_whole ? exposure->size : (size_t)(exposure->high - low);
    exposure->low = exposure->high = NULL;
    walk_quietly(low, size, define_changed, exposure);
    allowance -= (int64_t)size;
}

static bool is_exposed(const char *base, size_t size)
{
    for (const struct exposure *other = exposures; other; other = other->next)
        if (other->base < base + size && base < other->base + other->size)
            return true;
    return false;
}

void exposure_begin(const void *window, char *base, size_t size, bool may_fill)
{
    struct exposure *exposure = malloc(sizeof *exposure);
    if (!exposure) {
        give_up(&(struct exposure){.low = base, .high = base + size});
        return;
    }
    *exposure = (struct exposure){.base = base, .size = size, .window = window};
    definedness_walk(base, size, find_undefined, exposure);
    size_t watched = exposure->high - exposure->low;
    lock_acquire(&exposures_lock);
    if (watched > MAX_FILLED_BYTES)
        give_up(exposure);
    else if (may_fill && !is_exposed(base, size)) /* or another rank may be writing there now */
        walk_quietly(exposure->low, watched, fill_undefined, NULL);
    LL_PREPEND(exposures, exposure);
    lock_release(&exposures_lock);
}

void exposure_rename(const void *window, const void *new_name)
{
    lock_acquire(&exposures_lock);
    for (struct exposure *exposure = exposures; exposure; exposure = exposure->next)
        if (exposure->window == window)
            exposure->window = new_name;
    lock_release(&exposures_lock);
}

void exposure_end(const void *window, const char *base)
{
    lock_acquire(&exposures_lock);
    for (struct exposure **link = &exposures, *exposure; (exposure = *link);) {
        if (exposure->window == window && (!base || exposure->base == base)) {
            int64_t before = allowance;
            look(exposure, true);
            allowance = before;
            *link = exposure->next;
            free(exposure);
        } else {
            link = &exposure->next;
        }
    }
    lock_release(&exposures_lock);
}

void exposures_refresh(void)
{
    lock_acquire(&exposures_lock);
    if (allowance < FIRST_ALLOWANCE)
        allowance += ALLOWANCE_PER_LOOK;
    for (struct exposure *exposure = exposures; exposure; exposure = exposure->next) {
        bool at_whole = allowance - (int64_t)exposure->size > LOW_ALLOWANCE;
        if (at_whole || exposure->low)
            look(exposure, at_whole);
        if (exposure->low && allowance < 0)
            give_up(exposure);
    }
    lock_release(&exposures_lock);
}
