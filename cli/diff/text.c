#include "base/names.h"
#include "base/options.h"
#include "cli/diff/difference.h"
#include "cli/diff/pairing.h"
#include "report/record/site_text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* An operation's start or result, in one of the runs. */
struct view {
    const struct run *run;
    const struct rank *rank;
    const struct operation *operation;
    bool is_result;
};

static const struct step *step_of(const struct operation *operation, bool is_result)
{
    return is_result ? &operation->result : &operation->start;
}

/* How often its line has done the like before. An unrolled loop has several sites with one text.
 * Among threads, the count is its thread's; or its series', if each round has new threads. */
static size_t iteration_of(struct view view)
{
    const struct operation *operation = view.operation;
    const struct step *step = step_of(operation, view.is_result);
    const char *site = rank_site(view.rank, step->site);
    size_t of_thread = 0, of_series = 0;
    VECTOR_EACH (earlier, &view.rank->operations) {
        const struct step *other = step_of(earlier, view.is_result);
        if ((view.is_result && !earlier->has_result) || other->position >= step->position ||
            earlier->kind != operation->kind ||
            (!view.is_result && earlier->peer != operation->peer) ||
            strcmp(rank_site(view.rank, other->site), site) != 0)
            continue;
        of_thread += earlier->thread == operation->thread;
        of_series += earlier->object == operation->object && earlier->tag == operation->tag;
    }
    return of_thread ?: of_series;
}

static const char *site_of(struct view view)
{
    return rank_site(view.rank, step_of(view.operation, view.is_result)->site);
}

static void print_frame(const struct site_frame *frame)
{
    printf("%s%s%s", frame->place, *frame->function ? " in " : "", frame->function);
}

static const char *ordinal_suffix(size_t number)
{
    static const char *const suffixes[] = {"th", "st", "nd", "rd"};
    return suffixes[number % 10 <= 3 && number % 100 / 10 != 1 ? number % 10 : 0];
}

/* "MPI_Send at a.c:7 in main, iteration 3 (its 4th time there)" */
static void print_place(struct view view)
{
    const char *site = site_of(view);
    struct site_frame frame;
    printf("%.*s", (int)strcspn(site, "\n"), site);
    if (site_next_frame(&site, &frame)) {
        fputs(" at ", stdout);
        print_frame(&frame);
    }
    size_t iteration = iteration_of(view);
    printf(", iteration %zu (its %zu%s time there)", iteration, iteration + 1,
           ordinal_suffix(iteration + 1));
}

static void print_callers(struct view view)
{
    const char *site = site_of(view);
    struct site_frame frame;
    for (site_next_frame(&site, &frame); site_next_frame(&site, &frame); putchar('\n')) {
        fputs("      called from ", stdout);
        print_frame(&frame);
    }
}

static void print_peer(const char *direction, const struct run *run, int peer, int64_t tag)
{
    if (peer == RECORDED_ANY)
        printf(", %s any rank", direction);
    else if (peer >= run->size)
        printf(", %s another job", direction);
    else
        printf(", %s rank %d", direction, peer);
    if (tag >= 0)
        printf(" with tag %" PRId64, tag);
}

static void print_envelope(struct view view)
{
    const struct operation *operation = view.operation;
    if (operation->kind == RECORDED_SEND)
        print_peer("to", view.run, operation->peer, operation->tag);
    else if (operation->kind == RECORDED_RECEIVE)
        print_peer("from", view.run, operation->source, operation->result_tag);
    else if (operation->kind == RECORDED_WINDOW_ACCESS)
        print_peer("on the window of", view.run, operation->peer, -1);
}

static void print_data(const struct step *step, bool is_result)
{
    if (step->flags & RECORDED_FAILED)
        puts("      fails");
    else
        printf("      %s %" PRId64 " bytes with hash %012" PRIx64 "\n",
               is_result ? "gets" : "gives", step->bytes, step->hash);
}

static void print_end(const struct run *run, const struct rank *rank,
                      const struct operation *unfinished)
{
    const struct operation *last = unfinished
                                       ?: rank->operations.count
                                          ? &rank->operations.items[rank->operations.count - 1]
                                          : NULL;
    printf("rank %d %s", rank->number,
           rank->state == RECORD_FINISHED ? "finishes" : "stops without finishing");
    if (last) {
        bool is_inside = !last->has_result && (unfinished || last->kind == RECORDED_RECEIVE ||
                                               last->kind == RECORDED_COLLECTIVE);
        fputs(is_inside ? ", with no result for " : ", after ", stdout);
        print_place((struct view){run, rank, last, false});
    }
    putchar('\n');
}

