#include "state/rma/order/circle.h"

#include "base/macros.h"
#include "state/lifecycle.h"

#include <stdlib.h>

struct circle *circles;

static bool has_unchecked_window;

static uint64_t membership_hash(const struct peer_group *group)
{
    uint64_t hash = group->size;
    for (int member = 0; member < group->size; member++)
        hash = hash_pair(hash, peer_group_world_rank(group, member));
    return hash;
}

struct circle *circle_join(struct peer_group *group, bool *is_new)
{
    uint64_t id = membership_hash(group);
    struct circle **link = &circles;
    while (*link && (*link)->id < id)
        link = &(*link)->next;
    *is_new = !*link || (*link)->id != id;
    if (*is_new) {
        struct circle *circle = malloc(sizeof *circle);
        if (!circle) {
            *is_new = false;
            return NULL;
        }
        *circle = (struct circle){
            .id = id, .group = group, .has_shared_members = has_unchecked_window, .next = *link};
        *link = circle;
        for (struct circle *other = circles; other; other = other->next) {
            other->has_shared_members |= !(circle_relation(other, group) & GROUP_WITHIN_CIRCLE);
            circle->has_shared_members |=
                !(circle_relation(circle, other->group) & GROUP_WITHIN_CIRCLE);
        }
    }
    (*link)->window_count++;
    return *link;
}

struct peer_group *circle_leave(struct circle *circle)
{
    if (--circle->window_count > 0 || circle->is_threaded)
        return NULL;
    struct circle **link = &circles;
    while (*link != circle)
        link = &(*link)->next;
    *link = circle->next;
    struct peer_group *group = circle->group;
    free(circle);
    return group;
}

void circles_note_unchecked_window(void)
{
    has_unchecked_window = true;
    for (struct circle *circle = circles; circle; circle = circle->next)
        circle->has_shared_members = true;
}

static bool group_contains(const struct peer_group *outer, const struct peer_group *inner)
{
    if (outer->size == lifecycle.world_size)
        return true;
    bool contains = inner->size <= outer->size;
    for (int member = 0; contains && member < inner->size; member++)
        contains = peer_group_member(outer, peer_group_world_rank(inner, member)) >= 0;
    return contains;
}

unsigned circle_relation(struct circle *circle, const struct peer_group *group)
{
    if (!group)
        return RELATION_KNOWN;
    __typeof__(circle->known[0]) *known = &circle->known[group->id % LENGTH_OF(circle->known)];
    if (!known->relation || known->group_id != group->id) {
        known->group_id = group->id;
        known->relation = RELATION_KNOWN |
                          (group_contains(group, circle->group) ? GROUP_CONTAINS_CIRCLE : 0) |
                          (group_contains(circle->group, group) ? GROUP_WITHIN_CIRCLE : 0);
    }
    return known->relation;
}

bool circle_is_whole_job(const struct circle *circle)
{
    return circle->group->size == lifecycle.world_size;
}
