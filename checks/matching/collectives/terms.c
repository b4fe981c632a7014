#include "checks/matching/collectives/terms.h"

#include "base/hashing.h"
#include "base/macros.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

enum shape { INTEGER, INTEGER_IF_DEFINED, TRUTH, INTEGERS, TRUTHS, EDGES, TEXT };

enum { MAX_MEMBERS_SHOWN = 12 };

/* The arguments of constructors and file calls that the standard wants equal on all members. */
static const struct shared_argument {
    enum function_id function;
    enum argument id;
    enum shape shape;
    enum argument length; /* ARG_NONE for the number of dimensions of the communicator */
} shared_arguments[] = {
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

static uint64_t opinion(uint64_t hash)
{
    return (hash >> 2) + 1;
}

/* Libraries such as PnetCDF mix the file calls with and without an explicit offset, and every MPI
 * treats them as one. */
static uint64_t identify_call(const struct call *call)
{
    const struct function *function = call->function;
    if (function->descriptor == DESCRIPTOR_LOCAL_ACCESS) {
        const struct local_access *access = (const struct local_access *)call;
        unsigned form = function->flags & FUNCTION_NONBLOCKING;
        return hash_pair(hash_pair(access->kind, form),
                         access->uses_shared_pointer + 2U * access->is_split_begin);
    }
    return hash_pair(function->id, function->flags & (FUNCTION_NONBLOCKING | FUNCTION_PERSISTENT));
}

static void read_root(struct terms *terms, int root, const struct peer_group *group)
{
    terms->root = root;
    terms->has_root = true;
    if (root == MPI_PROC_NULL)
        return;
    int member = root == MPI_ROOT ? group->self : group->remote_first + root;
    terms->values[TERM_ROOT] = (uint64_t)member + 1;
    terms->is_root = member == group->self;
}

static void add_number(struct terms *terms, const char *prefix, int64_t value)
{
    size_t length = strlen(terms->arguments);
    (void)snprintf(terms->arguments + length, sizeof terms->arguments - length, "%s%" PRId64,
                   prefix, value);
    terms->values[TERM_ARGUMENTS] =
        opinion(hash_pair(terms->values[TERM_ARGUMENTS], (uint64_t)value));
}

static void add_name(struct terms *terms, const char *name)
{
    size_t length = strlen(terms->arguments);
    (void)snprintf(terms->arguments + length, sizeof terms->arguments - length,
                   "%s%s =", length ? "; " : "", name);
    terms->values[TERM_ARGUMENTS] = opinion(hash_pair(terms->values[TERM_ARGUMENTS], 0));
}

static void add_numbers(struct terms *terms, const char *name, struct integers array, int64_t count,
                        bool are_truths)
{
    add_name(terms, name);
    for (int64_t i = 0; i < count && array.values; i++) {
        int64_t value = integers_at(array, i);
        add_number(terms, i ? ", " : " ", are_truths ? value != 0 : value);
    }
}

/* The libraries take a representation's name in either case. */
static void add_text(struct terms *terms, const char *name, const char *text)
{
    add_name(terms, name);
    size_t length = strlen(terms->arguments);
    (void)snprintf(terms->arguments + length, sizeof terms->arguments - length, " %s", text);
    for (; *text; text++)
        terms->values[TERM_ARGUMENTS] = opinion(
            hash_pair(terms->values[TERM_ARGUMENTS], (uint64_t)tolower((unsigned char)*text)));
}

static int64_t array_length(const struct general *general, const struct shared_argument *argument)
{
    const struct communicator *communicator = general->call.communicator;
    if (argument->length == ARG_NONE)
        return communicator->topology == MPI_CART ? communicator->source_count / 2 : 0;
    int64_t length = general_integer(general, argument->length);
    if (argument->shape == EDGES && length > 0)
        return integers_at(general_integers(general, ARG_index), length - 1);
    return length;
}

static void read_shared_argument(struct terms *terms, const struct general *general,
                                 const struct shared_argument *argument)
{
    const char *name = argument_names[argument->id];
    int64_t value = general_integer(general, argument->id);
    switch (argument->shape) {
    case INTEGER_IF_DEFINED:
    case INTEGER:
    case TRUTH:
        if (argument->shape == INTEGER_IF_DEFINED && value == MPI_UNDEFINED)
            break;
        add_name(terms, name);
        add_number(terms, " ", argument->shape == TRUTH ? value != 0 : value);
        break;
    case INTEGERS:
    case TRUTHS:
    case EDGES:
        add_numbers(terms, name,
                    (struct integers){general_pointer(general, argument->id), sizeof(int)},
                    array_length(general, argument), argument->shape == TRUTHS);
        break;
    case TEXT:
        add_text(terms, name, general_pointer(general, argument->id));
        break;
    }
}

static uint64_t claim(int from, int to, uint64_t value)
{
    return hash_pair(hash_pair((uint64_t)from, (uint64_t)to), value);
}

/* A rank in the group that it passes vouches for its own place there, and for the next rank's. */
static void read_subgroup(struct terms *terms, MPI_Group subgroup)
{
    enum { SELF, NEXT, PREVIOUS, FIRST_SHOWN };
    int size, rank, ranks[FIRST_SHOWN + MAX_MEMBERS_SHOWN], named[LENGTH_OF(ranks)];
    MPI_Group world;
    PMPI_Group_size(subgroup, &size);
    PMPI_Group_rank(subgroup, &rank);
    if (rank == MPI_UNDEFINED) {
        (void)snprintf(terms->arguments, sizeof terms->arguments, "a group that leaves it out");
        return;
    }
    int shown = size < MAX_MEMBERS_SHOWN ? size : MAX_MEMBERS_SHOWN;
    ranks[SELF] = rank;
    ranks[NEXT] = (rank + 1) % size;
    ranks[PREVIOUS] = (rank ? rank : size) - 1;
    for (int i = 0; i < shown; i++)
        ranks[FIRST_SHOWN + i] = i;
    PMPI_Comm_group(MPI_COMM_WORLD, &world);
    PMPI_Group_translate_ranks(subgroup, FIRST_SHOWN + shown, ranks, world, named);
    PMPI_Group_free(&world);
    add_numbers(terms, "group", (struct integers){named + FIRST_SHOWN, sizeof(int)}, shown, false);
    terms->balance =
        claim(named[SELF], named[NEXT], hash_pair((uint64_t)size, (uint64_t)ranks[NEXT])) -
        claim(named[PREVIOUS], named[SELF], hash_pair((uint64_t)size, (uint64_t)rank));
}

/* Likewise for the value that each side of an intercommunicator has to itself. */
static void read_high(struct terms *terms, bool is_high, const struct peer_group *group)
{
    int size = group->local_size, rank = group->self - group->local_first;
    int next = group->local_first + (rank + 1) % size;
    int previous = group->local_first + (rank ? rank : size) - 1;
    add_name(terms, "high");
    add_number(terms, " ", is_high);
    terms->balance = claim(group->self, next, is_high) - claim(previous, group->self, is_high);
}

static void read_general(struct terms *terms, const struct general *general,
                         const struct peer_group *group)
{
    if (general_has(general, ARG_root))
        read_root(terms, (int)general_integer(general, ARG_root), group);
    for (size_t i = 0; i < LENGTH_OF(shared_arguments); i++)
        if (call_is(&general->call, shared_arguments[i].function))
            read_shared_argument(terms, general, &shared_arguments[i]);
    if (call_is(&general->call, FN_Comm_create))
        read_subgroup(terms, general_group(general, ARG_group));
    else if (call_is(&general->call, FN_Intercomm_merge))
        read_high(terms, general_integer(general, ARG_high) != 0, group);
    else
        return;
    terms->values[TERM_ARGUMENTS] = TERM_NO_OPINION;
}

/* Only the first few counts are shown, but all are compared. */
static void read_scatter_counts(struct terms *terms, struct integers counts, int count)
{
    terms->values[TERM_ARGUMENTS] = 1;
    for (int i = 0; i < count; i++) {
        int64_t value = integers_at(counts, i);
        if (i < (int)LENGTH_OF(terms->first_counts))
            terms->first_counts[terms->first_count_length++] = value;
        terms->values[TERM_ARGUMENTS] =
            opinion(hash_pair(terms->values[TERM_ARGUMENTS], (uint64_t)value));
    }
}

static void read_collective(struct terms *terms, const struct collective *collective,
                            const struct peer_group *group)
{
    if (collective->has_root)
        read_root(terms, collective->root, group);
    if (collective->has_op && collective->operation &&
        !(collective->has_root && collective->root == MPI_PROC_NULL)) {
        const char *name = collective->operation->name;
        terms->operation = name ? name : "an operation of the program's";
        terms->values[TERM_OPERATION] =
            opinion(XXH3_64bits(terms->operation, strlen(terms->operation)));
    }
    if (collective->kind == COLLECTIVE_REDUCE_SCATTER && collective->send.counts.width &&
        group->local_size == group->size)
        read_scatter_counts(terms, collective->send.counts, group->size);
}

void terms_read(struct terms *terms, const struct call *call, const struct peer_group *group)
{
    memset(terms, 0, offsetof(struct terms, arguments) + 1);
    terms->values[TERM_CALL] = opinion(identify_call(call));
    if (call->is_unsound || call->is_misdescribed)
        return;
    if (call->function->descriptor == DESCRIPTOR_COLLECTIVE)
        read_collective(terms, (const struct collective *)call, group);
    else if (call->function->descriptor == DESCRIPTOR_GENERAL)
        read_general(terms, (const struct general *)call, group);
}

static void describe_arguments(const struct terms *terms, char *text, size_t capacity)
{
    struct terms shown = *terms;
    if (terms->first_count_length)
        add_numbers(&shown, "recvcounts", (struct integers){terms->first_counts, sizeof(int64_t)},
                    terms->first_count_length, false);
    (void)snprintf(text, capacity, " with %s%s", shown.arguments,
                   terms->first_count_length == (int)LENGTH_OF(terms->first_counts) ? ", ..." : "");
}

void terms_describe(const struct terms *terms, enum term term, char *text, size_t capacity)
{
    text[0] = '\0';
    if (term == TERM_ROOT && terms->has_root && terms->root >= 0)
        (void)snprintf(text, capacity, " with root %d", terms->root);
    else if (term == TERM_ROOT && terms->has_root)
        (void)snprintf(text, capacity, " with root %s",
                       terms->root == MPI_ROOT ? "MPI_ROOT" : "MPI_PROC_NULL");
    else if (term == TERM_OPERATION && terms->operation)
        (void)snprintf(text, capacity, " with %s", terms->operation);
    else if (term == TERM_ARGUMENTS && (terms->arguments[0] || terms->first_count_length))
        describe_arguments(terms, text, capacity);
}