static void print_side(const struct difference *difference, const struct run runs[2], int side)
{
    const struct rank *rank = &runs[side].ranks[difference->rank];
    const struct operation *operation = difference->operations[side];
    printf("  %s: ", runs[side].folder);
    if (!operation ||
        (difference->kind == DIFFERENCE_END && operation->partner && !operation->has_result)) {
        print_end(&runs[side], rank, operation);
        return;
    }
    struct view view = {&runs[side], rank, operation, false}, place = view;
    if (difference->kind >= DIFFERENCE_WILDCARD) {
        place.operation = operation_chooser(rank, operation);
        place.is_result = difference->kind == DIFFERENCE_COMPLETION && !operation->probe;
    }
    printf("rank %d, ", rank->number);
    print_place(place);
    print_envelope(view);
    putchar('\n');
    print_callers(place);
    if (difference->kind == DIFFERENCE_DATA || difference->kind == DIFFERENCE_RESULT)
        print_data(step_of(operation, difference->kind == DIFFERENCE_RESULT),
                   difference->kind == DIFFERENCE_RESULT);
}

static void print_sides(const struct difference *difference, const struct run runs[2])
{
    print_side(difference, runs, 0);
    print_side(difference, runs, 1);
}

struct explanation {
    const char *headline, *advice;
};

static const char ANOTHER_ORDER[] = "messages arrived in another order";

static struct explanation explain_result(const struct operation *one, const struct operation *other)
{
    if (one->start.flags & RECORDED_BY_CHANCE)
        return (struct explanation){
            "atomic operations on a window took place in another order",
            "Unless the window's owner stored other values in it, another rank came first."};
    if (one->kind == RECORDED_WINDOW_ACCESS)
        return (struct explanation){"a window held other data",
                                    "All that MPI had been given was the same, so its owner "
                                    "computed other data, or accumulations changed places."};
    if (one->kind == RECORDED_FILE_ACCESS)
        return (struct explanation){"a file held other data",
                                    "All that MPI had written was the same, so the input differs."};
    if (one->has_unknown_input || other->has_unknown_input)
        return (struct explanation){
            "other data came from outside the record",
            "What was given to MPI lies in device memory, or on a rank that was not recorded."};
    return (struct explanation){
        "the library gave another result for the same input",
        one->start.flags & RECORDED_OWN_OPERATION
            ? "Every rank gave the same data. The result is also that of your reduction function."
        : one->kind == RECORDED_COLLECTIVE
            ? "Every rank gave the same data. Libraries may group a floating-point reduction as "
              "they like; --verify tells whether a result is wrong."
            : "The sender gave the same data. Check that nothing writes to either buffer while it "
              "is pending, and try --verify."};
}

static struct explanation explain_calls(const struct operation *one, const struct operation *other)
{
    bool is_same_kind = one && other && one->kind == other->kind;
    return (struct explanation){
        "the program made other calls",
        is_same_kind && one->object != other->object
            ? "The calls are on different communicators, windows or files."
        : is_same_kind && one->kind == RECORDED_COLLECTIVE
            ? "The collective, its root or its reduction differs."
            : "All that this rank had got was the same, so look at what decides on this call."};
}

static struct explanation explain(const struct difference *difference)
{
    const struct operation *one = difference->operations[0], *other = difference->operations[1];
    switch (difference->kind) {
    case DIFFERENCE_CALLS:
        return explain_calls(one, other);
    case DIFFERENCE_DATA:
        return (struct explanation){
            "the program computed other data",
            one->start.flags & RECORDED_UNTYPED
                ? "All that this rank had got was the same. The data is sent as bytes, so "
                  "padding and addresses in it may count too."
                : "All that this rank had got was the same, so look at what it computes, or reads "
                  "without MPI, before this call."};
    case DIFFERENCE_RESULT:
        return explain_result(one, other);
    case DIFFERENCE_END:
        return (struct explanation){"one run ends early",
                                    "That rank crashed, hung or was killed, or is still running."};
    default:
        return (struct explanation){
            ANOTHER_ORDER,
            "Use the messages in a fixed order, such as by rank; --replay repeats a run's order."};
    }
}

