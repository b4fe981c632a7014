#include "checks/arguments/groups.h"

#include "base/lock.h"
#include "checks/arguments/fault.h"
#include "checks/arguments/steps.h"
#include "report/rank.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int groups_size(MPI_Group group)
{
    int size = 0;
    PMPI_Group_size(group, &size);
    return size;
}

static void *allocate_or_say(size_t count, size_t size)
{
    void *block = calloc(count + 1, size);
    if (!block)
        rank_note_unchecked(RULES(RULE_INVALID_ARGUMENT), "the members of groups", "out of memory");
    return block;
}

/* Frees `whole`. */
static bool check_within(struct call *call, MPI_Group group, MPI_Group whole, const char *noun)
{
    int size = groups_size(group), outsider = 0;
    int *ranks = allocate_or_say(2 * (size_t)size, sizeof *ranks);
    size = ranks ? size : 0;
    for (int rank = 0; rank < size; rank++)
        ranks[rank] = rank;
    if (size > 0)
        PMPI_Group_translate_ranks(group, size, ranks, whole, ranks + size);
    while (outsider < size && ranks[size + outsider] != MPI_UNDEFINED)
        outsider++;
    free(ranks);
    PMPI_Group_free(&whole);
    return outsider == size ||
           fault_report(call, "rank %d of group is not a member of the %s", outsider, noun);
}

bool groups_check_within_communicator(struct call *call, MPI_Group group, MPI_Comm comm)
{
    MPI_Group whole;
    return PMPI_Comm_group(comm, &whole) != MPI_SUCCESS ||
           check_within(call, group, whole, "communicator");
}

/* A program opens epoch after epoch with the same few groups. */
static struct good_pair {
    MPI_Group group;
    MPI_Win window;
} good_pairs[16];
static unsigned good_pair_count;
static struct lock pairs_lock;

void groups_note_free(const struct object *object)
{
    if (object->kind != OBJECT_GROUP && object->kind != OBJECT_WIN)
        return;
    lock_acquire(&pairs_lock);
    memset(good_pairs, 0, sizeof good_pairs);
    good_pair_count = 0;
    lock_release(&pairs_lock);
}

bool groups_check_within_window(struct call *call, MPI_Group group, MPI_Win window)
{
    bool is_known = false;
    lock_acquire(&pairs_lock);
    for (size_t index = 0; index < LENGTH_OF(good_pairs) && !is_known; index++)
        is_known = good_pairs[index].group == group && good_pairs[index].window == window;
    lock_release(&pairs_lock);
    MPI_Group whole;
    if (is_known || PMPI_Win_get_group(window, &whole) != MPI_SUCCESS)
        return true;
    if (!check_within(call, group, whole, "window"))
        return false;
    lock_acquire(&pairs_lock);
    good_pairs[good_pair_count++ % LENGTH_OF(good_pairs)] = (struct good_pair){group, window};
    lock_release(&pairs_lock);
    return true;
}

void groups_check_translation(struct general *general)
{
    int size = groups_size(general_group(general, ARG_group1));
    const int *ranks = general_pointer(general, ARG_ranks1);
    for (int64_t index = 0, count = general_integer(general, ARG_n); index < count; index++) {
        if (!CHECK_RANK(&general->call, element_value("ranks1", index, ranks[index]), size,
                        OR_PROC_NULL))
            return;
    }
}

struct selection {
    struct call *call;
    const char *name;
    int size;
    int *taken_by; /* for each rank: 1 + the index of the element that names it, or 0 */
};

static bool select_rank(struct selection *selection, int index, int64_t rank)
{
    int earlier = selection->taken_by[rank] - 1;
    selection->taken_by[rank] = index + 1;
    return earlier < 0 ||
           fault_report(selection->call,
                        "%s[%d] and %s[%d] both name rank %" PRId64 ", but ranks must be distinct",
                        selection->name, earlier, selection->name, index, rank);
}

static bool select_range(struct selection *selection, int index, const int range[3])
{
    int64_t first = range[0], last = range[1], stride = range[2];
    char name[32];
    snprintf(name, sizeof name, "ranges[%d]", index);
    if (stride == 0 || (last - first) * (stride > 0 ? 1 : -1) < 0)
        return fault_report_value(selection->call, element_value(name, 2, stride),
                                  "a stride that leads from %d to %d", range[0], range[1]);
    for (int64_t rank = first; stride > 0 ? rank <= last : rank >= last; rank += stride) {
        if (rank < 0 || rank >= selection->size)
            return fault_report(selection->call,
                                "%s includes %" PRId64 ", but the group has %d ranks", name, rank,
                                selection->size);
        if (!select_rank(selection, index, rank))
            return false;
    }
    return true;
}

void groups_check_selection(struct general *general)
{
    bool has_ranges = general_has(general, ARG_ranges);
    enum argument id = has_ranges ? ARG_ranges : ARG_ranks;
    struct selection selection = {.call = &general->call,
                                  .name = argument_names[id],
                                  .size = groups_size(general_group(general, ARG_group))};
    selection.taken_by = allocate_or_say(selection.size, sizeof(int));
    const int *elements = general_pointer(general, id);
    bool is_good = selection.taken_by != NULL;
    for (int index = 0, count = (int)general_integer(general, ARG_n); is_good && index < count;
         index++)
        is_good = has_ranges ? select_range(&selection, index, &elements[3 * (size_t)index])
                             : select_rank(&selection, index, elements[index]);
    free(selection.taken_by);
}
