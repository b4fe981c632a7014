// ranks: 2
#define _GNU_SOURCE
#include "case.h"

#include <sys/mman.h>

enum { COUNT = 1024, BYTES = COUNT * sizeof(int) };

static int peer;
static int zeros[COUNT];

static void answer(MPI_Request *request)
{
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Send(zeros, COUNT, MPI_INT, peer, 0, MPI_COMM_WORLD);
    MPI_Wait(request, MPI_STATUS_IGNORE);
}

static void under_operations(void)
{
    MPI_Request request;
    for (int round = 0; round < 3; round++) {
        int *block = malloc(BYTES); // related: allocated here
        // related: started here
        MPI_Irecv(block, COUNT, MPI_INT, peer, 0, MPI_COMM_WORLD, &request);
        if (fixed())
            answer(&request);
        free(block); // expect: freed-in-use "free releases buf of a pending MPI_Irecv" count=6
        if (!fixed())
            answer(&request);
    }

    int *block = malloc(BYTES);
    MPI_Irecv(block, COUNT, MPI_INT, peer, 0, MPI_COMM_WORLD, &request);
    if (fixed())
        answer(&request);
    block = realloc(block, 100L * BYTES); // expect: freed-in-use "realloc"
    if (!fixed())
        answer(&request);
    free(block);

    block = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MPI_Irecv(block, COUNT, MPI_INT, peer, 0, MPI_COMM_WORLD, &request);
    if (fixed())
        answer(&request);
    munmap(block, BYTES); // expect: freed-in-use "munmap"
    if (!fixed())
        answer(&request);
}

static void under_standing_holds(void)
{
    MPI_Win window;
    void *memory;
    MPI_Alloc_mem(BYTES, MPI_INFO_NULL, &memory);
    // related: window created here
    MPI_Win_create(memory, BYTES, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    if (fixed())
        MPI_Win_free(&window);
    MPI_Free_mem(memory); // expect: freed-in-use "memory of a window"
    if (!fixed())
        MPI_Win_free(&window);

    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_attach(window, memory = malloc(BYTES), BYTES); // related: attached here
    if (fixed())
        MPI_Win_detach(window, memory);
    free(memory); // expect: freed-in-use
    MPI_Win_free(&window);

    int size;
    MPI_Buffer_attach(memory = malloc(BYTES), BYTES);
    if (fixed())
        MPI_Buffer_detach(&memory, &size);
    free(memory); // expect: freed-in-use "attached buffer"
    if (!fixed())
        MPI_Buffer_detach(&memory, &size);
}

/* Each region is attached to two windows, and leaves them in neither order of attaching. */
static void detached_in_any_order(void)
{
    MPI_Win windows[2];
    void *regions[5];
    for (int w = 0; w < 2; w++)
        MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &windows[w]);
    for (int i = 0; i < 5; i++) {
        regions[i] = malloc(4L * BYTES);
        for (int w = 0; w < 2; w++)
            MPI_Win_attach(windows[w], regions[i], BYTES);
    }
    for (int i = 1; i < 5; i++)
        MPI_Win_detach(windows[0], regions[i * 2 % 5]);
    MPI_Win_free(&windows[1]);
    for (int i = 1; i < 5; i++)
        free(regions[i]);
    if (fixed())
        MPI_Win_detach(windows[0], regions[0]);
    free(regions[0]); // expect: freed-in-use
    MPI_Win_free(&windows[0]);
}

static __attribute__((noinline)) void start_from_local(MPI_Request *request)
{
    int value = 1;
    // expect: freed-in-use "a function returned"
    MPI_Issend(&value, 1, MPI_INT, 0, 0, MPI_COMM_SELF, request);
    MPI_Recv(zeros, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    if (fixed())
        MPI_Wait(request, MPI_STATUS_IGNORE);
}

static int free_memory(MPI_Win window, int key, void *value, void *extra)
{
    (void)window, (void)key, (void)extra;
    free(value);
    return MPI_SUCCESS;
}

static void legal_releases(void)
{
    MPI_Request request;
    int *block = malloc(BYTES), key;
    MPI_Recv_init(block, COUNT, MPI_INT, peer, 0, MPI_COMM_WORLD, &request);
    MPI_Start(&request);
    answer(&request);
    free(block);
    MPI_Request_free(&request);

    MPI_Win window;
    MPI_Win_create(block = malloc(BYTES), BYTES, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, free_memory, &key, NULL);
    MPI_Win_set_attr(window, key, block);
    MPI_Win_free(&window);
    MPI_Win_free_keyval(&key);

    int *low = malloc(sizeof *low), *between = calloc(1, sizeof *low), *high = malloc(sizeof *low);
    MPI_Datatype ends;
    MPI_Type_create_hindexed_block(2, 1, (MPI_Aint[]){(MPI_Aint)low, (MPI_Aint)high}, MPI_INT,
                                   &ends);
    MPI_Type_commit(&ends);
    MPI_Irecv(MPI_BOTTOM, 1, ends, peer, 0, MPI_COMM_WORLD, &request);
    MPI_Bcast(between, 1, MPI_INT, 0, MPI_COMM_WORLD);
    free(between);
    MPI_Send(zeros, 2, MPI_INT, peer, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Type_free(&ends);
    free(low);
    free(high);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &peer);
    peer = 1 - peer;
    under_operations();
    under_standing_holds();
    detached_in_any_order();
    legal_releases();
    MPI_Request request;
    start_from_local(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE); // related: still in use here
    MPI_Finalize();
    return 0;
}
