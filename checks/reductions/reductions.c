#include "checks/reductions/reductions.h"

#include "checks/reductions/operations.h"
#include "checks/report.h"
#include "state/datatype/signature.h"

enum { SWAP_GROUPS = INTEGER_GROUPS | GROUP_BIT(GROUP_LOGICAL) | GROUP_BIT(GROUP_BYTE) };

static const char *const group_names[] = {
    [GROUP_C_INTEGER] = "C integer",
    [GROUP_FORTRAN_INTEGER] = "Fortran integer",
    [GROUP_FLOATING_POINT] = "floating point",
    [GROUP_LOGICAL] = "logical",
    [GROUP_COMPLEX] = "complex",
    [GROUP_BYTE] = "byte",
    [GROUP_MULTI_LANGUAGE] = "multi-language",
    [GROUP_PAIR] = "value-and-index pair",
    [GROUP_CHARACTER] = "printable character",
    [GROUP_PACKED] = "packed",
    [GROUP_MARKER] = "bound marker",
    [GROUP_UNKNOWN] = "unknown",
};

static struct phrase list_groups(unsigned groups)
{
    struct phrase list = {""};
    for (unsigned rest = groups; rest; rest &= rest - 1) {
        const char *separator = rest == groups ? "" : rest & (rest - 1) ? ", " : " and ";
        list = phrase_of("%s%s%s", list.text, separator, group_names[__builtin_ctz(rest)]);
    }
    return list;
}

static void advise(struct finding *finding, unsigned groups, const struct datatype *type)
{
    if (groups == GROUP_BIT(GROUP_PAIR))
        finding_help(finding, "reduce (value, index) pairs, with a type such as MPI_DOUBLE_INT");
    else if (type->group == GROUP_CHARACTER)
        finding_help(finding, "for small integers use %s",
                     type->basic->is_fortran ? "MPI_INTEGER1"
                                             : "MPI_SIGNED_CHAR or MPI_UNSIGNED_CHAR");
    else if (type->group == GROUP_BYTE || type->group == GROUP_PACKED)
        finding_help(finding, "pass the datatype of the values, and count values instead of bytes");
}

/* `operation` is NULL for MPI_Compare_and_swap, which is its own. */
static COLD void report_group(struct call *call, const char *operation, unsigned groups,
                              const struct datatype *type)
{
    /* The libraries all take one-byte characters for integers, and many programs rely on it. */
    bool is_common_extension =
        type->group == GROUP_CHARACTER && type->size == 1 && groups & GROUP_BIT(GROUP_C_INTEGER);
    struct finding *finding = call_finding_as(
        call, RULE_INVALID_REDUCTION, is_common_extension ? SEVERITY_WARNING : SEVERITY_ERROR);
    if (!finding)
        return;
    const char *name = call->function->name;
    if (operation)
        finding_message(finding, "%s applies %s to %s, for which it is not defined", name,
                        operation, type->name);
    else
        finding_message(finding, "%s is not defined for %s", name, type->name);
    finding_detail(finding, "%s takes %s types; %s is a %s type", operation ? operation : name,
                   list_groups(groups).text, type->name, group_names[type->group]);
    if (is_common_extension)
        finding_detail(finding, "Open MPI and MPICH allow it as an extension");
    advise(finding, groups, type);
    finding_emit(finding);
}

static void check_group(struct call *call, const char *operation, unsigned groups,
                        const struct datatype *type)
{
    if (UNLIKELY(!((groups | GROUP_BIT(GROUP_UNKNOWN)) & GROUP_BIT(type->group))))
        report_group(call, operation, groups, type);
}

static COLD void report_misplaced(struct call *call, enum operation operation)
{
    struct finding_parts parts = {
        .help = operation == OPERATION_USER      ? "one-sided calls take predefined operations only"
                : operation == OPERATION_REPLACE ? "MPI_REPLACE is for one-sided calls only"
                                                 : "MPI_NO_OP is for MPI_Get_accumulate, "
                                                   "MPI_Rget_accumulate and MPI_Fetch_and_op only"};
    if (operation == OPERATION_USER)
        call_report(call, RULE_INVALID_REDUCTION, &parts, "is given a user-defined operation");
    else
        call_report(call, RULE_INVALID_REDUCTION, &parts, "is given %s, which it does not take",
                    operation_rows[operation].name);
}

