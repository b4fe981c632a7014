/* What a rank's calls store in its flight recorder: see report/flight/layout.h. */
#pragma once

#include "report/flight/file.h"
#include "state/descriptors.h"
#include "state/thread.h"

/* A poll that has come this often in a row gets its whole stack recorded. */
enum { RECORDER_POLLS_FOR_STACK = 16 };

/* Whether calls may come through Fortran's or Python's binding, and not from the program's line. */
extern bool recorder_sees_bindings;

const void *recorder_site_behind_binding(struct call *call);

/* What a flow knows of its call when it is compiled, so that the recorder need not find it out. */
enum call_shape {
    CALL_ANY,
    CALL_QUERY,
    CALL_SEND,
    CALL_RECEIVE,
    CALL_COLLECTIVE,
    CALL_ACCESS,
    CALL_SYNC, /* of a window, and not MPI_Win_test */
};

static ALWAYS_INLINE unsigned recorder_read_send(const struct transfer *transfer,
                                                 struct flight_call *entry)
{
    entry->communicator = HANDLE_VALUE(transfer->comm);
    entry->peer = transfer->destination;
    entry->tag = transfer->send_tag;
    return FLIGHT_ON_COMMUNICATOR | FLIGHT_SENDS;
}

static ALWAYS_INLINE unsigned recorder_read_receive(const struct transfer *transfer,
                                                    struct flight_call *entry)
{
    entry->communicator = HANDLE_VALUE(transfer->comm);
    entry->source = transfer->source;
    entry->receive_tag = transfer->receive_tag;
    return FLIGHT_ON_COMMUNICATOR | FLIGHT_RECEIVES;
}

/* Tells the arguments that say with whom the call communicates. Returns the enum flight_form. */
static ALWAYS_INLINE unsigned
recorder_read_arguments(const struct call *call, enum call_shape shape, struct flight_call *entry)
{
    if (shape == CALL_SEND)
        return recorder_read_send((const struct transfer *)call, entry);
    if (shape == CALL_RECEIVE)
        return recorder_read_receive((const struct transfer *)call, entry);
    enum descriptor descriptor = shape == CALL_COLLECTIVE ? DESCRIPTOR_COLLECTIVE
                                 : shape == CALL_ACCESS   ? DESCRIPTOR_RMA_ACCESS
                                 : shape == CALL_SYNC     ? DESCRIPTOR_WINDOW_SYNC
                                                          : call->function->descriptor;
    if (descriptor == DESCRIPTOR_TRANSFER) {
        const struct transfer *transfer = (const struct transfer *)call;
        if (UNLIKELY(transfer->receive_mode == RECEIVE_MATCHED))
            return 0;
        return (transfer->send_mode ? recorder_read_send(transfer, entry) : 0) |
               (transfer->receive_mode ? recorder_read_receive(transfer, entry) : 0);
    }
    if (descriptor == DESCRIPTOR_COMPLETION) {
        entry->peer = ((const struct completion *)call)->count;
        return FLIGHT_REQUESTS;
    }
    if (descriptor == DESCRIPTOR_COLLECTIVE) {
        const struct collective *collective = (const struct collective *)call;
        entry->communicator = HANDLE_VALUE(collective->comm);
        entry->peer = collective->root;
        return FLIGHT_ON_COMMUNICATOR | (collective->has_root ? FLIGHT_ROOT : 0);
    }
    if (descriptor == DESCRIPTOR_RMA_ACCESS) {
        entry->peer = ((const struct rma_access *)call)->target_rank;
        return FLIGHT_TARGET;
    }
    if (descriptor != DESCRIPTOR_WINDOW_SYNC)
        return 0;
    entry->peer = ((const struct window_sync *)call)->rank;
    return ((const struct window_sync *)call)->has_rank ? FLIGHT_TARGET : 0;
}

