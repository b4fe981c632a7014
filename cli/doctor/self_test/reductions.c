/* Operations x datatypes x sizes, for each reducing call. */
#include "cli/doctor/self_test/operands.h"
#include "cli/doctor/self_test/parts.h"

#include <stdlib.h>

/* A crash ends a part, so the form in which libraries crash most often comes last. */
enum form { PLAIN, NONBLOCKING, IN_PLACE, FORM_COUNT };

static const char *const names[][FORM_COUNT] = {
#define NAMES(name, nonblocking)                                                                   \
    {                                                                                              \
        "MPI_" name, "MPI_" nonblocking, "MPI_" name " in place"                                   \
    }
    [REDUCE_LOCAL] = {"MPI_Reduce_local"},
    [ALLREDUCE] = NAMES("Allreduce", "Iallreduce"),
    [REDUCE] = NAMES("Reduce", "Ireduce"),
    [SCATTER_BLOCK] = NAMES("Reduce_scatter_block", "Ireduce_scatter_block"),
    [SCATTER] = NAMES("Reduce_scatter", "Ireduce_scatter"),
    [SCAN] = NAMES("Scan", "Iscan"),
    [EXSCAN] = NAMES("Exscan", "Iexscan"),
};

/* Libraries choose vector instructions and algorithms by size. The first size fills the widest
 * registers and leaves a remainder, so it says the most where time is short. */
static const int counts[] = {259, 1, 4099, 16, 3};
enum { LARGE_COUNT = 131075, PAIRINGS_PER_LARGE_CASE = 37 };

struct arguments {
    const void *in;
    void *out;
    int count, root;
    const int *blocks;
    MPI_Datatype type;
    MPI_Op op;
};

static int call_blocking(enum reduction reduction, struct arguments a)
{
    MPI_Comm world = MPI_COMM_WORLD;
    switch (reduction) {
    case REDUCE_LOCAL:
        return MPI_Reduce_local(a.in, a.out, a.count, a.type, a.op);
    case ALLREDUCE:
        return MPI_Allreduce(a.in, a.out, a.count, a.type, a.op, world);
    case REDUCE:
        return MPI_Reduce(a.in, a.out, a.count, a.type, a.op, a.root, world);
    case SCATTER_BLOCK:
        return MPI_Reduce_scatter_block(a.in, a.out, a.blocks[0], a.type, a.op, world);
    case SCATTER:
        return MPI_Reduce_scatter(a.in, a.out, a.blocks, a.type, a.op, world);
    case SCAN:
        return MPI_Scan(a.in, a.out, a.count, a.type, a.op, world);
    default:
        return MPI_Exscan(a.in, a.out, a.count, a.type, a.op, world);
    }
}

static int start(enum reduction reduction, struct arguments a, MPI_Request *request)
{
    MPI_Comm world = MPI_COMM_WORLD;
    switch (reduction) {
    case ALLREDUCE:
        return MPI_Iallreduce(a.in, a.out, a.count, a.type, a.op, world, request);
    case REDUCE:
        return MPI_Ireduce(a.in, a.out, a.count, a.type, a.op, a.root, world, request);
    case SCATTER_BLOCK:
        return MPI_Ireduce_scatter_block(a.in, a.out, a.blocks[0], a.type, a.op, world, request);
    case SCATTER:
        return MPI_Ireduce_scatter(a.in, a.out, a.blocks, a.type, a.op, world, request);
    case SCAN:
        return MPI_Iscan(a.in, a.out, a.count, a.type, a.op, world, request);
    default:
        return MPI_Iexscan(a.in, a.out, a.count, a.type, a.op, world, request);
    }
}

static int call_nonblocking(enum reduction reduction, struct arguments a)
{
    MPI_Request request;
    int code = start(reduction, a, &request);
    return code == MPI_SUCCESS ? MPI_Wait(&request, MPI_STATUS_IGNORE) : code;
}

/* Deals about `count` elements out to the ranks, and returns how many that came to. */
static int deal(enum reduction reduction, int count, int *blocks, struct outcome *outcome)
{
    int total = 0;
    for (int rank = 0; rank < world_size; rank++) {
        blocks[rank] = (count + world_size - 1) / world_size + (reduction == SCATTER) * (rank % 2);
        if (rank == world_rank) {
            outcome->first = total;
            outcome->count = blocks[rank];
        }
        total += blocks[rank];
    }
    return total;
}

static void try_case(enum reduction reduction, enum form form, const struct pairing *pairing,
                     int count)
{
    struct trial trial = pairing_trial(pairing, names[reduction][form], count);
    if (!sweep_case("%s, %s, %d elements", trial.call, trial.subject, count))
        return;
    int *blocks = sweep_allocate(world_size * sizeof *blocks);
    int members = reduction == REDUCE_LOCAL ? 2 : world_size;
    int root = count % world_size;
    struct outcome outcome = {.count = count, .reduced = members, .members = members};
    if (reduction == SCATTER || reduction == SCATTER_BLOCK)
        count = deal(reduction, count, blocks, &outcome);
    else if (reduction == SCAN || reduction == EXSCAN)
        outcome.reduced = world_rank + (reduction == SCAN);
    else if (reduction == REDUCE && world_rank != root)
        outcome.reduced = 0;

    void *in = sweep_allocate((size_t)count * pairing->type->extent);
    void *out = sweep_allocate((size_t)count * pairing->type->extent);
    bool is_in_place = form == IN_PLACE && (reduction != REDUCE || world_rank == root);
    if (reduction == REDUCE_LOCAL)
        operands_fill(pairing, out, count, 1, members);
    operands_fill(pairing, is_in_place ? out : in, count,
                  reduction == REDUCE_LOCAL ? 0 : world_rank, members);
    struct arguments arguments = {
        is_in_place ? MPI_IN_PLACE : in, out, count, root, blocks, pairing->type->handle,
        pairing->operation->handle};
    int code = (form == NONBLOCKING ? call_nonblocking : call_blocking)(reduction, arguments);
    outcome.vector = out;
    if (trial_succeeded(&trial, code) && outcome.reduced > 0)
        operands_check(&trial, pairing, outcome);
    free(out);
    free(in);
    free(blocks);
}

/* Every pairing meets every size in two calls. In the others and in the other forms, which share
 * the arithmetic, the sizes take turns. */
void sweep_reductions(int reduction)
{
    int total;
    const struct pairing *pairings = pairings_list(&total);
    int forms = reduction == REDUCE_LOCAL ? 1 : FORM_COUNT;
    for (int form = 0; form < forms; form++) {
        bool meets_every_size = form == PLAIN && reduction <= ALLREDUCE;
        for (int i = 0; form == PLAIN && i < total; i++)
            try_case(reduction, form, &pairings[i], counts[0]);
        for (int i = form * PAIRINGS_PER_LARGE_CASE; i < total;
             i += forms * PAIRINGS_PER_LARGE_CASE)
            try_case(reduction, form, &pairings[i], LARGE_COUNT);
        for (size_t size = 1; meets_every_size && size < LENGTH_OF(counts); size++)
            for (int i = 0; i < total; i++)
                try_case(reduction, form, &pairings[i], counts[size]);
        for (int i = 0; !meets_every_size && i < total; i++)
            try_case(reduction, form, &pairings[i], counts[(i + form) % LENGTH_OF(counts)]);
    }
}
