#include "state/transport/ranks.h"

#include "state/transport/channel.h"

static size_t size_of(MPI_Group group)
{
    int size = 0;
    return PMPI_Group_size(group, &size) == MPI_SUCCESS ? (size_t)size : 0;
}

int ranks_translate_one(MPI_Group from, int rank, MPI_Group to)
{
    int translated = MPI_UNDEFINED;
    PMPI_Group_translate_ranks(from, 1, &rank, to, &translated);
    return translated;
}

bool ranks_translate(MPI_Group from, MPI_Group to, rank_list *ranks)
{
    size_t size = size_of(from);
    ranks->count = 0;
    if (size == 0)
        return true;
    if (!VECTOR_RESERVE(ranks, 2 * size))
        return false;
    int *members = ranks->items + size;
    for (size_t i = 0; i < size; i++)
        members[i] = (int)i;
    if (PMPI_Group_translate_ranks(from, (int)size, members, to, ranks->items) == MPI_SUCCESS)
        ranks->count = size;
    return ranks->count == size;
}

static void translate_and_free(MPI_Group from, MPI_Group to, rank_list *ranks)
{
    PEERS_INSIST(VECTOR_RESERVE(ranks, 2 * size_of(from)));
    ranks_translate(from, to, ranks);
    PMPI_Group_free(&to);
}

void ranks_in_world(MPI_Group from, rank_list *ranks)
{
    MPI_Group world;
    PMPI_Comm_group(channel_communicator, &world);
    translate_and_free(from, world, ranks);
}

void ranks_in_window(MPI_Group from, MPI_Win window, rank_list *ranks)
{
    MPI_Group whole;
    size_t kept = 0;
    ranks->count = 0;
    if (PMPI_Win_get_group(window, &whole) == MPI_SUCCESS)
        translate_and_free(from, whole, ranks);
    for (size_t i = 0; i < ranks->count; i++)
        if (ranks->items[i] != MPI_UNDEFINED)
            ranks->items[kept++] = ranks->items[i];
    ranks->count = kept;
}

int ranks_first_undefined(const rank_list *ranks)
{
    for (size_t i = 0; i < ranks->count; i++)
        if (ranks->items[i] == MPI_UNDEFINED)
            return (int)i;
    return -1;
}
