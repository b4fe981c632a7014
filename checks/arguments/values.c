#include "checks/arguments/values.h"

#include "checks/argument_source.h"
#include "checks/background.h"
#include "state/thread.h"

#include <stdio.h>

static void emit(struct call *call, enum rule rule, const char *parameter, const char *help,
                 const char *text)
{
    struct finding *finding = call_finding(call, rule);
    if (!finding)
        return;
    finding_message(finding, "%s: %s", call->function->name, text);
    argument_source_show(finding, call->function, call_stack(call), parameter);
    if (help)
        finding_help(finding, "%s", help);
    if (rule == RULE_INVALID_ARGUMENT)
        background_add_communicator(finding, call->communicator);
    finding_emit(finding);
}

bool invalid_argument(struct call *call, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    emit(call, RULE_INVALID_ARGUMENT, NULL, NULL, phrase_of_list(format, arguments).text);
    va_end(arguments);
    return false;
}

bool invalid_use(struct call *call, const char *help, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    emit(call, RULE_INVALID_ARGUMENT, NULL, help, phrase_of_list(format, arguments).text);
    va_end(arguments);
    return false;
}

static const char *parameter_of(const struct call *call, struct value value)
{
    return value.name ?: call_parameter_name(call, value.field);
}

static struct phrase name_of(const struct call *call, struct value value)
{
    return phrase_of_element(parameter_of(call, value), value.index);
}

/* "counts[2] is -1" */
static struct phrase describe(const struct call *call, struct value value)
{
    return phrase_of("%s is %" PRId64, name_of(call, value).text, value.number);
}

static bool is_unwritten(struct call *call, struct value value)
{
    return number_is_unwritten(call, name_of(call, value).text, value.number, NUMBER_IS_WRONG);
}

/* `usual` may be NULL. It gives way to what the number itself shows. */
static struct phrase advise(const struct call *call, struct value value, const char *usual)
{
    struct phrase name = name_of(call, value);
    if (value.number < INT32_MIN / 4 && value.number >= INT32_MIN)
        return phrase_of("%s looks like %" PRIu32 " after an overflow of int; check how it is "
                         "computed, and that it is set",
                         name.text, (uint32_t)value.number);
    return usual ? phrase_of("%s", usual)
                 : phrase_of("check how %s is computed, and the order of the arguments", name.text);
}

/* `complaint` follows "dest is 4". Returns false. */
static bool report_value(struct call *call, struct value value, const char *usual_advice,
                         struct phrase complaint)
{
    emit(call, RULE_INVALID_ARGUMENT, parameter_of(call, value),
         advise(call, value, usual_advice).text,
         phrase_of("%s%s", describe(call, value).text, complaint.text).text);
    return false;
}

static const char *advice_for_rank(const struct call *call, int64_t rank, int size,
                                   unsigned constants)
{
    if (rank == MPI_UNDEFINED)
        return "MPI_UNDEFINED is the rank of a process that is not in a group: leave that one out";
    if (rank >= size && rank < lifecycle.world_size && call->communicator)
        return "if this is a rank of MPI_COMM_WORLD, translate it: each communicator numbers its "
               "own from 0";
    if (rank != size && rank >= 0)
        return "run with more ranks, or compute the rank from the size of the communicator";
    return constants & OR_PROC_NULL
               ? "ranks count from 0; at an edge, wrap around or pass MPI_PROC_NULL"
               : "name one rank, counting from 0";
}

bool invalid_value(struct call *call, struct value value, const char *must_be, ...)
{
    if (is_unwritten(call, value))
        return false;
    va_list arguments;
    va_start(arguments, must_be);
    report_value(call, value, NULL,
                 phrase_of(", but must be %s", phrase_of_list(must_be, arguments).text));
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
    return invalid_use(call,
                       phrase_of("pass the address of a variable or an array as %s", name).text,
                       "%s is a null pointer", name);
}

bool invalid_rank(struct call *call, struct value value, int size, unsigned constants)
{
    const char *meaning = value.number == MPI_PROC_NULL    ? " (MPI_PROC_NULL)"
                          : value.number == MPI_ANY_SOURCE ? " (MPI_ANY_SOURCE)"
                          : value.number == MPI_ROOT       ? " (MPI_ROOT)"
                          : value.number == MPI_UNDEFINED  ? " (MPI_UNDEFINED)"
                                                           : "";
    if (is_unwritten(call, value))
        return false;
    if (size == 0)
        return invalid_use(call, "skip the call for an empty group", "%s%s, but the group is empty",
                           describe(call, value).text, meaning);
    return report_value(call, value, advice_for_rank(call, value.number, size, constants),
                        phrase_of("%s, but must be a rank from 0 to %d%s%s%s", meaning, size - 1,
                                  constants & OR_ANY_SOURCE ? ", MPI_ANY_SOURCE" : "",
                                  constants & OR_ROOT ? ", MPI_ROOT" : "",
                                  constants & OR_PROC_NULL ? ", or MPI_PROC_NULL" : ""));
}

bool check_large_tag(struct call *call, struct value value, bool may_be_any)
{
    const char *usual =
        value.number == MPI_ANY_TAG
            ? "give the message a tag of its own; only a receive or a probe takes MPI_ANY_TAG"
        : value.number < 0 ? NULL
                           : "keep tags below the MPI_TAG_UB attribute, as by taking a remainder";
    if (value.number > lifecycle.tag_upper_bound
            ? is_unwritten(call, value)
            : value.number >= HUGE_TAG &&
                  tag_is_unwritten(call, name_of(call, value).text, value.number))
        return false;
    if (value.number < 0 || value.number > lifecycle.tag_upper_bound)
        return report_value(call, value, usual,
                            phrase_of("%s, but must be from 0 to %d (MPI_TAG_UB)%s",
                                      value.number == MPI_ANY_TAG ? " (MPI_ANY_TAG)" : "",
                                      lifecycle.tag_upper_bound,
                                      may_be_any ? ", or MPI_ANY_TAG" : ""));
    emit(call, RULE_NONPORTABLE, parameter_of(call, value), usual,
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
    emit(call, RULE_NONPORTABLE, NULL, NULL, thread->doubt);
}
