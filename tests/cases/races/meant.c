// ranks: 4
// flags: -O0 | -O3 -funroll-loops | -O3 -funroll-loops -g0 -s
// options: --disable=potential-deadlock
#include "turns.h"

#define IGNORE MPI_STATUS_IGNORE
#define ANY MPI_ANY_SOURCE

enum { WORKERS = 3, TASKS = 30, WORK = 1, STOP, RESULT, REQUEST, BODY };

static void work(MPI_Comm comm)
{
    for (int task;;) {
        MPI_Status status;
        MPI_Recv(&task, 1, MPI_INT, 0, MPI_ANY_TAG, comm, &status);
        if (status.MPI_TAG == STOP)
            return;
        MPI_Send(&task, 1, MPI_INT, 0, RESULT, comm);
    }
}

static void farm_with_drain(MPI_Comm comm, bool names_sources)
{
    int task = 0, result, last;
    MPI_Status status;
    if (rank > 0)
        return work(comm);
    for (; task < WORKERS; task++)
        MPI_Send(&task, 1, MPI_INT, task + 1, WORK, comm);
    for (; task < TASKS; task++) {
        MPI_Recv(&result, 1, MPI_INT, ANY, MPI_ANY_TAG, comm, &status);
        MPI_Send(&task, 1, MPI_INT, status.MPI_SOURCE, WORK, comm);
    }
    for (int worker = 1; worker <= WORKERS; worker++)
        MPI_Recv(&last, 1, MPI_INT, names_sources ? worker : ANY, RESULT, comm, &status);
    for (int worker = 1; worker <= WORKERS; worker++)
        MPI_Send(&task, 1, MPI_INT, worker, STOP, comm);
}

static void farms(MPI_Comm comm)
{
    farm_with_drain(comm, false);
    farm_with_drain(comm, true);
}

/* Workers ask for their first task from another line, and the master has a pool of receives. */
static void pool_of_receives(MPI_Comm comm)
{
    int in[WORKERS], index, task = 0;
    MPI_Request requests[WORKERS];
    MPI_Status status;
    if (rank > 0) {
        MPI_Send(&rank, 1, MPI_INT, 0, RESULT, comm);
        return work(comm);
    }
    for (int i = 0; i < WORKERS; i++)
        MPI_Irecv(&in[i], 1, MPI_INT, ANY, RESULT, comm, &requests[i]);
    for (int left = TASKS + WORKERS; left > 0; left--, task++) {
        MPI_Waitany(WORKERS, requests, &index, &status);
        MPI_Irecv(&in[index], 1, MPI_INT, ANY, RESULT, comm, &requests[index]);
        MPI_Send(&task, 1, MPI_INT, status.MPI_SOURCE, task < TASKS ? WORK : STOP, comm);
    }
    for (int i = 0; i < WORKERS; i++)
        MPI_Cancel(&requests[i]);
    MPI_Waitall(WORKERS, requests, MPI_STATUSES_IGNORE);
}

/* A stream through as many receives as there are senders, which happen to complete together. */
static void window_on_a_stream(MPI_Comm comm)
{
    int in[WORKERS], done[WORKERS], count, started = WORKERS;
    MPI_Request requests[WORKERS];
    for (int i = 0; i < 3 && rank > 0; i++)
        MPI_Send(&i, 1, MPI_INT, 0, 0, comm);
    MPI_Barrier(comm);
    if (rank > 0)
        return;
    for (int i = 0; i < WORKERS; i++)
        MPI_Recv_init(&in[i], 1, MPI_INT, ANY, 0, comm, &requests[i]);
    MPI_Startall(WORKERS, requests);
    for (int left = 3 * WORKERS; left > 0; left -= count) {
        MPI_Waitsome(WORKERS, requests, &count, done, MPI_STATUSES_IGNORE);
        for (int i = 0; i < count && started < 3 * WORKERS; i++, started++)
            MPI_Start(&requests[done[i]]);
    }
    for (int i = 0; i < WORKERS; i++)
        MPI_Request_free(&requests[i]);
}

static void gathers(MPI_Comm comm)
{
    int a, b, c, sum;
    for (int i = 0; i < 8 && rank > 0; i++)
        MPI_Send(&i, 1, MPI_INT, 0, 0, comm);
    for (int i = 0; i < 8 * WORKERS && rank == 0; i++)
        MPI_Recv(&a, 1, MPI_INT, ANY, 0, comm, IGNORE);
    if (rank == 0) {
        MPI_Recv(&a, 1, MPI_INT, ANY, 1, comm, IGNORE);
        MPI_Recv(&b, 1, MPI_INT, ANY, 1, comm, IGNORE);
        MPI_Recv(&c, 1, MPI_INT, ANY, 1, comm, IGNORE);
    } else if (rank == 1) {
        MPI_Ssend(&rank, 1, MPI_INT, 0, 1, comm);
    } else {
        MPI_Send(&rank, 1, MPI_INT, 0, 1, comm);
    }
    for (int round = 0; round < 5; round++) {
        for (int i = 0; i < WORKERS && rank == 0; i++)
            MPI_Recv(&a, 1, MPI_INT, ANY, 2, comm, IGNORE);
        if (rank > 0)
            MPI_Send(&round, 1, MPI_INT, 0, 2, comm);
        sum = round;
        MPI_Bcast(&sum, 1, MPI_INT, 0, comm);
    }
}

