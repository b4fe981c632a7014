// Correct hybrid programs, whose threads order their accesses in many ways.
// instrumented: yes
// compiler: gcc | clang
// flags: -O1 -fopenmp -pthread
#include "fixture.h"

#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { THREADS = 2, ROUNDS = 6, LENGTH = 16 };

static int peer;

static void swap(const int *out, int *in, int count, int tag)
{
    MPI_Sendrecv(out, count, MPI_INT, peer, tag, in, count, MPI_INT, peer, tag, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
}

/* Another thread's flush may complete a put first. Each thread tells its own partner. */
static void threads_on_their_own(void)
{
    static int values[THREADS];
#pragma omp parallel num_threads(THREADS)
    for (int round = 0, self = omp_get_thread_num(); round < ROUNDS; round++) {
        values[self] = round;
        PUT(&values[self], peer, self);
        MPI_Win_flush(peer, win);
        values[self] = -1;
        swap(NULL, NULL, 0, self);
        MPI_Win_sync(win);
        REQUIRE(cells[self] == round);
        swap(NULL, NULL, 0, self);
    }
}

static void *drive_progress(void *is_over)
{
    for (int flag; !*(atomic_bool *)is_over; sched_yield()) {
        MPI_Win_flush_all(win);
        MPI_Iprobe(MPI_ANY_SOURCE, 99, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
    }
    return NULL;
}

static void with_progress_thread(void)
{
    static int value;
    atomic_bool is_over = false;
    pthread_t thread;
    pthread_create(&thread, NULL, drive_progress, &is_over);
    for (value = 0; value < ROUNDS; value++) {
        PUT(&value, peer, 4);
        MPI_Win_flush(peer, win);
        barrier();
        REQUIRE(cells[4] == value);
        barrier();
    }
    is_over = true;
    pthread_join(thread, NULL);
}

enum turn_style { BY_ATOMIC, BY_VOLATILE, BY_FLUSH, BY_MUTEX, BY_WINDOW, STYLE_COUNT };

static atomic_int atomic_turn;
static volatile int volatile_turn;
static int plain_turn;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static int add_to_turn(enum turn_style style, int step)
{
    int turn;
    switch (style) {
    case BY_ATOMIC:
        return step ? atomic_turn++ : atomic_load_explicit(&atomic_turn, memory_order_acquire);
    case BY_VOLATILE:
        return step ? volatile_turn++ : volatile_turn;
    case BY_FLUSH: {
#pragma omp flush
        turn = step ? plain_turn++ : plain_turn;
#pragma omp flush
        return turn;
    }
    case BY_MUTEX:
        pthread_mutex_lock(&mutex);
        turn = plain_turn += step;
        pthread_mutex_unlock(&mutex);
        return turn;
    default:
        return fetch(step, MPI_SUM, rank, 8);
    }
}

/* One fills, and the other puts; one completes, and the other tells. */
static void taking_turns(enum turn_style style)
{
    static int data[LENGTH];
    plain_turn = volatile_turn = 0;
#pragma omp parallel num_threads(2)
    for (int turn = omp_get_thread_num(); turn < 10; turn += 2) {
        while (add_to_turn(style, 0) != turn)
            sched_yield();
        if (turn % 5 == 0) {
            swap(NULL, NULL, 0, 0);
            for (int i = 0; i < LENGTH; i++)
                data[i] = turn;
        } else if (turn % 5 == 1) {
            MPI_Put(data, LENGTH, MPI_INT, peer, LENGTH, LENGTH, MPI_INT, win);
        } else if (turn % 5 == 2) {
            MPI_Win_flush(peer, win);
        } else if (turn % 5 == 3) {
            swap(NULL, NULL, 0, 0);
        } else {
            REQUIRE(cells[2 * LENGTH - 1] == turn - 4);
        }
        add_to_turn(style, 1);
    }
}

/* The inner cells are worked on while the halo is on its way. */
static void halo_loops(void)
{
    int field[LENGTH + 2] = {0}, next[LENGTH + 2] = {0};
#pragma omp parallel num_threads(THREADS)
    for (int round = 0; round < ROUNDS; round++) {
#pragma omp master
        {
            swap(&field[1], &field[LENGTH + 1], 1, 0);
            swap(&field[LENGTH], &field[0], 1, 0);
        }
#pragma omp for schedule(dynamic)
        for (int i = 2; i < LENGTH; i++)
            next[i] = field[i - 1] + field[i + 1];
#pragma omp for
        for (int i = 1; i <= LENGTH; i += LENGTH - 1)
            next[i] = field[i - 1] + field[i + 1] + 1;
#pragma omp for
        for (int i = 1; i <= LENGTH; i++)
            field[i] = next[i];
    }
}

static void fill_and_reduce(int *data, bool reduces)
{
    for (int i = 0; i < LENGTH; i++)
        data[i] = i;
    if (reduces)
        MPI_Reduce_local(&one, data, 1, MPI_INT, MPI_SUM);
    if (reduces)
        MPI_Pack(data, 1, MPI_INT, data + 1, sizeof *data, &(int){0}, MPI_COMM_SELF);
}

/* Tasks that one thread runs find the same addresses, which are no shared objects. */
static void memory_that_is_used_again(void)
{
    static int by_number[THREADS][LENGTH];
#pragma omp parallel num_threads(THREADS)
    {
        int *own = malloc(LENGTH * sizeof *own);
#pragma omp sections
        {
#pragma omp section
            fill_and_reduce(own, false);
#pragma omp section
            fill_and_reduce(own, true);
#pragma omp section
            fill_and_reduce(own, false);
        }
        free(own);
#pragma omp single
        for (int task = 0; task < 8; task++) {
#pragma omp task
            {
                int local[LENGTH], *block = malloc(sizeof local);
                fill_and_reduce(local, task % 2);
                fill_and_reduce(block, task % 2);
                free(block);
            }
#pragma omp task
            fill_and_reduce(by_number[omp_get_thread_num()], task % 2);
        }
    }
}

static void tasks_with_dependences(void)
{
    int out[LENGTH], in[LENGTH];
#pragma omp parallel num_threads(THREADS)
#pragma omp single
    for (int round = 0; round < ROUNDS; round++) {
#pragma omp task depend(out : out) shared(out)
        memset(out, round, sizeof out);
#pragma omp task depend(in : out) depend(out : in) shared(out, in)
        swap(out, in, LENGTH, 0);
#pragma omp task depend(in : in) shared(in)
        REQUIRE((char)in[1] == round);
    }
}

static void fences_in_a_region(void)
{
#pragma omp parallel num_threads(THREADS)
    for (int round = 0, self = omp_get_thread_num(); round < ROUNDS; round++) {
        cells[self] = round;
#pragma omp barrier
#pragma omp single
        MPI_Win_fence(0, win);
        PUT(&cells[self], peer, THREADS + self);
#pragma omp barrier
#pragma omp single
        MPI_Win_fence(0, win);
        REQUIRE(cells[THREADS + self] == round);
    }
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    peer = 1 - rank;
    open_window();
    MPI_Win_lock_all(0, win);
    threads_on_their_own();
    with_progress_thread();
    for (enum turn_style style = 0; style < STYLE_COUNT; style++)
        taking_turns(style);
    /* A store may fall between a probe and its load, which is rare. */
    for (int round = 0; round < 100; round++)
        taking_turns(BY_VOLATILE);
    MPI_Win_unlock_all(win);
    barrier();
    halo_loops();
    memory_that_is_used_again();
    tasks_with_dependences();
    fences_in_a_region();
    return finish();
}
