#include "checks/matching/collectives/parties.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SPANS_SHOWN = 6 };

static bool did_the_same(const struct party *a, const struct party *b)
{
    return strcmp(a->function, b->function) == 0 && strcmp(a->text, b->text) == 0;
}

static bool are_at_one_place(const struct party *a, const struct party *b)
{
    return a->stack_size == b->stack_size && memcmp(a->stack, b->stack, a->stack_size) == 0;
}

static int compare_spans(const void *a, const void *b)
{
    return ((const struct rank_span *)a)->first - ((const struct rank_span *)b)->first;
}

static void join(struct party *party, const struct party *other)
{
    struct rank_span all[2 * MAX_PARTY_SPANS];
    int count = party->span_count + other->span_count;
    memcpy(all, party->spans, (size_t)party->span_count * sizeof *all);
    memcpy(all + party->span_count, other->spans, (size_t)other->span_count * sizeof *all);
    qsort(all, (size_t)count, sizeof *all, compare_spans);
    party->size += other->size;
    party->is_preferred |= other->is_preferred;
    party->spans[0] = all[0];
    party->span_count = 1;
    for (int i = 1; i < count; i++) {
        struct rank_span *last = &party->spans[party->span_count - 1];
        if (all[i].first == last->last + 1)
            last->last = all[i].last;
        else if (party->span_count < MAX_PARTY_SPANS)
            party->spans[party->span_count++] = all[i];
    }
}

/* Half of the room is kept for those that did something else, and not just elsewhere. */
static struct party *find_party(struct parties *parties, const struct party *member)
{
    struct party *alike = NULL;
    for (int i = 0; i < parties->count; i++) {
        if (!did_the_same(&parties->list[i], member))
            continue;
        alike = &parties->list[i];
        if (are_at_one_place(alike, member))
            return alike;
    }
    bool has_room = parties->count < (member->is_preferred ? MAX_PARTIES : MAX_PARTIES / 2);
    return has_room ? NULL : alike;
}

void parties_merge(struct byte_buffer *into, const void *bytes, size_t size)
{
    (void)size;
    const struct parties *other = bytes;
    struct parties *parties = (struct parties *)into->bytes;
    if (other->sent[0])
        memcpy(parties->sent, other->sent, sizeof other->sent);
    if (other->expected[0])
        memcpy(parties->expected, other->expected, sizeof other->expected);
    parties->unlisted_size += other->unlisted_size;
    for (int i = 0; i < other->count; i++) {
        struct party *party = find_party(parties, &other->list[i]);
        if (party) {
            join(party, &other->list[i]);
        } else if (parties->count < MAX_PARTIES) {
            parties->count++;
            byte_buffer_append(into, &other->list[i], sizeof other->list[i]);
            parties = (struct parties *)into->bytes;
        } else {
            parties->unlisted_size += other->list[i].size;
        }
    }
}

void party_describe_ranks(const struct party *party, char text[static RANKS_TEXT_SIZE])
{
    size_t length = (size_t)snprintf(text, RANKS_TEXT_SIZE, party->size == 1 ? "rank" : "ranks");
    int unlisted = party->size;
    for (int i = 0; i < party->span_count && i < MAX_SPANS_SHOWN && length < RANKS_TEXT_SIZE; i++) {
        struct rank_span span = party->spans[i];
        unlisted -= span.last - span.first + 1;
        length += (size_t)snprintf(text + length, RANKS_TEXT_SIZE - length,
                                   span.first == span.last ? "%s %d" : "%s %d-%d", i ? "," : "",
                                   span.first, span.last);
    }
    if (unlisted && length < RANKS_TEXT_SIZE)
        (void)snprintf(text + length, RANKS_TEXT_SIZE - length, " and %d more", unlisted);
}
