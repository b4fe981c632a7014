#include "state/rma/rma_window.h"

#include "report/rank.h"
#include "state/rma/attachments.h"
#include "state/transport/channel.h"
#include "state/transport/wait.h"

#include <stdlib.h>
#include <utlist.h>

struct rma_window *rma_windows;

void rma_note_out_of_memory(void)
{
    rank_note_unchecked(RULES(RULE_RMA_EPOCH, RULE_RMA_BOUNDS, RULE_RMA_RACE), "one-sided checks",
                        "memory ran out");
}

struct rma_window *rma_window_new(struct window *window)
{
    bool is_dynamic = window->flavor == MPI_WIN_FLAVOR_DYNAMIC;
    struct rma_window *rma = malloc(sizeof *rma);
    struct rma_target **targets = calloc(1 + window->size, sizeof *targets);
    struct attachments *attachments = is_dynamic ? calloc(1, sizeof *attachments) : NULL;
    if (!rma || !targets || (is_dynamic && !attachments)) {
        free(rma);
        free(targets);
        attachments_free(attachments);
        rma_note_out_of_memory();
        return NULL;
    }
    *rma =
        (struct rma_window){.window = window, .attachments = attachments, .targets = targets + 1};
    DL_APPEND(rma_windows, rma);
    wait_open_windows++;
    if (!rma_target_new(rma, window->rank) || !rma_target_new(rma, ALL_TARGETS)) {
        rma_window_free(rma);
        return NULL;
    }
    return rma;
}

void rma_window_free(struct rma_window *rma)
{
    DL_DELETE(rma_windows, rma);
    wait_open_windows--;

    while (rma->known_targets) {
        struct rma_target *target = rma->known_targets;
        rma->known_targets = target->next;
        if (target->has_lock)
            record_release(&target->lock);
        records_free(&target->pending);
        records_free(&target->history);
        free(target);
    }
    VECTOR_FREE(&rma->remote_locks);
    clock_release(rma->delivered_clock);
    record_release(&rma->exposure_record);
    record_release(&rma->noput_record);
    records_free(&rma->delivered);

    attachments_free(rma->attachments);
    VECTOR_FREE(&rma->access.ranks);
    VECTOR_FREE(&rma->exposure.ranks);
    free(rma->shapes);
    free(rma->segments);
    free(&rma->targets[ALL_TARGETS]);
    free(rma);
}

struct rma_window *rma_window_find(uint64_t id)
{
    struct rma_window *rma = rma_windows;
    while (rma && !(rma->group && rma->id == id))
        rma = rma->next;
    return rma;
}

struct rma_target *rma_target_new(struct rma_window *rma, int rank)
{
    struct rma_target *target = malloc(sizeof *target);
    if (!target) {
        rma_note_out_of_memory();
        return NULL;
    }
    *target = (struct rma_target){.window = rma, .rank = rank, .next = rma->known_targets};
    return rma->known_targets = rma->targets[rank] = target;
}

bool rma_window_meets(const struct rma_window *rma, int64_t low, int64_t high)
{
    if (rma->attachments)
        return attachments_meet(rma->attachments, low, high);
    int64_t base = (intptr_t)rma->window->base;
    return rma->window->bytes > 0 && low < base + rma->window->bytes && base < high;
}

struct rma_window *rma_window_holding(int64_t low, int64_t high, const struct rma_window *previous)
{
    struct rma_window *rma = previous ? previous->next : rma_windows;
    while (rma && !rma_window_meets(rma, low, high))
        rma = rma->next;
    return rma;
}

int rma_window_world_rank(const struct rma_window *rma, int rank)
{
    return rma->window->peers ? peer_group_world_rank(rma->window->peers, rank) : rank;
}

void window_message_send(const struct rma_window *rma, int rank, struct window_message message)
{
    message.window_id = rma->id;
    message.sender = rma->window->rank;
    channel_send(rma_window_world_rank(rma, rank), TOPIC_RMA, &message, sizeof message);
}
