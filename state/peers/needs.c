#include "state/peers/needs.h"

#include <stdio.h>

/* Leaving out some needs of an alternative can only hide a deadlock, never invent one. */
enum { MAX_NEEDS_IN_ALTERNATIVE = 256 };

static uint32_t run_count(const struct needs *needs)
{
    return (uint32_t)(needs->runs.size / sizeof(struct rank_run));
}

/* The need's ranks are the runs from `first_run` on. */
static void add_need(struct needs *needs, enum need_kind kind, uint64_t value, uint32_t first_run,
                     const char *what)
{
    struct need need = {.value = value,
                        .kind = kind,
                        .alternative = needs->alternative,
                        .first_run = first_run,
                        .run_count = run_count(needs) - first_run};
    (void)snprintf(need.text, sizeof need.text, "%s", what);
    parcel_append(&needs->list, &need, sizeof need);
    needs->count_in_alternative++;
}

void needs_add(struct needs *needs, enum need_kind kind, int world_rank, uint64_t value,
               const char *what)
{
    if (needs->count_in_alternative >= MAX_NEEDS_IN_ALTERNATIVE)
        return;
    uint32_t first_run = run_count(needs);
    parcel_append(&needs->runs, &(struct rank_run){world_rank, 1, 1}, sizeof(struct rank_run));
    add_need(needs, kind, value, first_run, what);
}

void needs_add_rank(struct needs *needs, int world_rank, const char *what)
{
    needs_add(needs, NEED_CALL, world_rank, 0, what);
}

/* In the order of their world ranks, so that a reordered group takes few runs. */
static void append_listed_senders(struct parcel *runs, const struct peer_group *group)
{
    struct rank_run *run = NULL;
    for (int i = 0; i < group->size; i++) {
        int member = group->sorted_members[i], world_rank = group->world_ranks[member];
        if (member < group->remote_first || member >= group->remote_first + group->remote_size)
            continue;
        if (run && run->count == 1)
            run->stride = world_rank - run->first;
        if (run && world_rank == run->first + run->count * run->stride) {
            run->count++;
        } else {
            run = parcel_extend(runs, sizeof *run);
            *run = (struct rank_run){world_rank, 1, 1};
        }
    }
}

void needs_add_any_sender(struct needs *needs, const struct peer_group *group, const char *what)
{
    if (needs->count_in_alternative >= MAX_NEEDS_IN_ALTERNATIVE)
        return;
    uint32_t first_run = run_count(needs);
    if (group->world_ranks)
        append_listed_senders(&needs->runs, group);
    else
        *(struct rank_run *)parcel_extend(&needs->runs, sizeof(struct rank_run)) =
            (struct rank_run){peer_group_target(group, 0), group->remote_size, group->stride};
    uint64_t name = 0;
    for (uint32_t i = first_run; i < run_count(needs); i++) {
        const struct rank_run *run = (const struct rank_run *)needs->runs.bytes + i;
        name = hash_pair(hash_pair(name, (uint64_t)run->first),
                         (uint64_t)run->count << 32 | (uint32_t)run->stride);
    }
    add_need(needs, NEED_ANY_SENDER, name, first_run, what);
}

void needs_add_alternative(struct needs *needs)
{
    needs->has_empty_alternative |= needs->count_in_alternative == 0;
    needs->alternative++;
    needs->count_in_alternative = 0;
}

bool needs_are_binding(const struct needs *needs)
{
    return !needs->has_empty_alternative && needs->count_in_alternative > 0;
}

void needs_free(struct needs *needs)
{
    parcel_free(&needs->list);
    parcel_free(&needs->runs);
}
