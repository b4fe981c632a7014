#include "checks/verify/collectives/rounds.h"

#include "checks/verify/collectives/movement.h"
#include "checks/verify/collectives/recomputation.h"
#include "checks/verify/subjects.h"
#include "checks/wait.h"
#include "report/rank.h"
#include "state/datatype/payload.h"
#include "state/transport/byte_buffer.h"
#include "state/transport/channel.h"

#include <stdlib.h>
#include <string.h>

/* Only a member that has left the protocol makes us wait this long, in seconds. */
enum { VERDICT_TIMEOUT = 120, FINAL_TIMEOUT = 5 };

struct review {
    struct wait wait;
    uint64_t key;
    struct peer_group *group; /* until it is closed */
    const struct function *function;
    const struct stack *stack;
    int64_t round_count, verdict_count;
    bool is_reported;
    UT_hash_handle hh;
};

struct round {
    uint64_t key;
    int contribution_count;
    UT_hash_handle hh;
    struct contribution contributions[];
};

struct contribution_head {
    subject_word subject;
    uint64_t review_key;
    int64_t number;
    int32_t member, member_count;
    uint64_t kind;
};

struct verdict_head {
    subject_word subject;
    uint64_t review_key;
};

static struct review *reviews;
static struct round *rounds;

static bool has_all_verdicts(struct wait *wait)
{
    const struct review *review = (struct review *)wait;
    return review->verdict_count == review->round_count;
}

static void free_if_over(struct review *review)
{
    if (!review->group && has_all_verdicts(&review->wait)) {
        HASH_DEL(reviews, review);
        free(review);
    }
}

static void take_verdict(uint64_t key, const char *verdict, size_t size)
{
    struct review *review;
    HASH_FIND(hh, reviews, &key, sizeof key, review);
    if (!review)
        return;
    if (size > 0 && !review->is_reported) {
        review->is_reported = true;
        verdict_report(review->function, review->stack, verdict, size);
    }
    review->verdict_count++;
    free_if_over(review);
}

void review_receive_verdict(int sender, const void *bytes, size_t size)
{
    (void)sender;
    const struct verdict_head *head = bytes;
    take_verdict(head->review_key, (const char *)(head + 1), size - sizeof *head);
}

static void send_verdict(uint64_t review_key, const struct contribution *contribution)
{
    struct verdict_head *head = channel_queue(contribution->world_rank, TOPIC_VERIFY,
                                              sizeof *head + contribution->verdict_size);
    *head = (struct verdict_head){SUBJECT_VERDICT, review_key};
    if (contribution->verdict)
        memcpy(head + 1, contribution->verdict, contribution->verdict_size);
    channel_flush(contribution->world_rank);
}

static int judge_of(const struct contribution_head *head)
{
    return (int)((head->review_key % (uint64_t)head->member_count + (uint64_t)head->number) %
                 (uint64_t)head->member_count);
}

static void decide(struct round *round, const struct contribution_head *head)
{
    round_judge *judge = head->kind == ROUND_BALANCE ? balance_judge : recomputation_judge;
    judge(round->contributions, head->member_count);
    for (int member = 0; member < head->member_count; member++) {
        struct contribution *contribution = &round->contributions[member];
        if (member == judge_of(head))
            take_verdict(head->review_key, contribution->verdict, contribution->verdict_size);
        else
            send_verdict(head->review_key, contribution);
        free(contribution->verdict);
        free(contribution->bytes);
    }
    HASH_DEL(rounds, round);
    free(round);
}

/* Takes over `bytes`. */
static void add_to_round(const struct contribution_head *head, int sender, char *bytes)
{
    uint64_t key = hash_pair(head->review_key, (uint64_t)head->number);
    struct round *round;
    HASH_FIND(hh, rounds, &key, sizeof key, round);
    if (!round) {
        round = peers_allocate(sizeof *round +
                               (size_t)head->member_count * sizeof(struct contribution));
        round->key = key;
        PEERS_HASH_INSIST(round, HASH_ADD(hh, rounds, key, sizeof key, round));
    }
    round->contributions[head->member] =
        (struct contribution){.bytes = bytes, .world_rank = sender};
    if (++round->contribution_count == head->member_count)
        decide(round, head);
}

