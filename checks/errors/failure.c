#include "checks/errors/failure.h"

#include "checks/arguments/arguments.h"
#include "checks/errors/error_text.h"
#include "checks/handles/leaks.h"
#include "checks/report.h"

#include <string.h>

/* Only a wrong call fails with one of these. */
static const int misuse_classes[] = {
    MPI_ERR_ARG,        MPI_ERR_ASSERT,    MPI_ERR_BASE,     MPI_ERR_BUFFER,
    MPI_ERR_COMM,       MPI_ERR_COUNT,     MPI_ERR_DIMS,     MPI_ERR_DISP,
    MPI_ERR_FILE,       MPI_ERR_GROUP,     MPI_ERR_INFO,     MPI_ERR_INFO_KEY,
    MPI_ERR_INFO_VALUE, MPI_ERR_KEYVAL,    MPI_ERR_LOCKTYPE, MPI_ERR_NOT_SAME,
    MPI_ERR_OP,         MPI_ERR_RANK,      MPI_ERR_REQUEST,  MPI_ERR_RMA_CONFLICT,
    MPI_ERR_RMA_FLAVOR, MPI_ERR_RMA_RANGE, MPI_ERR_RMA_SYNC, MPI_ERR_ROOT,
    MPI_ERR_SIZE,       MPI_ERR_TAG,       MPI_ERR_TOPOLOGY, MPI_ERR_TRUNCATE,
    MPI_ERR_TYPE,       MPI_ERR_WIN,       MPI_SUCCESS,
};

/* A correct program can learn of these only by trying. */
static const int expected_classes[] = {
#ifdef MPIX_ERR_PROC_FAILED
    MPIX_ERR_PROC_FAILED, MPIX_ERR_PROC_FAILED_PENDING, MPIX_ERR_REVOKED,
#endif
    MPI_ERR_INFO_NOKEY,   MPI_ERR_UNSUPPORTED_DATAREP,  MPI_ERR_UNSUPPORTED_OPERATION,
    MPI_SUCCESS,
};

int failure_class(int code)
{
    int class = MPI_ERR_UNKNOWN;
    PMPI_Error_class(code, &class);
    return class;
}

/* `classes` ends with MPI_SUCCESS. */
static bool has_class_among(int code, const int *classes)
{
    int class = failure_class(code);
    while (*classes != MPI_SUCCESS && *classes != class)
        classes++;
    return *classes != MPI_SUCCESS;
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

static const char *advice_for(int code)
{
    switch (failure_class(code)) {
    case MPI_ERR_TRUNCATE:
        return "receive at least as much as is sent: compare the counts and datatypes of all ranks";
    case MPI_ERR_NO_MEM:
    case MPI_ERR_NO_SPACE:
    case MPI_ERR_QUOTA:
        return "check the size that is asked for, and look for leaks";
    case MPI_ERR_NO_SUCH_FILE:
    case MPI_ERR_BAD_FILE:
    case MPI_ERR_ACCESS:
        return "check the file's name and permissions on every host; MPI_MODE_CREATE makes a new "
               "file";
    case MPI_ERR_RMA_SYNC:
        return "check that each epoch is opened and closed once, by matching calls";
    default:
        return has_class_among(code, misuse_classes)
                   ? "correct the argument that the library's message names"
                   : "start from the library's message; `mpiguard doctor` tests the installation";
    }
}

/* MPICH follows its first line with one for each function that the error passed through. */
static void emit(struct finding *finding, const char *function, int code, const char *outcome)
{
    if (!finding)
        return;
    char text[MPI_MAX_ERROR_STRING + 1] = "", *rest = text;
    int length;
    PMPI_Error_string(code, text, &length);
    strsep(&rest, "\n");
    finding_message(finding, "%s fails: %s", function, error_text(code).text);
    finding_help(finding, "%s", advice_for(code));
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
    return call->has_error || call->is_untimely ||
           leaks_explain_failure(call, failure_class(code)) ||
           arguments_explain_failure(call, failure_class(code));
}

void failure_report_fatal(struct call *call, int code)
{
    if (!is_explained(call, code))
        report(call, SEVERITY_ERROR, specific_code(call, code), "the error is fatal");
    finding_settle_call(CALL_IS_LAST);
}

void failure_report_unattributed(const struct stack *stack, int code)
{
    emit(finding_begin(RULE_MPI_ERROR, NULL, stack), "an MPI call", code, "the error is fatal");
    finding_settle_call(CALL_IS_LAST);
}

void failure_report_survivable(struct call *call, int code)
{
    unsigned flags = call->function->flags;
    bool is_news = !call->is_failure_judged && !(flags & FUNCTION_RAISES_ERROR) &&
                   !is_explained(call, code) && !(flags & FUNCTION_EXTERNAL);
    code = specific_code(call, code);
    if (is_news && !has_class_among(code, expected_classes))
        report(call, has_class_among(code, misuse_classes) ? SEVERITY_ERROR : SEVERITY_WARNING,
               code, "the error is left to the program");
    bool is_truncated =
        failure_class(code) == MPI_ERR_TRUNCATE || failure_class(code) == MPI_ERR_IN_STATUS;
    finding_settle_call(is_truncated ? CALL_TRUNCATED : CALL_REFUSED);
}
