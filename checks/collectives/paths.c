#include "checks/collectives/paths.h"

#include "report/frames.h"
#include "state/transport/stack_dictionary.h"

#include <inttypes.h>
#include <sys/param.h>

enum { CALLS_SHOWN = 3, FRAMES_SHOWN = 3, STAGES_MAX = 80 };

/* The mismatched call, and then the earlier ones, newest first. */
struct path {
    int rank;
    unsigned length;
    struct path_step {
        const struct function *function;
        const struct stack *stack;
        uint64_t lines; /* see frame_hash_line */
        struct phrase text;
    } steps[1 + GROUP_RECENT_COLLECTIVES];
};

/* The call's place among the group's collective calls; 0 unless it is one of the latest. The key
 * starts as a hash of that number, and is hashed again for each stage. */
static uint64_t number_of(const struct exchange *exchange)
{
    const struct peer_group *group = exchange->group;
    for (uint64_t number = group->collective_count;
         number && group->collective_count - number < GROUP_RECENT_COLLECTIVES; number--) {
        uint64_t key = hash_pair(group->id, number);
        for (int stage = 0; stage < STAGES_MAX; stage++, key = hash_pair(key, 0))
            if (key == exchange->key)
                return number;
    }
    return 0;
}

void paths_attach(struct exchange *exchange)
{
    const struct peer_group *group = exchange->group;
    uint64_t number = number_of(exchange);
    struct byte_buffer calls = {0};
    for (uint64_t earlier = number - 1;
         number && earlier && group->collective_count - earlier < GROUP_RECENT_COLLECTIVES;
         earlier--) {
        const struct recent_collective *call = &group->recent[earlier % GROUP_RECENT_COLLECTIVES];
        if (!call->function)
            break;
        stack_dictionary_write(&calls, call->function - functions, call->stack, STACK_IN_FULL);
    }
    rank_classes_add_history(&exchange->value, &calls);
    byte_buffer_free(&calls);
}

static void add_step(struct path *path, const struct chunk *chunk)
{
    struct path_step *step = &path->steps[path->length++];
    *step = (struct path_step){&functions[chunk->tag], stack_dictionary_read(chunk),
                               .lines = chunk->tag};
    TEXT_APPEND(step->text.text, "%s", step->function->name);
    json_t *frames = frames_of_stack(step->stack);
    unsigned shown = 0;
    JSON_EACH (frame, frames) {
        json_int_t line = json_get_integer(frame, "line");
        step->lines = frame_hash_line(step->lines, frame);
        if (line && shown < FRAMES_SHOWN)
            TEXT_APPEND(step->text.text, "%s%s:%lld", shown++ ? " < " : " at ",
                        json_get_text(frame, "file"), line);
    }
    json_decref(frames);
}

static void read_path(struct path *path, const struct rank_class *class)
{
    path->rank = class->history_rank;
    path->length = 0;
    add_step(path, &class->stack);
    CHUNK_EACH (call, rank_class_history(class), class->history_size)
        add_step(path, call);
}

static void show_calls(struct finding *finding, const struct path *path, const char *who,
                       uint64_t number)
{
    for (unsigned age = 1; age < path->length && age <= CALLS_SHOWN; age++)
        finding_detail(finding, "before that, collective call %" PRIu64 " of %s was %s",
                       number - age, who, path->steps[age].text.text);
}

static void show_parting(struct finding *finding, const struct path *path, unsigned age,
                         uint64_t number)
{
    struct phrase label =
        phrase_of("the paths parted by collective call %" PRIu64 ", where rank %d called %s",
                  number - age, path->rank, path->steps[age].function->name);
    finding_related(finding, label.text, path->rank, path->steps[age].stack);
}

void paths_describe(struct finding *finding, const struct exchange *exchange,
                    const struct rank_class *culprit)
{
    uint64_t number = number_of(exchange);
    static struct path ours, theirs; /* under peers_lock, and too large for the program's stack */
    const struct rank_class *largest = NULL;
    CLASS_EACH (class, &exchange->value)
        if (class != culprit && (!largest || class->size > largest->size))
            largest = class;
    if (!largest)
        return;
    read_path(&ours, culprit);
    read_path(&theirs, largest);
    unsigned length = MIN(ours.length, theirs.length), apart = 0;
    while (apart < length && ours.steps[apart].lines != theirs.steps[apart].lines)
        apart++;
    bool are_alike = true;
    for (unsigned age = 1; age < length && age <= CALLS_SHOWN; age++)
        are_alike &= ours.steps[age].lines == theirs.steps[age].lines;
    show_calls(finding, &ours, are_alike ? "both sides" : phrase_of("rank %d", ours.rank).text,
               number);
    if (!are_alike)
        show_calls(finding, &theirs, phrase_of("rank %d", theirs.rank).text, number);
    /* If they parted only at the mismatch, the finding has those stacks already. */
    if (apart > 1 && (apart < length || apart == number)) {
        show_parting(finding, &theirs, apart - 1, number);
        show_parting(finding, &ours, apart - 1, number);
    } else if (apart > 1) {
        finding_detail(finding,
                       "ranks %d and %d have made at least their last %u collective calls from "
                       "different places",
                       ours.rank, theirs.rank, apart);
    }
}
