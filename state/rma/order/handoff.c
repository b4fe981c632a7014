#include "state/rma/order/handoff.h"

#include "state/rma/order/timeline.h"

#include <stdlib.h>
#include <string.h>

static struct own_channel {
    uint64_t acquired_at;  /* 0 if never */
    uint64_t view_version; /* of `released`; 0 if never */
    struct ticks released;
} own_channels[CHANNEL_COUNT];

static handoff_channel used_channels[CHANNEL_COUNT];
static unsigned used_count;
static bool is_in_use;

static struct own_channel *own_channel_use(handoff_channel number)
{
    struct own_channel *own = &own_channels[number];
    if (!own->acquired_at && !own->view_version)
        used_channels[used_count++] = number;
    return own;
}

void handoff_release_to_message(handoff_channel released)
{
    struct own_channel *own = &own_channels[released];
    if (own->view_version != timeline.view_version) {
        timeline_read(own_channel_use(released)->released.of);
        own->view_version = timeline.view_version;
    }
    own->released.of[timeline.own_slot] = timeline.now;
}

void handoff_release(handoff_channel released)
{
    handoff_release_to_message(released);
    is_in_use = true;
}

void handoff_acquire(handoff_channel acquired)
{
    if (!own_channels[acquired].acquired_at)
        own_channel_use(acquired)->acquired_at = timeline_mark();
}

void handoff_acquire_from_message(handoff_channel acquired)
{
    handoff_acquire(acquired);
    is_in_use = timeline.has_news = true;
}

bool handoff_is_in_use(void)
{
    return is_in_use;
}

void handoff_forget(void)
{
    for (unsigned i = 0; i < used_count; i++)
        own_channels[used_channels[i]].acquired_at = own_channels[used_channels[i]].view_version =
            0;
    used_count = 0;
    is_in_use = false;
}

/* After a channel's number come three clocks, which are all joined by taking maxima. */
enum {
    PART_RELEASED_NEWS, /* what the releasers knew of other slots */
    PART_RELEASED_AT,   /* each slot's own last release */
    PART_ACQUIRED_AT,   /* the complement of each slot's first acquire */
    PART_COUNT,
};

static size_t entry_words(const struct handoffs *handoffs)
{
    return 1 + PART_COUNT * (size_t)handoffs->slot_count;
}

void handoffs_init(struct handoffs *handoffs, unsigned slot_count)
{
    *handoffs = (struct handoffs){.slot_count = slot_count};
}

void handoffs_free(struct handoffs *handoffs)
{
    free(handoffs->words);
}

size_t handoffs_word_count(const struct handoffs *handoffs)
{
    return handoffs->count * entry_words(handoffs);
}

/* The clocks of a channel's entry, which is added if need be. */
static uint64_t *handoffs_entry(struct handoffs *handoffs, handoff_channel number)
{
    enum { GROWTH = 16 };
    size_t size = entry_words(handoffs);
    if (!handoffs->place[number]) {
        if (!handoffs->words || handoffs->count % GROWTH == 0) {
            uint64_t *words =
                reallocarray(handoffs->words, (handoffs->count + GROWTH) * size, sizeof *words);
            if (!words) {
                handoffs->is_incomplete = true;
                return NULL;
            }
            handoffs->words = words;
        }
        uint64_t *entry = memset(handoffs->words + handoffs->count * size, 0, size * sizeof *entry);
        entry[0] = number;
        handoffs->place[number] = ++handoffs->count;
    }
    return handoffs->words + (handoffs->place[number] - 1) * size + 1;
}

void handoffs_join(struct handoffs *handoffs, const uint64_t *words, size_t word_count)
{
    size_t size = entry_words(handoffs);
    for (size_t at = 0; at + size <= word_count; at += size) {
        uint64_t *clocks = handoffs_entry(handoffs, words[at] % CHANNEL_COUNT);
        if (clocks)
            ticks_join(clocks, words + at + 1, PART_COUNT * handoffs->slot_count);
    }
}

