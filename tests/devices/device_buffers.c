/* A correct program for two ranks, whose buffers the host may not touch. It checks its results.
 * With the argument `mistyped` it only sends one, as the wrong type. `short` is for valgrind. */
#include "case.h"
#include "gpu_library.h"

#include <pthread.h>
#include <sys/mman.h>

/* In floats. A part is whole pages of any size. */
enum { N = 8, LARGE = 4096, PART = 1 << 14, BYTES = 4 * PART * sizeof(float) };

struct buffers {
    float *out, *in;
    MPI_Comm comm;
};

static int rank, peer;
static int repeats; /* enough for the short ways that a known line takes */

static float *data(const float *buffer)
{
    return device_data(buffer);
}

static void prepare(struct buffers b)
{
    float *out = data(b.out);
    for (int i = 0; i < LARGE; i++)
        out[i] = rank ? 2 : 1;
    memset(data(b.in), 0, LARGE * sizeof(float));
}

/* Whether `in` starts with this value. It is cleared for the next call. */
static bool got(struct buffers b, int value)
{
    bool is_right = (int)*data(b.in) == value;
    *data(b.in) = 0;
    return is_right;
}

static void exchange(struct buffers b, int count, MPI_Datatype type)
{
    MPI_Request requests[2];
    MPI_Irecv(b.in, count, type, peer, 0, b.comm, &requests[0]);
    MPI_Isend(b.out, count, type, peer, 0, b.comm, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    REQUIRE(got(b, peer + 1));
}

static void *repeat_small_calls(void *buffers)
{
    struct buffers b = *(struct buffers *)buffers;
    prepare(b);
    for (int i = 0; i < repeats; i++) {
        exchange(b, N, MPI_FLOAT);
        if (rank == i % 2)
            MPI_Send(b.out, N, MPI_FLOAT, peer, 1, b.comm);
        else
            MPI_Recv(b.in, N, MPI_FLOAT, peer, 1, b.comm, MPI_STATUS_IGNORE);
        MPI_Allreduce(b.out, b.in, N, MPI_FLOAT, MPI_SUM, b.comm);
        REQUIRE(got(b, 3));
    }
    return NULL;
}

static void messages(struct buffers b)
{
    MPI_Request requests[2];
    MPI_Message message;
    MPI_Datatype column;
    MPI_Type_vector(N, 1, 3, MPI_FLOAT, &column);
    MPI_Type_commit(&column);
    exchange(b, 1, column);
    MPI_Type_free(&column);
    exchange(b, LARGE, MPI_FLOAT);
    MPI_Sendrecv(b.out, N, MPI_FLOAT, peer, 2, b.in, N, MPI_FLOAT, MPI_ANY_SOURCE, MPI_ANY_TAG,
                 b.comm, MPI_STATUS_IGNORE);
    MPI_Sendrecv_replace(b.in, N, MPI_FLOAT, peer, 3, peer, 3, b.comm, MPI_STATUS_IGNORE);
    REQUIRE(got(b, rank + 1));

    int packed = 0, position = 0;
    MPI_Pack(b.out, N, MPI_FLOAT, b.out + LARGE, LARGE, &packed, b.comm);
    MPI_Bsend(b.out + LARGE, packed, MPI_PACKED, peer, 4, b.comm);
    MPI_Mprobe(MPI_ANY_SOURCE, 4, b.comm, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(b.in + LARGE, packed, MPI_PACKED, &message, MPI_STATUS_IGNORE);
    MPI_Unpack(b.in + LARGE, packed, &position, b.in, N, MPI_FLOAT, b.comm);
    REQUIRE(got(b, peer + 1));

    MPI_Recv_init(b.in, N, MPI_FLOAT, peer, 5, b.comm, &requests[0]);
    MPI_Send_init(b.out, N, MPI_FLOAT, peer, 5, b.comm, &requests[1]);
    for (int i = 0; i < repeats; i++) {
        int index;
        MPI_Startall(2, requests);
        MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
        MPI_Wait(&requests[!index], MPI_STATUS_IGNORE);
        REQUIRE(got(b, peer + 1));
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
#if MPI_VERSION >= 4
    if (rank == 0)
        MPI_Psend_init(b.out, 2, N, MPI_FLOAT, peer, 6, b.comm, MPI_INFO_NULL, requests);
    else
        MPI_Precv_init(b.in, 2, N, MPI_FLOAT, peer, 6, b.comm, MPI_INFO_NULL, requests);
    MPI_Start(requests);
    if (rank == 0)
        MPI_Pready_range(0, 1, *requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    MPI_Request_free(requests);
    REQUIRE(rank == 0 || got(b, 1));
#endif
}

static void collectives(struct buffers b)
{
    MPI_Request request;
    const int counts[] = {N, N}, places[] = {0, 2 * N};
    MPI_Bcast(rank ? b.in : b.out, N, MPI_FLOAT, 0, b.comm);
    REQUIRE(rank == 0 || got(b, 1));
    MPI_Reduce(b.out, b.in, LARGE, MPI_FLOAT, MPI_MAX, 0, b.comm);
    REQUIRE(rank == 1 || got(b, 2));
    MPI_Scan(b.out, b.in, N, MPI_FLOAT, MPI_MIN, b.comm);
    MPI_Allreduce(MPI_IN_PLACE, b.in, N, MPI_FLOAT, MPI_SUM, b.comm);
    MPI_Reduce_local(b.out, b.in, N, MPI_FLOAT, MPI_SUM);
    REQUIRE(got(b, 3 + rank));
    MPI_Iallreduce(b.out, b.in, N, MPI_FLOAT, MPI_MAX, b.comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    REQUIRE(got(b, 2));
    MPI_Allgather(b.out, N, MPI_FLOAT, b.in, N, MPI_FLOAT, b.comm);
    REQUIRE(got(b, 1));
    MPI_Alltoallv(b.out, counts, places, MPI_FLOAT, b.in, counts, places, MPI_FLOAT, b.comm);
    REQUIRE(got(b, 1));
#if MPI_VERSION >= 4
    MPI_Allreduce_init(b.out, b.in, N, MPI_FLOAT, MPI_MAX, b.comm, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
    REQUIRE(got(b, 2));
#endif
}

static void one_sided(struct buffers b)
{
    MPI_Win win;
    MPI_Request request;
    float *window = b.in + LARGE;
    memset(data(window), 0, 4 * N * sizeof *window);
    MPI_Win_create(window, 4 * N * sizeof *window, sizeof *window, MPI_INFO_NULL, b.comm, &win);
    MPI_Win_fence(0, win);
    for (int i = 0; i < repeats; i++) {
        MPI_Put(b.out, N, MPI_FLOAT, peer, 0, N, MPI_FLOAT, win);
        MPI_Accumulate(b.out, N, MPI_FLOAT, peer, N, N, MPI_FLOAT, MPI_SUM, win);
        MPI_Win_fence(0, win);
        MPI_Get(b.in, N, MPI_FLOAT, peer, 0, N, MPI_FLOAT, win);
        MPI_Win_fence(i == repeats - 1 ? MPI_MODE_NOSUCCEED : 0, win);
        REQUIRE(got(b, rank + 1));
    }
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, win);
    for (int i = 0; i < repeats; i++) {
        MPI_Fetch_and_op(b.out, b.in, MPI_FLOAT, peer, 2 * N, MPI_SUM, win);
        MPI_Win_flush(peer, win);
        REQUIRE(got(b, i * (rank + 1)));
    }
    MPI_Get_accumulate(b.out, N, MPI_FLOAT, b.in, N, MPI_FLOAT, peer, N, N, MPI_FLOAT, MPI_SUM,
                       win);
    MPI_Rget(b.in + N, N, MPI_FLOAT, peer, 0, N, MPI_FLOAT, win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_unlock(peer, win);
    REQUIRE(got(b, repeats * (rank + 1)));
    MPI_Win_free(&win);
}

static void file(struct buffers b, MPI_File handle)
{
    MPI_Request request;
    MPI_Offset place = 2L * rank * N * sizeof(float);
    MPI_File_write_at_all(handle, place, b.out, N, MPI_FLOAT, MPI_STATUS_IGNORE);
    MPI_File_iwrite_at(handle, place + N * sizeof(float), b.out, N, MPI_FLOAT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_read_at(handle, place, b.in, 2 * N, MPI_FLOAT, MPI_STATUS_IGNORE);
    REQUIRE(got(b, rank + 1));
}

/* Two threads at once, and then in turn with the same buffers. */
static void threads(struct buffers b, MPI_Comm second)
{
    pthread_t thread;
    struct buffers other = {b.out + PART, b.in + PART, second};
    pthread_create(&thread, NULL, repeat_small_calls, &other);
    repeat_small_calls(&b);
    pthread_join(thread, NULL);
    repeat_small_calls(&other);
}

static float *map(int protection)
{
    return mmap(NULL, BYTES, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/* The same lines first use it as the host's memory. */
static float *close_after_use(float *memory)
{
    repeat_small_calls(&(struct buffers){memory, memory + 2 * PART, MPI_COMM_WORLD});
    REQUIRE(mprotect(memory, BYTES, PROT_NONE) == 0);
    return memory;
}

int main(int argc, char **argv)
{
    static _Alignas(PART * sizeof(float)) float variable[4 * PART];
    static float host[4 * PART];
    static char attached[LARGE];
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm world = MPI_COMM_WORLD, second;
    MPI_File handle;
    MPI_Comm_rank(world, &rank);
    peer = !rank;
    repeats = scenario("short") ? 1 : 6;
    float *const unmapped = (float *)0x700000000;
    if (scenario("mistyped")) {
        device_add(unmapped, BYTES);
        if (rank == 0)
            MPI_Send(unmapped, N, MPI_INT, peer, 0, world);
        else
            MPI_Recv(host, N, MPI_FLOAT, peer, 0, world, MPI_STATUS_IGNORE);
        return MPI_Finalize();
    }
    MPI_Comm_dup(world, &second);
    MPI_Buffer_attach(attached, sizeof attached);
    MPI_File_open(world, "data", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                  MPI_INFO_NULL, &handle);

    /* So far from the rest that nothing else is mapped there afterwards. */
    float *once_mapped = mmap(unmapped + 64 * PART, BYTES, PROT_READ,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    REQUIRE(munmap(once_mapped, BYTES) == 0);
    float *block = aligned_alloc(PART * sizeof(float), BYTES);
    float *kinds[] = {map(PROT_NONE), unmapped, once_mapped, map(PROT_READ | PROT_WRITE),
                      block,          variable};
    enum { FIRST_OF_HOST = 3, KIND_COUNT = sizeof kinds / sizeof *kinds };
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        float *device = kind < FIRST_OF_HOST ? kinds[kind] : close_after_use(kinds[kind]);
        device_add(device, BYTES);
        /* The first kind also meets the host's memory, in the same call and on the other rank. */
        float *pairs[][2] = {{device, device},
                             {rank ? device : host, rank ? device : host},
                             {device, host},
                             {host, device}};
        for (int pair = 0; pair < (kind == 0 ? 4 : 1); pair++) {
            struct buffers b = {pairs[pair][0], pairs[pair][1] + 2 * PART, world};
            threads(b, second);
            messages(b);
            collectives(b);
            one_sided(b);
            file(b, handle);
        }
    }
    REQUIRE(mprotect(block, BYTES, PROT_READ | PROT_WRITE) == 0);
    free(block);
    MPI_File_close(&handle);
    MPI_Buffer_detach(&(void *){NULL}, &(int){0});
    MPI_Comm_free(&second);
    return MPI_Finalize();
}