void review_receive_contribution(int sender, const void *bytes, size_t size)
{
    const struct contribution_head *head = bytes;
    struct byte_buffer copy = {0};
    byte_buffer_append(&copy, head + 1, size - sizeof *head);
    add_to_round(head, sender, copy.bytes);
}

struct review *review_open(struct peer_group *group, uint64_t key, const struct function *function,
                           const struct stack *stack, struct call *waiting_call)
{
    peers_lock();
    struct review *review = peers_allocate(sizeof *review);
    *review = (struct review){
        .wait = {.call = waiting_call, .is_over = has_all_verdicts, .time_limit = VERDICT_TIMEOUT},
        .key = key,
        .group = group,
        .function = function,
        .stack = stack};
    PEERS_HASH_INSIST(review, HASH_ADD(hh, reviews, key, sizeof key, review));
    peers_unlock();
    return review;
}

static void await_verdicts(struct review *review)
{
    if (review->wait.call && !wait_run(&review->wait)) {
        review->wait.call = NULL;
        rank_note_unchecked(RULES(RULE_WRONG_RESULT), "verification of some collectives",
                            "a rank did not take part in time");
    }
}

static void write_contribution(char *to, const void *head, size_t head_size,
                               const struct excerpt *excerpts, int count)
{
    memcpy(to, head, head_size);
    to += contribution_padded(head_size);
    for (const struct excerpt *excerpt = excerpts; excerpt < excerpts + count; excerpt++) {
        if (excerpt->from < excerpt->to)
            region_pack(excerpt->region, excerpt->from, excerpt->to, to);
        to += contribution_padded((size_t)(excerpt->to - excerpt->from));
    }
}

static size_t contribution_size(size_t head_size, const struct excerpt *excerpts, int count)
{
    size_t size = contribution_padded(head_size);
    for (int i = 0; i < count; i++)
        size += contribution_padded((size_t)(excerpts[i].to - excerpts[i].from));
    return size;
}

char *contribution_make(const void *head, size_t head_size, const struct excerpt *excerpts,
                        int count)
{
    struct byte_buffer byte_buffer = {0};
    write_contribution(
        byte_buffer_extend(&byte_buffer, contribution_size(head_size, excerpts, count)), head,
        head_size, excerpts, count);
    return byte_buffer.bytes;
}

void review_contribute(struct review *review, enum round_kind kind, const void *head,
                       size_t head_size, const struct excerpt *excerpts, int excerpt_count)
{
    const struct peer_group *group = review->group;
    if (review->round_count > 0 && review->round_count % group->size == 0)
        await_verdicts(review);
    peers_lock();
    struct contribution_head envelope = {SUBJECT_CONTRIBUTION, review->key, review->round_count++,
                                         group->self,          group->size, kind};
    int judge = peer_group_world_rank(group, judge_of(&envelope));
    if (judge_of(&envelope) == group->self) {
        add_to_round(&envelope, judge, contribution_make(head, head_size, excerpts, excerpt_count));
    } else {
        size_t size = contribution_size(head_size, excerpts, excerpt_count);
        struct contribution_head *message =
            channel_queue(judge, TOPIC_VERIFY, sizeof envelope + size);
        *message = envelope;
        write_contribution((char *)(message + 1), head, head_size, excerpts, excerpt_count);
        channel_flush(judge);
    }
    peers_unlock();
}

void review_close(struct review *review)
{
    await_verdicts(review);
    peers_lock();
    review->group = NULL;
    free_if_over(review);
    peers_unlock();
    channel_poll();
}

static bool none_is_open(struct wait *wait)
{
    (void)wait;
    return !reviews;
}

void reviews_finish(struct call *call)
{
    wait_run(&(struct wait){.call = call, .is_over = none_is_open, .time_limit = FINAL_TIMEOUT});
}
