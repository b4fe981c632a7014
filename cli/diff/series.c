#include "cli/diff/series.h"

#include "base/hash_mix.h"

/* The operations of a rank lie in one array, in the order of their starts. */
static int compare_members(const void *first, const void *second)
{
    const struct member *one = first, *other = second;
    if (one->key != other->key)
        return one->key < other->key ? -1 : 1;
    return (one->operation > other->operation) - (one->operation < other->operation);
}

static void sort(struct member *members, size_t count)
{
    if (count)
        qsort(members, count, sizeof *members, compare_members);
}

member_list series_list(const struct run *run, series_key *key_of)
{
    member_list list = {0};
    RUN_EACH_RANK (rank, run) {
        size_t first = list.count;
        VECTOR_EACH (operation, &rank->operations) {
            uint64_t key = key_of(rank, operation);
            if (key)
                MUST_PUSH(&list, (struct member){key, operation});
        }
        if (first == list.count)
            continue;
        sort(list.items + first, list.count - first);
        /* A rank that sends to itself has both ends of a series. */
        uint64_t series = 0, places[2] = {0};
        for (struct member *member = list.items + first; member < list.items + list.count;
             member++) {
            if (member->key != series)
                places[0] = places[1] = 0;
            series = member->key;
            member->key = hash_pair(series, places[member->operation->kind == RECORDED_RECEIVE]++);
        }
    }
    sort(list.items, list.count);
    return list;
}

uint64_t series_of_message(const struct rank *rank, const struct operation *operation)
{
    bool is_send = operation->kind == RECORDED_SEND;
    uint64_t ends = is_send ? hash_pair(rank->number, operation->peer)
                            : hash_pair(operation->source, rank->number);
    return hash_pair(hash_pair(ends, operation->object),
                     is_send ? operation->tag : operation->result_tag);
}
