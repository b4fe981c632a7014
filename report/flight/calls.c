#include "report/flight/calls.h"

#include "base/names.h"

#include <stdio.h>
#include <string.h>

__attribute__((no_sanitize("thread"))) unsigned
flight_list_calls(const struct flight_thread *thread, uint64_t last,
                  struct flight_call calls[FLIGHT_CALLS])
{
    /* The ring's next entry may be half written. What is older than it would leave a gap. */
    unsigned next = __atomic_load_n(&thread->position, __ATOMIC_ACQUIRE) % FLIGHT_RING_LENGTH;
    unsigned count = 0;
    uint64_t lost = thread->calls[next].number;
    if (lost > thread->calls[(next + 1) % FLIGHT_RING_LENGTH].number)
        lost = 0;
    for (unsigned index = 0; index < FLIGHT_CALLS; index++) {
        struct flight_call call = thread->calls[index];
        if (index == next || !call.function || call.number <= lost || call.number > last)
            continue;
        unsigned at = count++;
        for (; at > 0 && calls[at - 1].number < call.number; at--)
            calls[at] = calls[at - 1];
        calls[at] = call;
    }
    return count;
}

__attribute__((no_sanitize("thread"))) struct flight_call
flight_repeated_poll(const struct flight_thread *thread)
{
    enum { CALLS_IN_ONE_ROUND_MAX = 1000 };
    struct flight_call calls[FLIGHT_CALLS], poll = {0};
    unsigned count = flight_list_calls(thread, UINT64_MAX, calls);
    uint64_t latest = 0;
    for (const struct flight_call *call = calls;
         call < calls + count && call->form & (FLIGHT_POLL | FLIGHT_QUERY); call++) {
        if (!(call->form & FLIGHT_POLL) || call->times < 2 ||
            (latest && (latest - call->number > CALLS_IN_ONE_ROUND_MAX || call->site > poll.site)))
            continue;
        latest = latest ?: call->number;
        poll = *call;
    }
    poll.number = latest;
    return poll;
}

__attribute__((no_sanitize("thread"))) struct flight_moment
flight_moment_of(const struct flight_thread *thread, struct flight_call *call)
{
    struct flight_moment moment = {thread->position, thread->open_call};
    if (thread->is_polling && thread->watched_position == moment.position &&
        (*call = flight_repeated_poll(thread)).number)
        return (struct flight_moment){moment.position, FLIGHT_POLLING};
    struct flight_call calls[FLIGHT_CALLS];
    *call = flight_list_calls(thread, moment.call ?: UINT64_MAX, calls) ? calls[0]
                                                                        : (struct flight_call){0};
    if (call->number != moment.call || call->form & FLIGHT_QUERY)
        moment.call = 0;
    return moment;
}

static void add_peer(struct flight_text *text, const struct flight_header *header,
                     const char *before, int rank)
{
    if (rank == header->any_source)
        TEXT_APPEND(text->text, " %s any rank", before);
    else if (rank == header->proc_null || rank == header->root)
        TEXT_APPEND(text->text, " %s %s", before,
                    rank == header->root ? "MPI_ROOT" : "MPI_PROC_NULL");
    else
        TEXT_APPEND(text->text, " %s %d", before, rank);
}

static void add_tag(struct flight_text *text, const struct flight_header *header, int tag)
{
    TEXT_APPEND(text->text, tag == header->any_tag ? " with any tag" : " with tag %d", tag);
}

struct flight_text flight_describe_call(const struct flight_header *header, const char *name,
                                        const struct flight_call *call)
{
    struct flight_text text = {""};
    TEXT_APPEND(text.text, "%s", name);
    if (call->form & (FLIGHT_SENDS | FLIGHT_ROOT | FLIGHT_TARGET))
        add_peer(&text, header,
                 call->form & FLIGHT_SENDS  ? "to"
                 : call->form & FLIGHT_ROOT ? "with root"
                                            : "with target",
                 call->peer);
    if (call->form & FLIGHT_SENDS)
        add_tag(&text, header, call->tag);
    if (call->form & FLIGHT_RECEIVES) {
        add_peer(&text, header, call->form & FLIGHT_SENDS ? "and from" : "from", call->source);
        add_tag(&text, header, call->receive_tag);
    }
    if (call->form & FLIGHT_REQUESTS && call->peer != 1)
        TEXT_APPEND(text.text, " of %d requests", call->peer);
    if (call->form & (FLIGHT_POLL | FLIGHT_QUERY) && call->times > 1)
        TEXT_APPEND(text.text, " (%u times)", call->times);
    return text;
}