static void handoffs_add_channel(struct handoffs *handoffs, handoff_channel number,
                                 const struct own_channel *own)
{
    uint64_t *clocks = handoffs_entry(handoffs, number);
    if (!clocks)
        return;
    unsigned slots = handoffs->slot_count, self = timeline.own_slot;
    uint64_t ours[PART_COUNT * CLOCK_MAX_SLOTS];
    memset(ours, 0, PART_COUNT * slots * sizeof ours[0]);
    if (own->view_version) {
        memcpy(ours, own->released.of, slots * sizeof ours[0]);
        ours[PART_RELEASED_AT * slots + self] = ours[self];
        if (!timeline.shares_slots)
            ours[self] = 0;
    }
    if (own->acquired_at)
        ours[PART_ACQUIRED_AT * slots + self] = ~own->acquired_at;
    ticks_join(clocks, ours, PART_COUNT * slots);
}

void handoffs_add_own(struct handoffs *handoffs, handoff_channel outside)
{
    for (unsigned i = 0; i < used_count; i++) {
        handoff_channel number = used_channels[i];
        handoffs_add_channel(handoffs, number, &own_channels[number]);
        if (number != CHANNEL_MESSAGES && outside != CHANNEL_MESSAGES)
            handoffs_add_channel(handoffs, outside, &own_channels[number]);
    }
}

/* One bit for each slot whose acquire the view follows. */
static uint64_t acquirers(const uint64_t *view, const uint64_t *clocks, unsigned slots)
{
    uint64_t followed = 0;
    for (unsigned slot = 0; slot < slots; slot++)
        followed |= (uint64_t)(view[slot] >= ~clocks[PART_ACQUIRED_AT * slots + slot]) << slot;
    return followed;
}

/* A rank's acquire gains nothing from its own releases. */
static bool join_releases(uint64_t *view, uint64_t followed, const uint64_t *clocks, unsigned slots)
{
    bool has_grown = followed && ticks_join(view, clocks, slots);
    for (unsigned slot = 0; followed && slot < slots; slot++)
        if (followed != (uint64_t)1 << slot)
            has_grown |= ticks_join(&view[slot], &clocks[PART_RELEASED_AT * slots + slot], 1);
    return has_grown;
}

/* None if the channel is not in use. */
static uint64_t acquirers_on(const struct handoffs *handoffs, const uint64_t *view, unsigned number)
{
    unsigned place = handoffs->place[number];
    return place ? acquirers(view, handoffs->words + (place - 1) * entry_words(handoffs) + 1,
                             handoffs->slot_count)
                 : 0;
}

static bool is_of_any_word(unsigned number)
{
    return number >= CHANNEL_FIRST_HASHED &&
           (number - CHANNEL_FIRST_HASHED) / CHANNELS_OF_A_KIND == CHANNEL_ANY_WORD;
}

void handoffs_widen(const struct handoffs *handoffs, bool assumes_polling, uint64_t *view)
{
    enum { TO_UNWATCHED = (CHANNEL_UNWATCHED - CHANNEL_ANY_WORD) * CHANNELS_OF_A_KIND };
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (unsigned i = 0; i < handoffs->count; i++) {
            const uint64_t *entry = handoffs->words + i * entry_words(handoffs);
            unsigned number = (unsigned)entry[0];
            uint64_t followed = acquirers(view, entry + 1, handoffs->slot_count);
            if (assumes_polling && is_of_any_word(number))
                followed |= acquirers_on(handoffs, view, number + TO_UNWATCHED);
            has_grown |= join_releases(view, followed, entry + 1, handoffs->slot_count);
        }
    }
}

bool handoffs_follows(const struct handoffs *handoffs, const uint64_t *view,
                      handoff_channel acquired)
{
    return acquirers_on(handoffs, view, acquired) != 0;
}
