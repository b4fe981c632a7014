#include "base/int_set.h"

#include "base/vector.h"

static int compare_ints(const void *left, const void *right)
{
    int a = *(const int *)left;
    int b = *(const int *)right;
    return (a > b) - (a < b);
}

void int_set_settle(struct int_set *set)
{
    if (!set->count)
        return;
    qsort(set->members, set->count, sizeof *set->members, compare_ints);
    size_t kept = 1;
    for (size_t i = 1; i < set->count; i++)
        if (set->members[i] != set->members[kept - 1])
            set->members[kept++] = set->members[i];
    set->count = kept;
}

/* Growing only if that leaves it half full bounds both the memory and the sorting. */
static bool make_room(struct int_set *set)
{
    int_set_settle(set);
    return set->count < set->capacity / 2 ||
           vector_grow(&set->members, &set->capacity, set->capacity + 1, sizeof *set->members);
}

bool int_set_add(struct int_set *set, int member)
{
    if (set->count && set->members[set->count - 1] == member)
        return true;
    if (set->count == set->capacity && !make_room(set))
        return false;
    set->members[set->count++] = member;
    return true;
}

void int_set_clear(struct int_set *set)
{
    free(set->members);
    *set = (struct int_set){0};
}
