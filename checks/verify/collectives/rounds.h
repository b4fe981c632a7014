/* The review of one collective's results, in one or more rounds. In a round, every member sends its
 * contribution to one of them, the judge, who answers each with a verdict. The members take turns
 * to be the judge, which spreads the work of a large reduction. */
#pragma once

#include "state/call.h"
#include "state/transport/group.h"

enum round_kind { ROUND_BALANCE, ROUND_REDUCTION };

/* The data in [from, to) of a region. */
struct excerpt {
    struct region region;
    int64_t from, to;
};

/* The excerpts of a contribution follow its head, each padded to this. */
static inline size_t contribution_padded(size_t size)
{
    return (size + 7) & ~(size_t)7;
}

/* The bytes of a contribution, for the caller to free. */
char *contribution_make(const void *head, size_t head_size, const struct excerpt *excerpts,
                        int count);

struct review;

/* `waiting_call` is a blocking call that all members are in; else NULL, and nothing waits. */
struct review *review_open(struct peer_group *group, uint64_t key, const struct function *function,
                           const struct stack *stack, struct call *waiting_call);

/* Takes part in the next round. In a blocking call, this first waits until fewer rounds are open
 * than there are members, which bounds the judges' memory. */
void review_contribute(struct review *review, enum round_kind kind, const void *head,
                       size_t head_size, const struct excerpt *excerpts, int excerpt_count);

/* Waits for the verdicts if it may. A late verdict is reported when it comes. */
void review_close(struct review *review);

/* For the messages of the other members. */
void review_receive_contribution(int sender, const void *bytes, size_t size);
void review_receive_verdict(int sender, const void *bytes, size_t size);

/* Waits for the late verdicts, once all ranks are in MPI_Finalize. */
void reviews_finish(struct call *call);
