// ranks: 2
#include "case.h"

enum { MODE = MPI_MODE_CREATE | MPI_MODE_WRONLY, OLD_SIZE = 1000 };

static int rank;
static char text[OLD_SIZE];
static MPI_File file;

static void make_old_file(const char *name)
{
    if (rank == 0) {
        FILE *old = fopen(name, "w");
        REQUIRE(old && fwrite(text, 1, OLD_SIZE, old) == OLD_SIZE && fclose(old) == 0);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

static void open_file(const char *name, int mode)
{
    MPI_File_open(MPI_COMM_WORLD, name, mode, MPI_INFO_NULL, &file);
}

static void write_and_close(int start, int bytes_each)
{
    MPI_File_write_at_all(file, start + rank * bytes_each, text, bytes_each, MPI_CHAR,
                          MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

static void faults(void)
{
    make_old_file("earlier-run");
    open_file("earlier-run", MODE); // expect: stale-file-tail "had 1000 bytes" "last 800 are old"
    if (fixed())
        MPI_File_set_size(file, 0);
    write_and_close(0, 100);

    open_file("same-run", MODE);
    write_and_close(0, 300);
    if (fixed() && rank == 0)
        MPI_File_delete("same-run", MPI_INFO_NULL);
    MPI_Barrier(MPI_COMM_WORLD);
    open_file("same-run", MODE); // expect: stale-file-tail "last 200 are old"
    MPI_File_write_ordered(file, text, 200, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

static void meant(void)
{
    make_old_file("update");
    open_file("update", MPI_MODE_WRONLY);
    write_and_close(0, 100);

    make_old_file("middle");
    open_file("middle", MODE);
    write_and_close(100, 100);

    make_old_file("header");
    open_file("header", MODE);
    write_and_close(0, rank == 0 ? 16 : 0);

    make_old_file("pieces");
    open_file("pieces", MODE);
    write_and_close(0, 100);
    open_file("pieces", MODE);
    write_and_close(200, 400);

    open_file("preallocated", MODE);
    MPI_File_preallocate(file, OLD_SIZE);
    MPI_File_close(&file);
    open_file("preallocated", MODE);
    write_and_close(0, 100);

    make_old_file("read");
    open_file("read", MODE);
    write_and_close(0, 100);
    if (rank == 1) {
        MPI_File_open(MPI_COMM_SELF, "read", MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
        MPI_File_read(file, text, OLD_SIZE, MPI_CHAR, MPI_STATUS_IGNORE);
        MPI_File_close(&file);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    faults();
    meant();
    MPI_Finalize();
    return 0;
}
