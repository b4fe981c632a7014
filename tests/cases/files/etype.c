// ranks: 1
#include "case.h"

int main(int argc, char **argv)
{
    MPI_File file;
    MPI_Datatype triple;
    double values[6] = {0};
    MPI_Init(&argc, &argv);
    MPI_Type_contiguous(3, MPI_DOUBLE, &triple);
    MPI_Type_commit(&triple);
    MPI_File_open(MPI_COMM_SELF, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_write(file, values, 6, MPI_DOUBLE, MPI_STATUS_IGNORE);

    MPI_Datatype etype = fixed() ? triple : MPI_FLOAT;
    MPI_File_set_view(file, 0, etype, etype, "native", MPI_INFO_NULL);
    // expect: type-mismatch "writes MPI_DOUBLE where the view's etype has MPI_FLOAT"
    MPI_File_write(file, values, 6, MPI_DOUBLE, MPI_STATUS_IGNORE);
    MPI_File_write(file, values, sizeof values, MPI_BYTE, MPI_STATUS_IGNORE);

    etype = fixed() ? MPI_BYTE : MPI_CHAR;
    MPI_File_set_view(file, 0, etype, etype, "native", MPI_INFO_NULL);
    // expect: type-mismatch warning "use MPI_BYTE"
    MPI_File_read(file, values, 2, triple, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    MPI_Type_free(&triple);
    MPI_Finalize();
    return 0;
}
