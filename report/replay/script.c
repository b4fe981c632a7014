#include "report/replay/script.h"

#include "base/options.h"
#include "report/record/site_text.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* Numbers in an entry that has passed its checksum may still be nonsense. */
enum { THREADS_MAX = 1 << 16, SITES_MAX = 1 << 24 };

static struct script_thread *thread_of(struct script *script, unsigned number)
{
    if (number < 1 || number > THREADS_MAX)
        return NULL;
    while (script->threads.count < number)
        MUST_PUSH(&script->threads, (struct script_thread){0});
    return &script->threads.items[number - 1];
}

static int compare_numbers(const void *a, const void *b)
{
    const struct outcome *left = a, *right = b;
    return (left->number > right->number) - (left->number < right->number);
}

struct outcome *outcome_find(const outcome_list *list, uint64_t number)
{
    return list->count ? bsearch(&(struct outcome){.number = number}, list->items, list->count,
                                 sizeof *list->items, compare_numbers)
                       : NULL;
}

const char *script_site(const struct script *script, uint32_t site)
{
    return (site < script->sites.count ? script->sites.items[site] : NULL) ?: "a call";
}

static void add_site(struct script *script, uint64_t number, const char *text)
{
    if (number >= SITES_MAX)
        return;
    while (script->sites.count <= number)
        MUST_PUSH(&script->sites, NULL);
    free(script->sites.items[number]);
    script->sites.items[number] = site_describe(text);
}

static void add_polls(struct script *script, const struct record_entry *entry)
{
    struct script_thread *thread = thread_of(script, entry->thread);
    if (thread)
        thread->step_count += entry->polls.count;
}

/* Past a plan's cut, a record only tells what the receives before it got. */
static void add_outcome(struct script *script, const struct record_entry *entry, bool is_past_cut)
{
    const int64_t *values = entry->outcome.values;
    int64_t kind = entry->outcome.kind;
    struct script_thread *thread = thread_of(script, step_thread(entry->outcome.step));
    struct outcome outcome = {step_count(entry->outcome.step), .site = entry->outcome.site};
    if (!thread || (is_past_cut && kind != OUTCOME_MATCHED))
        return;
    if (kind == OUTCOME_START) {
        script->start_site = outcome.site;
    } else if (kind == OUTCOME_CANCEL) {
        outcome.is_cancelled = values[0];
        MUST_PUSH(&thread->cancels, outcome);
    } else if (kind == OUTCOME_MATCHED) {
        struct outcome *posted = outcome_find(&thread->steps, outcome.number);
        if (posted) {
            posted->is_matched = true;
            posted->source = (int)values[0];
            posted->tag = (int)values[1];
        }
    } else if ((kind == OUTCOME_POSTED || kind == OUTCOME_FOUND) &&
               outcome.number >= thread->step_count) {
        bool is_posted = kind == OUTCOME_POSTED;
        outcome.asked = (struct step_call){values[0], (int)values[1],
                                           is_posted ? (int)values[2] : 0, values[3]};
        outcome.index = is_posted ? NO_REQUEST : (int)values[2];
        thread->step_count = outcome.number;
        MUST_PUSH(&thread->steps, outcome);
    }
}

/* A step without an outcome is a probe that found nothing, and whose arguments are not known. */
static void apply(struct script *script, const struct plan_item *item)
{
    struct script_thread *thread = thread_of(script, step_thread(item->number));
    if (!thread)
        return;
    uint64_t number = step_count(item->number);
    struct outcome *outcome = outcome_find(&thread->steps, number);
    if (item->kind == PLAN_FREE) {
        if (outcome)
            outcome->is_matched = false;
        return;
    }
    if (!outcome) {
        MUST_PUSH(&thread->steps, (struct outcome){number, .asked.form = FORM_NONBLOCKING_PROBE});
        outcome = &thread->steps.items[thread->steps.count - 1];
    }
    thread->step_count = number;
    outcome->is_matched = outcome->is_changed = true;
    outcome->source = item->source;
    outcome->tag = item->tag;
}

bool script_read(struct script *script, struct record_reader *reader, const replay_plan *plan)
{
    replay_plan items = plan ? *plan : (replay_plan){0};
    uint64_t cut = UINT64_MAX;
    VECTOR_EACH (item, &items)
        if (item->rank == reader->rank && item->kind == PLAN_CUT)
            cut = item->number;
    struct record_entry entry;
    for (uint64_t position = 0; record_read(reader, &entry); position++) {
        if (entry.kind == RECORD_SITE)
            add_site(script, entry.site.number, entry.text);
        else if (entry.kind == RECORD_OUTCOME)
            add_outcome(script, &entry, position >= cut);
        else if (entry.kind == RECORD_POLLS && position < cut)
            add_polls(script, &entry);
    }
    VECTOR_EACH (thread, &script->threads)
        VECTOR_SORT(&thread->cancels, compare_numbers);
    VECTOR_EACH (item, &items)
        if (item->rank == reader->rank && item->kind != PLAN_CUT)
            apply(script, item);
    script->is_whole = !plan && reader->state == RECORD_FINISHED;
    return reader->state == RECORD_FINISHED || reader->state == RECORD_INTERRUPTED;
}

bool script_is_safe(void)
{
    struct stat replayed, recorded;
    return !options.record || stat(options.replay, &replayed) != 0 ||
           stat(options.record, &recorded) != 0 || replayed.st_dev != recorded.st_dev ||
           replayed.st_ino != recorded.st_ino ||
           complain("--record would replace the record that --replay follows; name another folder");
}
