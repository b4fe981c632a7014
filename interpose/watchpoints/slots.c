#include "interpose/watchpoints/slots.h"

#include "base/hash_mix.h"
#include "state/rma/attachments.h"
#include "state/rma/rma_window.h"
#include "state/thread.h"

#include <sys/param.h>

enum {
    NEW_SITE_BYTES = 8,
    NEW_BUFFERS_BYTES = 64, /* of a site, after which its unwatched buffers are no longer new */
    EAGER_BYTES = 64,       /* of one buffer, after which it is watched in ever fewer passes */
    SKIPS_MAX = 256,
    WINDOW_TURN_CALLS = 32,
    BUFFER_TURN_CALLS = 128,
};

struct candidate {
    const struct stack *site;
    struct region region;
    int64_t unit; /* the bytes that are watched lie at multiples of this in its data */
    bool ignores_loads, is_window;
};

/* A halo's ends are corners, which many stencils skip, so the middle comes first. Windows and
 * oversized receive buffers are used from their starts. */
static int64_t nth_index(unsigned n, int64_t count, bool is_window)
{
    const int64_t first[] = {count / 2, 0, count - 1, count > 1};
    if (n < LENGTH_OF(first))
        return first[n < 2 ? n ^ is_window : n];
    if (count <= EAGER_BYTES)
        return n % count;
    double golden = (double)(hash_mix(n) >> 11) / (double)(UINT64_C(1) << 53);
    return (int64_t)(golden * (double)(n % 3 ? count - 1 : count / 16));
}

static unsigned place_of(const struct slots *slots, unsigned index)
{
    const struct slot *slot = &slots->slots[index];
    return slots->watches[index].address
               ? slot->place + (unsigned)(2 * (slots->calls - slot->since) / BUFFER_TURN_CALLS)
               : UINT_MAX;
}

static bool claim(struct slots *slots, struct watch watch, struct slot slot)
{
    unsigned worst = 0;
    for (unsigned i = 0; i < slots->count; i++) {
        if (slots->watches[i].address == watch.address) {
            slots->watches[i].ignores_loads &= watch.ignores_loads;
            return false;
        }
        worst = place_of(slots, i) > place_of(slots, worst) ? i : worst;
    }
    if (slot.place >= place_of(slots, worst))
        return false;
    slots->watches[worst] = watch;
    slots->slots[worst] = slot;
    return true;
}

static bool offer(struct slots *slots, const struct candidate *candidate, enum admission admission)
{
    uint32_t *site_bytes = &slots->site_bytes[hash_slot((uintptr_t)candidate->site, SITE_BITS)];
    uint64_t key = hash_pair((uintptr_t)candidate->site, (uintptr_t)candidate->region.address);
    struct buffer_history *history = &slots->buffers[key >> (64 - BUFFER_BITS)];
    /* A site may have a new buffer in each pass, and must not start anew each time. */
    if (history->key != (uint32_t)key)
        *history = (struct buffer_history){(uint32_t)key, *site_bytes / NEW_BUFFERS_BYTES, 0};
    bool is_new =
        *site_bytes <= NEW_SITE_BYTES || (history->bytes_watched == 0 && !candidate->is_window);
    /* The last reserve is for what nothing else would find. */
    bool is_unseen = *site_bytes == 0 && !candidate->ignores_loads;
    if (admission < (is_unseen ? ADMIT_UNSEEN_SITES : is_new ? ADMIT_NEW_SITES : ADMIT_ALL))
        return false;
    if (history->passes_to_skip) {
        history->passes_to_skip--;
        return false;
    }
    int64_t count = MAX(region_bytes(candidate->region) / candidate->unit, 1);
    unsigned wanted = admission == ADMIT_ALL ? slots->count : 2;
    bool has_slot = false;
    for (unsigned n = history->bytes_watched, end = n + MIN(wanted, count); n < end; n++) {
        struct element element;
        /* A send's checksum finds a store anyway, and lacks only its line. */
        unsigned place = candidate->ignores_loads ? 3 * n + 1 : 2 * n;
        if (region_element_at(candidate->region,
                              nth_index(n, count, candidate->is_window) * candidate->unit,
                              &element))
            has_slot |= claim(
                slots, (struct watch){(uintptr_t)element.address, candidate->ignores_loads},
                (struct slot){history, site_bytes, place, slots->calls, candidate->is_window});
    }
    *site_bytes = MAX(*site_bytes, has_slot);
    if (has_slot && is_new)
        slots->last_new_site = slots->calls;
    return has_slot;
}

