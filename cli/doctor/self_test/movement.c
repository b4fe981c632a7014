/* Messages and collectives that only move data, around the sizes at which protocols change. */
#include "cli/doctor/self_test/parts.h"

#include <stdio.h>
#include <stdlib.h>

static const int sizes[] = {1, 1000, 8200, 70001, 7, 64, 257, 4096, 32768, 262147, 2097157};
enum { SPARSE_BYTES_MAX = 70001, BUFFER_BYTES_MAX = 16 << 20 };

/* A block for each rank, or for one. With a stride of 2, every other byte is a gap. */
struct buffers {
    struct trial trial;
    unsigned char *sent, *received;
    int count, stride, root;
    MPI_Datatype type;
};

struct movement {
    const char *name;
    void (*run)(struct buffers *buffers);
};

/* Stands for the receiver of a block that goes to everyone. */
enum { EVERYONE = -1 };

static uint64_t seed_of(int from, int to)
{
    return sweep_random(from, to);
}

static unsigned char *block(const struct buffers *b, unsigned char *buffer, int index)
{
    return buffer + (size_t)index * b->count * b->stride;
}

static void fill(const struct buffers *b, int index, int to)
{
    pattern_fill(block(b, b->sent, index), b->count, b->stride, seed_of(world_rank, to));
}

static bool check(const struct buffers *b, int index, int from, int to)
{
    const unsigned char *bytes = block(b, b->received, index);
    for (int i = 0; b->stride > 1 && i < b->count; i++) {
        if (bytes[i * b->stride + 1]) {
            trial_failed(&b->trial, "the gap after byte %d on rank %d is written to", i,
                         world_rank);
            return false;
        }
    }
    return pattern_check(&b->trial, bytes, b->count, b->stride, seed_of(from, to));
}

static void check_all(const struct buffers *b, int code, int to)
{
    bool is_right = trial_succeeded(&b->trial, code);
    for (int rank = 0; rank < world_size && is_right; rank++)
        is_right = check(b, rank, rank, to);
}

static void fill_all(const struct buffers *b)
{
    for (int rank = 0; rank < world_size; rank++)
        fill(b, rank, rank);
}

static void pass_round(struct buffers *b, __typeof__(MPI_Send) *send)
{
    int next = (world_rank + 1) % world_size, previous = (world_rank + world_size - 1) % world_size;
    MPI_Request request;
    fill(b, 0, next);
    int code;
    if (send) {
        MPI_Irecv(b->received, b->count, b->type, previous, 0, MPI_COMM_WORLD, &request);
        code = send(b->sent, b->count, b->type, next, 0, MPI_COMM_WORLD);
    } else {
        MPI_Isend(b->sent, b->count, b->type, next, 0, MPI_COMM_WORLD, &request);
        /* The message then comes before its receive, which takes another path. */
        MPI_Probe(previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        code = MPI_Recv(b->received, b->count, b->type, previous, 0, MPI_COMM_WORLD,
                        MPI_STATUS_IGNORE);
    }
    if (trial_succeeded(&b->trial, code) &&
        trial_succeeded(&b->trial, MPI_Wait(&request, MPI_STATUS_IGNORE)))
        check(b, 0, previous, world_rank);
}

static void send_standard(struct buffers *b)
{
    pass_round(b, MPI_Send);
}

static void send_synchronous(struct buffers *b)
{
    pass_round(b, MPI_Ssend);
}

static void send_early(struct buffers *b)
{
    pass_round(b, NULL);
}

static void broadcast(struct buffers *b)
{
    fill(b, 0, EVERYONE);
    bool is_root = world_rank == b->root;
    int code =
        MPI_Bcast(is_root ? b->sent : b->received, b->count, b->type, b->root, MPI_COMM_WORLD);
    if (trial_succeeded(&b->trial, code) && !is_root)
        check(b, 0, b->root, EVERYONE);
}

static void gather(struct buffers *b)
{
    fill(b, 0, b->root);
    int code = MPI_Gather(b->sent, b->count, b->type, b->received, b->count, b->type, b->root,
                          MPI_COMM_WORLD);
    if (world_rank == b->root)
        check_all(b, code, b->root);
}

static void scatter(struct buffers *b)
{
    fill_all(b);
    if (trial_succeeded(&b->trial, MPI_Scatter(b->sent, b->count, b->type, b->received, b->count,
                                               b->type, b->root, MPI_COMM_WORLD)))
        check(b, 0, b->root, world_rank);
}

static void allgather(struct buffers *b)
{
    fill(b, 0, EVERYONE);
    int code =
        MPI_Allgather(b->sent, b->count, b->type, b->received, b->count, b->type, MPI_COMM_WORLD);
    check_all(b, code, EVERYONE);
}

static void alltoall(struct buffers *b)
{
    fill_all(b);
    int code =
        MPI_Alltoall(b->sent, b->count, b->type, b->received, b->count, b->type, MPI_COMM_WORLD);
    check_all(b, code, world_rank);
}

static void alltoallv(struct buffers *b)
{
    int *counts = sweep_allocate(2 * sizeof *counts * world_size), *offsets = counts + world_size;
    for (int rank = 0; rank < world_size; rank++) {
        counts[rank] = b->count;
        offsets[rank] = rank * b->count;
    }
    fill_all(b);
    int code = MPI_Alltoallv(b->sent, counts, offsets, b->type, b->received, counts, offsets,
                             b->type, MPI_COMM_WORLD);
    check_all(b, code, world_rank);
    free(counts);
}

static void try_case(const struct movement *movement, struct buffers b, int blocks)
{
    size_t bytes = (size_t)b.count * b.stride * blocks;
    b.trial = (struct trial){.call = movement->name, .amount = b.count, .unit = "bytes"};
    snprintf(b.trial.subject, sizeof b.trial.subject, "moving %s data",
             b.stride > 1 ? "strided" : "contiguous");
    if (bytes > BUFFER_BYTES_MAX || (b.stride > 1 && b.count > SPARSE_BYTES_MAX) ||
        !sweep_case("%s, %s, %d bytes", movement->name, b.trial.subject, b.count))
        return;
    b.root = b.count % world_size;
    b.sent = sweep_allocate(bytes);
    b.received = sweep_allocate(bytes);
    movement->run(&b);
    free(b.received);
    free(b.sent);
}

static void sweep(const struct movement *movements, int blocks)
{
    MPI_Datatype sparse;
    MPI_Type_create_resized(MPI_BYTE, 0, 2, &sparse);
    MPI_Type_commit(&sparse);
    for (int stride = 1; stride <= 2; stride++) {
        struct buffers b = {.stride = stride, .type = stride > 1 ? sparse : MPI_BYTE};
        for (size_t size = 0; size < LENGTH_OF(sizes); size++) {
            b.count = sizes[size];
            for (const struct movement *movement = movements; movement->name; movement++)
                try_case(movement, b, blocks);
        }
    }
    MPI_Type_free(&sparse);
}

void sweep_messages(int unused)
{
    (void)unused;
    static const struct movement movements[] = {{"MPI_Send", send_standard},
                                                {"MPI_Ssend", send_synchronous},
                                                {"MPI_Isend", send_early},
                                                {0}};
    sweep(movements, 1);
}

void sweep_collectives(int unused)
{
    (void)unused;
    static const struct movement movements[] = {{"MPI_Bcast", broadcast},
                                                {"MPI_Gather", gather},
                                                {"MPI_Scatter", scatter},
                                                {"MPI_Allgather", allgather},
                                                {"MPI_Alltoall", alltoall},
                                                {"MPI_Alltoallv", alltoallv},
                                                {0}};
    sweep(movements, world_size);
}
