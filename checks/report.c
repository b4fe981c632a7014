#include "checks/report.h"

static bool questions_description(enum rule rule)
{
    return rule != RULE_UNINIT_PAYLOAD && rule != RULE_BUFFER_ALIAS &&
           rule != RULE_BUFFER_OVERLAP && rule != RULE_BUFFER_IN_USE && rule != RULE_THREAD_LEVEL;
}

struct finding *call_finding_as(struct call *call, enum rule rule, enum severity severity)
{
    call->is_faulted |= severity == SEVERITY_ERROR;
    call->is_misdescribed |= severity == SEVERITY_ERROR && questions_description(rule);
    if (!rule_enabled(rule))
        return NULL;
    return finding_begin_as(rule, severity, call->function->name, call_stack(call));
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
