#include "checks/report.h"

#include "checks/background.h"
#include "state/descriptors.h"
#include "state/lifecycle.h"
#include "state/transport/group.h"

/* Whether such an error may lie in a count, datatype, rank or operation. */
static bool questions_description(enum rule rule)
{
    return rule != RULE_UNINIT_PAYLOAD && rule != RULE_BUFFER_ALIAS &&
           rule != RULE_BUFFER_OVERLAP && rule != RULE_BUFFER_IN_USE && rule != RULE_THREAD_LEVEL;
}

static bool may_lie_in_datatype(enum rule rule)
{
    return rule == RULE_BUFFER_OVERFLOW || rule == RULE_BUFFER_TYPE || rule == RULE_BUFFER_ALIAS ||
           rule == RULE_BUFFER_OVERLAP || rule == RULE_INVALID_BUFFER ||
           rule == RULE_UNINIT_PAYLOAD || rule == RULE_INVALID_REDUCTION ||
           rule == RULE_RMA_BOUNDS || rule == RULE_TYPE_MISMATCH;
}

/* Its peer may now wait for ever. */
static void explain_lost_transfer(struct finding *finding, const struct call *call, int peer,
                                  int tag)
{
    const struct communicator *comm = call->communicator;
    bool is_rank = comm && comm->peers && peer >= 0 && peer < comm->peer_count;
    bool is_tag = tag >= 0 && tag <= lifecycle.tag_upper_bound;
    finding_clue(finding, CLUE_EXPLAINS,
                 phrase_of(CLUE_LOST_TRANSFER, lifecycle.world_rank,
                           is_rank ? peer_group_target(comm->peers, peer) : CLUE_ANY,
                           is_tag ? tag : CLUE_ANY)
                     .text,
                 NULL);
}

static void add_context(struct finding *finding, const struct call *call, enum rule rule)
{
    if (may_lie_in_datatype(rule))
        background_add_datatypes(finding, call);
    const struct general *general = (const struct general *)call;
    if (call->function->descriptor == DESCRIPTOR_GENERAL && general->freed)
        finding_clue(finding, CLUE_EXPLAINS, CLUE_UNFREED, general->freed->created_at);
    const struct transfer *transfer = (const struct transfer *)call;
    if (call->function->descriptor != DESCRIPTOR_TRANSFER ||
        !(rule == RULE_INVALID_ARGUMENT || rule == RULE_INVALID_HANDLE ||
          rule == RULE_FREED_HANDLE || rule == RULE_UNCOMMITTED_DATATYPE ||
          rule == RULE_INVALID_BUFFER || rule == RULE_MPI_ERROR))
        return;
    if (transfer->send_mode != SEND_NONE)
        explain_lost_transfer(finding, call, transfer->destination, transfer->send_tag);
    if (transfer->receive_mode == RECEIVE_POSTED)
        explain_lost_transfer(finding, call, transfer->source, transfer->receive_tag);
}

struct finding *call_finding_as(struct call *call, enum rule rule, enum severity severity)
{
    call->has_error |= severity == SEVERITY_ERROR;
    call->is_misdescribed |= severity == SEVERITY_ERROR && questions_description(rule);
    if (!rule_enabled(rule))
        return NULL;
    call->awaits_outcome |= refusals_may_excuse(rule);
    struct finding *finding =
        finding_begin_in_call(rule, severity, call->function->name, call_stack(call));
    if (finding)
        add_context(finding, call, rule);
    return finding;
}

struct finding *call_finding(struct call *call, enum rule rule)
{
    return call_finding_as(call, rule, rule_table[rule].severity);
}

void finding_object_history(struct finding *finding, const struct object *object)
{
    finding_related(finding, "created here", THIS_RANK, object->created_at);
    if (object->kind == OBJECT_COMM)
        background_add_communicator(finding, (const struct communicator *)object);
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
