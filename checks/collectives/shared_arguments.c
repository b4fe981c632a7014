#include "checks/collectives/shared_arguments.h"

#include "state/transport/channel.h"
#include "state/transport/ranks.h"

#include <ctype.h>
#include <inttypes.h>

enum shape { INTEGER, INTEGER_IF_DEFINED, TRUTH, INTEGERS, TRUTHS, EDGES, TEXT };

enum { MAX_MEMBERS_SHOWN = 12, FILE_ACCESS_NUMBERS = 4096 /* above those of the functions */ };

/* The arguments of constructors and file calls that the standard wants equal on all members. */
static const struct row {
    enum function_id function;
    enum argument id;
    enum shape shape;
    enum argument length; /* ARG_NONE for the number of dimensions of the communicator */
} table[] = {
    {FN_Cart_create, ARG_dims, INTEGERS, ARG_ndims},
    {FN_Cart_create, ARG_periods, TRUTHS, ARG_ndims},
    {FN_Cart_create, ARG_reorder, TRUTH, ARG_NONE},
    {FN_Cart_sub, ARG_remain_dims, TRUTHS, ARG_NONE},
    {FN_Graph_create, ARG_index, INTEGERS, ARG_nnodes},
    {FN_Graph_create, ARG_edges, EDGES, ARG_nnodes},
    {FN_Graph_create, ARG_reorder, TRUTH, ARG_NONE},
    {FN_Comm_split_type, ARG_split_type, INTEGER_IF_DEFINED, ARG_NONE},
    {FN_Intercomm_create, ARG_local_leader, INTEGER, ARG_NONE},
    {FN_File_open, ARG_amode, INTEGER, ARG_NONE},
    {FN_File_set_view, ARG_datarep, TEXT, ARG_NONE},
    {FN_File_set_size, ARG_size, INTEGER, ARG_NONE},
    {FN_File_preallocate, ARG_size, INTEGER, ARG_NONE},
    {FN_File_set_atomicity, ARG_flag, TRUTH, ARG_NONE},
    {FN_File_seek_shared, ARG_offset, INTEGER, ARG_NONE},
    {FN_File_seek_shared, ARG_whence, INTEGER, ARG_NONE},
};

/* Keeps a hash clear of NO_HASH and DIFFERING_HASHES. */
static uint32_t valid_hash(uint64_t hash)
{
    return (uint32_t)(hash >> 33) + 1;
}

/* Libraries such as PnetCDF mix the file calls with and without an explicit offset, and every MPI
 * treats them as one. A rank may also end with MPI_Finalize where another ends with a session. */
static uint32_t identify_call(const struct call *call)
{
    const struct function *function = call->function;
    unsigned number = call_is(call, FN_Session_finalize) ? FN_Finalize : function->id;
    if (function->descriptor == DESCRIPTOR_LOCAL_ACCESS) {
        const struct local_access *access = (const struct local_access *)call;
        number = FILE_ACCESS_NUMBERS + 4 * access->kind + 2U * access->is_split_begin +
                 access->uses_shared_pointer;
    }
    return 1 + 4 * number + 2 * !!(function->flags & FUNCTION_PERSISTENT) +
           !!(function->flags & FUNCTION_NONBLOCKING);
}

static void read_root(struct shared_arguments *shared, int root, const struct peer_group *group)
{
    shared->root = root;
    shared->has_root = true;
    if (root == MPI_PROC_NULL)
        return;
    int member = root == MPI_ROOT ? group->self : group->remote_first + root;
    shared->hashes[MISMATCH_ROOT] = (uint32_t)member + 1;
    shared->is_root = member == group->self;
}

static void mix(struct shared_arguments *shared, int64_t value)
{
    uint32_t *hash = &shared->hashes[MISMATCH_ARGUMENTS];
    *hash = valid_hash(hash_pair(*hash, (uint64_t)value));
}

static void add_numbers(struct shared_arguments *shared, const char *name, struct integers array,
                        int64_t count, bool are_truths)
{
    TEXT_APPEND(shared->others, "%s%s =", shared->others[0] ? "; " : "", name);
    mix(shared, 0);
    for (int64_t i = 0; i < count && array.values; i++) {
        int64_t value = are_truths ? integers_at(array, i) != 0 : integers_at(array, i);
        TEXT_APPEND(shared->others, "%s %" PRId64, i ? "," : "", value);
        mix(shared, value);
    }
}

static int64_t array_length(const struct general *general, const struct row *row)
{
    const struct communicator *communicator = general->call.communicator;
    if (row->length == ARG_NONE)
        return communicator->topology == MPI_CART ? communicator->source_count / 2 : 0;
    int64_t length = general_integer(general, row->length);
    if (row->shape == EDGES && length > 0)
        return integers_at(general_integers(general, ARG_index), length - 1);
    return length;
}

static void read_row(struct shared_arguments *shared, const struct general *general,
                     const struct row *row)
{
    const char *name = argument_names[row->id];
    bool are_truths = row->shape == TRUTH || row->shape == TRUTHS;
    if (row->shape == TEXT) {
        const char *text = general_pointer(general, row->id);
        add_numbers(shared, name, (struct integers){0}, 0, false);
        TEXT_APPEND(shared->others, " %s", text);
        for (; *text; text++) /* the libraries take a representation's name in either case */
            mix(shared, tolower((unsigned char)*text));
    } else if (row->shape >= INTEGERS) {
        add_numbers(shared, name, (struct integers){general_pointer(general, row->id), sizeof(int)},
                    array_length(general, row), are_truths);
    } else {
        int64_t value = general_integer(general, row->id);
        if (row->shape != INTEGER_IF_DEFINED || value != MPI_UNDEFINED)
            add_numbers(shared, name, (struct integers){&value, sizeof value}, 1, are_truths);
    }
}

