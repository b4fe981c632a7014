#include "checks/crash/backtrace.h"

#include "base/arch/arch.h"
#include "base/files.h"
#include "base/names.h"
#include "checks/crash/safe_steps.h"
#include "symbols/place.h"

#define UNW_LOCAL_ONLY
#include <dlfcn.h>
#include <libunwind.h>
#include <link.h>
#include <string.h>

enum { STEPS_MAX = 1 << 20, STEPS_PER_TIME_LIMIT = 256, ABORT_DEPTH_MAX = 4 };

static uintptr_t abort_start, abort_size;

void backtrace_prepare(void)
{
    Dl_info where;
    const ElfW(Sym) *symbol = NULL;
    void *libc = dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD);
    void *start = libc ? dlsym(libc, "abort") : NULL;
    if (start && dladdr1(start, &where, (void **)&symbol, RTLD_DL_SYMENT) && symbol) {
        abort_start = (uintptr_t)start;
        abort_size = symbol->st_size;
    }
}

static void add_frame(struct backtrace *trace, uintptr_t address)
{
    if (trace->depth < ABORT_DEPTH_MAX && address - abort_start < abort_size)
        trace->is_in_abort = true;
    unsigned repeats = 0;
    for (unsigned i = 0; i < trace->depth; i++)
        repeats += (uintptr_t)trace->frames[i] == address;
    if (repeats >= 2)
        trace->omitted++;
    else
        trace->frames[trace->depth++] = (const void *)address;
}

void backtrace_unwind(struct backtrace *trace, const struct thread_snapshot *snapshot)
{
    ucontext_t context = {.uc_mcontext = snapshot->context->uc_mcontext};
    const siginfo_t *info = snapshot->info;
    bool is_bad_jump =
        info && signal_is_from_kernel(info) &&
        (info->si_signo == SIGSEGV || (info->si_signo == SIGBUS && info->si_code == BUS_ADRALN)) &&
        (uintptr_t)info->si_addr == arch_registers_of(&context).instruction;
    /* There is no code to unwind at such an address, but the call has left its return address. */
    if (is_bad_jump)
        arch_undo_call(&context);
    bool is_interrupted = info && !is_bad_jump;
    add_frame(trace, arch_registers_of(&context).instruction + is_interrupted);
    /* This takes the loader's lock, while a signal can still end the wait for it. */
    place_of_frame(trace->frames[0]);

    unw_cursor_t cursor;
    if (unw_init_local2(&cursor, (unw_context_t *)&context,
                        is_interrupted ? UNW_INIT_SIGNAL_FRAME : 0) != 0)
        return;
    for (unsigned step = 0; step < STEPS_MAX && trace->depth < TRACE_DEPTH_MAX; step++) {
        unw_word_t address, stack_pointer;
        if (unw_step(&cursor) <= 0 || unw_get_reg(&cursor, UNW_REG_IP, &address) != 0 ||
            unw_get_reg(&cursor, UNW_REG_SP, &stack_pointer) != 0 || (intptr_t)address <= 0)
            return;
        for (int slot = 0; slot < PASSED_SLOTS; slot++)
            if (passed_signals[slot].return_address == address &&
                passed_signals[slot].stack_pointer == stack_pointer)
                trace->outermost_signal = &passed_signals[slot];
        add_frame(trace, address);
        if (step % STEPS_PER_TIME_LIMIT == 0)
            safe_step_renew();
    }
}

enum code_owner code_owner_of(const void *frame)
{
    /* The shim counts as runtime, since its hooks replace parts of libc. */
    static const char *const runtime[] = {
        "libc.so",   "libm.so", "libpthread.so",  "ld-linux",    "linux-vdso", "libgcc_s.so",
        "libstdc++", "libc++",  "libgfortran.so", "libmpiguard", "libunwind",  NULL};
    static const char *const mpi[] = {"libmpi.",   "libmpi_",   "libmpich", "libmpifort",
                                      "libmpicxx", "libopen-",  "libmca_",  "mca_",
                                      "libpmix",   "libucp.so", "libuct",   "libucs.so",
                                      "libucm.so", "libfabric", "libpsm",   NULL};
    const char *path = place_of_frame(frame).path;
    if (path == place_of_frame((const char *)code_owner_of + 1).path)
        return CODE_OF_MPIGUARD;
    if (text_starts_with_any(path_name(path), runtime))
        return CODE_OF_RUNTIME;
    return text_starts_with_any(path_name(path), mpi) ? CODE_OF_MPI : CODE_OF_PROGRAM;
}

unsigned backtrace_find(const struct backtrace *trace, const void *frame)
{
    unsigned index = 0;
    while (index < trace->depth && trace->frames[index] != frame)
        index++;
    return index;
}