/* Replies keep the rounds apart. The root spins until each message is there. */
static void spinning_rounds(MPI_Comm comm)
{
    for (int round = 0, value, is_found; round < 4; round++) {
        if (rank > 0) {
            usleep(500);
            MPI_Sendrecv(&round, 1, MPI_INT, 0, 0, &value, 1, MPI_INT, 0, 0, comm, IGNORE);
            continue;
        }
        for (int left = WORKERS; left > 0; left -= is_found) {
            MPI_Status status;
            MPI_Iprobe(ANY, 0, comm, &is_found, &status);
            if (is_found)
                MPI_Recv(&value, 1, MPI_INT, status.MPI_SOURCE, 0, comm, IGNORE);
        }
        for (int worker = 1; worker <= WORKERS; worker++)
            MPI_Send(&round, 1, MPI_INT, worker, 0, comm);
    }
}

static void first_then_the_rest(MPI_Comm comm)
{
    int first, other;
    MPI_Status status;
    if (rank > 0) {
        MPI_Send(&rank, 1, MPI_INT, 0, 0, comm);
        return;
    }
    MPI_Recv(&first, 1, MPI_INT, ANY, 0, comm, &status);
    for (int from = 1; from <= WORKERS; from++)
        if (from != status.MPI_SOURCE)
            MPI_Recv(&other, 1, MPI_INT, from, 0, comm, IGNORE);
}

/* A worker polls for more while it is busy, and blocks once it is idle. */
static void poll_or_block(MPI_Comm comm)
{
    int task = 0, is_found;
    MPI_Status status;
    for (int worker = 1; worker <= WORKERS && rank == 0; worker++)
        MPI_Send(&task, 1, MPI_INT, worker, WORK, comm);
    for (bool has_task = rank == 0, is_idle = has_task; !is_idle; usleep(100)) {
        MPI_Iprobe(0, MPI_ANY_TAG, comm, &is_found, &status);
        if (is_found)
            MPI_Recv(&task, 1, MPI_INT, 0, status.MPI_TAG, comm, IGNORE);
        is_idle = has_task;
        has_task |= is_found;
    }
    MPI_Reduce(&rank, &task, 1, MPI_INT, MPI_SUM, 1, comm);
    for (int worker = 1; worker <= WORKERS && rank == 0; worker++)
        MPI_Send(NULL, 0, MPI_INT, worker, STOP, comm);
    if (rank > 0)
        MPI_Recv(&task, 1, MPI_INT, 0, MPI_ANY_TAG, comm, &status);
}

static void server(MPI_Comm comm)
{
    int value = 0, body[4] = {0};
    if (rank > 0) {
        for (int i = 0; i < 4; i++) {
            MPI_Send(&value, 1, MPI_INT, 0, WORK, comm);
            MPI_Send(body, 4, MPI_INT, 0, BODY, comm);
            MPI_Sendrecv(&i, 1, MPI_INT, 0, REQUEST, &value, 1, MPI_INT, 0, 0, comm, IGNORE);
        }
        MPI_Send(NULL, 0, MPI_INT, 0, STOP, comm);
    }
    for (int clients = WORKERS; clients > 0 && rank == 0;) {
        MPI_Status status;
        MPI_Probe(ANY, MPI_ANY_TAG, comm, &status);
        if (status.MPI_TAG == WORK) {
            MPI_Recv(&value, 1, MPI_INT, status.MPI_SOURCE, WORK, comm, IGNORE);
            MPI_Recv(body, 4, MPI_INT, status.MPI_SOURCE, BODY, comm, IGNORE);
        } else if (status.MPI_TAG == REQUEST) {
            MPI_Recv(&value, 1, MPI_INT, status.MPI_SOURCE, REQUEST, comm, IGNORE);
            MPI_Send(&value, 1, MPI_INT, status.MPI_SOURCE, 0, comm);
        } else {
            MPI_Recv(NULL, 0, MPI_INT, status.MPI_SOURCE, STOP, comm, IGNORE);
            clients--;
        }
    }
}

/* The probe chooses the tag, and only one of the receives goes by its sender. */
static void dispatch_to_wildcard(MPI_Comm comm)
{
    int value;
    if (rank > 0) {
        MPI_Send(&rank, 1, MPI_INT, 0, WORK, comm);
        MPI_Send(NULL, 0, MPI_INT, 0, STOP, comm);
    }
    for (int left = 2 * WORKERS; left > 0 && rank == 0; left--) {
        MPI_Status status;
        MPI_Probe(ANY, MPI_ANY_TAG, comm, &status);
        if (status.MPI_TAG == WORK)
            MPI_Recv(&value, 1, MPI_INT, ANY, WORK, comm, IGNORE);
        else
            MPI_Recv(NULL, 0, MPI_INT, status.MPI_SOURCE, STOP, comm, IGNORE);
    }
}

