// A race is still found at the end of a long loop, and inside a view of many listed blocks.
// ranks: 2
#include "case.h"

enum { MODE = MPI_MODE_CREATE | MPI_MODE_WRONLY, STEPS = 40000, BLOCKS = 200000 };

static int rank, places[BLOCKS], values[BLOCKS];
static MPI_File file;

/* More accesses than a history holds, unless each loop is one record. */
static void strided_loop(void)
{
    MPI_File_open(MPI_COMM_WORLD, "loop", MODE, MPI_INFO_NULL, &file);
    for (int i = 0; i < STEPS + (rank == 0 && !fixed()); i++) {
        int place = i < STEPS ? 2 * i + rank : 2 * i - 1;
        // expect: io-race "byte 319996 of"
        MPI_File_write_at(file, place * sizeof i, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
    }
    MPI_File_close(&file);
}

static void index_list(void)
{
    MPI_Datatype list;
    for (int i = 0; i < BLOCKS; i++) {
        places[i] = 4 * i + (i * 7 % 11 + i % 13 + 2 * rank) % 4;
        values[i] = rank;
    }
    if (!fixed())
        places[BLOCKS - 2] = 4 * (BLOCKS - 2);
    MPI_Type_create_indexed_block(BLOCKS, 1, places, MPI_INT, &list);
    MPI_Type_commit(&list);
    MPI_File_open(MPI_COMM_WORLD, "list", MODE, MPI_INFO_NULL, &file);
    MPI_File_set_view(file, 0, MPI_INT, list, "native", MPI_INFO_NULL);
    // expect: io-race "byte 3199968 of"
    MPI_File_write_at_all(file, BLOCKS - 1000, values, 999, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    MPI_Type_free(&list);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    strided_loop();
    index_list();
    MPI_Finalize();
    return 0;
}