static ALWAYS_INLINE bool recorder_is_poll(const struct call *call)
{
    enum descriptor descriptor = call->function->descriptor;
    if (descriptor == DESCRIPTOR_TRANSFER)
        return ((const struct transfer *)call)->flag;
    if (descriptor == DESCRIPTOR_COMPLETION)
        return ((const struct completion *)call)->kind == COMPLETION_TEST ||
               ((const struct completion *)call)->kind == COMPLETION_GET_STATUS;
    if (descriptor == DESCRIPTOR_WINDOW_SYNC)
        return ((const struct window_sync *)call)->kind == SYNC_TEST;
    return descriptor == DESCRIPTOR_GENERAL && call_is(call, FN_Parrived);
}

static inline bool recorder_is_repeat(const struct flight_thread *slot,
                                      const struct flight_call *entry, const struct call *call,
                                      const void *site)
{
    return entry->site == site && entry->position == (uint16_t)slot->position &&
           entry->function == call->function;
}

struct flight_call *recorder_find_repeat(struct flight_thread *slot, struct flight_call *first,
                                         const struct call *call, const void *site);

/* Polls and queries come in floods, so each site has one entry, outside the ring. */
static inline void recorder_note_repeat(struct flight_thread *slot, struct call *call,
                                        const void *site, uint64_t number, unsigned form)
{
    struct flight_call *entry =
        &slot->calls[FLIGHT_RING_LENGTH + hash_slot((uintptr_t)site, FLIGHT_REPEAT_BITS)];
    if (UNLIKELY(!recorder_is_repeat(slot, entry, call, site)))
        entry = recorder_find_repeat(slot, entry, call, site);
    entry->form =
        form == FLIGHT_POLL ? form | recorder_read_arguments(call, CALL_ANY, entry) : form;
    entry->times += entry->times < UINT32_MAX;
    entry->number = number;
    if (form == FLIGHT_POLL && UNLIKELY(entry->times == RECORDER_POLLS_FOR_STACK))
        entry->stack = call_stack(call);
}

/* At the start of every checked call. It counts the call too. `arguments` is the call itself, or a
 * copy that is quicker to read. */
static ALWAYS_INLINE void recorder_note_call(struct thread *thread, struct call *call,
                                             const struct call *arguments, enum call_shape shape)
{
    bool is_query = shape == CALL_QUERY;
    struct flight_thread *slot = thread->flight;
    uint64_t number = PEEK(thread->call_count) + 1;
    const void *site = !is_query && UNLIKELY(recorder_sees_bindings)
                           ? recorder_site_behind_binding(call)
                           : arguments->return_address;
    if (is_query || (shape == CALL_ANY && recorder_is_poll(call))) {
        recorder_note_repeat(slot, call, site, number, is_query ? FLIGHT_QUERY : FLIGHT_POLL);
    } else {
        uint64_t position = slot->position;
        struct flight_call *entry = &slot->calls[position % FLIGHT_RING_LENGTH];
        entry->number = number;
        entry->function = arguments->function;
        entry->site = site;
        entry->form = recorder_read_arguments(arguments, shape, entry);
        __atomic_store_n(&slot->position, position + 1, __ATOMIC_RELEASE);
    }
    __atomic_store_n(&slot->open_call, number, __ATOMIC_RELEASE);
    atomic_store_explicit(&thread->call_count, number, memory_order_release);
}

/* Says which call the thread is in: 0 when a call returns, and while it runs a callback. */
static inline void recorder_set_open_call(const struct thread *thread, uint64_t number)
{
    __atomic_store_n(&thread->flight->open_call, number, __ATOMIC_RELAXED);
}

static inline void recorder_count_collective(const struct communicator *communicator)
{
    struct flight_communicator *row = communicator->flight;
    if (row) /* wrong programs get here from two threads at once */
        __atomic_store_n(&row->collective_count,
                         __atomic_load_n(&row->collective_count, __ATOMIC_RELAXED) + 1,
                         __ATOMIC_RELAXED);
}

/* Gives the sample the program's part of a stack. Async-signal-safe. */
void recorder_fill_sample(struct flight_sample *sample, const struct stack *stack);

/* As MPI starts, and again once the rank is known. Gives the recorder its file. */
void recorder_start(void);
/* Once MPI_COMM_WORLD is described. */
void recorder_add_world(void);
/* After a general call has succeeded, which may have made or freed a communicator. */
void recorder_after_general(struct general *general);
