/* The library's functions that this folder takes the place of, and the way to the real ones. */
#pragma once

#include "interpose/errors/errors.h"

#define ENVELOPE int source, int tag, MPI_Comm comm

/* Those with counts come in two forms. */
#define COUNTED_FUNCTIONS(X, c, count_type)                                                        \
    X(Recv##c, void *buffer, count_type count, MPI_Datatype type, ENVELOPE, MPI_Status *status)    \
    X(Irecv##c, void *buffer, count_type count, MPI_Datatype type, ENVELOPE, MPI_Request *handle)  \
    X(Recv_init##c, void *buffer, count_type count, MPI_Datatype type, ENVELOPE,                   \
      MPI_Request *handle)                                                                         \
    X(Sendrecv##c, const void *data, count_type send_count, MPI_Datatype send_type,                \
      int destination, int send_tag, void *buffer, count_type count, MPI_Datatype type, ENVELOPE,  \
      MPI_Status *status)                                                                          \
    X(Sendrecv_replace##c, void *buffer, count_type count, MPI_Datatype type, int destination,     \
      int send_tag, ENVELOPE, MPI_Status *status)

#define REQUESTS int count, MPI_Request *handles

#define REPLAYED_FUNCTIONS(X)                                                                      \
    COUNTED_FUNCTIONS(X, , int)                                                                    \
    COUNTED_FUNCTIONS(X, _c, MPI_Count)                                                            \
    X(Probe, ENVELOPE, MPI_Status *status)                                                         \
    X(Iprobe, ENVELOPE, int *flag, MPI_Status *status)                                             \
    X(Mprobe, ENVELOPE, MPI_Message *message, MPI_Status *status)                                  \
    X(Improbe, ENVELOPE, int *flag, MPI_Message *message, MPI_Status *status)                      \
    X(Wait, MPI_Request *handles, MPI_Status *statuses)                                            \
    X(Waitall, REQUESTS, MPI_Status *statuses)                                                     \
    X(Waitany, REQUESTS, int *indices, MPI_Status *statuses)                                       \
    X(Waitsome, REQUESTS, int *done_count, int *indices, MPI_Status *statuses)                     \
    X(Test, MPI_Request *handles, int *flag, MPI_Status *statuses)                                 \
    X(Testall, REQUESTS, int *flag, MPI_Status *statuses)                                          \
    X(Testany, REQUESTS, int *indices, int *flag, MPI_Status *statuses)                            \
    X(Testsome, REQUESTS, int *done_count, int *indices, MPI_Status *statuses)                     \
    X(Request_get_status, MPI_Request handle, int *flag, MPI_Status *statuses)                     \
    X(Request_get_status_all, REQUESTS, int *flag, MPI_Status *statuses)                           \
    X(Request_get_status_any, REQUESTS, int *indices, int *flag, MPI_Status *statuses)             \
    X(Request_get_status_some, REQUESTS, int *done_count, int *indices, MPI_Status *statuses)      \
    X(Start, MPI_Request *handles)                                                                 \
    X(Startall, REQUESTS)                                                                          \
    X(Cancel, MPI_Request *handle)                                                                 \
    X(Request_free, MPI_Request *handle)                                                           \
    X(Win_test, MPI_Win window, int *flag)                                                         \
    X(Parrived, MPI_Request handle, int partition, int *flag)                                      \
    X(Finalize, void)

#define DECLARE_REPLAYED(name, ...) int replayed_##name(__VA_ARGS__);
REPLAYED_FUNCTIONS(DECLARE_REPLAYED)

#define DECLARE_REAL(name, ...) int (*name)(__VA_ARGS__); /* NOLINT(bugprone-macro-parentheses) */
extern struct real_functions {
    REPLAYED_FUNCTIONS(DECLARE_REAL)
} real_functions;

#define REAL(name, ...) result_with_handled_error(real_functions.name(__VA_ARGS__))

/* The arguments of a wait, a test or an MPI_Request_get_status, in any of their forms. */
struct request_call {
    enum completion_kind kind;
    enum completion_scope scope;
    int count;
    MPI_Request *handles;
    MPI_Status *statuses;
    int *flag, *done_count, *indices;
};

int library_complete(const struct request_call *call);

/* peers_peek, past this folder. */
bool library_peek(MPI_Request handle, MPI_Status *status);

/* Whether a call with this result has set its statuses. */
bool library_has_set_status(int result);
