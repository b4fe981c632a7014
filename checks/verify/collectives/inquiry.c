#include "checks/verify/collectives/inquiry.h"

#include "checks/verify/collectives/movement.h"
#include "checks/verify/collectives/recomputation.h"
#include "checks/verify/post.h"
#include "report/rank.h"
#include "state/datatype/payload.h"
#include "state/transport/byte_buffer.h"
#include "state/transport/channel.h"
#include "state/transport/wait.h"

#include <stdlib.h>
#include <string.h>

/* Only a member that has left the protocol makes us wait this long, in seconds. */
enum { VERDICT_PATIENCE = 120, FINAL_PATIENCE = 5 };

struct inquiry {
    struct wait wait;
    uint64_t key;
    struct peer_group *group; /* until it is closed */
    const struct function *function;
    const struct stack *stack;
    int64_t hearing_count, verdict_count;
    bool is_reported;
    UT_hash_handle hh;
};

struct hearing {
    uint64_t key;
    int testimony_count;
    UT_hash_handle hh;
    struct testimony testimonies[];
};

struct testimony_head {
    subject_word subject;
    uint64_t inquiry_key;
    int64_t number;
    int32_t member, member_count;
    uint64_t kind;
};

struct verdict_head {
    subject_word subject;
    uint64_t inquiry_key;
};

static struct inquiry *inquiries;
static struct hearing *hearings;

static bool has_all_verdicts(struct wait *wait)
{
    const struct inquiry *inquiry = (struct inquiry *)wait;
    return inquiry->verdict_count == inquiry->hearing_count;
}

static void free_if_over(struct inquiry *inquiry)
{
    if (!inquiry->group && has_all_verdicts(&inquiry->wait)) {
        HASH_DEL(inquiries, inquiry);
        free(inquiry);
    }
}

static void take_verdict(uint64_t key, const char *verdict, size_t size)
{
    struct inquiry *inquiry;
    HASH_FIND(hh, inquiries, &key, sizeof key, inquiry);
    if (!inquiry)
        return;
    if (size > 0 && !inquiry->is_reported) {
        inquiry->is_reported = true;
        verdict_report(inquiry->function, inquiry->stack, verdict, size);
    }
    inquiry->verdict_count++;
    free_if_over(inquiry);
}

void inquiry_hear_verdict(int sender, const void *bytes, size_t size)
{
    (void)sender;
    const struct verdict_head *head = bytes;
    take_verdict(head->inquiry_key, (const char *)(head + 1), size - sizeof *head);
}

static void send_verdict(uint64_t inquiry_key, const struct testimony *testimony)
{
    struct verdict_head *head =
        channel_queue(testimony->world_rank, TOPIC_VERIFY, sizeof *head + testimony->verdict_size);
    *head = (struct verdict_head){SUBJECT_VERDICT, inquiry_key};
    if (testimony->verdict)
        memcpy(head + 1, testimony->verdict, testimony->verdict_size);
    channel_flush(testimony->world_rank);
}

static int judge_of(const struct testimony_head *head)
{
    return (int)((head->inquiry_key % (uint64_t)head->member_count + (uint64_t)head->number) %
                 (uint64_t)head->member_count);
}

static void decide(struct hearing *hearing, const struct testimony_head *head)
{
    inquiry_judge *judge = head->kind == HEARING_BALANCE ? balance_judge : recomputation_judge;
    judge(hearing->testimonies, head->member_count);
    for (int member = 0; member < head->member_count; member++) {
        struct testimony *testimony = &hearing->testimonies[member];
        if (member == judge_of(head))
            take_verdict(head->inquiry_key, testimony->verdict, testimony->verdict_size);
        else
            send_verdict(head->inquiry_key, testimony);
        free(testimony->verdict);
        free(testimony->bytes);
    }
    HASH_DEL(hearings, hearing);
    free(hearing);
}

/* Takes over `bytes`. */
static void file_testimony(const struct testimony_head *head, int sender, char *bytes)
{
    uint64_t key = hash_pair(head->inquiry_key, (uint64_t)head->number);
    struct hearing *hearing;
    HASH_FIND(hh, hearings, &key, sizeof key, hearing);
    if (!hearing) {
        hearing =
            peers_allocate(sizeof *hearing + (size_t)head->member_count * sizeof(struct testimony));
        hearing->key = key;
        HASH_ADD(hh, hearings, key, sizeof key, hearing);
    }
    hearing->testimonies[head->member] = (struct testimony){.bytes = bytes, .world_rank = sender};
    if (++hearing->testimony_count == head->member_count)
        decide(hearing, head);
}

