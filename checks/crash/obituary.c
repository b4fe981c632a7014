#include "checks/crash/obituary.h"

#include "base/files.h"
#include "base/macros.h"
#include "checks/crash/painted.h"
#include "checks/crash/signal_table.h"
#include "report/urgent.h"
#include "state/bindings.h"
#include "state/lifecycle.h"
#include "symbols/place.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { PAGE_BYTES = 4096, TRAP_PAGE_FAULT = 14, FAULT_IS_WRITE = 2, FAULT_IS_FETCH = 16 };

/* What glibc printed before it called abort(), which it keeps for core dumps. */
static struct abort_message {
    unsigned size;
    char text[];
} * *abort_message;
static const void *(*current_exception_type)(void);

struct draft {
    struct urgent_finding finding;
    unsigned detail_count;
    char details[URGENT_DETAILS_MAX][512];
    char message[256];
    struct urgent_call history[THREAD_HISTORY_LENGTH];
};

void obituary_prepare(void)
{
    abort_message = dlsym(RTLD_DEFAULT, "__abort_msg");
    current_exception_type = dlsym(RTLD_DEFAULT, "__cxa_current_exception_type");
    dlerror();
}

/* glibc's snprintf takes neither a lock nor memory for strings and integers. */
PRINTF_LIKE(2) static void add_detail(struct draft *draft, const char *format, ...)
{
    if (draft->detail_count == URGENT_DETAILS_MAX)
        return;
    char *text = draft->details[draft->detail_count];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof *draft->details, format, arguments);
    va_end(arguments);
    text[strcspn(text, "\n")] = '\0';
    draft->finding.details[draft->detail_count++] = text;
}

static bool is_readable(uintptr_t address)
{
    return access((const char *)address, F_OK) == 0 || errno != EFAULT;
}

static bool is_stack_overflow(const struct moment *moment)
{
    uintptr_t top = moment->context->uc_mcontext.gregs[REG_RSP];
    uintptr_t address = (uintptr_t)moment->info->si_addr;
    return moment->info->si_signo == SIGSEGV && signal_is_from_kernel(moment->info) &&
           ((address < top && top - address <= PAGE_BYTES) || (address && !is_readable(top)));
}

