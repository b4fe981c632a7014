/* The constructors of communicators. */
#include "checks/arguments/shared.h"
#include "state/transport/ranks.h"

#include <string.h>

void communicators_check_split(struct general *general)
{
    bool has_color = general_has(general, ARG_color);
    struct value value = general_value(general, has_color ? ARG_color : ARG_split_type);
    if (value.number < 0 && value.number != MPI_UNDEFINED)
        invalid_value(&general->call, value, "%s, or MPI_UNDEFINED",
                      has_color ? "at least 0" : "an MPI_COMM_TYPE_ constant");
}

static bool is_in_local_group(const struct communicator *local, const struct communicator *peer,
                              int peer_rank)
{
    MPI_Group local_group, peer_group;
    PMPI_Comm_group(local->handle, &local_group);
    (peer->is_inter ? PMPI_Comm_remote_group : PMPI_Comm_group)(peer->handle, &peer_group);
    int local_rank = ranks_translate_one(peer_group, peer_rank, local_group);
    PMPI_Group_free(&local_group);
    PMPI_Group_free(&peer_group);
    return local_rank != MPI_UNDEFINED;
}

/* For a handle that counts only on one rank, and so has ROLE_IGNORED. */
static void *resolve(struct general *general, enum argument id, enum object_kind kind,
                     handle_value value, int64_t element)
{
    return handle_resolve_at(&general->call, kind, value,
                             (struct handle_source){general_argument(general, id), element});
}

void communicators_check_intercomm_create(struct general *general)
{
    struct call *call = &general->call;
    if (call->communicator->rank != general_integer(general, ARG_local_leader))
        return;
    const struct communicator *peer = resolve(general, ARG_peer_comm, OBJECT_COMM,
                                              general_handle(general, ARG_peer_comm), NO_INDEX);
    struct value leader = general_value(general, ARG_remote_leader);
    if (!peer || !CHECK_RANK(call, leader, peer->peer_count, OR_NOTHING) ||
        !CHECK_TAG(call, general_value(general, ARG_tag), false))
        call->is_unsound = true;
    else if (is_in_local_group(call->communicator, peer, (int)leader.number))
        invalid_value(call, leader, "a rank that is not in local_comm");
}

void communicators_check_string_tag(struct general *general)
{
    size_t length = strlen(general_pointer(general, ARG_stringtag));
    if (length > MPI_MAX_STRINGTAG_LEN)
        invalid_argument(&general->call,
                         "stringtag has %zu characters, but may have %d (MPI_MAX_STRINGTAG_LEN)",
                         length, MPI_MAX_STRINGTAG_LEN);
}

/* With an empty group the call is local, and there are no leaders. */
void communicators_check_from_groups(struct general *general)
{
    struct call *call = &general->call;
    int size = groups_size(general_group(general, ARG_local_group));
    if (size == 0 || general_group(general, ARG_remote_group) == MPI_GROUP_EMPTY)
        return;
    if (CHECK_RANK(call, general_value(general, ARG_local_leader), size, OR_NOTHING))
        communicators_check_string_tag(general);
    else
        call->is_unsound = true;
}

static bool is_root(struct general *general)
{
    return general->call.communicator->rank == general_integer(general, ARG_root);
}

static bool check_info(struct general *general, MPI_Info info, int64_t element)
{
    enum argument id = element == NO_INDEX ? ARG_info : ARG_array_of_info;
    return info == MPI_INFO_NULL || resolve(general, id, OBJECT_INFO, HANDLE_VALUE(info), element);
}

void communicators_check_connect(struct general *general)
{
    if (is_root(general) && check_array_pointer(general, ARG_port_name, 1))
        check_info(general, general_info(general, ARG_info), NO_INDEX);
}

void communicators_check_spawn(struct general *general)
{
    if (is_root(general) && check_array_pointer(general, ARG_command, 1) &&
        CHECK_COUNT(&general->call, general_value(general, ARG_maxprocs)))
        check_info(general, general_info(general, ARG_info), NO_INDEX);
}

void communicators_check_spawn_multiple(struct general *general)
{
    struct call *call = &general->call;
    struct value count = general_value(general, ARG_count);
    const char *const *commands = general_pointer(general, ARG_array_of_commands);
    const MPI_Info *infos = general_pointer(general, ARG_array_of_info);
    bool is_good = is_root(general) && CHECK_RANGE(call, count, 1, INT64_MAX) &&
                   check_array_pointer(general, ARG_array_of_commands, count.number) &&
                   check_array_pointer(general, ARG_array_of_maxprocs, count.number) &&
                   check_array_pointer(general, ARG_array_of_info, count.number);
    for (int index = 0; is_good && index < count.number; index++)
        is_good = (commands[index] ||
                   invalid_argument(call, "array_of_commands[%d] is a null pointer", index)) &&
                  CHECK_COUNT(call, general_element(general, ARG_array_of_maxprocs, index)) &&
                  check_info(general, infos[index], index);
}