/* `operation` is NULL if the call itself takes no derived type. */
static COLD void report_derived(struct call *call, const char *operation,
                                const struct datatype *type)
{
    char text[SIGNATURE_TEXT_SIZE];
    struct phrase detail = phrase_of("the datatype holds %s", signature_text(type, 1, text));
    struct finding_parts parts = {
        .detail = detail.text,
        .help = operation ? "in a collective, a predefined operation needs a predefined datatype: "
                            "pass that and a larger count, or use MPI_Op_create"
                          : "it works on one element of a predefined datatype"};
    if (operation)
        call_report(call, RULE_INVALID_REDUCTION, &parts, "applies %s to a derived datatype",
                    operation);
    else
        call_report(call, RULE_INVALID_REDUCTION, &parts, "is given a derived datatype");
}

static COLD bool report_mixed(struct call *call, const char *role, const struct datatype *type)
{
    char text[SIGNATURE_TEXT_SIZE];
    struct phrase detail = phrase_of("%s_datatype holds %s", role, signature_text(type, 1, text));
    struct finding_parts parts = {.detail = detail.text,
                                  .help = "make one call for each predefined type"};
    return call_report(call, RULE_INVALID_REDUCTION, &parts,
                       "is given a datatype that mixes predefined types");
}

/* A predefined type that only this library has is modelled as a derived one. */
static bool is_unknown(const struct datatype *type)
{
    return type->is_untyped && (!type->predefined || type->predefined->group == GROUP_UNKNOWN);
}

static const struct datatype *type_if_used(const struct buffer *buffer)
{
    return buffer->access != ACCESS_NONE ? buffer->type : NULL;
}

bool reduction_is_surely_good(const struct object *operation, const struct datatype *type)
{
    if (!operation->name)
        return true;
    enum operation which = operation_of_handle((MPI_Op)operation->value);
    return type->name && which != OPERATION_USER && which != OPERATION_REPLACE &&
           which != OPERATION_NO_OP && operation_is_defined(which, type);
}

void reductions_check_collective(struct collective *collective)
{
    struct call *call = &collective->call;
    const struct datatype *type = type_if_used(&collective->send);
    if (!type)
        type = type_if_used(&collective->receive);
    if (!collective->operation || !collective->operation->name || !type)
        return;
    enum operation operation = operation_of_handle(collective->op);
    if (operation == OPERATION_USER)
        return;
    const struct operation_row *row = &operation_rows[operation];
    if (operation == OPERATION_REPLACE || operation == OPERATION_NO_OP)
        report_misplaced(call, operation);
    else if (type->name)
        check_group(call, row->name, row->groups, type);
    else if (!is_unknown(type))
        report_derived(call, row->name, type);
}

static bool has_judged_data(const struct datatype *type)
{
    return type && type->size > 0 && !is_unknown(type);
}

/* Is the buffer's type built from the one predefined type that the target's is? */
static bool check_elements(struct call *call, const char *role, const struct datatype *type,
                           const struct datatype *target)
{
    if (!has_judged_data(type) || (type->predefined && type->predefined == target->predefined))
        return true;
    if (!type->predefined)
        return report_mixed(call, role, type);
    struct finding_parts parts = {.help =
                                      "build all of the call's datatypes from one predefined type"};
    return call_report(call, RULE_INVALID_REDUCTION, &parts,
                       "has %s in its %s_datatype, but %s in its target_datatype",
                       type->predefined->name, role, target->predefined->name);
}

void reductions_check_rma_access(struct rma_access *access)
{
    struct call *call = &access->call;
    const struct datatype *target = access->target.type;
    const char *name = NULL;
    unsigned groups = SWAP_GROUPS;
    if (access->kind != RMA_COMPARE_AND_SWAP) {
        if (!access->operation)
            return;
        enum operation operation = operation_of_handle(access->op);
        if (operation == OPERATION_USER ||
            (operation == OPERATION_NO_OP && access->kind == RMA_ACCUMULATE)) {
            report_misplaced(call, operation);
            return;
        }
        name = operation_rows[operation].name;
        groups = operation_rows[operation].groups;
    }
    if (!has_judged_data(target) || access->target.count == 0)
        return;
    if (!target->name && (access->kind == RMA_COMPARE_AND_SWAP || access->kind == RMA_FETCH_AND_OP))
        report_derived(call, NULL, target);
    else if (check_elements(call, "target", target, target) &&
             check_elements(call, "origin", type_if_used(&access->origin), target) &&
             check_elements(call, "result", type_if_used(&access->result), target))
        check_group(call, name, groups, target->predefined);
}
