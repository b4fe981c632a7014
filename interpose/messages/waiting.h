/* What completion.c and waiting.c know of the requests of one call. */
#pragma once

#include "interpose/messages/match.h"
#include "state/abi/library.h"

/* A program may call again and again with one long array, for one request at a time. */
enum { MAX_ARRAY_VISITED = 16 };

static inline bool is_transfer(const struct request *request)
{
    return request->call->function->descriptor == DESCRIPTOR_TRANSFER;
}

static inline bool waits_for_all(const struct completion *completion)
{
    return completion->scope == SCOPE_ONE || completion->scope == SCOPE_ALL ||
           completion->count == 1;
}

/* For such a call we visit only the requests that it completes, unless it has to wait. */
static inline bool is_sparse(const struct completion *completion)
{
    return completion->count > MAX_ARRAY_VISITED &&
           (completion->kind == COMPLETION_TEST ||
            (completion->kind == COMPLETION_WAIT && !waits_for_all(completion)));
}

static inline struct match *match_at(const struct completion *completion, int index)
{
    const struct request *request = completion->requests[index];
    return request && request->is_active && !request->is_done && !request->is_shared
               ? request->match
               : NULL;
}

static inline bool can_peek_at(const struct request *request)
{
    return !library_has(QUIRK_PEEK_COMPLETES_PERSISTENT) || !request->is_persistent;
}

/* The real call frees the handles of the requests that it completes, so nobody may peek then. */
void completion_set_handles_usable(const struct completion *completion, bool are_usable);

/* Before the real call of a wait, with peers_lock. Returns whether every receive is resolved. */
bool waiting_run(struct completion *completion);

/* At both levels, after any test or probe that has found nothing. */
void waiting_note_poll(struct call *call);
