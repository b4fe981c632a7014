#include "checks/report.h"

#include <stdio.h>

/* Whether such an error may lie in a count, datatype, rank or operation. */
static bool questions_description(enum rule rule)
{
    return rule != RULE_UNINIT_PAYLOAD && rule != RULE_BUFFER_ALIAS &&
           rule != RULE_BUFFER_OVERLAP && rule != RULE_BUFFER_IN_USE && rule != RULE_THREAD_LEVEL;
}

struct finding *call_finding_as(struct call *call, enum rule rule, enum severity severity)
{
    call->has_error |= severity == SEVERITY_ERROR;
    call->is_misdescribed |= severity == SEVERITY_ERROR && questions_description(rule);
    if (!rule_enabled(rule))
        return NULL;
    call->awaits_outcome |= refusals_may_excuse(rule);
    return finding_begin_in_call(rule, severity, call->function->name, call_stack(call));
}

struct finding *call_finding(struct call *call, enum rule rule)
{
    return call_finding_as(call, rule, rule_table[rule].severity);
}

void finding_object_history(struct finding *finding, const struct object *object)
{
    finding_related(finding, "created here", THIS_RANK, object->created_at);
    if (object->copies > 0)
        return;
    bool was_completed = object->kind == OBJECT_REQUEST &&
                         !(object->destroyer && object->destroyer->id == FN_Request_free);
    finding_related(finding,
                    was_completed                    ? "completed here"
                    : object->kind == OBJECT_MESSAGE ? "received here"
                                                     : "freed here",
                    THIS_RANK, object->freed_at);
}

bool call_report(struct call *call, enum rule rule, const struct finding_parts *parts,
                 const char *format, ...)
{
    static const struct finding_parts none;
    parts = parts ? parts : &none;
    struct finding *finding = parts->is_warning ? call_finding_as(call, rule, SEVERITY_WARNING)
                                                : call_finding(call, rule);
    if (!finding)
        return false;
    va_list arguments;
    va_start(arguments, format);
    finding_message(finding, "%s %s", call->function->name, phrase_of_list(format, arguments).text);
    va_end(arguments);
    if (parts->detail)
        finding_detail(finding, "%s", parts->detail);
    if (parts->help)
        finding_help(finding, "%s", parts->help);
    if (parts->object)
        finding_object_history(finding, parts->object);
    finding_related(finding, "started here", THIS_RANK, parts->started_at);
    finding_emit(finding);
    return false;
}

struct phrase phrase_of_list(const char *format, va_list arguments)
{
    struct phrase phrase;
    vsnprintf(phrase.text, sizeof phrase.text, format, arguments);
    return phrase;
}

struct phrase phrase_of(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct phrase phrase = phrase_of_list(format, arguments);
    va_end(arguments);
    return phrase;
}

struct phrase phrase_of_element(const char *name, int64_t index)
{
    return index == NO_INDEX ? phrase_of("%s", name)
                             : phrase_of("%s[%lld]", name, (long long)index);
}
