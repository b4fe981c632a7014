#include "state/rma/window_group.h"

#include "base/macros.h"
#include "state/lifecycle.h"

#include <stdlib.h>
#include <utlist.h>

struct window_group *window_groups;

static bool has_unchecked_window;

struct window_group *window_group_join(struct peer_group *peers)
{
    uint64_t id = peers->size;
    for (int member = 0; member < peers->size; member++)
        id = hash_pair(id, peer_group_world_rank(peers, member));
    struct window_group **link = &window_groups;
    while (*link && (*link)->id < id)
        link = &(*link)->next;
    struct window_group *group = *link;
    if (!group || group->id != id) {
        group = malloc(sizeof *group);
        if (!group)
            return NULL;
        *group = (struct window_group){
            .id = id, .peers = peers, .has_other_windows = has_unchecked_window, .next = *link};
        *link = group;
        peer_group_retain(peers);
        for (struct window_group *other = window_groups; other; other = other->next) {
            other->has_other_windows |= !(window_group_relation(other, peers) & PEERS_WITHIN_GROUP);
            group->has_other_windows |=
                !(window_group_relation(group, other->peers) & PEERS_WITHIN_GROUP);
        }
    }
    group->window_count++;
    return group;
}

void window_group_leave(struct window_group *group)
{
    if (--group->window_count > 0 || group->is_threaded)
        return;
    LL_DELETE(window_groups, group);
    peer_group_release(group->peers);
    free(group);
}

void window_groups_note_unchecked(void)
{
    has_unchecked_window = true;
    for (struct window_group *group = window_groups; group; group = group->next)
        group->has_other_windows = true;
}

static bool includes(const struct peer_group *outer, const struct peer_group *inner)
{
    if (outer->size == lifecycle.world_size)
        return true;
    bool is_included = inner->size <= outer->size;
    for (int member = 0; is_included && member < inner->size; member++)
        is_included = peer_group_member(outer, peer_group_world_rank(inner, member)) >= 0;
    return is_included;
}

static NOINLINE unsigned find_relation(const struct window_group *group,
                                       const struct peer_group *peers)
{
    return RELATION_KNOWN | (includes(peers, group->peers) ? PEERS_INCLUDE_GROUP : 0) |
           (includes(group->peers, peers) ? PEERS_WITHIN_GROUP : 0);
}

unsigned window_group_relation(struct window_group *group, const struct peer_group *peers)
{
    if (!peers)
        return RELATION_KNOWN;
    struct known_relation *known = &group->known[peers->id % LENGTH_OF(group->known)];
    if (UNLIKELY(!known->relation || known->peers_id != peers->id))
        *known = (struct known_relation){peers->id, find_relation(group, peers)};
    return known->relation;
}

bool window_group_is_whole_job(const struct window_group *group)
{
    return group->peers->size == lifecycle.world_size;
}
