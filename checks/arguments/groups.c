/* Ranks in groups, and groups in other groups. */
#include "base/lock.h"
#include "checks/arguments/shared.h"
#include "report/rank.h"
#include "state/transport/ranks.h"

#include <stdlib.h>
#include <string.h>

int groups_size(MPI_Group group)
{
    int size = 0;
    PMPI_Group_size(group, &size);
    return size;
}

static bool note_out_of_memory(void)
{
    rank_note_unchecked(RULES(RULE_INVALID_ARGUMENT), "the members of groups", "out of memory");
    return false;
}

/* Frees `whole`. */
static bool check_within(struct call *call, MPI_Group group, MPI_Group whole, const char *noun)
{
    rank_list ranks = {0};
    if (!ranks_translate(group, whole, &ranks))
        note_out_of_memory();
    int outsider = ranks_first_undefined(&ranks);
    VECTOR_FREE(&ranks);
    PMPI_Group_free(&whole);
    return outsider < 0 ||
           invalid_use(call, "build the group from that of the same communicator or window",
                       "rank %d of group is not a member of the %s", outsider, noun);
}

void groups_check_subset(struct general *general)
{
    struct call *call = &general->call;
    MPI_Group whole;
    if (PMPI_Comm_group(call->communicator->handle, &whole) == MPI_SUCCESS)
        call->is_unsound =
            !check_within(call, general_group(general, ARG_group), whole, "communicator");
}

/* The pairs that have passed, since a program opens many epochs with the same few groups. */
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
    for (int64_t index = 0, count = general_integer(general, ARG_n); index < count; index++)
        if (!CHECK_RANK(&general->call, element_value("ranks1", index, ranks[index]), size,
                        OR_PROC_NULL))
            return;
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
           invalid_use(selection->call, "list each rank once",
                       "%s[%d] and %s[%d] both name rank %" PRId64 ", but ranks must be distinct",
                       selection->name, earlier, selection->name, index, rank);
}

static bool select_range(struct selection *selection, int index, const int range[3])
{
    int64_t first = range[0], last = range[1], stride = range[2];
    struct phrase name = phrase_of_element("ranges", index);
    if (stride == 0 || (last - first) * (stride > 0 ? 1 : -1) < 0)
        return invalid_value(selection->call, element_value(name.text, 2, stride),
                             "a stride that leads from %d to %d", range[0], range[1]);
    for (int64_t rank = first; stride > 0 ? rank <= last : rank >= last; rank += stride) {
        if (rank < 0 || rank >= selection->size)
            return invalid_use(selection->call,
                               "end each range at the last rank of the group; its end is included",
                               "%s includes %" PRId64 ", but the group has %d ranks", name.text,
                               rank, selection->size);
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
    selection.taken_by = calloc(selection.size + 1, sizeof(int));
    const int *elements = general_pointer(general, id);
    bool is_good = selection.taken_by || note_out_of_memory();
    for (int index = 0, count = (int)general_integer(general, ARG_n); is_good && index < count;
         index++)
        is_good = has_ranges ? select_range(&selection, index, &elements[3 * (size_t)index])
                             : select_rank(&selection, index, elements[index]);
    free(selection.taken_by);
}
