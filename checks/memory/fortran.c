#include "checks/memory/fortran.h"

#include "base/names.h"
#include "checks/memory/pointers.h"
#include "checks/report.h"
#include "state/memory/call_source.h"
#include "state/memory/mappings.h"

#include <sys/mman.h>

static bool is_unwritable(uintptr_t address)
{
    struct mapping mapping;
    enum mapping_answer answer = mappings_find(address, &mapping);
    return answer == MAPPING_NONE ||
           (answer == MAPPING_FOUND && !(mapping.protection & PROT_WRITE));
}

static bool is_no_variable(const struct call *call, uintptr_t address)
{
    struct block block;
    if (address < PAGE_BYTES_MIN)
        return true;
    if (frames_cover(call, address) || heap->find(address, &block) || !is_unwritable(address))
        return false;
    mappings_outdate();
    return is_unwritable(address);
}

bool fortran_check_ierror(struct call *call, const char *symbol, const void *place)
{
    const struct function *function = call->function;
    if (!rule_enabled(RULE_INVALID_ARGUMENT))
        return true;
    struct fortran_call source = fortran_call_at(call->return_address, function->name, symbol);
    unsigned wanted = function->fortran_count;
    /* A long list that seems to be missing altogether is on a line that we did not join. */
    bool is_counted =
        source.argument_count != ARGUMENTS_UNKNOWN && (source.argument_count || wanted == 1);
    if (is_counted ? source.argument_count >= wanted : source.is_from_other_language)
        return true;
    /* MPI_Abort does not come to store anything, so a constant there does no harm. */
    bool is_proven = (is_counted && !source.may_use_macros) ||
                     (!call_is(call, FN_Abort) && is_no_variable(call, (uintptr_t)place));
    if (!is_proven && !is_counted)
        return true;
    struct finding *finding =
        call_finding_as(call, RULE_INVALID_ARGUMENT, is_proven ? SEVERITY_ERROR : SEVERITY_WARNING);
    if (!finding)
        return !is_proven;
    finding_message(finding, "%s is called %s its last argument, ierror", function->name,
                    is_counted ? "without" : "with no variable for");
    if (is_counted)
        finding_detail(finding, "the call has %u argument%s, and the Fortran binding takes %u",
                       source.argument_count, plural(source.argument_count), wanted);
    /* Programs more often leave out a status or a code than the variable that they call ierr. */
    if (is_counted && source.argument_count + 1 == wanted && wanted > 1 &&
        (strstr(source.last_argument, "err") || strstr(source.last_argument, "ier")))
        finding_detail(
            finding, "`%s` is taken for %s, so an earlier argument may be the missing one",
            source.last_argument, function->parameters[function->parameter_count - 1].name);
    if (!is_proven)
        finding_detail(finding, "the call is right if a macro supplies the rest");
    finding_detail(finding, "the library stores its result code through whatever is in that place");
    finding_help(finding, "pass an integer variable as the last argument; with `use mpi` the "
                          "compiler checks that, and with `use mpi_f08` it is optional");
    finding_emit(finding);
    return !is_proven;
}

void fortran_check_arrays(struct call *call, void *const *arguments)
{
    const struct function *function = call->function;
    for (unsigned index = 0; index < function->parameter_count; index++) {
        const struct parameter *parameter = &function->parameters[index];
        if (!parameter->is_in_fortran)
            continue;
        bool is_array = parameter->length_index >= 0;
        struct pointer_argument argument = {
            parameter,
            arguments[index],
            is_array ? *(const int *)arguments[parameter->length_index] : 1,
            parameter->kind ? sizeof(int) : sizeof(MPI_Status),
            "element",
            NULL,
            NULL};
        if (!parameter->kind && is_array) {
            argument.items = "column";
        } else if (!parameter->kind) {
            argument.length = sizeof(MPI_Status) / sizeof(int);
            argument.item_size = sizeof(int);
            argument.items = "integer";
            argument.constant = "MPI_STATUS_SIZE";
        }
        pointers_check_argument(call, argument);
    }
}