bool slots_offer_buffer(struct slots *slots, const struct pending_buffer *pending,
                        enum admission admission, bool is_one_byte)
{
    /* Bytes mostly stand for larger numbers, whose first bytes are aligned. */
    const struct basic_type *basic = pending->region.type->basic;
    int64_t unit = is_one_byte ? INT64_MAX : MAX(basic ? basic->size : 0, (int)sizeof(int));
    return offer(slots,
                 &(struct candidate){pending->stack, pending->region, unit,
                                     .ignores_loads = pending->access == ACCESS_READ},
                 admission);
}

/* Needs order_lock. Its region is empty if the window has no memory here. */
static struct candidate next_window(struct slots *slots)
{
    const struct interval_node *span =
        intervals_first(&rma_window_spans, slots->next_window, UINTPTR_MAX)
            ?: intervals_first(&rma_window_spans, 0, UINTPTR_MAX);
    if (!span)
        return (struct candidate){0};
    slots->next_window = span->high;
    const struct rma_window *rma = CONTAINER_OF(span, struct rma_window, span);
    const struct window *window = rma->window;
    struct region region = {window->base, window->bytes, datatype_byte()};
    if (rma->attachments && rma->attachments->live.count) {
        __auto_type live = &rma->attachments->live;
        const struct attachment *one = &live->items[slots->calls / WINDOW_TURN_CALLS % live->count];
        region = (struct region){(char *)one->low, one->high - one->low, region.type};
    } else if (rma->attachments) {
        region.count = 0;
    }
    return (struct candidate){window->object.created_at, region,
                              window->displacement_unit == 8 ? 8 : sizeof(int), .is_window = true};
}

void slots_offer_window(struct slots *slots, enum admission admission)
{
    if (admission < ADMIT_NEW_SITES)
        return;
    lock_acquire(&order_lock);
    struct candidate candidate = next_window(slots);
    lock_release(&order_lock);
    if (candidate.region.count > 0)
        offer(slots, &candidate, admission);
}

static bool is_pending(uintptr_t address)
{
    PENDING_EACH (pending, USAGE_BIT(USAGE_WINDOW) - 1, address, address + 1)
        if (pending->thread == this_thread)
            return true;
    return false;
}

static bool is_in_window(uintptr_t address)
{
    lock_acquire(&order_lock);
    bool is_held = rma_window_holding((int64_t)address, (int64_t)address + 1, NULL);
    lock_release(&order_lock);
    return is_held;
}

void slots_expire(struct slots *slots, enum admission admission)
{
    for (unsigned i = 0; i < slots->count; i++) {
        const struct slot *slot = &slots->slots[i];
        uintptr_t address = slots->watches[i].address;
        uint64_t age = slots->calls - slot->since;
        if (!address || (slot->is_window ? age < WINDOW_TURN_CALLS &&
                                               admission >= ADMIT_NEW_SITES && is_in_window(address)
                                         : (age < BUFFER_TURN_CALLS || admission == ADMIT_ALL) &&
                                               admission != ADMIT_NONE && is_pending(address)))
            continue;
        slot->history->bytes_watched++;
        ++*slot->site_bytes;
        unsigned rounds = MIN(slot->history->bytes_watched / EAGER_BYTES, SKIPS_MAX);
        slot->history->passes_to_skip = MIN(rounds * rounds, SKIPS_MAX);
        slots->watches[i] = (struct watch){0};
    }
}

bool slots_are_empty(const struct slots *slots)
{
    for (unsigned i = 0; i < slots->count; i++)
        if (slots->watches[i].address)
            return false;
    return true;
}