static const char *describe_overflow(struct draft *draft)
{
    struct rlimit limit;
    if (gettid() != getpid())
        add_detail(draft, "this is not the main thread; OMP_STACKSIZE sizes those of OpenMP");
    else if (getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        add_detail(draft, "the stack is limited to %lu KiB (ulimit -s)", limit.rlim_cur >> 10);
    draft->finding.help = "end the recursion, move large arrays to the heap, or raise the limit";
    return "stack overflow";
}

static void describe_fault(struct draft *draft, const struct moment *moment)
{
    const siginfo_t *info = moment->info;
    const greg_t *registers = moment->context->uc_mcontext.gregs;
    const char *cause = signal_cause(info);
    /* The registers outlast a handler that has gone past the hooks and raised the signal again. */
    if ((info->si_signo == SIGSEGV || info->si_signo == SIGBUS) &&
        registers[REG_TRAPNO] == TRAP_PAGE_FAULT && info->si_code != SI_USER)
        add_detail(draft, "%s address 0x%llx%s%s",
                   registers[REG_ERR] & FAULT_IS_FETCH   ? "a jump to"
                   : registers[REG_ERR] & FAULT_IS_WRITE ? "a write to"
                                                         : "a read of",
                   (unsigned long long)registers[REG_CR2], cause ? ": " : "", cause ? cause : "");
    else if (cause)
        add_detail(draft, "%s", cause);
    else if (!signal_is_from_kernel(info) && info->si_pid != getpid())
        add_detail(draft, "the signal was sent by process %d", (int)info->si_pid);
}

static void describe_paint(struct draft *draft, const struct moment *moment)
{
    int number = moment->info->si_signo;
    enum painted_use use =
        (number == SIGSEGV || number == SIGBUS) && signal_is_from_kernel(moment->info)
            ? painted_use_at(moment->context)
            : PAINTED_NOTHING;
    if (use == PAINTED_NOTHING)
        return;
    add_detail(draft, "%s was never written: it holds mpiguard's paint for uninitialised memory",
               use == PAINTED_POINTER ? "the pointer" : "an integer in a register");
    draft->finding.help = "initialise it, since without mpiguard it is zero only by luck; "
                          "--disable=uninit-payload turns the paint off";
}

static bool is_aborted_by_cxx_runtime(const struct inquest *inquest)
{
    for (unsigned i = 0; i < inquest->culprit; i++)
        if (strstr(path_name(place_of_frame(inquest->trace.frames[i]).path), "c++"))
            return true;
    return false;
}

/* Returns what happened, in a few words. */
static const char *describe_signal(struct draft *draft, const struct inquest *inquest)
{
    const struct moment *moment = &inquest->moment;
    if (is_stack_overflow(moment))
        return describe_overflow(draft);
    describe_fault(draft, moment);
    describe_paint(draft, moment);
    if (inquest->trace.is_in_abort && abort_message && *abort_message) {
        add_detail(draft, "%s", (*abort_message)->text);
        if (strstr((*abort_message)->text, "Assertion `"))
            return "failed assertion";
    } else if (is_aborted_by_cxx_runtime(inquest) && current_exception_type &&
               current_exception_type()) {
        return "uncaught C++ exception";
    }
    return signal_row_of(moment->info->si_signo)->meaning;
}

static const struct stack *stack_between(const struct trace *trace, unsigned first, unsigned end)
{
    return first < end ? stack_intern(trace->frames + first, end - first) : NULL;
}

/* The program's own frames: from its call of MPI if there is one, or else from frame `first`. */
static const struct stack *program_stack(const struct inquest *inquest, unsigned first)
{
    const struct call *call = inquest->moment.call;
    const struct trace *trace = &inquest->trace;
    if (!inquest->can_name_code)
        return NULL;
    if (!call)
        return stack_between(trace, first, trace->depth);
    if (call->stack || inquest->script)
        return call->stack ? call->stack : inquest->script;
    unsigned index = trace_find(trace, call->return_address);
    return index < trace->depth ? stack_between(trace, index, trace->depth)
                                : stack_intern(&call->return_address, 1);
}

static const struct stack *library_stack(const struct inquest *inquest, unsigned first)
{
    const struct trace *trace = &inquest->trace;
    const struct call *call = inquest->moment.call;
    unsigned end = call ? trace_find(trace, call->return_address) : trace->depth;
    while (inquest->owner == CODE_OF_MPI && end > first &&
           trace_owner(trace->frames[end - 1]) == CODE_OF_MPIGUARD)
        end--;
    return stack_between(trace, first, end);
}

static void add_stacks(struct draft *draft, const struct inquest *inquest)
{
    /* How a process sends itself a signal is the same every time, and would make all aborts look
     * like one cause. */
    const siginfo_t *info = inquest->moment.info;
    bool skips_runtime =
        (!info || info->si_code == SI_TKILL) && inquest->culprit < inquest->trace.depth;
    unsigned first = skips_runtime ? inquest->culprit : 0;
    draft->finding.stack = program_stack(inquest, first);
    if (inquest->script && inquest->script != draft->finding.stack && !inquest->moment.call) {
        draft->finding.related_label = "in Python";
        draft->finding.related_stack = inquest->script;
    }
    if (info && inquest->can_name_code && inquest->owner != CODE_OF_PROGRAM)
        draft->finding.library_stack = library_stack(inquest, first);
    if (inquest->trace.omitted)
        add_detail(draft, "%lu frames of a recursion are left out", inquest->trace.omitted);
}

static void add_history(struct draft *draft, const struct inquest *inquest)
{
    const struct thread *thread = this_thread;
    uint64_t count = inquest->moment.call_count;
    if (!thread) {
        add_detail(draft, "this thread has made no MPI call");
        return;
    }
    /* A handler's calls have overwritten the oldest. */
    for (; count > 0 && thread->call_count - count < THREAD_HISTORY_LENGTH; count--) {
        const struct past_call *past = &thread->history[(count - 1) % THREAD_HISTORY_LENGTH];
        bool has_place = inquest->can_name_code && !bindings_contain(past->return_address);
        draft->history[draft->finding.history_length++] =
            (struct urgent_call){past->function->name, has_place ? past->return_address : NULL};
    }
    draft->finding.history = draft->history;
}

static void write_signal_headline(struct draft *draft, const struct inquest *inquest)
{
    static const char *const places[] = {[CODE_OF_PROGRAM] = "the program's code",
                                         [CODE_OF_MPI] = "the MPI library",
                                         [CODE_OF_MPIGUARD] = "mpiguard's checks"};
    const char *what = describe_signal(draft, inquest);
    const char *when = !inquest->call         ? ""
                       : inquest->moment.call ? ", during "
                                              : ", called back by ";
    snprintf(draft->message, sizeof draft->message, "%s (%s) in %s%s%s", what,
             signal_row_of(inquest->moment.info->si_signo)->name, places[inquest->owner], when,
             inquest->call ? inquest->call->function->name : "");
    if (!inquest->death->moment.info)
        add_detail(draft, "a signal handler then called %s with %d",
                   inquest->death->manner == DEATH_BY_EXIT ? "exit" : "MPI_Abort",
                   inquest->death->code);
    if (inquest->owner == CODE_OF_MPI && !draft->finding.help)
        draft->finding.help = "a bad pointer or a damaged heap can cause this, so try --valgrind; "
                              "if that is clean, run `mpiguard doctor`";
}

void obituary_write_finding(void *argument)
{
    const struct inquest *inquest = argument;
    struct draft draft = {.finding = {.rule = RULE_CRASH, .message = draft.message}};
    draft.finding.call = inquest->call ? inquest->call->function->name : NULL;
    if (inquest->moment.info) {
        write_signal_headline(&draft, inquest);
    } else if (inquest->death->manner == DEATH_BY_MPI_ABORT) {
        snprintf(draft.message, sizeof draft.message,
                 "the program calls MPI_Abort with error code %d", inquest->death->code);
        draft.finding.help = "the program gave up by itself; its own output should say why";
    } else {
        snprintf(draft.message, sizeof draft.message,
                 "the MPI library ends the process with status %d, during %s", inquest->death->code,
                 draft.finding.call);
        draft.finding.help = "read the library's message, and run `mpiguard doctor`";
    }
    add_stacks(&draft, inquest);
    add_history(&draft, inquest);
    urgent_emit(&draft.finding);
}

void obituary_write_position(void *argument)
{
    const struct inquest *inquest = argument;
    const char *name = signal_row_of(inquest->moment.info->si_signo)->name;
    const struct stack *stack = inquest->script ? inquest->script : program_stack(inquest, 0);
    const struct function *function = inquest->moment.call ? inquest->call->function : NULL;
    /* The signal goes to any thread, and one that waits in MPI says more. Its call may end at any
     * time, but its history stays readable. */
    for (const struct thread *other = thread_first(); other && !function; other = other->next) {
        if (other == this_thread || other->has_ended || !other->current || !other->call_count)
            continue;
        struct past_call last = other->history[(other->call_count - 1) % THREAD_HISTORY_LENGTH];
        function = last.function;
        stack = inquest->can_name_code ? stack_intern(&last.return_address, 1) : NULL;
    }
    urgent_note_position(name, function ? function->name : NULL, stack,
                         inquest->death->manner != DEATH_REQUESTED);
}

void obituary_write_death(void *unused)
{
    (void)unused;
    urgent_note_death();
}
