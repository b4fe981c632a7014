/* The kinds of MPI object, and how their handles are stored. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Handles are pointers in one ABI and ints in another. */
typedef uintptr_t handle_value;
#define HANDLE_VALUE(handle) ((handle_value)(handle))

enum object_kind {
    OBJECT_NONE,
    OBJECT_COMM,
    OBJECT_GROUP,
    OBJECT_DATATYPE,
    OBJECT_OP,
    OBJECT_REQUEST,
    OBJECT_MESSAGE,
    OBJECT_WIN,
    OBJECT_FILE,
    OBJECT_INFO,
    OBJECT_KEYVAL,
    OBJECT_ERRHANDLER,
    OBJECT_SESSION,
    OBJECT_KIND_COUNT,
};

/* "communicator" */
const char *kind_noun(enum object_kind kind);
/* "MPI_COMM_NULL" */
const char *kind_null_name(enum object_kind kind);
/* "MPI_Comm_free" */
const char *kind_destructor_name(enum object_kind kind);
handle_value kind_null(enum object_kind kind);

/* Reads or writes one element of an array of handles. */
handle_value kind_load(enum object_kind kind, const void *handles, int64_t index);
void kind_store(enum object_kind kind, void *handle, handle_value value);

/* Communicators, and the windows and files that hold one, draw on a small supply of context ids. */
static inline bool kind_uses_context(enum object_kind kind)
{
    return kind == OBJECT_COMM || kind == OBJECT_WIN || kind == OBJECT_FILE;
}
