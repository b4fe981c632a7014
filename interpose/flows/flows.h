/* What happens before and after the real call, for each descriptor: check, record, call, record. */
#pragma once

#include "state/descriptors.h"

void transfer_begin(struct transfer *transfer);
void transfer_end(struct transfer *transfer);
/* What transfer_begin does after call_begin. */
void transfer_check(struct transfer *transfer);
void collective_begin(struct collective *collective);
void collective_end(struct collective *collective);
void rma_access_begin(struct rma_access *access);
void rma_access_end(struct rma_access *access);
void flush_begin(struct window_sync *sync);
void flush_end(struct window_sync *sync);
void fence_begin(struct window_sync *sync);
void fence_end(struct window_sync *sync);
/* Every other synchronisation of a window. */
void window_sync_begin(struct window_sync *sync);
void window_sync_end(struct window_sync *sync);
void completion_begin(struct completion *completion);
void completion_end(struct completion *completion);
void local_access_begin(struct local_access *access);
void local_access_end(struct local_access *access);
void general_begin(struct general *general);
void general_end(struct general *general);
void query_begin(struct general *general);
void query_end(struct general *general);

/* The short flows, of the calls that programs make most. If such a call is routine, its wrapper
 * first gives `is_planned` a draft of the descriptor. That changes nothing but the draft, in which
 * it notes what it has found. If it finds all well, `begin_planned` takes the place of `begin`.
 *
 * All but `begin` become part of the wrapper. The draft then lies in registers, so long as no
 * function that is not inlined gets its address. */
#define DECLARE_SHORT_FLOW(name, descriptor)                                                       \
    bool name##_is_planned(struct descriptor *draft);                                              \
    void name##_begin_planned(struct descriptor *described, const struct descriptor *draft);       \
    void name##_begin(struct descriptor *described);                                               \
    void name##_end(struct descriptor *described)

DECLARE_SHORT_FLOW(plain_send, transfer);
DECLARE_SHORT_FLOW(plain_isend, transfer);
DECLARE_SHORT_FLOW(plain_receive, transfer);
DECLARE_SHORT_FLOW(plain_ireceive, transfer);
DECLARE_SHORT_FLOW(plain_allreduce, collective);
DECLARE_SHORT_FLOW(plain_put, rma_access);
DECLARE_SHORT_FLOW(plain_get, rma_access);
DECLARE_SHORT_FLOW(plain_flush, window_sync);

/* A general call's own steps, named in its row. `record` runs only if the call succeeded. */
struct general_steps {
    void (*check)(struct general *general);
    void (*prepare)(struct general *general);
    void (*record)(struct general *general);
};

/* Generated, and indexed by enum function_id. */
extern const struct general_steps general_steps[];

/* Records the objects that a general call's ROLE_NEW parameters have received. */
void creation_record(struct general *general);

/* Returns the status that the process should exit with. */
int shutdown_at_exit(int status);