/* Returns the tag of what it has handled, or 0. */
static __attribute__((noinline)) int progress(MPI_Comm comm)
{
    int is_found, value;
    MPI_Status status;
    MPI_Iprobe(ANY, MPI_ANY_TAG, comm, &is_found, &status);
    if (!is_found)
        return 0;
    MPI_Recv(&value, 1, MPI_INT, status.MPI_SOURCE, status.MPI_TAG, comm, IGNORE);
    if (status.MPI_TAG == REQUEST)
        MPI_Send(&value, 1, MPI_INT, status.MPI_SOURCE, RESULT, comm);
    return status.MPI_TAG;
}

/* The ranks keep serving during their barriers. */
static void work_stealing(MPI_Comm comm)
{
    for (int phase = 0; phase < 2; phase++) {
        for (int attempt = 0; attempt < 3; attempt++) {
            progress(comm);
            MPI_Send(&attempt, 1, MPI_INT, (rank + 1 + attempt) % 4, REQUEST, comm);
            while (progress(comm) != RESULT)
                usleep(100);
        }
        MPI_Request barrier;
        MPI_Ibarrier(comm, &barrier);
        for (int is_done = 0; !is_done; usleep(100)) {
            progress(comm);
            MPI_Test(&barrier, &is_done, IGNORE);
        }
    }
}

/* Messages are taken as they come, across reductions, and counted until none is left. */
static void termination_by_counting(MPI_Comm comm)
{
    int balance = 0, total = 1, is_found, value;
    for (int step = 0; step < 6 || total != 0; step++) {
        if (step < 6) {
            MPI_Send(&step, 1, MPI_INT, (rank + 1 + step % 3) % 4, 0, comm);
            balance++;
            MPI_Reduce(&step, &value, 1, MPI_INT, MPI_MAX, 0, comm);
        }
        do {
            MPI_Iprobe(ANY, 0, comm, &is_found, IGNORE);
            if (is_found)
                MPI_Recv(&value, 1, MPI_INT, ANY, 0, comm, IGNORE);
            balance -= is_found;
        } while (is_found);
        if (step >= 5)
            MPI_Allreduce(&balance, &total, 1, MPI_INT, MPI_SUM, comm);
    }
}

/* The probes only let the library progress. Each finds the message of the left neighbour. */
static void probes_for_progress(MPI_Comm comm)
{
    int left = (rank + 3) % 4, right = (rank + 1) % 4, in[2], is_found = 0;
    MPI_Request requests[2];
    MPI_Status unread;
    MPI_Isend(&rank, 1, MPI_INT, right, 0, comm, &requests[0]);
    for (; !is_found; usleep(100))
        MPI_Iprobe(ANY, MPI_ANY_TAG, comm, &is_found, IGNORE);
    MPI_Recv(&in[0], 1, MPI_INT, left, 0, comm, IGNORE);
    MPI_Isend(&rank, 1, MPI_INT, left, 0, comm, &requests[1]);
    MPI_Recv(&in[1], 1, MPI_INT, right, 0, comm, IGNORE);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);

    MPI_Isend(&rank, 1, MPI_INT, right, 1, comm, &requests[0]);
    for (int count = 0; count < 2; count += is_found, usleep(100))
        MPI_Iprobe(ANY, 1, comm, &is_found, &unread);
    MPI_Recv(&in[0], 1, MPI_INT, left, 1, comm, IGNORE);
    MPI_Isend(&rank, 1, MPI_INT, left, 1, comm, &requests[1]);
    MPI_Recv(&in[1], 1, MPI_INT, right, 1, comm, IGNORE);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

/* Each buffer is handed on with its message. The first receives get only the greetings. */
static void pool_with_new_buffers(MPI_Comm comm)
{
    int in[2 * WORKERS][2], index, body[2] = {0};
    MPI_Request requests[WORKERS];
    if (rank > 0) {
        MPI_Send(body, 1, MPI_INT, 0, 0, comm);
        await_turn("greeted");
        MPI_Send(body, 2, MPI_INT, 0, 0, comm);
        return;
    }
    for (int i = 0; i < WORKERS; i++)
        MPI_Irecv(in[i], 2, MPI_INT, ANY, 0, comm, &requests[i]);
    for (int i = 0; i < 2 * WORKERS; i++) {
        MPI_Waitany(WORKERS, requests, &index, IGNORE);
        if (i == WORKERS - 1)
            give_turn("greeted");
        if (i < WORKERS)
            MPI_Irecv(in[WORKERS + i], 2, MPI_INT, ANY, 0, comm, &requests[index]);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    run_patterns((void (*const[])(MPI_Comm)){
        farms, pool_of_receives, window_on_a_stream, gathers, spinning_rounds, first_then_the_rest,
        poll_or_block, server, dispatch_to_wildcard, work_stealing, termination_by_counting,
        probes_for_progress, pool_with_new_buffers, NULL});
    MPI_Finalize();
    return 0;
}