/* Members that must share a value form a ring. Each adds the hash of its link to the next member,
 * and subtracts that of the link from the previous one, so the sum is 0 if all links agree. */
static uint64_t link_hash(int from, int to, uint64_t value)
{
    return hash_pair(hash_pair((uint64_t)from, (uint64_t)to), value);
}

/* In MPI_Comm_create, only the members of a group must pass that same group. */
static void read_subgroup(struct shared_arguments *shared, MPI_Group subgroup)
{
    int size, rank, shown[MAX_MEMBERS_SHOWN], shown_count = 0;
    MPI_Group world;
    PMPI_Group_size(subgroup, &size);
    PMPI_Group_rank(subgroup, &rank);
    if (rank == MPI_UNDEFINED) {
        TEXT_APPEND(shared->others, "a group that leaves it out");
        return;
    }
    PMPI_Comm_group(channel_communicator, &world);
    for (; shown_count < size && shown_count < MAX_MEMBERS_SHOWN; shown_count++)
        shown[shown_count] = ranks_translate_one(subgroup, shown_count, world);
    add_numbers(shared, "group", (struct integers){shown, sizeof(int)}, shown_count, false);
    int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    int self = ranks_translate_one(subgroup, rank, world);
    shared->balance =
        link_hash(self, ranks_translate_one(subgroup, next, world), hash_pair(size, next)) -
        link_hash(ranks_translate_one(subgroup, previous, world), self, hash_pair(size, rank));
    PMPI_Group_free(&world);
}

/* In MPI_Intercomm_merge, each side has its own value of `high`. */
static void read_high(struct shared_arguments *shared, bool is_high, const struct peer_group *group)
{
    int size = group->local_size, rank = group->self - group->local_first;
    int next = group->local_first + (rank + 1) % size;
    int previous = group->local_first + (rank ? rank : size) - 1;
    add_numbers(shared, "high", (struct integers){&(int){is_high}, sizeof(int)}, 1, false);
    shared->balance =
        link_hash(group->self, next, is_high) - link_hash(previous, group->self, is_high);
}

static void read_general(struct shared_arguments *shared, const struct general *general,
                         const struct peer_group *group)
{
    if (general_has(general, ARG_root))
        read_root(shared, (int)general_integer(general, ARG_root), group);
    for (size_t i = 0; i < LENGTH_OF(table); i++)
        if (call_is(&general->call, table[i].function))
            read_row(shared, general, &table[i]);
    if (call_is(&general->call, FN_Comm_create))
        read_subgroup(shared, general_group(general, ARG_group));
    else if (call_is(&general->call, FN_Intercomm_merge))
        read_high(shared, general_integer(general, ARG_high) != 0, group);
    else
        return;
    shared->hashes[MISMATCH_ARGUMENTS] = NO_HASH;
}

/* Only the first few counts are shown, but all are compared. */
static void read_scatter_counts(struct shared_arguments *shared, struct integers counts, int count)
{
    shared->hashes[MISMATCH_ARGUMENTS] = 1;
    for (int i = 0; i < count; i++) {
        int64_t value = integers_at(counts, i);
        if (i < (int)LENGTH_OF(shared->first_counts))
            shared->first_counts[shared->first_count_length++] = value;
        mix(shared, value);
    }
}

static void read_collective(struct shared_arguments *shared, const struct collective *collective,
                            const struct peer_group *group)
{
    if (collective->has_root)
        read_root(shared, collective->root, group);
    if (collective->has_op && collective->operation &&
        !(collective->has_root && collective->root == MPI_PROC_NULL)) {
        const char *name = collective->operation->name;
        shared->operation = name ? name : "an operation of the program's";
        shared->hashes[MISMATCH_OPERATION] =
            valid_hash(XXH3_64bits(shared->operation, strlen(shared->operation)));
    }
    if (collective->kind == COLLECTIVE_REDUCE_SCATTER && collective->send.counts.width &&
        group->local_size == group->size)
        read_scatter_counts(shared, collective->send.counts, group->size);
}

void shared_arguments_read(struct shared_arguments *shared, const struct call *call,
                           const struct peer_group *group)
{
    memset(shared, 0, offsetof(struct shared_arguments, others) + 1);
    shared->hashes[MISMATCH_CALL] = identify_call(call);
    if (call->is_unsound || call->is_misdescribed)
        return;
    if (call->function->descriptor == DESCRIPTOR_COLLECTIVE)
        read_collective(shared, (const struct collective *)call, group);
    else if (call->function->descriptor == DESCRIPTOR_GENERAL)
        read_general(shared, (const struct general *)call, group);
}

struct phrase shared_arguments_describe(const struct shared_arguments *shared,
                                        enum mismatch mismatch)
{
    struct shared_arguments shown = *shared;
    if (shared->first_count_length)
        add_numbers(&shown, "recvcounts", (struct integers){shared->first_counts, sizeof(int64_t)},
                    shared->first_count_length, false);
    if (mismatch == MISMATCH_ROOT && shared->has_root && shared->root >= 0)
        return phrase_of(" with root %d", shared->root);
    if (mismatch == MISMATCH_ROOT && shared->has_root)
        return phrase_of(" with root %s", shared->root == MPI_ROOT ? "MPI_ROOT" : "MPI_PROC_NULL");
    if (mismatch == MISMATCH_OPERATION && shared->operation)
        return phrase_of(" with %s", shared->operation);
    if (mismatch == MISMATCH_ARGUMENTS && shown.others[0])
        return phrase_of(" with %s%s", shown.others,
                         shared->first_count_length == LENGTH_OF(shared->first_counts) ? ", ..."
                                                                                       : "");
    return (struct phrase){""};
}
