/* A gap in a payload is reported if it is missing data, and not if it is padding or spare room. */
// ranks: 1
// flags: -O0 | -O2
// compiler: gcc | clang
#include "case.h"

#include <stddef.h>

enum { COUNT = 32 };

struct particle {
    char kind;
    double position[3];
    int id;
    float mass;
    int neighbour_count, neighbours[9];
    char name[20];
    int pad0;
    struct particle *next;
};

static char inbox[1 << 16];

static __attribute__((noinline)) void send(const void *data, int count, MPI_Datatype type)
{
    // expect: uninit-payload warning "the member `mass` is unwritten in 32 structs" "set `mass`"
    // expect: uninit-payload warning "48 of 64 elements are unwritten: 6 in every 8"
    // expect: uninit-payload warning "element 20 of 64" "3 of 64 elements are unwritten, in a row"
    // expect: uninit-payload warning "the member `id`"
    MPI_Sendrecv(data, count, type, 0, 0, inbox, count, type, 0, 0, MPI_COMM_SELF,
                 MPI_STATUS_IGNORE);
}

static struct particle *particles(int filled, int has_id, int has_mass)
{
    struct particle *all = malloc(COUNT * sizeof *all);
    for (struct particle *each = all; each < all + filled; each++) {
        each->kind = 'p';
        each->position[0] = each->position[1] = each->position[2] = 2;
        if (has_id)
            each->id = 1;
        if (has_mass)
            each->mass = 4;
        each->neighbour_count = each->neighbours[0] = 1;
        memcpy(each->name, "ion", sizeof "ion");
    }
    return all;
}

static double *written_but(int first, int length, int stride)
{
    double *values = malloc(64 * sizeof *values);
    for (int i = 0; i < 64; i++)
        if (i < first || (i - first) % stride >= length)
            values[i] = i;
    return values;
}

static void missing_data(void)
{
    send(particles(COUNT, 1, fixed()), COUNT * sizeof(struct particle), MPI_BYTE);
    send(written_but(2, fixed() ? 0 : 6, 8), 64, MPI_DOUBLE);
    send(written_but(20, fixed() ? 0 : 3, 64), 64, MPI_DOUBLE);

    MPI_Datatype members, type;
    MPI_Type_create_struct(
        2, (int[]){3, 1},
        (MPI_Aint[]){offsetof(struct particle, position), offsetof(struct particle, id)},
        (MPI_Datatype[]){MPI_DOUBLE, MPI_INT}, &members);
    MPI_Type_create_resized(members, 0, sizeof(struct particle), &type);
    MPI_Type_commit(&type);
    send(particles(1, fixed(), 1), 1, type);
    send(particles(5, 1, 1), COUNT, type);
    MPI_Type_free(&type);
    MPI_Type_free(&members);
}

static void spare_room(void)
{
    send(particles(7, 1, 1), COUNT * sizeof(struct particle), MPI_BYTE);
    send(written_but(10, 64, 64), 64, MPI_DOUBLE);
    send(written_but(19, 1, 20), 64, MPI_DOUBLE);

    char *text = malloc(256);
    memcpy(text, "input.dat", sizeof "input.dat");
    send(text, 256, MPI_CHAR);

    /* Of this block, nothing tells the layout. */
    void *record = malloc(48);
    memset(record, 1, 4);
    memset((char *)record + 8, 1, 8);
    memcpy((char *)record + 16, "name", 5);
    memset((char *)record + 40, 1, 8);
    send(record, 48, MPI_BYTE);

    /* One buffer, pending in many sends, must not change under them. */
    MPI_Request requests[20];
    double *shared = written_but(10, 64, 64);
    for (int i = 0; i < 20; i++)
        MPI_Issend(shared, 64, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, &requests[i]);
    for (int i = 0; i < 20; i++)
        MPI_Recv(inbox, 64, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    MPI_Waitall(20, requests, MPI_STATUSES_IGNORE);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    missing_data();
    spare_room();
    MPI_Finalize();
    return 0;
}
