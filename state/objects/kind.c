#include "state/objects/kind.h"

#include "state/mpi_api.h"

#include <stddef.h>

#define KIND(noun, type, null, destructor)                                                         \
    {                                                                                              \
        noun, #null, destructor, sizeof(type), HANDLE_VALUE(null)                                  \
    }

static const struct {
    const char *noun, *null_name, *destructor_name;
    size_t handle_size;
    handle_value null;
} kinds[OBJECT_KIND_COUNT] = {
    /* NOLINTBEGIN(bugprone-sizeof-expression): a handle may be a pointer */
    [OBJECT_COMM] = KIND("communicator", MPI_Comm, MPI_COMM_NULL, "MPI_Comm_free"),
    [OBJECT_GROUP] = KIND("group", MPI_Group, MPI_GROUP_NULL, "MPI_Group_free"),
    [OBJECT_DATATYPE] = KIND("datatype", MPI_Datatype, MPI_DATATYPE_NULL, "MPI_Type_free"),
    [OBJECT_OP] = KIND("reduction operation", MPI_Op, MPI_OP_NULL, "MPI_Op_free"),
    [OBJECT_REQUEST] = KIND("request", MPI_Request, MPI_REQUEST_NULL, "MPI_Request_free"),
    [OBJECT_MESSAGE] = KIND("message", MPI_Message, MPI_MESSAGE_NULL, "MPI_Mrecv"),
    [OBJECT_WIN] = KIND("window", MPI_Win, MPI_WIN_NULL, "MPI_Win_free"),
    [OBJECT_FILE] = KIND("file", MPI_File, MPI_FILE_NULL, "MPI_File_close"),
    [OBJECT_INFO] = KIND("info object", MPI_Info, MPI_INFO_NULL, "MPI_Info_free"),
    [OBJECT_KEYVAL] = KIND("keyval", int, MPI_KEYVAL_INVALID, "the matching free_keyval call"),
    [OBJECT_ERRHANDLER] =
        KIND("error handler", MPI_Errhandler, MPI_ERRHANDLER_NULL, "MPI_Errhandler_free"),
    [OBJECT_SESSION] = KIND("session", MPI_Session, MPI_SESSION_NULL, "MPI_Session_finalize"),
    /* NOLINTEND(bugprone-sizeof-expression) */
};

const char *kind_noun(enum object_kind kind)
{
    return kinds[kind].noun;
}

const char *kind_null_name(enum object_kind kind)
{
    return kinds[kind].null_name;
}

const char *kind_destructor_name(enum object_kind kind)
{
    return kinds[kind].destructor_name;
}

handle_value kind_null(enum object_kind kind)
{
    return kinds[kind].null;
}

handle_value kind_load(enum object_kind kind, const void *handles, int64_t index)
{
    if (kinds[kind].handle_size == sizeof(int))
        return HANDLE_VALUE(((const int *)handles)[index]);
    return HANDLE_VALUE(((void *const *)handles)[index]);
}

void kind_store(enum object_kind kind, void *handle, handle_value value)
{
    if (kinds[kind].handle_size == sizeof(int))
        *(int *)handle = (int)value;
    else
        *(void **)handle = (void *)value;
}
