#include "symbols/site_memo.h"

#include "base/hash_mix.h"
#include "base/thread_block.h"
#include "symbols/place.h"

#include <string.h>

enum { SET_BITS = 9, WAYS = 4 };

struct memo {
    const void *return_address, *question, *answer;
    uint64_t unloads;
};

static _Thread_local struct {
    uint64_t unloads; /* at the last search */
    struct memo sets[1 << SET_BITS][WAYS];
} * memos;

static struct memo *set_of(const void *return_address, const void *question)
{
    return memos->sets[hash_slot((uintptr_t)return_address ^ (uintptr_t)question << 16, SET_BITS)];
}

const void *site_memo_find(const void *return_address, const void *question)
{
    if (!THREAD_BLOCK(memos))
        return NULL;
    memos->unloads = place_count_unloads();
    const struct memo *set = set_of(return_address, question);
    for (const struct memo *memo = set; memo < set + WAYS; memo++)
        if (memo->return_address == return_address && memo->question == question &&
            memo->unloads == memos->unloads)
            return memo->answer;
    return NULL;
}

void site_memo_add(const void *return_address, const void *question, const void *answer)
{
    if (!memos)
        return;
    struct memo *set = set_of(return_address, question);
    memmove(set + 1, set, (WAYS - 1) * sizeof *set);
    *set = (struct memo){return_address, question, answer, memos->unloads};
}
