/* Two workloads of calls.c in plain MPI, with only the work added that any checker with mpiguard's
 * checks must do. It knows the pattern beforehand, so it needs no search, lock or second thread,
 * and it leaves out the zero-buffer simulation. Ranks work in pairs. */
#include "bench.h"

#include <stdint.h>

enum level { BARE, LOCAL, FULL };
enum { COUNT = 64, DEPTH = 5, RING = 1 << 12, BATCH = 256, PAINT = 0x7ff5a5a5 };

/* What a call site was last seen with, and found correct. */
struct site {
    const void *callers[DEPTH];
    MPI_Comm comm;
    MPI_Datatype type;
    const double *low, *high;
};

/* A call in the flight recorder, a request, a step for the simulation, or a message's record. */
struct entry {
    const struct site *site;
    int tag, position;
};

static enum level level;
static int peer, step_count, call_count, request_count, queued, received, paired;
static long doubts;
static MPI_Comm private;
static MPI_Request inbox_request;
static const void *volatile callers[DEPTH];
static struct site send_site, receive_site;
static volatile struct entry calls[RING], steps[RING], receives[RING];
static const double *pending_low, *pending_high;
static struct {
    int tag, position;
} outbox[BATCH], inbox[BATCH];
static volatile struct {
    MPI_Request handle;
    const double *address;
    double value;
    struct entry started;
} requests[2 * COUNT];

static void check_stack(const struct site *site)
{
    for (int frame = 0; frame < DEPTH; frame++)
        doubts += callers[frame] != site->callers[frame];
}

/* Handles, peer and tag; the buffer's bounds; pending receives; and unwritten data. */
static __attribute__((noinline)) void check_call(const struct site *site, const double *buffer,
                                                 MPI_Datatype type, int tag, MPI_Comm comm)
{
    uint32_t words[2];
    calls[call_count++ % RING] = (struct entry){site, tag, peer};
    doubts += comm != site->comm || type != site->type || peer >= ranks || (unsigned)tag > 32767 ||
              buffer < site->low || buffer >= site->high ||
              (buffer < pending_high && buffer >= pending_low);
    memcpy(words, buffer, sizeof words);
    doubts += site == &send_site && (words[0] == PAINT || words[1] == PAINT);
}

static __attribute__((noinline)) void add_request(const struct site *site, const double *buffer,
                                                  int tag, MPI_Request handle)
{
    check_stack(site);
    int index = request_count++;
    requests[index].handle = handle;
    requests[index].address = buffer;
    requests[index].value = site == &send_site ? *buffer : 0;
    requests[index].started = (struct entry){site, tag, step_count};
    if (site == &receive_site) {
        pending_low = pending_low && pending_low < buffer ? pending_low : buffer;
        pending_high = pending_high > buffer ? pending_high : buffer + 1;
    }
}

static void pair_records(void)
{
    int has_arrived, bytes;
    MPI_Status status;
    while (MPI_Test(&inbox_request, &has_arrived, &status), has_arrived) {
        MPI_Get_count(&status, MPI_BYTE, &bytes);
        for (size_t index = 0; index < bytes / sizeof *inbox; index++) {
            volatile struct entry *receive = &receives[paired % RING];
            doubts += paired++ < received && receive->tag != inbox[index].tag;
            steps[receive->position % RING].position = inbox[index].position;
        }
        MPI_Irecv(inbox, sizeof inbox, MPI_BYTE, MPI_ANY_SOURCE, 0, private, &inbox_request);
    }
}

static __attribute__((noinline)) void record_send(int tag)
{
    steps[step_count++ % RING] = (struct entry){&send_site, tag, 0};
    outbox[queued].tag = tag;
    outbox[queued].position = step_count;
    if (++queued < BATCH)
        return;
    MPI_Send(outbox, sizeof outbox, MPI_BYTE, peer, 0, private);
    queued = 0;
    pair_records();
}

static __attribute__((noinline)) void record_receive(const MPI_Status *status)
{
    receives[received++ % RING] = (struct entry){&receive_site, status->MPI_TAG, step_count};
    steps[step_count++ % RING] = (struct entry){&receive_site, status->MPI_TAG, 0};
}

