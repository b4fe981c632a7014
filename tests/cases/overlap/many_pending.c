// The overlap comes late: after many correct steps, and among many buffers on one array.
// ranks: 1
#include "case.h"

enum { LISTS = 12, LENGTH = 200, CELLS = LISTS * LENGTH, ROWS = 8, COLUMNS = 300, STEPS = 30 };

static int field[CELLS], source[CELLS];
static MPI_Request requests[COLUMNS];

static bool is_wrong(int step)
{
    return step == STEPS - 1 && !fixed();
}

static void deliver(int messages, int count)
{
    for (int i = 0; i < messages; i++)
        MPI_Send(source, count, MPI_INT, 0, 0, MPI_COMM_SELF);
    MPI_Waitall(messages, requests, MPI_STATUSES_IGNORE);
}

/* The lists are unsorted, and each cell is in one. One that steals has a cell of the first. */
static MPI_Datatype list_type(int list, bool steals)
{
    int cells[LENGTH];
    for (int i = 0; i < LENGTH; i++)
        cells[i] = (list * LENGTH + i) * 1013 % CELLS;
    if (steals)
        cells[7] = 5 * 1013 % CELLS;
    MPI_Datatype type;
    MPI_Type_create_indexed_block(LENGTH, 1, cells, MPI_INT, &type);
    MPI_Type_commit(&type);
    return type;
}

static void lists(int wrong_list)
{
    MPI_Datatype types[LISTS];
    for (int list = 0; list < LISTS; list++)
        types[list] = list_type(list, false);
    for (int step = 0; step < STEPS; step++) {
        MPI_Type_free(&types[wrong_list]);
        types[wrong_list] = list_type(wrong_list, is_wrong(step));
        for (int list = 0; list < LISTS; list++)
            // expect[lists]: buffer-overlap "buf: element 7 of 200" "MPI_Irecv: element 5 of 200"
            // expect[itself]: buffer-alias "overlaps itself"
            MPI_Irecv(field, 1, types[list], 0, 0, MPI_COMM_SELF, &requests[list]);
        deliver(LISTS, LENGTH);
    }
    for (int list = 0; list < LISTS; list++)
        MPI_Type_free(&types[list]);
}

static void changed_list(void)
{
    MPI_Datatype type = list_type(1, false);
    for (int step = 0; step < STEPS; step++) {
        MPI_Issend(field, 1, type, 0, 0, MPI_COMM_SELF, requests);
        field[(2 * LENGTH - is_wrong(step)) * 1013 % CELLS]++;
        MPI_Recv(source, LENGTH, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
        MPI_Wait(requests, MPI_STATUS_IGNORE); // expect[changed]: buffer-in-use
    }
    MPI_Type_free(&type);
}

static void columns(MPI_Datatype type, int count)
{
    for (int step = 0; step < STEPS; step++) {
        for (int i = 0; i < COLUMNS; i++)
            // expect[columns,runs]: buffer-overlap "a pending MPI_Irecv writes"
            MPI_Irecv(&field[i == COLUMNS - 1 && is_wrong(step) ? 100 : i], 1, type, 0, 0,
                      MPI_COMM_SELF, &requests[i]);
        deliver(COLUMNS, count);
    }
}

/* Each column is received anew while all others stay pending. */
static void rolling(MPI_Datatype column)
{
    for (int i = 0; i < COLUMNS; i++)
        MPI_Irecv(&field[i], 1, column, 0, 0, MPI_COMM_SELF, &requests[i]);
    for (int i = 0; i < COLUMNS; i++) {
        MPI_Send(source, ROWS, MPI_INT, 0, 0, MPI_COMM_SELF);
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        // expect[rolling]: buffer-overlap
        MPI_Irecv(&field[i == COLUMNS - 1 && !fixed() ? 3 : i], 1, column, 0, 0, MPI_COMM_SELF,
                  &requests[i]);
    }
    deliver(COLUMNS, ROWS);
}

static void started(MPI_Datatype column)
{
    for (int i = 0; i < COLUMNS; i++)
        MPI_Recv_init(&field[i == COLUMNS - 1 && !fixed() ? 3 : i], 1, column, 0, 0, MPI_COMM_SELF,
                      &requests[i]);
    for (int step = 0; step < STEPS; step++) {
        int count = COLUMNS - (step < STEPS - 1);
        MPI_Startall(count, requests); // expect[started]: buffer-overlap
        deliver(count, ROWS);
    }
    for (int i = 0; i < COLUMNS; i++)
        MPI_Request_free(&requests[i]);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Datatype column;
    MPI_Type_vector(ROWS, 1, COLUMNS, MPI_INT, &column);
    MPI_Type_commit(&column);
    if (scenario("lists") || scenario("itself"))
        lists(scenario("lists") ? LISTS - 1 : 0);
    if (scenario("changed"))
        changed_list();
    if (scenario("columns"))
        columns(column, ROWS);
    if (scenario("runs"))
        columns(MPI_INT, 1);
    if (scenario("rolling"))
        rolling(column);
    if (scenario("started"))
        started(column);
    MPI_Type_free(&column);
    MPI_Finalize();
    return 0;
}
