#include "state/transport/wait_edges.h"

#include <stdio.h>

/* Leaving out some edges of an alternative can only hide a deadlock, never invent one. */
enum { MAX_EDGES_IN_ALTERNATIVE = 256 };

static void add(struct wait_edges *edges, enum wait_edge_kind kind, uint64_t value,
                const struct rank_run *runs, size_t run_count, const char *text)
{
    if (edges->count_in_alternative >= MAX_EDGES_IN_ALTERNATIVE)
        return;
    edges->count_in_alternative++;
    size_t size = sizeof(struct wait_edge) + run_count * sizeof *runs;
    struct wait_edge *edge = memset(chunk_add(&edges->chunks, WAIT_EDGE_TAG, size), 0, size);
    *edge = (struct wait_edge){value, kind, edges->alternative, .run_count = run_count};
    (void)snprintf(edge->text, sizeof edge->text, "%s", text);
    for (size_t i = 0; i < run_count; i++)
        edge->runs[i] = runs[i];
}

void wait_edges_add(struct wait_edges *edges, enum wait_edge_kind kind, int world_rank,
                    uint64_t value, const char *text)
{
    add(edges, kind, value, &(struct rank_run){world_rank, 1, 1}, 1, text);
}

void wait_edges_add_any_sender(struct wait_edges *edges, const struct peer_group *group,
                               const char *text)
{
    VECTOR(struct rank_run) runs = {0};
    if (!group->world_ranks)
        PEERS_PUSH(&runs, (struct rank_run){peer_group_target(group, 0), group->remote_size,
                                            group->stride});
    /* In the order of their world ranks, so that a reordered group takes few runs. */
    for (int i = 0; group->world_ranks && i < group->size; i++) {
        int member = peer_group_sorted(group)[i], world_rank = group->world_ranks[member];
        struct rank_run *last = runs.count ? &runs.items[runs.count - 1] : NULL;
        if (member < group->remote_first || member >= group->remote_first + group->remote_size)
            continue;
        if (last && last->count == 1)
            last->stride = world_rank - last->first;
        if (last && world_rank == last->first + last->count * last->stride)
            last->count++;
        else
            PEERS_PUSH(&runs, (struct rank_run){world_rank, 1, 1});
    }
    uint64_t hash = 0;
    VECTOR_EACH (run, &runs)
        hash = hash_pair(hash_pair(hash, (uint64_t)run->first),
                         (uint64_t)run->count << 32 | (uint32_t)run->stride);
    add(edges, WAIT_FOR_ANY_SENDER, hash, runs.items, runs.count, text);
    VECTOR_FREE(&runs);
}

void wait_edges_add_alternative(struct wait_edges *edges)
{
    edges->has_empty_alternative |= edges->count_in_alternative == 0;
    edges->alternative++;
    edges->count_in_alternative = 0;
}
