/* What a search has collected, and its form in a message. */
#include "state/races/search_parts.h"

#include <sys/param.h>

void search_end(struct search *search, enum search_result result)
{
    if (search->result == SEARCH_GOES_ON || result == SEARCH_ORDERED)
        search->result = result;
}

void search_wait_for(struct search *search, int rank)
{
    search->next = rank;
    search_end(search, SEARCH_WAITS);
}

struct search_rank *search_entry_of(struct search *search, int rank, unsigned limit)
{
    for (unsigned index = 0; index < search->rank_count; index++)
        if (search->ranks[index].rank == rank)
            return &search->ranks[index];
    if (search->rank_count >= limit)
        return NULL;
    search->ranks[search->rank_count] = (struct search_rank){.rank = rank};
    return &search->ranks[search->rank_count++];
}

void search_plan_visit(struct search *search, int rank)
{
    struct search_rank *entry = search_entry_of(search, rank, SEARCH_MAX_RANKS);
    if (entry)
        entry->is_due = true;
    else
        search_end(search, SEARCH_TOO_FAR);
}

void search_plan_visits(struct search *search, const struct peer_group *group)
{
    for (int member = 0; member < group->size && search->result == SEARCH_GOES_ON; member++)
        search_plan_visit(search, peer_group_world_rank(group, member));
}

void search_precedes_send(struct search *search, int rank, uint64_t position)
{
    struct search_rank *entry = search_entry_of(search, rank, SEARCH_MAX_RANKS);
    if (rank == search->asker && position >= search->settled_at)
        search_end(search, SEARCH_ORDERED);
    else if (!entry)
        search_end(search, SEARCH_TOO_FAR);
    else if (position > entry->before_send || !entry->was_visited) {
        entry->before_send = MAX(entry->before_send, position);
        entry->is_due |= position >= entry->before_wildcard;
    }
}

struct search_lookup *search_find_lookup(struct search *search, enum lookup_kind kind,
                                         uint64_t value)
{
    for (struct search_lookup *lookup = search->lookups;
         lookup < search->lookups + search->lookup_count; lookup++)
        if (lookup->value == value && lookup->kind == kind)
            return lookup;
    return NULL;
}

void search_add_lookup(struct search *search, struct search_lookup lookup)
{
    if (search->lookup_count < SEARCH_MAX_LOOKUPS)
        search->lookups[search->lookup_count++] = lookup;
    else
        search_end(search, SEARCH_TOO_FAR);
}

void search_write(const struct search *search, struct byte_buffer *into)
{
    byte_buffer_append(into, search,
                       offsetof(struct search, ranks) + search->rank_count * sizeof *search->ranks);
    byte_buffer_append(into, search->lookups, search->lookup_count * sizeof *search->lookups);
}

void search_read(struct search *search, const void *bytes)
{
    size_t size = offsetof(struct search, ranks) +
                  ((const struct search *)bytes)->rank_count * sizeof *search->ranks;
    memcpy(search, bytes, size);
    memcpy(search->lookups, (const char *)bytes + size,
           search->lookup_count * sizeof *search->lookups);
}
