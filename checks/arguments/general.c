/* The arguments of a general call, as the roles in its row describe them. */
#include "checks/arguments/arguments.h"
#include "checks/arguments/fault.h"
#include "checks/arguments/groups.h"

enum { VALUE_ROLES = ROLE_COUNT | ROLE_POSITIVE | ROLE_RANK | ROLE_TAG };

/* Of the call's first communicator or window, or else of the group that it starts with. */
static int rank_count(const struct general *general)
{
    if (general->call.communicator)
        return general->call.communicator->size;
    return general->window ? general->window->size
                           : groups_size((MPI_Group)general->arguments[0].handle);
}

static bool check_value(struct call *call, unsigned roles, struct value value, int ranks)
{
    if (roles & ROLE_RANK)
        return CHECK_RANK(call, value, ranks, OR_NOTHING);
    if (roles & ROLE_TAG)
        return CHECK_TAG(call, value, false);
    return CHECK_RANGE(call, value, roles & ROLE_POSITIVE ? 1 : 0, INT64_MAX);
}

static bool is_ignored_status(const struct parameter *parameter, const void *pointer)
{
    return pointer == MPI_STATUS_IGNORE && parameter->pointee_size == sizeof(MPI_Status) &&
           parameter->id == ARG_status;
}

static bool check_parameter(struct general *general, const struct parameter *parameter,
                            union word argument)
{
    struct call *call = &general->call;
    unsigned roles = parameter->roles;
    int ranks = roles & ROLE_RANK ? rank_count(general) : 0;
    if (!parameter->is_pointer)
        return !(roles & VALUE_ROLES) ||
               check_value(call, roles, element_value(parameter->name, NO_INDEX, argument.integer),
                           ranks);

    bool has_length = parameter->length_index >= 0;
    int64_t length = has_length ? general->arguments[parameter->length_index].integer : 1;
    if (is_ignored_status(parameter, argument.pointer))
        return fault_report(call, "status is MPI_STATUS_IGNORE, but this call needs a real one");
    if (!argument.pointer)
        return length <= 0 || roles & ROLE_OPTIONAL || fault_report_null(call, parameter->name);
    struct integers values = {argument.pointer, parameter->pointee_size};
    for (int64_t index = 0; roles & VALUE_ROLES && index < length; index++) {
        struct value value = element_value(parameter->name, has_length ? index : NO_INDEX,
                                           integers_at(values, index));
        if (!check_value(call, roles, value, ranks))
            return false;
    }
    return true;
}

void arguments_check_general(struct general *general)
{
    const struct function *function = general->call.function;
    if (general->freed)
        groups_note_free(general->freed);
    for (unsigned index = 0; index < function->parameter_count; index++) {
        const struct parameter *parameter = &function->parameters[index];
        if (!(parameter->roles & ROLE_IGNORED) &&
            !check_parameter(general, parameter, general->arguments[index])) {
            general->call.is_unsound = true;
            return;
        }
    }
}
