#include "state/rma/notices.h"

#include "state/rma/foreign_locks.h"
#include "state/rma/remote_spans.h"
#include "state/transport/channel.h"
#include "state/transport/group.h"

void notice_send(const struct rma_window *rma, int rank, struct notice notice)
{
    notice.window_id = rma->id;
    notice.sender = rma->window->rank;
    channel_send(rma_window_world_rank(rma, rank), TOPIC_RMA, &notice, sizeof notice);
}

static void on_notice(int sender, const void *bytes, size_t size)
{
    const struct notice *notice = bytes;
    if (size != sizeof *notice)
        return;
    struct notice answer;
    bool has_answer = false;
    lock_acquire(&rma_lock);
    struct rma_window *rma = rma_window_find(notice->window_id);
    if (rma && notice->kind >= NOTICE_LOCK_HELD)
        foreign_locks_take_notice(rma, notice);
    else if (rma && rma->attachments)
        has_answer = remote_spans_take_notice(rma, notice, &answer);
    lock_release(&rma_lock);
    if (has_answer)
        channel_send(sender, TOPIC_RMA, &answer, sizeof answer);
}

void notices_listen(void)
{
    channel_listen(TOPIC_RMA, on_notice);
}