static void print_note(const char *before, const struct difference *difference, const char *after,
                       const struct run runs[2])
{
    const struct rank *rank = &runs[0].ranks[difference->rank];
    const struct operation *operation = difference->operations[0];
    bool is_completion = difference->kind == DIFFERENCE_COMPLETION;
    printf("note: %srank %d %s, in ", before, rank->number,
           is_completion ? "saw its requests complete in another sequence"
                         : "took messages in another order");
    print_place((struct view){&runs[0], rank, operation_chooser(rank, operation),
                              is_completion && !operation->probe});
    printf("; %s\n", after);
}

static void print_gaps(const struct run runs[2])
{
    size_t unread = 0, missing = 0, padded = 0;
    RUN_EACH_RANK (rank, &runs[0]) {
        missing += rank->state == RECORD_MISSING;
        VECTOR_EACH (operation, &rank->operations) {
            unread += ((operation->start.flags | operation->result.flags) & RECORDED_UNREAD) != 0;
            padded += operation_differs_in_padding(operation);
        }
    }
    if (padded)
        printf("note: operations whose structs differ only in padding or pointers: %zu\n", padded);
    if (missing)
        printf("note: ranks that were not recorded: %zu of %d\n", missing, runs[0].size);
    if (unread)
        printf("note: operations whose data could not be read, as on a device: %zu\n", unread);
}

static void print_alike(const struct run runs[2])
{
    size_t count = 0;
    bool has_finished = true;
    RUN_EACH_RANK (rank, &runs[0]) {
        has_finished &= rank->state != RECORD_INTERRUPTED;
        VECTOR_EACH (operation, &rank->operations)
            count += operation->partner != NULL;
    }
    printf("The runs are alike: %zu operation%s on %d rank%s gave and got the same data.\n", count,
           plural(count), runs[0].size, plural(runs[0].size));
    if (!has_finished)
        puts("note: neither run has finished");
}

void verdict_print(const struct verdict *verdict, const struct run runs[2])
{
    const struct difference *first = verdict->cause.kind   ? &verdict->cause
                                     : verdict->first.kind ? &verdict->first
                                                           : &verdict->wildcard;
    if (first->kind) {
        struct explanation explanation = explain(first);
        printf("The first difference is on rank %d: %s.\n\n", first->rank, explanation.headline);
        print_sides(first, runs);
        if (verdict->cause.kind) {
            enum difference_kind effect = verdict->first.kind;
            printf("\nAfter that, it %s:\n\n", effect == DIFFERENCE_DATA
                                                   ? "gives MPI something else"
                                               : effect == DIFFERENCE_END ? "ends early in one run"
                                                                          : "makes other calls");
            print_sides(&verdict->first, runs);
        }
        printf("\n%s\n", explanation.advice);
    } else {
        print_alike(runs);
    }
    if (verdict->rank_count > 1)
        printf("note: %d ranks first differ in this collective\n", verdict->rank_count);
    if (first->kind == DIFFERENCE_DATA)
        puts("note: if it differs in every run, as a time does, leave it out with --ignore=PLACE");
    if (first == &verdict->wildcard && first->kind)
        puts("note: every message holds the same in both runs");
    else if (verdict->suspect.kind)
        print_note("just before, ", &verdict->suspect,
                   "that matters only if the data depends on it", runs);
    else if (verdict->wildcard.kind && verdict->wildcard.time < first->time)
        print_note("earlier, ", &verdict->wildcard, "that changed nothing at first", runs);
    if (verdict->completion.kind && !first->kind)
        print_note("", &verdict->completion, "a result that it does not send may depend on that",
                   runs);
    if (first->kind == DIFFERENCE_DATA && runs[0].ranks[first->rank].has_threads)
        puts("note: several threads of this rank call MPI, and may only have changed places");
    if (strcmp(runs[0].library, runs[1].library) != 0)
        printf("note: %s ran on %s, and %s on %s\n", runs[0].folder, runs[0].library,
               runs[1].folder, runs[1].library);
    print_gaps(runs);
}