void inquiry_hear_testimony(int sender, const void *bytes, size_t size)
{
    const struct testimony_head *head = bytes;
    struct byte_buffer copy = {0};
    byte_buffer_append(&copy, head + 1, size - sizeof *head);
    file_testimony(head, sender, copy.bytes);
}

struct inquiry *inquiry_open(struct peer_group *group, uint64_t key,
                             const struct function *function, const struct stack *stack,
                             struct call *waiting_call)
{
    peers_lock();
    struct inquiry *inquiry = peers_allocate(sizeof *inquiry);
    *inquiry = (struct inquiry){
        .wait = {.call = waiting_call, .is_over = has_all_verdicts, .time_limit = VERDICT_PATIENCE},
        .key = key,
        .group = group,
        .function = function,
        .stack = stack};
    HASH_ADD(hh, inquiries, key, sizeof key, inquiry);
    peers_unlock();
    return inquiry;
}

static void await_verdicts(struct inquiry *inquiry)
{
    if (inquiry->wait.call && !wait_run(&inquiry->wait)) {
        inquiry->wait.call = NULL;
        rank_note_unchecked(RULES(RULE_WRONG_RESULT), "verification of some collectives",
                            "a rank did not take part in time");
    }
}

static void write_testimony(char *to, const void *head, size_t head_size,
                            const struct excerpt *excerpts, int count)
{
    memcpy(to, head, head_size);
    to += testimony_padded(head_size);
    for (const struct excerpt *excerpt = excerpts; excerpt < excerpts + count; excerpt++) {
        if (excerpt->from < excerpt->to)
            region_pack(excerpt->region, excerpt->from, excerpt->to, to);
        to += testimony_padded((size_t)(excerpt->to - excerpt->from));
    }
}

static size_t testimony_size(size_t head_size, const struct excerpt *excerpts, int count)
{
    size_t size = testimony_padded(head_size);
    for (int i = 0; i < count; i++)
        size += testimony_padded((size_t)(excerpts[i].to - excerpts[i].from));
    return size;
}

char *testimony_make(const void *head, size_t head_size, const struct excerpt *excerpts, int count)
{
    struct byte_buffer byte_buffer = {0};
    write_testimony(byte_buffer_extend(&byte_buffer, testimony_size(head_size, excerpts, count)),
                    head, head_size, excerpts, count);
    return byte_buffer.bytes;
}

void inquiry_testify(struct inquiry *inquiry, enum hearing_kind kind, const void *head,
                     size_t head_size, const struct excerpt *excerpts, int excerpt_count)
{
    const struct peer_group *group = inquiry->group;
    if (inquiry->hearing_count > 0 && inquiry->hearing_count % group->size == 0)
        await_verdicts(inquiry);
    peers_lock();
    struct testimony_head cover = {SUBJECT_TESTIMONY, inquiry->key, inquiry->hearing_count++,
                                   group->self,       group->size,  kind};
    int judge = peer_group_world_rank(group, judge_of(&cover));
    if (judge_of(&cover) == group->self) {
        file_testimony(&cover, judge, testimony_make(head, head_size, excerpts, excerpt_count));
    } else {
        size_t size = testimony_size(head_size, excerpts, excerpt_count);
        struct testimony_head *message = channel_queue(judge, TOPIC_VERIFY, sizeof cover + size);
        *message = cover;
        write_testimony((char *)(message + 1), head, head_size, excerpts, excerpt_count);
        channel_flush(judge);
    }
    peers_unlock();
}

void inquiry_close(struct inquiry *inquiry)
{
    await_verdicts(inquiry);
    peers_lock();
    inquiry->group = NULL;
    free_if_over(inquiry);
    peers_unlock();
    channel_poll();
}

static bool none_is_open(struct wait *wait)
{
    (void)wait;
    return !inquiries;
}

void inquiries_finish(struct call *call)
{
    wait_run(&(struct wait){.call = call, .is_over = none_is_open, .time_limit = FINAL_PATIENCE});
}
