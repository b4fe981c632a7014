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

extern const struct kind_row {
    const char *noun, *null_name,
        *destructor_name; /* "group", "MPI_GROUP_NULL", "MPI_Group_free" */
    unsigned handle_size;
    handle_value null;
} kind_rows[OBJECT_KIND_COUNT];

/* Reads one element of an array of handles. */
static inline handle_value kind_load(enum object_kind kind, const void *handles, int64_t index)
{
    return kind_rows[kind].handle_size == sizeof(int)
               ? HANDLE_VALUE(((const int *)handles)[index])
               : HANDLE_VALUE(((void *const *)handles)[index]);
}

static inline void kind_store(enum object_kind kind, void *handle, handle_value value)
{
    if (kind_rows[kind].handle_size == sizeof(int))
        *(int *)handle = (int)value;
    else
        *(void **)handle = (void *)value;
}

/* Communicators, and the windows and files that hold one, draw on a small supply of context ids. */
static inline bool kind_uses_context(enum object_kind kind)
{
    return kind == OBJECT_COMM || kind == OBJECT_WIN || kind == OBJECT_FILE;
}
