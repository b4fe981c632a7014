// Null, garbage, wrong-kind and predefined handles. The library is asked to return its errors.
// ranks: 1
// scenarios: correct
// twin: none
#include "case.h"

#include <stdint.h>

static int cell, number;

static void pass_null_handles(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Comm_size(MPI_COMM_NULL, &number); // expect[null]: invalid-handle "comm is MPI_COMM_NULL"
    // expect[null]: invalid-handle "datatype is MPI_DATATYPE_NULL"
    MPI_Send(&cell, 1, MPI_DATATYPE_NULL, 0, 0, MPI_COMM_SELF);
    // expect[null]: invalid-handle "op is MPI_OP_NULL"
    MPI_Allreduce(&cell, &number, 1, MPI_INT, MPI_OP_NULL, MPI_COMM_SELF);
    MPI_Group_size(MPI_GROUP_NULL, &number);     // expect[null]: invalid-handle "group"
    MPI_Info_get_nkeys(MPI_INFO_NULL, &number);  // expect[null]: invalid-handle "info object"
    MPI_Win_fence(0, MPI_WIN_NULL);              // expect[null]: invalid-handle "window"
    MPI_Cancel(&request);                        // expect[null]: invalid-handle "request"
    MPI_Comm_delete_attr(MPI_COMM_SELF, 123456); // expect[null]: invalid-handle "keyval"
#ifndef MPI_ABI                                  /* where MPICH would crash */
    MPI_File_get_amode(MPI_FILE_NULL, &number);  // expect[null]@!standard: invalid-handle "file"
#endif
}

static void free_predefined_handles(void)
{
    MPI_Datatype type = MPI_INT;
    MPI_Comm comm = MPI_COMM_WORLD;
    MPI_Op op = MPI_SUM;
    MPI_Type_free(&type); // expect[null]: invalid-handle "MPI_INT, which is predefined"
    MPI_Comm_free(&comm); // expect[null]: invalid-handle "MPI_COMM_WORLD"
    MPI_Op_free(&op);     // expect[null]: invalid-handle "MPI_SUM"
    // expect[null]: invalid-handle "can only be read"
    MPI_Comm_set_attr(MPI_COMM_WORLD, MPI_TAG_UB, &cell);
}

static void mix_up_families(void)
{
    int keyval;
    MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, MPI_TYPE_NULL_DELETE_FN, &keyval, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, keyval, NULL); // expect[null]: invalid-handle "another kind"
    MPI_Type_free_keyval(&keyval);
}

static void pass_what_is_ignored(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Errhandler handler;
    MPI_Group group;
    int *tag_bound;
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Gather(MPI_IN_PLACE, 1, MPI_DATATYPE_NULL, &cell, 1, MPI_INT, 0, MPI_COMM_SELF);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &tag_bound, &number);
    MPI_File_get_errhandler(MPI_FILE_NULL, &handler);
    MPI_Errhandler_free(&handler);
    MPI_Group_incl(MPI_GROUP_EMPTY, 0, &number, &group);
    MPI_Group_free(&group);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    pass_what_is_ignored();
    if (scenario("null")) {
        pass_null_handles();
        free_predefined_handles();
        mix_up_families();
    }
    /* In the standard ABI, any number of 32 bits could be a handle. */
    // expect-anywhere[garbage]@standard: crash "during MPI_Comm_size"
    if (scenario("garbage")) // expect-anywhere[garbage]@!standard: invalid-handle "is not one"
        MPI_Comm_size((MPI_Comm)(intptr_t)0x7badc0de, &number);
    if (scenario("unwritten")) {
        MPI_Comm *volatile comms = malloc(sizeof(MPI_Comm));
        // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage)
        MPI_Comm_size(*comms, &number); // expect[unwritten]: invalid-handle "never written"
        free(comms);
    }
    if (scenario("kind")) // expect-anywhere[kind]: invalid-handle "comm is a datatype"
        MPI_Comm_size((MPI_Comm)MPI_INT, &number);
    MPI_Finalize();
    return 0;
}
