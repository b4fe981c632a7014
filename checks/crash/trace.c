#include "checks/crash/trace.h"

#include "base/files.h"
#include "base/macros.h"
#include "symbols/place.h"

#define UNW_LOCAL_ONLY
#include <dlfcn.h>
#include <libunwind.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

enum { STEPS_MAX = 1 << 20, ABORT_DEPTH_MAX = 4 };

static uintptr_t abort_start, abort_size;

void trace_prepare(void)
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

static void add_frame(struct trace *trace, uintptr_t address)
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

static void notice_delivery(struct trace *trace, uintptr_t address, uintptr_t stack_pointer)
{
    for (const struct delivery *slot = deliveries; slot < deliveries + DELIVERY_SLOTS; slot++)
        if (slot->return_address == address && slot->stack_pointer == stack_pointer)
            trace->outermost_delivery = slot;
}

static bool is_bad_jump(const struct moment *moment)
{
    return moment->info && moment->info->si_signo == SIGSEGV && moment->info->si_code > 0 &&
           (greg_t)moment->info->si_addr == moment->context->uc_mcontext.gregs[REG_RIP];
}

void trace_unwind(struct trace *trace, const struct moment *moment)
{
    unw_context_t context = {.uc_mcontext = moment->context->uc_mcontext};
    greg_t *registers = context.uc_mcontext.gregs;
    bool is_interrupted = moment->info;
    if (is_bad_jump(moment)) {
        /* There is no code to unwind there, but a call has left its return address on top. */
        registers[REG_RIP] = *(const greg_t *)registers[REG_RSP];
        registers[REG_RSP] += sizeof(greg_t);
        is_interrupted = false;
    }
    add_frame(trace, registers[REG_RIP] + is_interrupted);
    /* This takes the loader's lock, while a signal can still end the wait for it. */
    place_of_frame(trace->frames[0]);

    unw_cursor_t cursor;
    if (unw_init_local2(&cursor, &context, is_interrupted ? UNW_INIT_SIGNAL_FRAME : 0) != 0)
        return;
    for (unsigned step = 0; step < STEPS_MAX && trace->depth < TRACE_DEPTH_MAX; step++) {
        unw_word_t address, stack_pointer;
        if (unw_step(&cursor) <= 0 || unw_get_reg(&cursor, UNW_REG_IP, &address) != 0 ||
            unw_get_reg(&cursor, UNW_REG_SP, &stack_pointer) != 0 || (intptr_t)address <= 0)
            return;
        notice_delivery(trace, address, stack_pointer);
        add_frame(trace, address);
    }
}

static bool starts_with_any(const char *name, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (strncmp(name, *prefixes, strlen(*prefixes)) == 0)
            return true;
    return false;
}

enum code_owner trace_owner(const void *frame)
{
    /* The shim's hooks stand in for parts of libc. */
    static const char *const runtime[] = {
        "libc.so",   "libm.so", "libpthread.so",  "ld-linux",    "linux-vdso", "libgcc_s.so",
        "libstdc++", "libc++",  "libgfortran.so", "libmpiguard", "libunwind",  NULL};
    static const char *const mpi[] = {"libmpi.",   "libmpi_",   "libmpich", "libmpifort",
                                      "libmpicxx", "libopen-",  "libmca_",  "mca_",
                                      "libpmix",   "libucp.so", "libuct",   "libucs.so",
                                      "libucm.so", "libfabric", "libpsm",   NULL};
    const char *path = place_of_frame(frame).path;
    if (path == place_of_frame((const char *)trace_owner + 1).path)
        return CODE_OF_MPIGUARD;
    if (starts_with_any(path_name(path), runtime))
        return CODE_OF_RUNTIME;
    return starts_with_any(path_name(path), mpi) ? CODE_OF_MPI : CODE_OF_PROGRAM;
}

unsigned trace_culprit(const struct trace *trace)
{
    unsigned index = 0;
    while (index < trace->depth && trace_owner(trace->frames[index]) == CODE_OF_RUNTIME)
        index++;
    return index;
}

unsigned trace_find(const struct trace *trace, const void *frame)
{
    unsigned index = 0;
    while (index < trace->depth && trace->frames[index] != frame)
        index++;
    return index;
}
