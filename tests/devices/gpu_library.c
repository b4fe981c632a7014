/* It lies over the real library, and takes its place for mpiguard by defining PMPI_Initialized.
 * Without mpi.h, one form of function can pass on the arguments of every call. */
#define _GNU_SOURCE
#include "gpu_library.h"

#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>

static struct {
    uintptr_t start, size;
    char *data;
} ranges[8];
static int range_count;

void device_add(void *start, size_t size)
{
    /* As late as CUDA's runtime loads the library that allocates. */
    if (getenv("GPU_RUNTIME"))
        dlopen(getenv("GPU_RUNTIME"), RTLD_NOW);
    ranges[range_count].start = (uintptr_t)start;
    ranges[range_count].size = size;
    ranges[range_count++].data = calloc(size, 1);
}

void *device_data(const void *address)
{
    for (int i = 0; i < range_count; i++)
        if ((uintptr_t)address - ranges[i].start < ranges[i].size)
            return ranges[i].data + ((uintptr_t)address - ranges[i].start);
    return (void *)address;
}

int MPIX_Query_cuda_support(void)
{
    return !getenv("WITHOUT_GPU_SUPPORT");
}

#define PARAMETERS                                                                                 \
    void *a, void *b, void *c, void *d, void *e, void *f, void *g, void *h, void *i, void *j,      \
        void *k, void *l, void *m

/* The numbers are the places of the call's buffers, from 1. */
#define CALL(name, ...)                                                                            \
    int PMPI_##name(PARAMETERS)                                                                    \
    {                                                                                              \
        static int (*_Atomic next)(PARAMETERS);                                                    \
        if (!next)                                                                                 \
            next = dlsym(RTLD_NEXT, "PMPI_" #name);                                                \
        void *x[] = {NULL, a, b, c, d, e, f};                                                      \
        for (const int *place = (const int[]){__VA_ARGS__, 0}; *place; place++)                    \
            x[*place] = device_data(x[*place]);                                                    \
        return next(x[1], x[2], x[3], x[4], x[5], x[6], g, h, i, j, k, l, m);                      \
    }                                                                                              \
    int MPI_##name(PARAMETERS) __attribute__((alias("PMPI_" #name)));

/* clang-format off */
CALL(Initialized, 0)
CALL(Send, 1) CALL(Isend, 1) CALL(Ssend, 1) CALL(Issend, 1) CALL(Bsend, 1) CALL(Ibsend, 1)
CALL(Recv, 1) CALL(Irecv, 1) CALL(Mrecv, 1) CALL(Imrecv, 1) CALL(Send_init, 1) CALL(Recv_init, 1)
CALL(Sendrecv, 1, 6) CALL(Sendrecv_replace, 1) CALL(Pack, 1, 4) CALL(Unpack, 1, 4)
CALL(Bcast, 1) CALL(Ibcast, 1) CALL(Reduce, 1, 2) CALL(Ireduce, 1, 2) CALL(Reduce_local, 1, 2)
CALL(Allreduce, 1, 2) CALL(Iallreduce, 1, 2) CALL(Scan, 1, 2) CALL(Iscan, 1, 2)
CALL(Allgather, 1, 4) CALL(Iallgather, 1, 4) CALL(Alltoallv, 1, 5) CALL(Ialltoallv, 1, 5)
CALL(Win_create, 1) CALL(Put, 1) CALL(Get, 1) CALL(Rget, 1) CALL(Accumulate, 1)
CALL(Get_accumulate, 1, 4) CALL(Fetch_and_op, 1, 2) CALL(Compare_and_swap, 1, 2, 3)
CALL(File_write_at_all, 3) CALL(File_iwrite_at, 3) CALL(File_read_at, 3)
#ifdef HAS_MPI_4
CALL(Psend_init, 1) CALL(Precv_init, 1) CALL(Allreduce_init, 1, 2)
#endif
    /* clang-format on */
