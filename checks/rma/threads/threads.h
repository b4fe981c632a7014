/* Races in hybrid programs, which come from a missing order among one rank's threads: those of
 * one-sided accesses, of accesses to files, and of the loads and stores in code from `mpiguard cc`.
 * The other checks take a rank's threads as one, which only adds order. These take back what is
 * proven to be missing. */
#pragma once

#include "report/finding.h"
#include "state/files/access.h"
#include "state/rma/threads/log.h"

/* Without order_lock, and only for a thread's noted call. */
void hybrid_enter(struct call *call);
void hybrid_leave(struct call *call);
/* Once a buffer is among the recent uses. */
void hybrid_check_use(const struct use_of_call *use, bool is_new);
/* Before a callback of the call, after which the rest of it is not noted. */
void hybrid_abandon(void);

/* Without order_lock. In a call that is not noted; of the main thread's, the first will do. */
void hybrid_settle(void);
/* This memory is about to become another object. */
void hybrid_forget(uintptr_t low, uintptr_t high);

/* The rest needs order_lock. */

/* A finished loop of loads or stores, by its addresses. */
void hybrid_note_loop(const struct access_record *record, const struct moment *moment);
/* The same, as the record of an access to the owner's part of a window. May set its gap. */
void hybrid_note_window_loop(struct access_record *record, struct rma_target *owner,
                             const struct moment *moment);
/* The buffer of the calling thread's message or collective lies in this rank's window. */
void hybrid_note_window_buffer(const struct access_record *record);
/* The calling thread's blocking access. */
void hybrid_note_file_access(const struct file_access *made);
void hybrid_forget_window(const struct rma_window *gone);

/* Whether a thread of this rank may yet make an access that does not follow the present call. */
bool hybrid_may_lag(void);
/* If the record is there for a missing order among threads, says so, and gives the advice. */
void hybrid_describe_gap(struct finding *finding, const struct access_record *record,
                         const char *name);
