#include "checks/arguments/values.h"

#include "state/thread.h"

#include <stdio.h>

static void emit(struct call *call, enum rule rule, const char *text)
{
    struct finding *finding = call_finding(call, rule);
    if (!finding)
        return;
    finding_message(finding, "%s: %s", call->function->name, text);
    if (call->communicator && rule == RULE_INVALID_ARGUMENT)
        finding_related(finding, "communicator created here", THIS_RANK,
                        call->communicator->object.created_at);
    finding_emit(finding);
}

bool invalid_argument(struct call *call, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    emit(call, RULE_INVALID_ARGUMENT, phrase_of_list(format, arguments).text);
    va_end(arguments);
    return false;
}

/* "counts[2] is -1" */
static struct phrase describe(const struct call *call, struct value value)
{
    const char *name = value.name ? value.name : call_parameter_name(call, value.field);
    return phrase_of("%s is %" PRId64, phrase_of_element(name, value.index).text, value.number);
}

bool invalid_value(struct call *call, struct value value, const char *must_be, ...)
{
    va_list arguments;
    va_start(arguments, must_be);
    invalid_argument(call, "%s, but must be %s", describe(call, value).text,
                     phrase_of_list(must_be, arguments).text);
    va_end(arguments);
    return false;
}

bool invalid_range(struct call *call, struct value value, int64_t low, int64_t high)
{
    if (high == INT64_MAX)
        return invalid_value(call, value, "at least %" PRId64, low);
    if (high == low)
        return invalid_value(call, value, "%" PRId64, low);
    if (high < low)
        return invalid_value(call, value, "below %" PRId64 ", and at least %" PRId64, high + 1,
                             low);
    return invalid_value(call, value, "from %" PRId64 " to %" PRId64, low, high);
}

bool invalid_null(struct call *call, const char *name)
{
    return invalid_argument(call, "%s is a null pointer", name);
}

bool invalid_rank(struct call *call, struct value value, int size, unsigned constants)
{
    const char *meaning = value.number == MPI_PROC_NULL    ? " (MPI_PROC_NULL)"
                          : value.number == MPI_ANY_SOURCE ? " (MPI_ANY_SOURCE)"
                          : value.number == MPI_ROOT       ? " (MPI_ROOT)"
                          : value.number == MPI_UNDEFINED  ? " (MPI_UNDEFINED)"
                                                           : "";
    if (size == 0)
        return invalid_argument(call, "%s%s, but the group is empty", describe(call, value).text,
                                meaning);
    return invalid_argument(call, "%s%s, but must be a rank from 0 to %d%s%s%s",
                            describe(call, value).text, meaning, size - 1,
                            constants & OR_ANY_SOURCE ? ", MPI_ANY_SOURCE" : "",
                            constants & OR_ROOT ? ", MPI_ROOT" : "",
                            constants & OR_PROC_NULL ? ", or MPI_PROC_NULL" : "");
}

bool check_large_tag(struct call *call, struct value value, bool may_be_any)
{
    if (value.number < 0 || value.number > lifecycle.tag_upper_bound)
        return invalid_argument(call, "%s%s, but must be from 0 to %d (MPI_TAG_UB)%s",
                                describe(call, value).text,
                                value.number == MPI_ANY_TAG ? " (MPI_ANY_TAG)" : "",
                                lifecycle.tag_upper_bound, may_be_any ? ", or MPI_ANY_TAG" : "");
    emit(call, RULE_NONPORTABLE,
         phrase_of("%s, and the standard guarantees tags only up to %d", describe(call, value).text,
                   PORTABLE_TAG_UPPER_BOUND)
             .text);
    return true;
}

void nonportable_argument(struct call *call, const char *format, ...)
{
    struct thread *thread = call->thread;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(thread->doubt, sizeof thread->doubt, format, arguments);
    va_end(arguments);
    thread->doubted_call = call;
    thread->doubted_call_count = thread->call_count;
    emit(call, RULE_NONPORTABLE, thread->doubt);
}
