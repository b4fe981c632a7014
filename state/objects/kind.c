#include "state/objects/kind.h"

#include "state/mpi_api.h"

#define KIND(noun, type, null, destructor)                                                         \
    {                                                                                              \
        noun, #null, destructor, sizeof(type), HANDLE_VALUE(null)                                  \
    }

const struct kind_row kind_rows[OBJECT_KIND_COUNT] = {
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
