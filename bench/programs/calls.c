/* Communication with no work in between: the worst case for a checker. Ranks work in pairs. */
#include "bench.h"

static int partner(void)
{
    return (rank ^ 1) < ranks ? rank ^ 1 : MPI_PROC_NULL;
}

static void ping_pong(long bytes)
{
    char *buffer = bench_filled(bytes);
    int peer = partner();
    TIMED_LOOP () {
        if (rank % 2 == 0)
            MPI_Send(buffer, bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD);
        MPI_Recv(buffer, bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (rank % 2 == 1)
            MPI_Send(buffer, bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD);
    }
    free(buffer);
}

static void exchange(long count)
{
    double *in = bench_filled(count * sizeof *in), *out = bench_filled(count * sizeof *out);
    MPI_Request *requests = bench_filled(2 * count * sizeof(MPI_Request));
    int peer = partner();
    TIMED_LOOP () {
        for (int i = 0; i < count; i++)
            MPI_Irecv(&in[i], 1, MPI_DOUBLE, peer, i, MPI_COMM_WORLD, &requests[i]);
        for (int i = 0; i < count; i++)
            MPI_Isend(&out[i], 1, MPI_DOUBLE, peer, i, MPI_COMM_WORLD, &requests[count + i]);
        MPI_Waitall(2 * count, requests, MPI_STATUSES_IGNORE);
    }
    free(requests);
    free(out);
    free(in);
}

/* An iteration is one task for each worker. */
static void farm(long bytes)
{
    char *buffer = bench_filled(bytes);
    MPI_Status status;
    for (int worker = 1; worker < ranks && rank == 0; worker++)
        MPI_Send(buffer, bytes, MPI_BYTE, worker, 1, MPI_COMM_WORLD);
    TIMED_LOOP () {
        for (int left = rank == 0 ? ranks - 1 : 1; left > 0; left--) {
            MPI_Recv(buffer, bytes, MPI_BYTE, rank == 0 ? MPI_ANY_SOURCE : 0, MPI_ANY_TAG,
                     MPI_COMM_WORLD, &status);
            MPI_Send(buffer, bytes, MPI_BYTE, status.MPI_SOURCE, 1, MPI_COMM_WORLD);
        }
    }
    if (rank > 0)
        MPI_Recv(buffer, bytes, MPI_BYTE, 0, 1, MPI_COMM_WORLD, &status);
    free(buffer);
}

static void allreduce(long bytes)
{
    double *in = bench_filled(bytes), *out = bench_filled(bytes);
    TIMED_LOOP ()
        MPI_Allreduce(in, out, bytes / sizeof *in, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    free(out);
    free(in);
}

static MPI_Win make_window(long bytes)
{
    MPI_Win window;
    char *base;
    MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
    memset(base, 0, bytes);
    MPI_Barrier(MPI_COMM_WORLD);
    return window;
}

static void put_fence(long bytes)
{
    char *data = bench_filled(bytes);
    MPI_Win window = make_window(MIB);
    int peer = partner();
    MPI_Win_fence(0, window);
    TIMED_LOOP () {
        MPI_Put(data, bytes, MPI_BYTE, peer, 0, bytes, MPI_BYTE, window);
        MPI_Win_fence(0, window);
    }
    MPI_Win_free(&window);
    free(data);
}

static void put_flush(long bytes)
{
    char *data = bench_filled(bytes);
    MPI_Win window = make_window(MIB);
    int peer = (rank + 1) % ranks;
    MPI_Win_lock_all(0, window);
    TIMED_LOOP () {
        MPI_Put(data, bytes, MPI_BYTE, peer, 0, bytes, MPI_BYTE, window);
        MPI_Win_flush(peer, window);
    }
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    free(data);
}

/* The idle receives wait on another communicator, so the library's own matching ignores them. */
static void among_pending(long count)
{
    double *slots = bench_filled(count * sizeof *slots), in, out = 1;
    MPI_Request *pending = bench_filled(count * sizeof(MPI_Request)), requests[2];
    for (long i = 0; i < count; i++)
        MPI_Irecv(&slots[i], 1, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, &pending[i]);
    TIMED_LOOP () {
        MPI_Irecv(&in, 1, MPI_DOUBLE, rank, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(&out, 1, MPI_DOUBLE, rank, 0, MPI_COMM_WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    for (long i = 0; i < count; i++)
        MPI_Send(&out, 1, MPI_DOUBLE, 0, 0, MPI_COMM_SELF);
    MPI_Waitall(count, pending, MPI_STATUSES_IGNORE);
    free(pending);
    free(slots);
}

static void nothing(long size)
{
    (void)size;
}

int main(int argc, char **argv)
{
    static const struct workload workloads[] = {
        {"ping-pong-8", ping_pong, 8},
        {"ping-pong-1m", ping_pong, MIB},
        {"exchange-64", exchange, 64},
        {"farm-8", farm, 8},
        {"allreduce-8", allreduce, 8},
        {"allreduce-1m", allreduce, MIB},
        {"put-fence", put_fence, 8},
        {"put-flush", put_flush, 8},
        {"pending-100", among_pending, 100},
        {"pending-100000", among_pending, 100000},
        {"nothing", nothing, 0},
        {0},
    };
    return bench_main(argc, argv, workloads);
}
