// A call site's buffers are right a thousand times, and then wrong.
// ranks: 1
#include "case.h"

#include <fcntl.h>
#include <sys/mman.h>

enum { STEPS = 1000, LIST = 50, PAGE = 4096 };

static double inbox[PAGE];

static __attribute__((noinline)) void send(const void *data, int count, MPI_Datatype type)
{
    MPI_Request request;
    MPI_Irecv(inbox, PAGE, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, &request);
    // expect[past_end]: buffer-overflow
    // expect[freed]: invalid-buffer
    // expect[unwritten]: uninit-payload "never written"
    // expect[unwritten_list]: uninit-payload warning "element 25 of 50"
    MPI_Send(data, count, type, 0, 0, MPI_COMM_SELF);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* All but the last element is written. */
static double *array_of(int count)
{
    double *values = malloc(count * sizeof *values);
    for (int i = 0; i < count - !fixed(); i++)
        ((volatile double *)values)[i] = i;
    return values;
}

static void unwritten_list(void)
{
    int cells[LIST];
    for (int i = 0; i < LIST; i++)
        cells[i] = i * 37 % 101;
    cells[LIST / 2] = 101;
    MPI_Datatype list;
    MPI_Type_create_indexed_block(LIST, 1, cells, MPI_DOUBLE, &list);
    MPI_Type_commit(&list);
    double *values = array_of(103);
    for (int step = 0; step <= STEPS; step++)
        send(values + (step == STEPS), 1, list);
    free(values);
    MPI_Type_free(&list);
}

static void mapped_files(const char *path)
{
    int file = open(path, O_RDONLY);
    for (int step = 0; step <= STEPS; step++) {
        int protection = step < STEPS || fixed() ? PROT_READ | PROT_WRITE : PROT_READ;
        void *data = mmap(NULL, PAGE, protection, MAP_PRIVATE, file, 0);
        REQUIRE(data != MAP_FAILED);
        MPI_Bcast(data, 1, MPI_INT, 0, MPI_COMM_SELF);
        MPI_Request request;
        // expect[mapped]: invalid-buffer "read-only"
        MPI_Irecv(data, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &request);
        MPI_Cancel(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        munmap(data, PAGE);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    double *volatile values = calloc(STEPS, sizeof *values);
    for (int step = 0; step < STEPS && scenario("past_end"); step++)
        send(values + step, step == STEPS - 1 && !fixed() ? 2 : 1, MPI_DOUBLE);
    for (int step = 0; step < STEPS && scenario("freed"); step++) {
        if (step == STEPS - 1 && !fixed())
            free(values);
        send(values + step / 2, 1, MPI_DOUBLE);
    }
    if (scenario("unwritten")) {
        values = array_of(100);
        for (int step = 0; step < STEPS; step++)
            send(values + step / 10, 1, MPI_DOUBLE);
    }
    if (scenario("unwritten_list"))
        unwritten_list();
    if (scenario("mapped"))
        mapped_files(argv[0]);
    MPI_Finalize();
    return 0;
}
