/* The kernel tells where a blocked thread is. A running one is sampled as a profiler would. */
#include "symbols/thread_sample.h"

#include "base/arch/arch.h"
#include "base/arch/processor.h"
#include "base/files.h"
#include "base/macros.h"
#include "base/own_memory.h"
#include "base/perf_event.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#include <valgrind/valgrind.h>

enum { PERIOD_NANOSECONDS = 200000, PAUSE_NANOSECONDS = 2000000, RING_BYTES = 32 << 10 };

struct sampler {
    struct perf_event_mmap_page *ring; /* or NULL */
    int signal_number, timer;          /* 0 and unused without a timer */
};

static struct thread_state state, signalled_state;
static _Atomic int signalled_thread;

static bool read_task_file(int thread_id, const char *name, char *text, size_t capacity)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/%s", thread_id, name);
    return file_read_start(path, text, capacity) > 0;
}

/* The file has the call's number, its arguments, and the two registers; or "running". */
static bool sample_if_blocked(int thread_id, struct thread_sample *sample)
{
    char before[256], after[256], *next;
    if (!read_task_file(thread_id, "syscall", before, sizeof before) || *before == 'r')
        return false;
    sample->system_call = strtol(before, &next, 10);
    state.pc = state.fp = state.link = state.copied = 0;
    while (*next == ' ') {
        state.sp = state.pc;
        state.pc = strtoul(next + 1, &next, 16);
    }
    state.pc -= sample->system_call >= 0; /* back into the instruction that made the call */
    thread_sample_unwind(&state, sample);
    return read_task_file(thread_id, "syscall", after, sizeof after) && strcmp(before, after) == 0;
}

static struct perf_event_mmap_page *ring_open(int thread_id)
{
    struct perf_event_attr event = {.type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_CPU_CLOCK,
                                    .sample_period = PERIOD_NANOSECONDS,
                                    .sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
                                    .sample_regs_user = ARCH_PERF_UNWIND_REGISTERS,
                                    .sample_stack_user = SAMPLE_COPY_BYTES};
    int file = perf_event_open(&event, thread_id, -1);
    if (file < 0)
        return NULL;
    struct perf_event_mmap_page *ring = perf_ring_map(file, RING_BYTES / getpagesize() ?: 1);
    close(file);
    return ring;
}

static bool ring_read(const struct perf_event_mmap_page *ring)
{
    const struct {
        struct perf_event_header header;
        uint64_t abi, fp_and_link[1 + ARCH_HAS_LINK_REGISTER], sp, pc, size;
        char stack[SAMPLE_COPY_BYTES];
        uint64_t copied;
    } *record = (const void *)((const char *)ring + getpagesize());
    if (!__atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE) ||
        record->header.type != PERF_RECORD_SAMPLE || record->header.size > sizeof *record)
        return false;
    /* The copy is shorter near the end of the address space, and its length follows it. */
    uint64_t copied = ((const uint64_t *)record)[record->header.size / sizeof copied - 1];
    state = (struct thread_state){record->pc, record->sp, record->fp_and_link[0], .copied = copied};
    if (ARCH_HAS_LINK_REGISTER)
        state.link = record->fp_and_link[ARCH_HAS_LINK_REGISTER];
    memcpy(state.stack, record->stack, sizeof state.stack);
    return true;
}

static void copy_own_state(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    int saved_errno = errno;
    struct arch_registers registers = arch_registers_of(context);
    struct thread_state *own = &signalled_state;
    own->pc = registers.instruction;
    own->sp = registers.stack;
    own->fp = registers.general[ARCH_FRAME_REGISTER];
    own->link = registers.link;
    ssize_t copied = own_memory_read(own->stack, (const void *)own->sp, sizeof own->stack);
    own->copied = copied > 0 ? copied : 0;
    signalled_thread = gettid();
    errno = saved_errno;
}

/* One that has no handler, is not ignored, and that the thread does not block; or 0. */
static int unused_signal(int thread_id)
{
    char status[4096];
    const char *line = read_task_file(thread_id, "status", status, sizeof status)
                           ? strstr(status, "\nSigBlk:")
                           : NULL;
    uint64_t blocked = line ? strtoull(line + strlen("\nSigBlk:"), NULL, 16) : UINT64_MAX;
    for (int number = SIGRTMAX - 1; number > SIGRTMIN; number--) {
        struct sigaction action;
        if (!(blocked >> (number - 1) & 1) && sigaction(number, NULL, &action) == 0 &&
            action.sa_handler == SIG_DFL)
            return number;
    }
    return 0;
}

/* The clock counts the thread's time in user mode alone, so it never expires in a system call. */
static void timer_open(struct sampler *sampler, int thread_id)
{
    enum { PER_THREAD = 4, USER_TIME = 1 };
    clockid_t clock = (clockid_t)(~(unsigned)thread_id << 3 | PER_THREAD | USER_TIME);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = unused_signal(thread_id),
                             ._sigev_un._tid = thread_id};
    if (!event.sigev_signo || syscall(SYS_timer_create, clock, &event, &sampler->timer) != 0)
        return;
    sampler->signal_number = event.sigev_signo;
    signalled_thread = 0;
    sigaction(event.sigev_signo,
              &(struct sigaction){.sa_sigaction = copy_own_state,
                                  .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK},
              NULL);
    syscall(SYS_timer_settime, sampler->timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1},
            NULL);
}

static void sampler_close(const struct sampler *sampler)
{
    if (sampler->ring)
        perf_ring_unmap(sampler->ring);
    if (!sampler->signal_number)
        return;
    syscall(SYS_timer_delete, sampler->timer);
    struct sigaction found;
    /* To ignore the signal drops one that is pending. The program may have taken it meanwhile. */
    sigaction(sampler->signal_number, &(struct sigaction){.sa_handler = SIG_IGN}, &found);
    if (found.sa_sigaction == copy_own_state)
        found = (struct sigaction){.sa_handler = SIG_DFL};
    sigaction(sampler->signal_number, &found, NULL);
}

static bool sample_if_running(const struct sampler *sampler, int thread_id,
                              struct thread_sample *sample)
{
    bool is_signalled = sampler->signal_number && signalled_thread == thread_id;
    if (!is_signalled && !(sampler->ring && ring_read(sampler->ring)))
        return false;
    sample->system_call = SAMPLE_IS_RUNNING;
    thread_sample_unwind(is_signalled ? &signalled_state : &state, sample);
    return true;
}

bool thread_sample_take(int thread_id, double seconds, bool may_signal,
                        struct thread_sample *sample)
{
    if (RUNNING_ON_VALGRIND) /* the kernel sees only valgrind's own registers */
        return false;
    if (sample_if_blocked(thread_id, sample))
        return true;
    struct sampler sampler = {.ring = ring_open(thread_id)};
    if (!sampler.ring && may_signal)
        timer_open(&sampler, thread_id);
    bool is_taken = false;
    for (int pauses = (int)(seconds * 1e9 / PAUSE_NANOSECONDS);
         pauses > 0 && !is_taken && (sampler.ring || sampler.signal_number); pauses--) {
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NANOSECONDS}, NULL);
        is_taken =
            sample_if_running(&sampler, thread_id, sample) || sample_if_blocked(thread_id, sample);
    }
    sampler_close(&sampler);
    return is_taken;
}
