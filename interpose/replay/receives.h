/* Starts, completes, cancels and frees the program's nonblocking and persistent receives.
 *
 * A forced receive must be able to become a wildcard again, and a persistent one has another source
 * at each start. So the program holds a persistent request that is never started, and the library
 * works on a stand-in, which takes that one's place in each call. */
#pragma once

#include "interpose/replay/receive_table.h"

static inline bool is_wildcard(int source, int tag)
{
    return source == MPI_ANY_SOURCE || tag == MPI_ANY_TAG;
}

static inline struct step_call step_with_envelope(enum step_form form, int source, int tag)
{
    return (struct step_call){.form = form,
                              source == MPI_ANY_SOURCE ? RECORDED_ANY : source,
                              tag == MPI_ANY_TAG ? RECORDED_ANY : tag};
}

/* MPI_Irecv, which the checks also make in place of a blocking receive; and MPI_Recv_init. */
int receives_post(struct receive_arguments arguments, bool is_nonblocking, MPI_Request *handle);
int receives_prepare(struct receive_arguments arguments, MPI_Request *handle);

/* library_complete, on the program's handles. */
int receives_complete(const struct request_call *call);

/* For calls that drive the library's progress: now and then notes what the open receives have got,
 * since the job may never complete them. Also gives up the forced ones, if it is time to. */
void receives_poll(void);
