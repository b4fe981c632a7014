#include "state/transport/wait_edges.h"

#include <stdio.h>

/* Leaving out some needs of an alternative can only hide a deadlock, never invent one. */
enum { MAX_NEEDS_IN_ALTERNATIVE = 256 };

static uint32_t run_count(const struct wait_edges *wait_edges)
{
    return (uint32_t)(wait_edges->runs.size / sizeof(struct rank_run));
}

/* The need's ranks are the runs from `first_run` on. */
static void add_need(struct wait_edges *wait_edges, enum wait_edge_kind kind, uint64_t value,
                     uint32_t first_run, const char *what)
{
    struct wait_edge wait_edge = {.value = value,
                                  .kind = kind,
                                  .alternative = wait_edges->alternative,
                                  .first_run = first_run,
                                  .run_count = run_count(wait_edges) - first_run};
    (void)snprintf(wait_edge.text, sizeof wait_edge.text, "%s", what);
    byte_buffer_append(&wait_edges->list, &wait_edge, sizeof wait_edge);
    wait_edges->count_in_alternative++;
}

void wait_edges_add(struct wait_edges *wait_edges, enum wait_edge_kind kind, int world_rank,
                    uint64_t value, const char *what)
{
    if (wait_edges->count_in_alternative >= MAX_NEEDS_IN_ALTERNATIVE)
        return;
    uint32_t first_run = run_count(wait_edges);
    byte_buffer_append(&wait_edges->runs, &(struct rank_run){world_rank, 1, 1},
                       sizeof(struct rank_run));
    add_need(wait_edges, kind, value, first_run, what);
}

void wait_edges_add_rank(struct wait_edges *wait_edges, int world_rank, const char *what)
{
    wait_edges_add(wait_edges, WAIT_FOR_CALL, world_rank, 0, what);
}

/* In the order of their world ranks, so that a reordered group takes few runs. */
static void append_listed_senders(struct byte_buffer *runs, const struct peer_group *group)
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
            run = byte_buffer_extend(runs, sizeof *run);
            *run = (struct rank_run){world_rank, 1, 1};
        }
    }
}

void wait_edges_add_any_sender(struct wait_edges *wait_edges, const struct peer_group *group,
                               const char *what)
{
    if (wait_edges->count_in_alternative >= MAX_NEEDS_IN_ALTERNATIVE)
        return;
    uint32_t first_run = run_count(wait_edges);
    if (group->world_ranks)
        append_listed_senders(&wait_edges->runs, group);
    else
        *(struct rank_run *)byte_buffer_extend(&wait_edges->runs, sizeof(struct rank_run)) =
            (struct rank_run){peer_group_target(group, 0), group->remote_size, group->stride};
    uint64_t name = 0;
    for (uint32_t i = first_run; i < run_count(wait_edges); i++) {
        const struct rank_run *run = (const struct rank_run *)wait_edges->runs.bytes + i;
        name = hash_pair(hash_pair(name, (uint64_t)run->first),
                         (uint64_t)run->count << 32 | (uint32_t)run->stride);
    }
    add_need(wait_edges, WAIT_FOR_ANY_SENDER, name, first_run, what);
}

void wait_edges_add_alternative(struct wait_edges *wait_edges)
{
    wait_edges->has_empty_alternative |= wait_edges->count_in_alternative == 0;
    wait_edges->alternative++;
    wait_edges->count_in_alternative = 0;
}

bool wait_edges_are_binding(const struct wait_edges *wait_edges)
{
    return !wait_edges->has_empty_alternative && wait_edges->count_in_alternative > 0;
}

void wait_edges_free(struct wait_edges *wait_edges)
{
    byte_buffer_free(&wait_edges->list);
    byte_buffer_free(&wait_edges->runs);
}