static void send_one(double *buffer)
{
    if (level >= LOCAL)
        check_call(&send_site, buffer, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    MPI_Send(buffer, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD);
    if (level == FULL) {
        check_stack(&send_site);
        record_send(0);
    }
}

/* A rank that blocks in the library cannot take part in the proof of a deadlock. */
static void receive_one(double *buffer)
{
    MPI_Request request;
    MPI_Status status;
    if (level >= LOCAL)
        check_call(&receive_site, buffer, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    if (level < FULL) {
        MPI_Recv(buffer, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        return;
    }
    check_stack(&receive_site);
    MPI_Irecv(buffer, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, &request);
    for (int is_complete = 0; !is_complete;)
        MPI_Test(&request, &is_complete, &status);
    record_receive(&status);
}

/* A truncation must be reported before the real wait, which ends the job. */
static void wait_for_all(MPI_Request *handles)
{
    for (int index = 0; index < request_count; index++) {
        MPI_Status status;
        doubts += requests[index].handle != handles[index];
        if (level < FULL || requests[index].started.site == &send_site)
            continue;
        for (int is_complete = 0; !is_complete;)
            MPI_Request_get_status(handles[index], &is_complete, &status);
        record_receive(&status);
    }
    MPI_Waitall(2 * COUNT, handles, MPI_STATUSES_IGNORE);
    for (int index = 0; index < request_count; index++) {
        if (requests[index].started.site == &send_site)
            doubts += *requests[index].address != requests[index].value;
        requests[index].address = NULL;
    }
    request_count = 0;
    pending_low = pending_high = NULL;
}

static void start(long chosen_level, const double *in, const double *out)
{
    level = (enum level)chosen_level;
    peer = rank ^ 1;
    receive_site = (struct site){{0}, MPI_COMM_WORLD, MPI_DOUBLE, in, in + COUNT};
    send_site = (struct site){{0}, MPI_COMM_WORLD, MPI_DOUBLE, out, out + COUNT};
    MPI_Comm_dup(MPI_COMM_WORLD, &private);
    MPI_Irecv(inbox, sizeof inbox, MPI_BYTE, MPI_ANY_SOURCE, 0, private, &inbox_request);
}

static void stop(void)
{
    MPI_Barrier(private);
    pair_records();
    MPI_Cancel(&inbox_request);
    MPI_Wait(&inbox_request, MPI_STATUS_IGNORE);
    MPI_Comm_free(&private);
    if (doubts)
        MPI_Abort(MPI_COMM_WORLD, 1);
}

static void ping_pong(long chosen_level)
{
    static double buffer[COUNT];
    start(chosen_level, buffer, buffer);
    TIMED_LOOP () {
        if (rank % 2 == 0)
            send_one(buffer);
        receive_one(buffer);
        if (rank % 2 == 1)
            send_one(buffer);
    }
    stop();
}

static void exchange(long chosen_level)
{
    static double in[COUNT], out[COUNT];
    MPI_Request handles[2 * COUNT];
    start(chosen_level, in, out);
    TIMED_LOOP () {
        for (int i = 0; i < COUNT; i++) {
            if (level >= LOCAL)
                check_call(&receive_site, &in[i], MPI_DOUBLE, i, MPI_COMM_WORLD);
            MPI_Irecv(&in[i], 1, MPI_DOUBLE, peer, i, MPI_COMM_WORLD, &handles[i]);
            if (level >= LOCAL)
                add_request(&receive_site, &in[i], i, handles[i]);
        }
        for (int i = 0; i < COUNT; i++) {
            if (level >= LOCAL)
                check_call(&send_site, &out[i], MPI_DOUBLE, i, MPI_COMM_WORLD);
            MPI_Isend(&out[i], 1, MPI_DOUBLE, peer, i, MPI_COMM_WORLD, &handles[COUNT + i]);
            if (level >= LOCAL)
                add_request(&send_site, &out[i], i, handles[COUNT + i]);
            if (level == FULL)
                record_send(i);
        }
        wait_for_all(handles);
    }
    stop();
}

int main(int argc, char **argv)
{
    static const struct workload workloads[] = {
        {"ping-pong-8-bare", ping_pong, BARE},
        {"ping-pong-8-local", ping_pong, LOCAL},
        {"ping-pong-8-full", ping_pong, FULL},
        {"exchange-64-bare", exchange, BARE},
        {"exchange-64-local", exchange, LOCAL},
        {"exchange-64-full", exchange, FULL},
        {0},
    };
    return bench_main(argc, argv, workloads);
}
