/* The arguments of a general call, as the roles and flags in its row describe them. */
#include "checks/arguments/shared.h"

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
    if (UNLIKELY(value.number >= PAINT_SPARE) &&
        number_is_unwritten(call, phrase_of_element(value.name, value.index).text, value.number,
                            NUMBER_MAY_BE_MEANT))
        return false;
    return CHECK_RANGE(call, value, roles & ROLE_POSITIVE ? 1 : 0, INT64_MAX);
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
    if (argument.pointer == MPI_STATUS_IGNORE && parameter->id == ARG_status &&
        parameter->pointee_size == sizeof(MPI_Status))
        return invalid_use(call, "pass a status here, and to the call that fills it",
                           "status is MPI_STATUS_IGNORE, but this call needs a real one");
    if (!argument.pointer)
        return length <= 0 || roles & ROLE_OPTIONAL || invalid_null(call, parameter->name);
    struct integers values = {argument.pointer, parameter->pointee_size};
    for (int64_t index = 0; roles & VALUE_ROLES && index < length; index++) {
        struct value value = element_value(parameter->name, has_length ? index : NO_INDEX,
                                           integers_at(values, index));
        if (!check_value(call, roles, value, ranks))
            return false;
    }
    return true;
}

static const char *topology_noun(int topology)
{
    return topology == MPI_CART         ? "a Cartesian topology"
           : topology == MPI_GRAPH      ? "a graph topology"
           : topology == MPI_DIST_GRAPH ? "a distributed graph topology"
                                        : "no topology";
}

static bool check_communicator(struct call *call)
{
    unsigned flags = call->function->flags;
    const struct communicator *comm = call->communicator;
    if (flags & (comm->is_inter ? FUNCTION_ON_INTRA : FUNCTION_ON_INTER)) {
        const struct parameter *parameter = call->function->parameters;
        while (parameter->kind != OBJECT_COMM)
            parameter++;
        return invalid_use(call,
                           "check which communicator is passed; MPI_Intercomm_merge joins the two "
                           "groups of an intercommunicator",
                           "%s is an %scommunicator, but must be an %scommunicator",
                           parameter->name, comm->is_inter ? "inter" : "intra",
                           comm->is_inter ? "intra" : "inter");
    }
    int wanted = flags & FUNCTION_ON_CART         ? MPI_CART
                 : flags & FUNCTION_ON_GRAPH      ? MPI_GRAPH
                 : flags & FUNCTION_ON_DIST_GRAPH ? MPI_DIST_GRAPH
                                                  : comm->topology;
    return comm->topology == wanted ||
           invalid_use(call,
                       "pass the communicator that the constructor of the topology has returned, "
                       "and not its parent",
                       "comm has %s, but must have %s", topology_noun(comm->topology),
                       topology_noun(wanted));
}

void arguments_check_general(struct general *general)
{
    struct call *call = &general->call;
    const struct parameter *parameters = call->function->parameters;
    if (general->freed)
        groups_note_free(general->freed);
    for (unsigned index = 0; index < call->function->parameter_count && !call->is_unsound; index++)
        if (!(parameters[index].roles & ROLE_IGNORED))
            call->is_unsound =
                !check_parameter(general, &parameters[index], general->arguments[index]);
    if (call->communicator && !call->is_unsound)
        call->is_unsound = !check_communicator(call);
}
