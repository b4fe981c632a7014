/* How a collective is judged: in one or more hearings. For each, every member sends its testimony
 * to one of them, who answers each with a verdict. Successive hearings have successive judges. */
#pragma once

#include "state/call.h"
#include "state/transport/group.h"

enum hearing_kind { HEARING_BALANCE, HEARING_REDUCTION };

/* The data in [from, to) of a region. */
struct excerpt {
    struct region region;
    int64_t from, to;
};

/* The excerpts of a testimony follow its head, each padded to this. */
static inline size_t testimony_padded(size_t size)
{
    return (size + 7) & ~(size_t)7;
}

/* The bytes of a testimony, for the caller to free. */
char *testimony_make(const void *head, size_t head_size, const struct excerpt *excerpts, int count);

struct inquiry;

/* `waiting_call` is a blocking call that all members are in; else NULL, and nothing waits. */
struct inquiry *inquiry_open(struct peer_group *group, uint64_t key,
                             const struct function *function, const struct stack *stack,
                             struct call *waiting_call);

/* Testifies in the next hearing. If it may, this waits until few enough hearings are open. */
void inquiry_testify(struct inquiry *inquiry, enum hearing_kind kind, const void *head,
                     size_t head_size, const struct excerpt *excerpts, int excerpt_count);

/* Waits for the verdicts if it may. A late verdict is reported when it comes. */
void inquiry_close(struct inquiry *inquiry);

/* Handlers. */
void inquiry_hear_testimony(int sender, const void *bytes, size_t size);
void inquiry_hear_verdict(int sender, const void *bytes, size_t size);

/* Waits for the late verdicts, once all ranks are in MPI_Finalize. */
void inquiries_finish(struct call *call);
