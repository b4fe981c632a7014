#include "checks/errors/failure.h"

#include "checks/arguments/arguments.h"
#include "checks/errors/errors.h"
#include "checks/handles/leaks.h"
#include "checks/report.h"
#include "state/thread.h"

#include <string.h>

enum cause {
    CAUSE_MISUSE,       /* only a wrong call fails so */
    CAUSE_UNCLEAR,      /* worth a look, though the program may be coping */
    CAUSE_CIRCUMSTANCE, /* trying is how a correct program finds out */
};

int failure_class(int code)
{
    int class = MPI_ERR_UNKNOWN;
    PMPI_Error_class(code, &class);
    return class;
}

static enum cause cause_of_class(int class)
{
    switch (class) {
    case MPI_ERR_ARG:
    case MPI_ERR_ASSERT:
    case MPI_ERR_BASE:
    case MPI_ERR_BUFFER:
    case MPI_ERR_COMM:
    case MPI_ERR_COUNT:
    case MPI_ERR_DIMS:
    case MPI_ERR_DISP:
    case MPI_ERR_FILE:
    case MPI_ERR_GROUP:
    case MPI_ERR_INFO:
    case MPI_ERR_INFO_KEY:
    case MPI_ERR_INFO_VALUE:
    case MPI_ERR_KEYVAL:
    case MPI_ERR_LOCKTYPE:
    case MPI_ERR_NOT_SAME:
    case MPI_ERR_OP:
    case MPI_ERR_RANK:
    case MPI_ERR_REQUEST:
    case MPI_ERR_RMA_CONFLICT:
    case MPI_ERR_RMA_FLAVOR:
    case MPI_ERR_RMA_RANGE:
    case MPI_ERR_RMA_SYNC:
    case MPI_ERR_ROOT:
    case MPI_ERR_SIZE:
    case MPI_ERR_TAG:
    case MPI_ERR_TOPOLOGY:
    case MPI_ERR_TRUNCATE:
    case MPI_ERR_TYPE:
    case MPI_ERR_WIN:
        return CAUSE_MISUSE;
    case MPI_ERR_INFO_NOKEY:
    case MPI_ERR_UNSUPPORTED_DATAREP:
    case MPI_ERR_UNSUPPORTED_OPERATION:
#ifdef MPIX_ERR_PROC_FAILED
    case MPIX_ERR_PROC_FAILED:
    case MPIX_ERR_PROC_FAILED_PENDING:
    case MPIX_ERR_REVOKED:
#endif
        return CAUSE_CIRCUMSTANCE;
    default:
        return CAUSE_UNCLEAR;
    }
}

/* The error of the first request that failed, if the call's own code only points there. */
static int specific_code(const struct call *call, int code)
{
    const struct completion *completion = (const struct completion *)call;
    if (call->function->descriptor != DESCRIPTOR_COMPLETION || !completion->requests ||
        call->result == MPI_SUCCESS || failure_class(code) != MPI_ERR_IN_STATUS ||
        (completion->scope != SCOPE_ALL && completion->scope != SCOPE_SOME))
        return code;
    int count = completion->scope == SCOPE_SOME ? *completion->done_count : completion->count;
    for (int index = 0; index < count && index < completion->count; index++) {
        int error = completion->statuses[index].MPI_ERROR;
        if (error != MPI_SUCCESS && error != MPI_ERR_PENDING)
            return error;
    }
    return code;
}

/* MPICH follows its first line with one for each function that the error passed through. */
static void emit(struct finding *finding, const char *function, int code, const char *outcome)
{
    if (!finding)
        return;
    char text[MPI_MAX_ERROR_STRING + 1] = "", *rest = text;
    int length;
    PMPI_Error_string(code, text, &length);
    char *headline = strsep(&rest, "\n"), *stack_title = strstr(headline, ", error stack:");
    if (stack_title)
        *stack_title = '\0';
    finding_message(finding, "%s fails: %s", function, headline);
    for (const char *line; (line = strsep(&rest, "\n"));)
        finding_detail(finding, "%s", line);
    finding_detail(finding, "%s", outcome);
    finding_emit(finding);
}

static void report(struct call *call, enum severity severity, int code, const char *outcome)
{
    emit(call_finding_as(call, RULE_MPI_ERROR, severity), call->function->name, code, outcome);
}

static bool is_explained(struct call *call, int code)
{
    return call->is_faulted || call->is_untimely ||
           leaks_explain_failure(call, failure_class(code)) ||
           arguments_explain_failure(call, failure_class(code));
}

bool failure_is_raised_on_request(const struct call *call)
{
    return call->function->flags & FUNCTION_RAISES_ERROR;
}

void failure_report_fatal(struct call *call, int code)
{
    if (!is_explained(call, code))
        report(call, SEVERITY_ERROR, specific_code(call, code), "the error is fatal");
}

void failure_report_unattributed(const struct stack *stack, int code)
{
    emit(finding_begin(RULE_MPI_ERROR, NULL, stack), "an MPI call", code, "the error is fatal");
}

/* The last call that must not be judged when it returns. Calls at one depth share an address, so
 * the thread's count of calls tells it from later ones. */
static _Thread_local struct {
    const struct call *call;
    uint64_t call_count;
} settled;

void failure_settle(const struct call *call)
{
    settled.call = call;
    settled.call_count = call->thread->call_count;
}

void failure_report_survivable(struct call *call, int code)
{
    if ((settled.call == call && settled.call_count == call->thread->call_count) ||
        failure_is_raised_on_request(call) || is_explained(call, code) ||
        call->function->flags & FUNCTION_EXTERNAL)
        return;
    code = specific_code(call, code);
    enum cause cause = cause_of_class(failure_class(code));
    if (cause != CAUSE_CIRCUMSTANCE)
        report(call, cause == CAUSE_MISUSE ? SEVERITY_ERROR : SEVERITY_WARNING, code,
               "the error is left to the program");
}

void errors_after_callback(struct call *call)
{
    enum descriptor descriptor = call->function->descriptor;
    if (descriptor == DESCRIPTOR_GENERAL || descriptor == DESCRIPTOR_COMPLETION)
        failure_settle(call);
}
